#include "client/events.h"
#include "client/tail.h"
#include "jobs.h"

enum { OPTION_OUTPUT = OPTION_FIRST, OPTION_ERROR };

static const char help[] =
	"usage: creel-log [OPTION...] [ID]\n"
	"Lists the events of the cluster or of one job, or shows what a job has written.\n"
	"\n"
	"  -f, --follow            keep going; with an ID, until that job ends\n"
	"      --output            show the job's standard output\n"
	"      --error             show the job's standard error\n" TABLE_HELP "\n"
	"Fields: record time user job event void detail\n";

static const struct option options[] = {
	{ "follow", no_argument, NULL, 'f' },
	{ "output", no_argument, NULL, OPTION_OUTPUT },
	{ "error", no_argument, NULL, OPTION_ERROR },
	TABLE_OPTIONS,
	COMMON_OPTIONS,
};

static bool
has_ended(const struct state *state, struct job_id id)
{
	struct target target;
	struct error e;

	if (id.job == 0)
		return false;
	if (target_find(state, id, &target, &e) == -1)
		fail(&e);
	return job_state_final(target_state(state, &target));
}

static void
list_events(struct spool *spool, struct job_id id, const struct table_options *layout, bool follow)
{
	struct events events;
	struct error e;

	well_used(events_open(&events, stdout, layout, id, &e), &e);
	if (events_recall(&events, spool, &e) == -1)
		fail(&e);
	while (!has_ended(&spool->state, id) && follow) {
		table_flush(&events.table);
		finish(EXIT_DONE);
		spool_wait(spool, BELL_JOURNAL, NULL, 0, FOREVER, NULL);
		if (spool_sync(spool, &e) == -1)
			fail(&e);
	}
	spool->observer = NULL;
	events_close(&events);
}

int
main(int argc, char *argv[])
{
	struct table_options layout = { 0 };
	struct job_id id = { 0 };
	struct spool spool;
	struct error e;
	bool follow = false;
	int option, stream = 0;

	while ((option = getopt_long(argc, argv, "f" TABLE_LETTERS, options, NULL)) != -1) {
		if (option == 'f')
			follow = layout.endless = true;
		else if (option == OPTION_OUTPUT || option == OPTION_ERROR)
			stream = option;
		else if (!table_option(&layout, option, optarg))
			common_option(option, help);
	}
	if (argc > optind + 1 || (stream != 0 && argc == optind))
		misused("name one job");
	if (optind < argc)
		well_used(id_parse(argv[optind], &id, &e), &e);
	if (stream == 0) {
		list_events(&spool, id, &layout, follow);
	} else {
		open_spool(&spool);
		if (output_copy(&spool, id, stream == OPTION_ERROR, follow, STDOUT_FILENO, &e) ==
			-1)
			fail(&e);
	}
	spool_close(&spool);
	return finish(EXIT_DONE);
}
