#include "jobs.h"
#include "pbs/dsh.h"

static const char usage[] =
	"usage: pbsdsh [-c COPIES | -n INDEX | -h NODE] [-osuv] [--] PROGRAM [ARGUMENT...]\n"
	"Runs a program once for each line of $PBS_NODEFILE, on that line's node.\n"
	"\n"
	"  -c COPIES   so many times, going round the lines\n"
	"  -n INDEX    once, for this line, counted from 0\n"
	"  -h NODE     once, on this node\n"
	"  -u          once on each node\n"
	"  -s          one after another\n"
	"  -o          do not wait for them\n"
	"  -v          say what is started\n";

static void
read_options(struct dsh *dsh, bool *detached, int argc, char *argv[])
{
	static const struct option options[] = { COMMON_OPTIONS };
	int option, choices = 0;
	struct error e;

	while ((option = getopt_long(argc, argv, "+c:n:h:usov", options, NULL)) != -1) {
		choices += option == 'c' || option == 'n' || option == 'h';
		if (option == 'n' || option == 'h')
			dsh->copies = 1;
		if (option == 'c')
			well_used(number_parse(optarg, 1, STEP_RANKS_MAX, &dsh->copies, &e), &e);
		else if (option == 'n')
			well_used(number_parse(optarg, 0, INT32_MAX, &dsh->first, &e), &e);
		else if (option == 'h')
			dsh->node = optarg;
		else if (option == 'u')
			dsh->unique = true;
		else if (option == 's')
			dsh->serial = true;
		else if (option == 'o')
			*detached = true;
		else if (option == 'v')
			dsh->verbose = true;
		else
			common_option(option, usage);
	}
	if (choices > 1)
		misused("give only one of -c, -n and -h");
	if (optind == argc)
		misused("name a program to run");
	dsh->program = argv + optind;
}

int
main(int argc, char *argv[])
{
	struct dsh dsh = { 0 };
	bool detached = false;
	struct console console;
	struct spool spool;
	struct error e;
	uint64_t run;

	read_options(&dsh, &detached, argc, argv);
	open_spool(&spool);
	if (launch_find(&spool.state, NULL, &run, &e) == -1)
		fail(&e);
	if (detached && daemon(true, true) == -1)
		err(EXIT_FAILED, "go into the background");
	if (console_open(&console, warnx, &e) == -1)
		fail(&e);
	console.input = -1;
	if (dsh_run(&spool, run, &dsh, &console, &e) == -1)
		fail(&e);
	spool_close(&spool);
	console_close(&console);
	return console.ended_by != 0 ? 128 + console.ended_by : EXIT_DONE;
}
