# shellcheck disable=SC2016 # the job's shell expands it
load helpers
load describe

has_nodes() { [ "$(field 1 nodes)" = "$1" ]; }

# pool EXAMPLE ARGUMENT...: job 1, which starts on n1 and then finds n2 idle.
# Offers never expire, so the job has to answer them.
pool() {
	cluster --nodes 2 --cores 1
	creel-conf set scheduler.offer_timeout 1h
	creel-conf set scheduler.kill_grace 300ms
	creel-nodes --drain n2
	creel-submit --nodes 1-2 --offers accept --each-node "$ROOT/share/examples/$1" "${@:2}"
	eventually has_nodes n1
	creel-nodes --resume n2
}

# A task on n2 is cut short by job 2. The pool gets n2 back, and is then let finish.
yield_and_finish() {
	eventually test -e n1.busy
	eventually test -e n2.busy
	gated other
	eventually test -e other.up
	equal "$(field 1 nodes) $(field 2 nodes)" 'n1 n2'
	touch other.go
	eventually has_nodes n1,n2
	touch go
	creel-wait --timeout 2m 1
}

@test "the task farm spreads, yields to a new job, and loses no task" {
	for n in {1..6}; do
		echo "echo $n; echo $n >>starts; : >\$CREEL_NODE.busy;" \
			"until [ -e go ]; do sleep 0.02; done; echo $((n * n))"
	done >tasks
	pool task-farm.sh tasks results
	yield_and_finish
	equal "$(cat results/* | xargs)" '1 1 2 4 3 9 4 16 5 25 6 36'
	equal "$(wc -l <starts)" 7
}

@test "a task that fails fails the farm, and a second job does only the rest" {
	printf '\xef\xbb\xbf%s\r\n%s' 'echo once >>starts' 'test -e mended || exit 7' >tasks
	cluster --nodes 1 --cores 1
	run -7 creel-submit --wait "$ROOT/share/examples/task-farm.sh" tasks results
	contains "$(<creel-1.out)" "line 2 of tasks ended with status 7"
	touch mended
	creel-submit --wait "$ROOT/share/examples/task-farm.sh" tasks results
	equal "$(cat starts && echo results/*)" $'once\nresults/1.out results/2.out'
}

@test "Dask workers spread, yield to a new job, and give the right result" {
	[ -x /usr/bin/dask-worker ] || skip "needs Debian's python3-distributed"
	export PATH=$BUILD/bin:/usr/bin:$PATH
	cat >gated.py <<-'EOF'
		import os, runpy, sys, time
		from distributed import Client

		def square(n):
		    open(os.environ["CREEL_NODE"] + ".busy", "w").close()
		    while not os.path.exists("go"):
		        time.sleep(0.02)
		    return n * n

		with Client() as client:
		    assert client.cluster is None
		    client.wait_for_workers(2)
		    print(sum(client.gather(client.map(square, range(1, 21)))))
		runpy.run_path(sys.argv.pop(1), run_name="__main__")
	EOF
	pool dask-pool.sh python3 gated.py "$ROOT/share/examples/dask-primes.py" 100000
	yield_and_finish
	equal "$(xargs <creel-1.out)" '2870 9592'
}

@test "the manual's example works" {
	cluster --nodes 3 --cores 1
	cp "$ROOT/share/examples/task-farm.sh" .
	equal "$(examples creel-malleability.7)" $'1\n91: 7 13'
}
