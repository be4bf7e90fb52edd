load clients

# Every step starts several Python programs.
patiently() { eventually "$@" || eventually "$@" || eventually "$@" || eventually "$@"; }

teardown() {
	tail -n 50 log
	common_teardown
}

# The unpacked Cylc, for this shell and for the login shells of its jobs.
use_fetched_cylc() {
	local site
	site=$(/usr/bin/python3 -m site --user-site)
	mkdir -p "${site%/*}"
	ln -s "$BUILD/cylc/usr/lib/python3/dist-packages" "$site"
	PATH=$BUILD/cylc/usr/bin:$PATH
	printf 'PATH=%q\n' "$PATH" >"$HOME/.bash_profile"
	cylc version
}

@test "Cylc runs a workflow, polls a job, kills it, and goes on" {
	local run=$HOME/cylc-run/sums
	use_fetched_cylc
	mkdir -p "$HOME/.cylc/flow" "$run"
	cp "$CLIENTS/flow.cylc" "$run"
	cat >"$HOME/.cylc/flow/global.cylc" <<-'END'
		[scheduler]
		    [[host self-identification]]
		        method = hardwired
		        host = localhost
		[platforms]
		    [[creel]]
		        hosts = localhost
		        install target = localhost
		        job runner = pbs
	END
	start_client cylc play --no-detach --debug sums 2>log
	patiently test -e "$run/share/started"
	equal "$(cat "$run/share/total")" 13
	client cylc poll sums//1/endless
	patiently grep -q 'endless.*(polled)started' log
	client cylc kill sums//1/endless
	ends_with 0
	equal "$(outcomes)" "endless.1.sums cancelled square_n2.1.sums done square_n3.1.sums done \
tidy.1.sums done total.1.sums done"
	equal "$(field 1 cores,limit | xargs)" "2 10m"
}
