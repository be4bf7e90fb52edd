#include "client/act.h"
#include "describe/alter.h"
#include "jobs.h"
#include "submit.h"

enum { OPTION_HOLD = OPTION_FIRST, OPTION_RELEASE, OPTION_SIGNAL, OPTION_REQUEUE };

static const char usage[] =
	"usage: creel-alter [ID...] CHANGE...\n"
	"Changes jobs. A CHANGE is one of these, or one of the options of creel-submit below.\n"
	"      --hold              keep it from starting\n"
	"      --release           undo that\n"
	"      --signal SIGNAL     signal its processes\n"
	"      --requeue           run a finished job, or an array's failed tasks, again,\n"
	"                          with any other changes\n"
	"With no ID, these choose among your jobs. With one, --name and --queue are changes.\n"
	"      --all               all that are live\n" SELECTION_HELP;

struct wishes {
	struct selection selection;
	struct record action; /* none if its type is 0 */
	struct alteration change;
};

static void
set_action(struct record *action, int option)
{
	static const enum record_type types[] = { RECORD_HOLD, RECORD_RELEASE, RECORD_SIGNAL,
		RECORD_REQUEUE };
	struct error e;
	int signal = 0;

	if (action->type != 0)
		misused("give only one of --hold, --release, --signal and --requeue");
	if (option == OPTION_SIGNAL)
		well_used(signal_parse(optarg, &signal, &e), &e);
	*action = (struct record){ types[option - OPTION_HOLD], .signal = signal };
}

/* Of jobs that are named there is nothing left to choose, so these two are changes. */
static void
choose_or_change(struct wishes *wishes, struct pool *pool)
{
	struct selection *selection = &wishes->selection;

	if (!selection->named)
		return;
	if (selection->name != NULL)
		directives_add(&wishes->change.options, pool, "name", selection->name);
	if (selection->queues != NULL)
		directives_add(&wishes->change.options, pool, "queue", selection->queues);
	selection->name = selection->queues = NULL;
}

static void
read_command_line(struct wishes *wishes, struct pool *pool, int argc, char *argv[])
{
	static const struct option own[] = { { "hold", no_argument, NULL, OPTION_HOLD },
		{ "release", no_argument, NULL, OPTION_RELEASE },
		{ "signal", required_argument, NULL, OPTION_SIGNAL },
		{ "requeue", no_argument, NULL, OPTION_REQUEUE }, SELECTION_OPTIONS,
		COMMON_OPTIONS };
	struct getopt_tables tables = options_getopt(pool, SELECTION_LETTERS, own);
	enum fault fault;
	struct error e;
	int option;

	while ((option = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1) {
		const char *name = option_returned(option);

		if (name != NULL)
			directives_add(&wishes->change.options, pool, name, optarg);
		else if (option >= OPTION_HOLD && option <= OPTION_REQUEUE)
			set_action(&wishes->action, option);
		else if (!well_used(selection_option(&wishes->selection, option, optarg, &e), &e))
			common_job_option(option, argv, usage, "hold," SUBMISSION_ONLY);
	}
	well_used(selection_operands(&wishes->selection, argv + optind, &e), &e);
	choose_or_change(wishes, pool);
	if (!selection_given(&wishes->selection))
		misused("name at least one job");
	if (wishes->action.type == 0 && wishes->change.options.count == 0)
		misused("say what to change");
	wishes->change.requeue =
		wishes->action.type == RECORD_REQUEUE && wishes->change.options.count > 0;
	well_used(alter_check(&wishes->change, &fault, &e), &e);
}

static void
not_altered(void *refusals, struct job_id id, enum fault fault, const struct error *why)
{
	(void)fault;
	note_refusal(refusals, id, REFUSED, why);
}

int
main(int argc, char *argv[])
{
	struct refusals refusals = { .status = EXIT_DONE };
	struct wishes wishes = { .selection.own = true,
		.change = { &creel_syntax, .refused = not_altered, .context = &refusals } };
	struct pool pool = { 0 };
	struct spool spool;
	struct error e;
	struct ids ids;

	read_command_line(&wishes, &pool, argc, argv);
	refusals.named = wishes.selection.named;
	open_spool_to_write(&spool);
	ids = selected(&wishes.selection, &spool);
	if (wishes.change.options.count > 0 &&
		alter_jobs(&spool, &wishes.change, ids.id, ids.count, &e) == -1)
		fail(&e);
	/* A job that could not be changed is not to be let go as it was. */
	if (wishes.action.type != 0 && !wishes.change.requeue && refusals.status == EXIT_DONE &&
		jobs_act(&spool, &wishes.action, &ids, note_refusal, &refusals, &e) == -1)
		fail(&e);
	free(ids.id);
	selection_free(&wishes.selection);
	pool_free(&pool);
	spool_close(&spool);
	return finish(refusals.status);
}
