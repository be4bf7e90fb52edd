#include "client/events.h"
#include "client/tail.h"
#include "jobs.h"

enum { OPTION_OUTPUT = OPTION_FIRST, OPTION_ERROR };

static const char help[] =
	"usage: creel-log [OPTION...] [ID]\n"
	"       creel-log --output | --error ID...\n"
	"Lists the events of the cluster or of one job, or shows what jobs have written.\n"
	"\n"
	"  -f, --follow            keep going; with an ID, until that job ends\n"
	"      --output            show their standard output\n"
	"      --error             show their standard error\n" TABLE_HELP "\n"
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
		if (await_for_reader(spool, STDOUT_FILENO, FOREVER, &e) == -1)
			fail(&e);
	}
	spool->observer = NULL;
	events_close(&events);
}

/* Several get a heading each, as head(1) gives files. */
static int
show_output(struct spool *spool, char *const *operands, bool error_stream, bool follow)
{
	struct selection selection = { 0 };
	const struct ids *ids = &selection.ids;
	int status = EXIT_DONE;
	struct error e;

	well_used(selection_operands(&selection, operands, &e), &e);
	if (!selection.named || (follow && ids->count > 1))
		misused(follow ? "name one job to follow" : "name at least one job");
	open_spool(spool);
	for (size_t i = 0; i < ids->count; i++) {
		if (ids->count > 1)
			printf("%s==> %s <==\n", i > 0 ? "\n" : "", id_text(ids->id[i]).text);
		finish(status);
		if (output_copy(spool, ids->id[i], error_stream, follow, STDOUT_FILENO, &e) == -1) {
			warnx("%s", e.text);
			status = EXIT_FAILED;
		}
	}
	selection_free(&selection);
	return status;
}

int
main(int argc, char *argv[])
{
	struct table_options layout = { 0 };
	int option, stream = 0, status = EXIT_DONE;
	struct job_id id = { 0 };
	struct spool spool;
	struct error e;

	while ((option = getopt_long(argc, argv, "f" TABLE_LETTERS, options, NULL)) != -1) {
		if (option == 'f')
			layout.endless = true;
		else if (option == OPTION_OUTPUT || option == OPTION_ERROR)
			stream = option;
		else if (!table_option(&layout, option, optarg))
			common_option(option, help);
	}
	if (stream != 0) {
		status = show_output(&spool, argv + optind, stream == OPTION_ERROR, layout.endless);
	} else {
		if (argc > optind + 1)
			misused("name one job");
		if (optind < argc)
			well_used(id_parse(argv[optind], &id, &e), &e);
		list_events(&spool, id, &layout, layout.endless);
	}
	spool_close(&spool);
	return finish(status);
}
