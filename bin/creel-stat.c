#include "client/listing.h"
#include "client/tail.h"
#include "jobs.h"

#define FRAME_INTERVAL (250 * MILLISECOND)
#define CLEAR_SCREEN "\033[H\033[J"

enum { OPTION_TASKS = OPTION_FIRST, OPTION_WATCH };

static const char help[] =
	"usage: creel-stat [OPTION...] [ID...]\n"
	"Lists live jobs, or the named ones. An ID of - reads ids from standard input.\n"
	"\n"
	"      --all               finished jobs too\n" SELECTION_HELP
	"      --tasks             a row for each task of an array\n"
	"      --watch             keep the list current\n" TABLE_HELP "\n"
	"Fields: id name user queue state exit tasks array priority after limit nodes\n"
	"cores mem gpus pset request offer reason expected submitted started ended\n"
	"elapsed cpu_time peak_mem command\n";

static const struct option options[] = {
	{ "tasks", no_argument, NULL, OPTION_TASKS },
	{ "watch", no_argument, NULL, OPTION_WATCH },
	SELECTION_OPTIONS,
	TABLE_OPTIONS,
	COMMON_OPTIONS,
};

static int
list(const struct spool *spool, const struct ids *ids, const struct table_options *layout)
{
	struct listing listing;
	struct error e;
	int status = EXIT_DONE;

	well_used(listing_open(&listing, stdout, layout, ids->count, &e), &e);
	for (size_t i = 0; i < ids->count; i++) {
		if (listing_add(&listing, spool, ids->id[i], &e) == -1) {
			warnx("%s", e.text);
			status = EXIT_FAILED;
		}
	}
	listing_close(&listing);
	return status;
}

/* Clears the screen, draws a summary, and keeps as many of the ids as fit below it. */
static void
begin_frame(const struct terminal *screen, const struct state *state, struct ids *ids)
{
	struct tally tally = tally_of(state, ids);
	size_t room = MAX(screen->rows, 5) - 4;
	struct buf summary = { 0 };

	tally_describe(&summary, &tally);
	printf(CLEAR_SCREEN "%s  %s", time_text(clock_now()).text, summary.data);
	if (ids->count > room)
		printf("; the first %zu of %zu rows", room, ids->count);
	puts("\n");
	ids->count = MIN(ids->count, room);
	buf_free(&summary);
}

/* Goes on until the named jobs have ended, or for ever. */
static int
watch(struct spool *spool, const struct selection *selection, const struct table_options *layout)
{
	/* A frame goes out in one write, so that it neither flickers nor is left half drawn. */
	static char frame[64 * KIB];

	setvbuf(stdout, frame, _IOFBF, sizeof frame);
	for (;;) {
		struct terminal screen = terminal_of(stdout);
		struct tally named = tally_of(&spool->state, &selection->ids);
		struct ids ids = selected(selection, spool);
		struct error e;
		int status, news;

		if (screen.present)
			begin_frame(&screen, &spool->state, &ids);
		status = list(spool, &ids, layout);
		finish(status);
		free(ids.id);
		if (status != EXIT_DONE || (selection->named && named.ended == named.tasks))
			return status;
		clock_sleep(FRAME_INTERVAL);
		do {
			news = await_for_reader(spool, STDOUT_FILENO, SECOND - FRAME_INTERVAL, &e);
			if (news == -1)
				fail(&e);
		} while (news == 0 && !screen.present);
	}
}

int
main(int argc, char *argv[])
{
	struct table_options layout = { 0 };
	struct selection selection = { 0 };
	struct ids ids = { 0 };
	bool watching = false;
	struct spool spool;
	struct error e;
	int option, status;

	while ((option = getopt_long(argc, argv, SELECTION_LETTERS TABLE_LETTERS, options, NULL)) !=
		-1) {
		if (option == OPTION_TASKS)
			selection.tasks = true;
		else if (option == OPTION_WATCH)
			watching = layout.steady = true;
		else if (!table_option(&layout, option, optarg) &&
			!well_used(selection_option(&selection, option, optarg, &e), &e))
			common_option(option, help);
	}
	well_used(selection_operands(&selection, argv + optind, &e), &e);
	selection.finished |= selection.all;
	open_spool(&spool);
	if (watching) {
		status = watch(&spool, &selection, &layout);
	} else {
		ids = selected(&selection, &spool);
		status = list(&spool, &ids, &layout);
	}
	free(ids.id);
	selection_free(&selection);
	spool_close(&spool);
	return finish(status);
}
