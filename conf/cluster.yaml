# The site: its nodes, queues and policy. See cluster.yaml(5).
#
# Give it to creel-init --config, and from then on edit the copy in the spool. The
# scheduler loads each edit; "creel-conf check" says beforehand whether it is valid.

nodes:
  # A node is named after its host. Its daemon detects what is not declared.
  - names: n[1-4]
    labels: {switch: s1}

  # - names: gpu[1-2]
  #   cores: 32                     # of the whole node
  #   sockets: 2
  #   mem: 250gb                    # leave some for the system
  #   gpus: 4
  #   labels: {switch: s2, infiniband: A, scratch_shared: [x, y]}
  #   resources: {scratch: 2tb}     # amounts that jobs use up

# The first queue is the default. With none there is one, "batch", that has no limits.
queues:
  - name: batch
    # max_time: 7d
    # default_time: 1h

  # - name: short
  #   nodes: n[1-2]                 # a queue that names none then has only the rest
  #   max_time: 30m
  #   priority: 10

scheduler:
  # node_group_key: [switch]        # prefer to keep a job on one switch
  # default_mem_per_core: 2gb       # else a job that names no memory has no limit
  node_timeout: 1m                  # silent this long: nothing more is placed there
  lost_timeout: 30m                 # silent this long: its jobs are lost

# limits:
#   max_cores_per_user: 64

# On a shared spool. Root is always a manager.
# roles:
#   operators: [group:staff]
#   managers: [group:sudo]
