#include "base/units.h"
#include "pbs.h"

static const char help[] = "usage: qsig [-s SIGNAL] ID...\n"
			   "Sends running jobs a signal, by default TERM.\n";

int
main(int argc, char *argv[])
{
	int option, number = SIGTERM;
	struct error e;

	while ((option = getopt_long(argc, argv, "s:", pbs_options, NULL)) != -1) {
		if (option != 's')
			common_option(option, help);
		if (list_has("suspend,resume,admin-suspend,admin-resume", optarg))
			misused("creel has no '%s': STOP and CONT pause a job, which keeps its cores",
				optarg);
		well_used(signal_parse(optarg, &number, &e), &e);
	}
	return finish(act_on_operands(&(struct record){ .type = RECORD_SIGNAL, .signal = number },
		argv + optind, PBS_OK));
}
