#include "client/act.h"
#include "resizing.h"

enum { OPTION_REQUEST = OPTION_FIRST, OPTION_REASON };

static const char help[] =
	"usage: creel-cancel [OPTION...] ID...\n"
	"       creel-cancel --request [ID]\n"
	"Ends jobs: TERM, then KILL after a grace time. An ID of - reads ids from\n"
	"standard input.\n"
	"\n"
	"      --request           withdraw the job's pending request for nodes instead\n"
	"      --reason TEXT       say why, for creel-stat to show\n"
	"      --all               all your live jobs\n" SELECTION_HELP;

static const struct option options[] = {
	{ "request", no_argument, NULL, OPTION_REQUEST },
	{ "reason", required_argument, NULL, OPTION_REASON },
	SELECTION_OPTIONS,
	COMMON_OPTIONS,
};

static int
withdraw(const char *job)
{
	struct resize resize = { 0 };
	struct spool spool;
	struct error e;
	uint64_t run = open_running(&spool, job, true);
	bool granted;

	if (resize_withdraw(&spool, run, &resize, &e) == -1)
		fail(&e);
	if ((granted = resize.stage != RESIZE_VOID)) {
		warnx("too late: the request was granted, and the nodes %s",
			resize.nodes.length > 0 ? "are now the job's" : "have been given up since");
		report_resize(&resize, false);
	}
	resize_free(&resize);
	spool_close(&spool);
	return granted ? EXIT_NO_EFFECT : EXIT_DONE;
}

static int
cancel(const struct selection *selection, const char *reason)
{
	struct record record = { .type = RECORD_CANCEL, .reason = reason };
	struct refusals refusals = { selection->named, EXIT_DONE };
	struct spool spool;
	struct error e;
	struct ids ids;

	open_spool_to_write(&spool);
	ids = selected(selection, &spool);
	if (jobs_act(&spool, &record, &ids, note_refusal, &refusals, &e) == -1)
		fail(&e);
	free(ids.id);
	spool_close(&spool);
	return refusals.status;
}

int
main(int argc, char *argv[])
{
	struct selection selection = { .own = true };
	const char *reason = NULL;
	bool request = false;
	struct error e;
	int option, status;

	while ((option = getopt_long(argc, argv, SELECTION_LETTERS, options, NULL)) != -1) {
		if (option == OPTION_REQUEST)
			request = true;
		else if (option == OPTION_REASON)
			reason = optarg;
		else if (!well_used(selection_option(&selection, option, optarg, &e), &e))
			common_option(option, help);
	}
	if (request && (selection_given(&selection) || reason != NULL || argc > optind + 1))
		misused("--request takes one job, and no other option");
	if (request)
		return finish(withdraw(argv[optind]));
	well_used(selection_operands(&selection, argv + optind, &e), &e);
	if (!selection_given(&selection))
		misused("say which jobs to cancel, or --all");
	/* Of an array that has begun, --state queued means the tasks that still wait. */
	selection.tasks = selection.states != 0;
	status = cancel(&selection, reason);
	selection_free(&selection);
	return finish(status);
}
