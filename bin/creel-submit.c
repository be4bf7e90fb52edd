#include "describe/jobfile.h"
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
	struct getopt_tables tables = description_getopt(&job->pool, "+", own);
	int option, next = optind, taken;
	struct error e;

	for (; (option = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;
		next = optind) {
		if ((taken = description_take(job, option, optarg, &e)) == -1)
			misused("%s", e.text);
		if (taken == 0)
			common_job_option(option, usage);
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
read_work(struct description *job, char **operands, size_t count, bool command, struct error *e)
{
	bool from_input = count == 0 || same(*operands, "-");

	if (job->file != NULL) {
		if (jobfile_read(job, job->file, e) == -1)
			return -1;
		if (count == 0 && !job->each_line)
			return 0;
		/* What the file says to run gives way to the command line's. */
		description_next_source(job);
		description_command(job, NULL, 0);
		job->spec.name = description_given(job, "name") ? job->spec.name : NULL;
	}
	if (job->each_line)
		return description_lines(job, STDIN_FILENO, e);
	if (command) {
		description_command(job, operands, count);
		return 0;
	}
	return description_script(
		job, from_input ? NULL : *operands, operands + 1, MAX(count, 1) - 1, e);
}

static int
preview(struct description *job, const struct state *state)
{
	struct buf out = { 0 };
	struct error e;

	if (submit_prepare(job, state, &e) == -1)
		fail(&e);
	print_warnings(job);
	submit_preview(&out, job, state);
	fputs(out.data, stdout);
	buf_free(&out);
	return EXIT_DONE;
}

int
main(int argc, char *argv[])
{
	struct description job = { 0 };
	bool command = read_options(&job, argc, argv);
	struct spool spool;
	struct error e;
	uint32_t id;
	int status;

	check_operands(&job, argc - optind, command);
	if (submit_open(&spool, &e) == -1)
		fail(&e);
	submit_heed(&job, &spool.state);
	if (read_work(&job, argv + optind, argc - optind, command, &e) == -1)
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
