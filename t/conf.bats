load helpers

# refused YAML MESSAGE: the text, with printf's escapes, fails the check in those words.
refused() {
	printf '%b' "$1" >bad.yaml
	run -1 creel-conf check bad.yaml
	contains "$output" "$2"
}

site() {
	cat >site.yaml
	creel-init --config site.yaml
}

origin() { creel-conf get -H -o value,origin "$1" | tr '\t' ' '; }

@test "the shipped files are valid" {
	CREEL_CONF=$ROOT/conf/creel.conf creel-conf check "$ROOT/conf/cluster.yaml"
	sed -E '/^ *# [A-Z]|^#$|^# scheduler/d; s/^( *)# /\1/' "$ROOT/conf/cluster.yaml" >all.yaml
	creel-init --config all.yaml
	equal "$(creel-conf get queues)" batch,short
}

@test "every setting is in the manual" {
	creel-init
	for key in $(creel-conf get -H -o key); do
		grep -qE "^\.(It|Ss) .*\b${key##*.}\b" "$ROOT/man/cluster.yaml.5" || equal "$key" documented
	done
}

@test "nodes and settings arrive as declared" {
	site <<-'E'
		nodes:
		  - &common {names: "a[1-2]", cores: 8, sockets: 2, mem: 32 GiB, labels: {ib: A, fs: [x, y]}}
		  - {<<: *common, names: [b1, b2], cores: 4, gpus: 2, resources: {disk: 1kb}}
		queues:
		  - {name: long, max_time: "48:00:00", nodes: [a1, a2, b1], priority: -5}
		  - short
		scheduler: {only_explicit_psets: Yes, offer_timeout: 0.4, node_group_key: [ib, fs]}
		roles: {operators: [root, "@root", 4242]}
	E
	equal "$(creel-nodes -H -o name,cores,mem,labels a1 b2 | tr '\t\n' '  ')" \
		"a1 8 32gb ib=A,fs=x,fs=y b2 4 32gb ib=A,fs=x,fs=y "
	equal "$(creel-conf get queues)" long,short
	equal "$(creel-conf get queues.long.max_time)" 2d
	equal "$(creel-conf get queues.long.nodes)" "a[1-2],b1"
	equal "$(creel-conf get queues.long.priority)" -5
	equal "$(creel-conf get only_explicit_psets)" true
	equal "$(creel-conf get offer_timeout)" 0.4s
	equal "$(creel-conf get roles.operators)" root,group:root,4242
}

@test "a file is read alike with CRLF, a BOM or in UTF-16" {
	printf 'nodes:\n  - names: a1\nscheduler:\n  kill_grace: 3s\n' >plain
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' plain; } >windows
	iconv -t UTF-16 plain >wide
	for file in windows wide; do
		CREEL_SPOOL=$PWD/$file.spool creel-init --config "$file"
		equal "$(CREEL_SPOOL=$PWD/$file.spool creel-conf get kill_grace)" 3s
	done
}

