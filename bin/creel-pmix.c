#include "cli.h"
#include "launch/pmix_host.h"

static const char usage[] = "usage: creel-pmix TOKEN\n"
			    "Serves PMIx to a step's ranks on one node. creel-step runs it.\n";

int
main(int argc, char *argv[])
{
	static const struct option options[] = { COMMON_OPTIONS };
	struct error e;
	int option, rc;

	while ((option = getopt_long(argc, argv, "+", options, NULL)) != -1)
		common_option(option, usage);
	if (argc - optind != 1)
		misused("this program is started for you: use creel-run");
	if ((rc = serve_pmix(argv[optind], &e)) == -1)
		warnx("%s", e.text);
	/* libpmix's threads still run, so no exit handler may. */
	_exit(rc == -1 ? EXIT_FAILED : EXIT_DONE);
}
