#include "base/units.h"
#include "cli.h"
#include "node/daemon.h"

static const char help[] = "usage: creel-noded [--node NAME]\n"
			   "Run the jobs that are placed on a node. Stays in the foreground.\n"
			   "\n"
			   "  --node NAME  the node to serve (default: this host's name)\n";

static void
log_message(const char *message)
{
	warnx("%s %s", time_text(clock_now()).text, message);
}

int
main(int argc, char *argv[])
{
	enum { OPTION_NODE = OPTION_FIRST };
	static const struct option options[] = { { "node", required_argument, NULL, OPTION_NODE },
		COMMON_OPTIONS };
	struct daemon_options daemon = { .log = log_message,
		.title = { argv[0], strchr(argv[argc - 1], '\0') + 1 - argv[0] } };
	struct error e;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == OPTION_NODE)
			daemon.node = optarg;
		else
			common_option(option, help);
	}
	if (optind < argc)
		misused("unexpected argument '%s'; name a node with --node", argv[optind]);
	if (daemon_run(&daemon, &e) == -1)
		fail(&e);
	return finish(EXIT_DONE);
}