@test "a mistake is named, with its line and column" {
	refused 'nodes:\n  - names: a1\n    core: 4\n' "bad.yaml:3:5: unknown key 'core'; did you mean 'cores'?"
	refused 'nodes: a1\nschedular: {}\n' "2:1: unknown key 'schedular'; did you mean 'scheduler'?"
	refused 'nodes: a1\nqueues:\n- {name: q, maxtime: 1h}\n' "3:13: unknown key 'maxtime'; did you mean 'max_time'?"
	refused 'nodes: {names: a1, cpus: 4}\n' "did you mean 'cores'?"
	refused 'nodes: {names: a1, memory: 4gb}\n' "did you mean 'mem'?"
	refused 'nodes: a1\nscheduler:\nkill_grace: 1s\n' "3:1: 'kill_grace' belongs under scheduler"
	refused 'nodes:\n\t- names: a1\n' "indent with spaces"
	refused 'nodes: [{names: a[1-2]}]\n' 'quote a text such as'
	refused 'nodes:\xc2\xa0a1\nqueues: [q]\n' 'no-break space'
	refused '\x60\x60\x60yaml\nnodes: a1\n' 'leave out the'
	refused 'nodes: [a1\nqueues: x\n' "bad.yaml:2:7: did not find expected"
	refused 'nodes: a1\n# caf\xe9\n' "bad.yaml:2:"
	refused 'nodes: a1\nnodes: a2\n' "2:1: 'nodes' was already given on line 1"
	refused 'nodes:\n- a[1-4]\n- a3\n' "3:3: node a3 was already declared on line 2"
	refused 'nodes: {names: a1, mem: 32}\n' "1:25: mem: "
	refused 'nodes: {names: a1, cores: 3, sockets: 2}\n' "3 cores do not divide among 2 sockets"
	refused 'nodes: {names: a1, labels: {ncpus: 2}}\n' "'ncpus' has a meaning of its own"
	refused 'nodes: {names: a1, labels: {room: "a b"}}\n' "no job could ask for 'a b'"
	refused 'nodes: [{cores: 1}]\n' "have no names"
	refused 'nodes: ../a\n' "cannot name a node"
	refused 'nodes: a1\nqueues: [{name: q, nodes: a2}]\n' "2:27: node a2 is not declared"
	refused 'nodes: a1\nscheduler: {node_timeout: 0}\n' "scheduler.node_timeout: '0' is less than"
	refused 'nodes: a1\nscheduler: {policy: fifo}\n' "'fifo' is not one of"
	refused 'nodes: a1\nroles: {managers: no-such-user}\n' "there is no user 'no-such-user'"
	refused 'nodes:\n- names: a1\n cores: 2\n' "indent it as far as the keys beside it"
	refused 'nodes:\n- names: a1\n  cores:2\n' "with a blank after the colon"
	refused 'nodes:\n- names:a1\n' "put a blank after 'names:'"
	refused 'nodes: {names: a1, labels: [ib]}\n' "as in {ib: true"
	refused 'nodes: a1\npartitions: [q]\n' "did you mean 'queues'?"
	refused 'nodes: a1\n---\nnodes: a2\n' "a second document"
	refused '' "no nodes are declared"
}

@test "alias bombs, deep nesting and huge files are refused" {
	bomb='a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n'
	for i in {1..20}; do
		bomb+="a$i: &a$i [$(printf "*a$((i - 1)), %.0s" {1..10})]\n"
	done
	refused "$bomb" "with its aliases written out"
	refused 'nodes: &a [*a]' "no &a ends before this"
	refused "nodes: $(printf '[%.0s' {1..5000})" "nested deeper than the limit of 32"
	refused 'nodes: a[1-99999]b[1-99999]' "more than the limit of 100000 nodes"
	run -1 creel-conf check /dev/zero
	contains "$output" "larger than the limit"
}

@test "the later of a set and an edit of that key wins" {
	site <<<$'nodes: a1\nscheduler:\n  kill_grace: 3s\n  offer_timeout: 4s'
	equal "$(origin node_timeout)" "1m default"
	equal "$(origin kill_grace)" "3s cluster.yaml"
	creel-conf set kill_grace 5s
	creel-conf set scheduler.offer_timeout 6s
	equal "$(creel-conf get -H -o by kill_grace)" "$(id -un)"
	sed -i s/4s/7s/ "$CREEL_SPOOL/cluster.yaml"
	creel-conf load
	equal "$(origin kill_grace)" "5s set"
	equal "$(origin offer_timeout)" "7s cluster.yaml"
	creel-conf unset kill_grace
	equal "$(origin kill_grace)" "3s cluster.yaml"
}

@test "set refuses what it does not know, and takes a negative number" {
	creel-init
	run -1 creel-conf set do_not_span_pset true
	contains "$output" "did you mean 'do_not_span_psets'?"
	run -1 creel-conf set max_time 1h
	contains "$output" "did you mean 'queues.batch.max_time'?"
	run -1 creel-conf set nodes.a1.cores 4
	contains "$output" "cluster.yaml declares them"
	run -1 creel-conf set do_not_span_psets perhaps
	run -1 creel-conf set queues.none.max_time 1h
	run -2 creel-conf set do_not_span_psets=true
	contains "$output" "set takes a key and a value, as two words"
	creel-conf set queues.batch.priority -3
	equal "$(creel-conf get queues.batch.priority)" -3
}

