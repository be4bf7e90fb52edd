# shellcheck disable=SC2154 # try sets id, pset and nodes
# Scenarios drawn from the documented and tested behaviour of OpenPBS's placement sets.
# Where creel means to differ, a comment says so.
load helpers
load describe
load placement

two_switches() { nodes 'a[1-4] 4 16gb sw=A' 'b[1-2] 4 16gb sw=B' 'u1 4 16gb' && key sw; }
two_fabrics() { nodes 'a[1-3] 8 32gb ib=A' 'b[1-4] 8 32gb ib=B' 'e[1-2] 8 32gb'; }

@test "the smallest set that fits is taken" {
	two_switches && flags
	starts 'sw="" u1' 1:ncpus=4
	starts 'sw=B b1,b2' 2:ncpus=4
	starts 'sw=A a1,a2,a3' 3:ncpus=4
}

@test "only_explicit_psets makes no set of unlabelled nodes, and a busy set is passed over" {
	two_switches && flags explicit
	starts 'sw=B b1' 1:ncpus=4
	running ncpus=4 b1
	starts 'sw=A a1,a2' 2:ncpus=4
}

@test "a job that fits a busy set waits, though it may span" {
	two_switches && flags explicit
	running ncpus=4 a1 a2 b1
	waits 'in sw=A, needs 3 chunks of 4 cores, and there is room for 2' 3:ncpus=4
}

@test "a job larger than every set spans, unless that is forbidden" {
	two_switches && flags
	starts 'sw=A,sw=B a1,a2,a3,a4,b1' 5:ncpus=4
	never 'needs 8 nodes with 1 core, and there is room for 7' 8:ncpus=1 scatter
	flags nospan
	never 'fits in no set of sw, and may not span' 5:ncpus=4
}

@test "nobody has the label" {
	nodes 'n[1-2] 4 16gb'
	never 'no node has the label ib' 1:ncpus=1 group=ib # PBS would run it
	flags explicit nospan
	never 'no node has the label ib' 1:ncpus=1 group=ib
	flags nospan
	starts 'ib="" n1' 1:ncpus=1 group=ib
}

@test "InfiniBand, any one fabric" {
	two_fabrics && flags explicit nospan
	starts 'ib=A a1,a2' 2:ncpus=8 group=ib
	starts 'ib=B b1,b2,b3,b4' 4:ncpus=8 group=ib
	never 'in ib=B, needs 5 chunks of 8 cores, and there is room for 4' 5:ncpus=8 group=ib
	running ncpus=8 a1 a2 b1 b2 b3
	waits 'no set of ib has room' 2:ncpus=8 group=ib
}

@test "InfiniBand needs no settings" {
	two_fabrics
	starts 'ib=A a1,a2' 2:ncpus=8 group=ib # PBS would take the Ethernet nodes
	flags
	starts 'ib="" e1,e2' 2:ncpus=8 group=ib
}

@test "InfiniBand with one setting of the two" {
	nodes 'e[1-6] 8 32gb' 'a[1-2] 8 32gb ib=A' 'b[1-3] 8 32gb ib=B'
	never 'fits in no set of ib' 4:ncpus=8 group=ib # PBS would take the Ethernet nodes
	never 'no node has ib=true; its values are A,B, and --group ib takes any one' 1:ib=true
	never 'in ib=B, needs 12 chunks of 8 cores, and there is room for 3' 12:ncpus=8 group=ib
	creel-conf set scheduler.do_not_span_psets false
	starts 'ib=B,ib=A b1,b2,b3,a1' 4:ncpus=8 group=ib
	never 'fits in no set of ib' 6:ncpus=8 group=ib
	flags nospan
	starts 'ib="" e1,e2,e3,e4' 4:ncpus=8 group=ib
	flags explicit
	starts 'ib=B,ib=A b1,b2,b3,a1' 4:ncpus=8 group=ib
	starts 'ib="" e1,e2,e3,e4,e5,e6' 6:ncpus=8 group=ib
}

@test "shared scratch" {
	nodes 'n[1-2] 4 16gb scratch_shared=A' 'n[3-4] 4 16gb scratch_shared=B' 'n[5-6] 4 16gb'
	flags explicit nospan
	never 'fits in no set of scratch_shared' 3:ncpus=4 group=scratch_shared
	running ncpus=4 n1
	starts 'scratch_shared=B n3,n4' 2:ncpus=4 group=scratch_shared
	running ncpus=4 n1 n3
	waits 'no set of scratch_shared has room' 2:ncpus=4 group=scratch_shared
}

