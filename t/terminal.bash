# on_terminal COMMAND: what a shell command draws on a terminal of 200 columns and 12 rows.
on_terminal() {
	TERM=xterm SHELL=/bin/sh script -qec "stty cols 200 rows 12; $1" /dev/null </dev/null | tr -d '\r'
}