@test "settings that can hardly be meant are taken, with a warning" {
	site <<<'{nodes: {names: a1, labels: {switch: s1}}, queues: [{name: q, max_time: 1h}]}'
	equal "$(creel-conf set node_group_key switch,host 2>&1)" ""
	contains "$(creel-conf set node_group_key swich 2>&1)" "no node has the label swich"
	equal "$(creel-conf get node_group_key)" swich
	contains "$(creel-conf set queues.q.default_time 2h 2>&1)" "default_time is over its max_time"
	creel-conf set queues.q.spmd mpirum
	contains "$(creel-conf load 2>&1)" "queues.q.spmd: no launcher 'mpirum'"
	echo '{nodes: a1-a4, queues: [{name: q, max_time: 24}]}' >slip.yaml
	contains "$(creel-conf check slip.yaml 2>&1)" "a range is written a[1-4]"
	contains "$(creel-init --config slip.yaml 2>&1)" "queues.q.max_time is only 24s"
	contains "$(creel-conf set scheduler.max_age 7 2>&1)" "scheduler.max_age is only 7s"
	contains "$(creel-conf set scheduler.lost_timeout 30 2>&1)" "lost as soon as it is down"
}

@test "a span of history that could be misread is refused" {
	site <<<'nodes: a1'
	run -1 creel-conf set history.keep 90
	contains "$output" "'90' could mean seconds or days: write 90s or 90d"
	printf 'nodes: a1\nhistory: {keep: 3M}\n' >slip.yaml
	run -1 creel-conf load slip.yaml
	contains "$output" "slip.yaml:2:17: "
	contains "$output" "'3M' could mean minutes or months: write 3min or 90d"
	equal "$(creel-conf get history.keep)" 90d
	creel-conf set history.keep 3min
	creel-conf set history.keep 1m30s
}

@test "a personal spool is not made shared, and no account is made for it" {
	creel-init
	run -1 creel-init --shared --account root
	contains "$output" "is a personal spool"
}

@test "a broken load changes nothing, and a loaded file replaces the spool's" {
	site <<<'nodes: a1'
	echo 'nodes: [b1, b1]' >next.yaml
	run -1 creel-conf load next.yaml
	equal "$(creel-nodes -H -o name)" a1
	echo 'nodes: b1' >next.yaml
	creel-conf load next.yaml
	equal "$(creel-nodes -H -o name)" b1
	cmp next.yaml "$CREEL_SPOOL/cluster.yaml"
	creel-conf load <(echo 'nodes: c1')
	cmp site.yaml "$CREEL_SPOOL/cluster.yaml.~1~"
	cmp next.yaml "$CREEL_SPOOL/cluster.yaml.~2~"
}

@test "import carries over an OpenPBS site, and lists what it cannot" {
	creel-conf import "$ROOT"/t/import/openpbs-* >site.yaml 2>left
	diff - site.yaml <<-'E'
		nodes:
		  - names: "n[01-02]"
		    cores: 16
		    mem: 64gb
		    labels: {arch: linux, switch: [s1,s2]}
		    resources: {scratch: 100gb}
		  - names: "g1"
		    cores: 8
		    mem: 16gb
		    gpus: 2
		    labels: {bigmem: true}
		queues:
		  - name: "workq"
		    max_time: 48:00:00
		    default_time: 01:00:00
		    max_running: 100
		    max_running_per_user: 10
		  - name: "gpu"
		    nodes: "g1"
		    default_time: 01:00:00
		    priority: 50
		scheduler:
		  node_group_key: switch
		  do_not_span_psets: True
		limits:
		  max_cores_per_user: 64
		roles:
		  managers: root

		# Not carried over from PBS:
		#   node n02 is offline: drain it
		#   queue inbox, as a whole
		#   node n01 and any like it: resources_available.vmem = 70gb
		#   queue gpu: acl_groups = vision
		#   queue workq: max_run = [u:guest=1]
		#   queue inbox: queue_type = Route
	E
	contains "$(<left)" "not carried over: queue gpu: acl_groups = vision"
	creel-init --config site.yaml
}

@test "import reads Torque's nodes, also with CRLF, and refuses other text" {
	sed 's/$/\r/' "$ROOT/t/import/torque-nodes" | creel-conf import - >site.yaml
	creel-init --config site.yaml
	equal "$(creel-nodes -H -o name,cores,mem,gpus,labels | tr '\t' ' ')" "t1 8 16gb 2 ib=true,old=true"
	run -1 creel-conf import - <<<'<Data><Node>'
	contains "$output" "standard input:1: '<Data><Node>' is not output of pbsnodes"
	run -1 creel-conf import "$ROOT/t/import/openpbs-server"
	contains "$output" "no node was found"
}

@test "import reads a file whose lines end in CR alone" {
	tr '\n' '\r' <"$ROOT/t/import/openpbs-server" >server
	equal "$(creel-conf import server "$ROOT/t/import/openpbs-nodes")" \
		"$(creel-conf import "$ROOT"/t/import/openpbs-{server,nodes})"
}
