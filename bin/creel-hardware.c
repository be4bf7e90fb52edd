#include "cli.h"
#include "node/probe.h"

static const char help[] = "usage: creel-hardware\n"
			   "Print what this host has, as cluster.yaml would declare it.\n";

int
main(int argc, char *argv[])
{
	static const struct option options[] = { COMMON_OPTIONS };
	struct machine machine;
	struct buf text = { 0 };
	struct error e;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1)
		common_option(option, help);
	if (optind < argc)
		misused("unexpected argument '%s'", argv[optind]);
	if (machine_probe(&machine, &e) == -1)
		fail(&e);
	machine_format(&text, &machine);
	fputs(text.data, stdout);
	return finish(EXIT_DONE);
}
