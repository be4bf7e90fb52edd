# shellcheck disable=SC2154 # try sets id, pset and nodes
load helpers
load describe
load placement

@test "the placer agrees with brute force" { "$BUILD/t/unit/place"; }

@test "a full cluster of unlike chunks is packed again" { "$BUILD/t/unit/packing"; }

@test "the order of terms does not matter, and the script runs on the first" {
	nodes 'n1 4 16gb ssd=true' 'n2 4 16gb'
	starts ' n2,n1' 1:ncpus=4+1:ncpus=4:ssd=true
	starts ' n1,n2' 1:ncpus=4:ssd=true+1:ncpus=4
}

@test "unlike chunks are packed exactly where first-fit would fail" {
	nodes 'n[1-2] 10 16gb'
	starts ' n1,n2' 2:ncpus=4+4:ncpus=3
	never 'room for each kind of chunk, but not for all' 2:ncpus=7+1:ncpus=4
	starts ' n1' 1:ncpus=4+2:ncpus=3 pack
	never 'no one node has room' 2:ncpus=4+1:ncpus=3 pack
}

@test "a tight packing on a thousand nodes is found" {
	echo "nodes: [{names: 'n[1-1000]', cores: 10, mem: 1gb}]" >cluster.yaml
	creel-init --config cluster.yaml
	run -0 creel-submit --dry-run --select 1000:ncpus=4+2000:ncpus=3 -- true
	contains "$output" n1000
	never 'not for all at once' 1000:ncpus=7+1:ncpus=4
	never 'not for all at once' '300:host=n[1-800]+300:host=n[1-800]:ncpus=2+300:host=n[1-800]:ncpus=3' scatter
}

@test "each term can have a group of its own" {
	nodes 'a[1-2] 4 16gb sw=A;room=X' 'b[1-2] 4 16gb sw=B;room=Y' 'c[1-3] 4 16gb sw=C;room=X'
	starts 'sw=A,sw=B a1,a2,b1,b2' 2:ncpus=4:group=sw+2:ncpus=4:group=sw
	starts 'room=X,sw=A,sw=C a1,a2,c1,c2' 2:ncpus=4:group=sw+2:ncpus=4:group=sw group=room
	never 'the sets of sw have no room' 3:ncpus=4:group=sw+3:ncpus=4:group=sw
}

@test "with the settings unset, a site's key strands no node" {
	nodes 'a[1-3] 4 16gb sw=A' 'u[1-2] 4 16gb'
	key sw
	starts 'sw="" u1' 1:ncpus=4
	starts 'sw=A a1,a2' 2:ncpus=4
	starts 'sw=A,sw="" a1,a2,a3,u1' 4:ncpus=4
	running ncpus=4 a1 a2
	starts 'sw="" u1,u2' 2:ncpus=4
}

@test "a refusal names the labels that there are, and the nodes that other queues keep" {
	YAML='queues: [batch, {name: short, nodes: a1}]' nodes 'a[1-3] 4 16gb switch=A'
	never "no node has the label swich; the site's are switch" 1 group=swich
	never 'room for 2 (queue batch has 2 of the 3 nodes)' 3 scatter
	refused 'ask for one value with --resource switch=A' creel-submit --group switch=A -- true
}

@test "hosts, counted resources and GPUs" {
	nodes 'g1 4 16gb - gpus: 2' 'n[1-2] 4 16gb - gpus: 0, resources: {scratch: 100gb}'
	starts ' n1' 1:ncpus=1
	starts ' g1' 1:ngpus=2
	starts ' n2' 1:host=N2
	starts ' n1,n2' '2:host=n[1-2]' scatter
	starts ' n1,n2' 2:scratch=60gb
	never 'no node has host=n9' 1:host=n9
	never 'needs 3 GPUs on a node, and the most that one has is 2' 1:ngpus=3
	never 'needs 17gb of memory on a node, and the most that one has is 16gb' 1:mem=17gb
	never 'needs 101gb of scratch on a node, and the most that one has is 100gb' 1:scratch=101gb
	never "scratch is counted, but 'lots' is neither" 1:scratch=lots
	running scratch=50gb n1 n2
	waits 'scratch' 1:scratch=60gb
}

@test "a range of nodes starts in the set that gives most, and grows only there" {
	nodes 'a[1-2] 1 1gb sw=A' 'b[1-3] 1 1gb sw=B'
	try -N 1-8 --group sw
	equal "$pset $nodes" "sw=B b1,b2,b3"
	drop
	try -N 1 --group sw
	refused 'in sw=A' creel-resize --job "$id" --grow 2
	creel-resize --job "$id" --grow 1 --no-wait
	creel-sched
	equal "$(field "$id" nodes)" a1,a2
}

@test "select and place may be spelled loosely, but not wrongly" {
	site
	described 'select=2:ncpus=4:mem=1536mb+1:ngpus=1|place=scatter:excl' \
		--select ' 2 : NCPUS=4 : mem=1.5GiB + ngpus=1' --place EXCLHOST:vscatter -- true
	described 'select=1:switch=s1' --select "switch='s1'" -- true
	while IFS='|' read -r option value part; do
		run -2 creel-submit "$option" "$value" -- true
		contains "$output" "$part"
	done <<-'E'
		--select|2:ncpus=4+|is missing
		--select|2:ncpus=|is missing
		--select|2:ncpus|'ncpus' needs a value
		--select|0:ncpus=1|'0' is not a whole number from 1
		--select|1:mem=4|needs a unit
		--select|1:switch="s1|must enclose a whole value
		--select|1:walltime=1:00|use --time
		--place|pack:scatter|cannot be both pack and scatter
		--place|excl:shared|cannot be both excl and shared
		--place|group=a:group=b|cannot be both
		--place|near|is not free, pack
	E
	run -2 creel-submit --select "$(printf '1+%.0s' {1..256})1" -- true
	contains "$output" "limit of 256 terms"
	never 'limit of 100000000 cores' 100000000:ncpus=100000000
}
