#include "submit.h"

static const char usage[] =
	"usage: creel-submit [OPTION...] [SCRIPT [ARGUMENT...]]\n"
	"       creel-submit [OPTION...] -- COMMAND [ARGUMENT...]\n"
	"       creel-submit [OPTION...] --each-line <COMMANDS\n"
	"       creel-submit [OPTION...] --file DESCRIPTION\n"
	"Queues a job and prints its id. With no SCRIPT, it reads one from standard input.\n";

/* Returns whether the options ended with "--". */
static bool
read_options(struct description *job, int argc, char *argv[])
{
	static const struct option own[] = { COMMON_OPTIONS };
	struct getopt_tables tables = options_getopt(&job->pool, "+", own);
	int option, next = optind;
	struct error e;

	while ((option = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1) {
		if (option_returned(option) == NULL)
			common_job_option(option, argv, usage, NULL);
		well_used(description_take(job, option_returned(option), optarg, &e), &e);
		next = optind;
	}
	description_next_source(job);
	return optind > next;
}

static void
check_operands(const struct description *job, size_t count, bool command)
{
	int sources = job->each_line + (count > 0 || command);

	if (sources == 0 && job->file == NULL && isatty(STDIN_FILENO))
		misused("name a script, or put a command after --");
	if (sources > 1)
		misused("give only one of a script, a command and --each-line");
	if (command && count == 0)
		misused("a command must follow --");
}

static int
preview(struct description *job, const struct state *state)
{
	struct buf out = { 0 };
	struct error e;

	if (submit_preview(&out, job, state, &e) == -1)
		fail(&e);
	warn_of(job->warnings);
	fputs(out.data, stdout);
	buf_free(&out);
	return EXIT_DONE;
}

int
main(int argc, char *argv[])
{
	struct description job = { 0 };
	bool command = read_options(&job, argc, argv);
	struct words operands = { argv + optind, argc - optind };
	struct spool spool;
	struct error e;
	uint32_t id;
	int status;

	check_operands(&job, operands.count, command);
	if (submit_open(&spool, &job, &e) == -1 ||
		description_work(&job, operands, command, &e) == -1)
		fail(&e);
	if (job.dry_run) {
		status = preview(&job, &spool.state);
	} else {
		if (submit(&spool, &job, &id, &e) == -1)
			fail(&e);
		printf("%u\n", id);
		status = see_off(&spool, &job, id);
	}
	spool_close(&spool);
	description_free(&job);
	return finish(status);
}
