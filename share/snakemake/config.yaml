# A profile for Snakemake 7: snakemake --profile /usr/share/creel/snakemake
# A rule may set threads, and the resources mem_mb, runtime (minutes) and gpus.
# Zero leaves one to the site's default.
cluster: submit.sh {name} {threads} {resources.mem_mb} {resources.runtime} {resources.gpus}
cluster-status: status.sh
cluster-cancel: creel-cancel
default-resources: [mem_mb=0, runtime=0, gpus=0]
jobs: 100
latency-wait: 60
