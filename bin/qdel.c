#include "jobs.h"
#include "pbs.h"

static const char help[] = "usage: qdel [-x] [-W force] ID... | all\n"
			   "Ends jobs: TERM, then KILL after a grace time.\n"
			   "\n"
			   "  -x  a job that has already finished is no error\n";

static const struct record cancel = { .type = RECORD_CANCEL };

static int
delete_all(void)
{
	struct spool spool;
	struct ids ids;
	int status;

	connect_to_server(&spool, true);
	ids = selected(&(struct selection){ .own = true }, &spool);
	status = pbs_act(&spool, &cancel, &ids, PBS_FINISHED, warnx);
	free(ids.id);
	spool_close(&spool);
	return status;
}

int
main(int argc, char *argv[])
{
	enum pbs_code ignored = PBS_OK;
	int option;

	while ((option = getopt_long(argc, argv, "xW:", pbs_options, NULL)) != -1) {
		if (option == 'x')
			ignored = PBS_FINISHED;
		else if (option != 'W')
			common_option(option, help);
		else if (!same(optarg, "force") && text_after(optarg, "suppress_email=") == NULL)
			misused("-W takes force or suppress_email=N; the grace time is the site's");
	}
	if (argc == optind + 1 && strcasecmp(argv[optind], "all") == 0)
		return finish(delete_all());
	return finish(act_on_operands(&cancel, argv + optind, ignored));
}
