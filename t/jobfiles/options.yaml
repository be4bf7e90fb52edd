# Any option of creel-submit, under its long name.
name: sweep
nodes: 2
cores: 4
mem: 2gb
time: 1:30:00
exclusive: true
per_machine: 2
env: {GREETING: hello there}
command: [printf, "%s\n", two words, ""]
