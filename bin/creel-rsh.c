#include "jobs.h"
#include "launch/launch.h"

static const char usage[] =
	"usage: creel-rsh [-n] NODE WORD...\n"
	"Runs a shell command on another of this job's nodes, as rsh would. mpirun uses it.\n"
	"\n"
	"  -n   leave standard input alone\n";

/* As with rsh and ssh, so that it can be told from the command's own failure. */
enum { EXIT_NOT_RUN = 255 };

int
main(int argc, char *argv[])
{
	static const struct option options[] = { COMMON_OPTIONS };
	struct buf line = { 0 };
	struct console console;
	struct spool spool;
	struct error e;
	bool silent = false;
	int option, status;
	uint64_t run;

	while ((option = getopt_long(argc, argv, "+n", options, NULL)) != -1)
		if (option == 'n')
			silent = true;
		else
			common_option(option, usage);
	if (argc - optind < 2)
		misused("name a node and a command");
	for (int i = optind + 1; i < argc; i++)
		buf_join(&line, ' ', argv[i]);
	if (console_open(&console, warnx, &e) == -1 || spool_open(&spool, &e) == -1 ||
		launch_find(&spool.state, NULL, &run, &e) == -1)
		errx(EXIT_NOT_RUN, "%s", e.text);
	if (silent)
		console.input = -1;
	status = launch_on(&spool, run, &(struct words){ argv + optind, 1 },
		&(struct words){ (char *[]){ "/bin/sh", "-c", line.data, NULL }, 3 }, 0, &console,
		&e);
	if (status == -1)
		errx(EXIT_NOT_RUN, "%s", e.text);
	spool_close(&spool);
	console_close(&console);
	buf_free(&line);
	return status;
}