@test "the pool is the job's, else the queue's, else the site's" {
	nodes 'n1 4 16gb rack=R1;sw=S1;room=X' 'n2 4 16gb rack=R1;sw=S2;room=Y' \
		'n3 4 16gb rack=R2;sw=S1;room=Y' 'n4 4 16gb rack=R2;sw=S2;room=X' 'n5 4 16gb rack=R2;sw=S2;room=Y'
	# Having no key stands for PBS's node_group_enable = false.
	flags nospan
	starts ' n1,n2,n3,n4' 4:ncpus=4
	flags
	starts 'room=X n1,n4' 2:ncpus=4 group=room
	key rack
	starts 'rack=R1 n1,n2' 2:ncpus=4
	creel-conf set queues.batch.node_group_key sw
	starts 'sw=S1 n1,n3' 2:ncpus=4
	starts 'room=X n1,n4' 2:ncpus=4 group=room
}

@test "sets are cut from the queue's own nodes" {
	export YAML="queues: [{name: q, nodes: 'n[1-3]'}, {name: rest}]"
	nodes 'n[1-2] 4 16gb sw=A' 'n3 4 16gb sw=B' 'n[4-7] 4 16gb sw=A'
	key sw && flags
	starts 'sw=A n1,n2' 2:ncpus=1 scatter
	starts 'sw=A,sw=B n1,n2,n3' 3:ncpus=1 scatter
	try -q rest -N 2
	equal "$nodes" n4,n5
}

@test "arrangement and exclusivity" {
	nodes 'a[1-2] 4 16gb sw=A' 'b[1-3] 4 16gb sw=B'
	key sw && flags
	try --select 3:ncpus=2 --place excl
	equal "$pset $nodes $(field "$id" cores)" "sw=A a1,a2 8"
	drop
	starts 'sw=B b1,b2,b3' 3:ncpus=2 scatter
	running ncpus=1 a1
	starts 'sw=A a1,a2' 2:ncpus=2 scatter
	starts 'sw=B b1,b2' 2:ncpus=2 scatter:excl
}

@test "of equal sets, the fuller is taken" {
	nodes 'a[1-2] 4 16gb sw=A' 'b[1-2] 4 16gb sw=B'
	key sw && flags
	running ncpus=2 b1
	starts 'sw=B b1' 1:ncpus=2
}

@test "a node in two sets, and labels in a chunk" {
	nodes 'n[1-2] 4 16gb net=[L1,TOP]' 'n[3-5] 4 16gb net=[L2,TOP];ssd=true'
	key net && flags nospan
	starts 'net=L1 n1,n2' 2:ncpus=4
	starts 'net=TOP n1,n2,n3,n4' 4:ncpus=4
	starts 'net=L2 n3,n4' 2:ncpus=4:ssd=true
	flags
	never 'needs 3 nodes with 1 core, ssd=false, and there is room for 2' 3:ncpus=1:ssd=false scatter:excl
}

@test "one set is busy, and the other could never do it" {
	nodes 's[1-3] 4 64gb kind=fat' 't[1-3] 32 8gb kind=wide'
	key kind && flags
	running ncpus=2:mem=40gb s1 s2
	waits 'in kind=fat, needs 2 empty nodes' 2:ncpus=2:mem=20gb scatter:excl
}

@test "an exclusive job waits for a set like any other" {
	nodes 'a[1-2] 4 16gb ib=A' 'b[1-2] 4 16gb ib=B'
	flags explicit nospan
	running ncpus=4 a1 b1
	waits 'no set of ib has room' 2:ncpus=4 scatter:group=ib
	waits 'no set of ib has room' 2:ncpus=4 scatter:excl:group=ib # PBS would span
}

@test "a set whose totals fit, but not its nodes, is not waited for" {
	nodes 'a[1-2] 6 16gb sw=A' 'b1 6 16gb sw=B'
	key sw && flags
	starts 'sw=A,sw=B a1,a2,b1' 3:ncpus=4 # PBS would wait for ever, in both cases
	flags nospan
	never 'in sw=A, needs 3 chunks of 4 cores, and there is room for 2' 3:ncpus=4
}

@test "a job that spans touches the fewest sets" {
	nodes 'n1 4 16gb sw=A' 'n2 4 16gb sw=B' 'n3 4 16gb sw=C' 'n4 4 16gb sw=D' 'n[5-6] 4 16gb sw=A' 'n7 4 16gb sw=B'
	key sw
	starts 'sw=A,sw=B n1,n5,n6,n2' 4:ncpus=4 # PBS would take four switches
}
