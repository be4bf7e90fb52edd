#include "cli.h"
#include "launch/keeper.h"
#include "launch/proxy.h"

static const char usage[] = "usage: creel-step TOKEN CPUS\n"
			    "       creel-step --keep TAG\n"
			    "A node's part in a step. The node's daemon runs it for creel-run.\n";

int
main(int argc, char *argv[])
{
	static const struct option options[] = { { "keep", required_argument, NULL, 'k' },
		COMMON_OPTIONS };
	const char *tag = NULL;
	struct error e;
	int option, status;

	while ((option = getopt_long(argc, argv, "+", options, NULL)) != -1)
		if (option == 'k')
			tag = optarg;
		else
			common_option(option, usage);
	if (argc - optind != (tag != NULL ? 0 : 2))
		misused("this program is started for you: use creel-run");
	status = tag != NULL ? keeper_run(tag, warnx, &e)
			     : proxy_run(argv[optind], argv[optind + 1], &e);
	if (status == -1)
		fail(&e);
	return status;
}
