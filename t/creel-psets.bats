load helpers
load describe
load placement
load terminal

setup() {
	common_setup
	nodes 'a[1-2] 4 16gb ib=A;sw=s10' 'b[1-3] 4 16gb ib=B;sw=[s2,s10]' 'c1 4 16gb ib=C' 'e1 4 16gb'
	running ncpus=3 a1
}

rows() { creel-psets -H "$@" | tr '\t' ' '; }

@test "lists the sets of labelled nodes" {
	equal "$(rows)" "ib A a1,a2 8 5
ib B b1,b2,b3 12 12
ib C c1 4 4
sw s2 b1,b2,b3 12 12
sw s10 a1,a2,b1,b2,b3 20 17"
	creel-nodes --drain b1
	equal "$(rows --key sw -o value,free | xargs)" "s2 8 s10 13"
	contains "$(creel-psets --json --key ib)" '"value"'
	refused "no node has the label 'rack': there are ib,sw" creel-psets --key rack
	refused "no queue 'slow'" creel-psets --queue slow
}

@test "draws a bar on a terminal" {
	run -0 on_terminal 'NO_COLOR=1 creel-psets --key ib'
	contains "$output" 'a[1-2]'
	contains "$output" '[###'
}

@test "says why a job does or does not fit in each set" {
	id=$(creel-submit --hold -N 2 -c 4 --group ib -- sleep 600)
	equal "$(rows --job "$id" -o value,fits,reason)" \
		"A later needs 2 nodes with 4 cores, and there is room for 1
B now there is room
C never needs 2 nodes with 4 cores, and there is room for 1
 never nodes that lack the label are not a set"
	creel-alter "$id" --release
	creel-sched
	contains "$(rows --job "$id" -o value,reason)" "B it runs here"
	refused "99" creel-psets --job 99
}
