#include "client/metrics.h"
#include "jobs.h"

enum { OPTION_DRAIN = OPTION_FIRST, OPTION_RESUME, OPTION_PROMETHEUS, OPTION_REASON, OPTION_AT };

static const char help[] =
	"usage: creel-nodes [OPTION...] [NODE...]\n"
	"Lists nodes, or takes them out of use and back. A NODE may be a list: n[1-4].\n"
	"\n"
	"      --drain             start no more jobs on them\n"
	"      --reason TEXT       with --drain: say why\n"
	"      --at TIME           with --drain: start only jobs that end before then\n"
	"      --resume            undo a drain\n"
	"      --prometheus        print gauges for nodes and queues\n" TABLE_HELP "\n"
	"Fields: name state use cores free sockets mem free_mem gpus free_gpus labels\n"
	"jobs reason\n";

static const struct option options[] = {
	{ "drain", no_argument, NULL, OPTION_DRAIN },
	{ "resume", no_argument, NULL, OPTION_RESUME },
	{ "prometheus", no_argument, NULL, OPTION_PROMETHEUS },
	{ "reason", required_argument, NULL, OPTION_REASON },
	{ "at", required_argument, NULL, OPTION_AT },
	TABLE_OPTIONS,
	COMMON_OPTIONS,
};

/* Returns the option that says what to do, or 0 for a listing. */
static int
parse(int argc, char *argv[], struct table_options *layout, struct record *record)
{
	struct error e;
	int option, action = 0;

	while ((option = getopt_long(argc, argv, TABLE_LETTERS, options, NULL)) != -1) {
		if (option >= OPTION_DRAIN && option <= OPTION_PROMETHEUS)
			action = action == 0 ? option : -1;
		else if (option == OPTION_REASON)
			record->reason = optarg;
		else if (option == OPTION_AT)
			well_used(time_parse(optarg, clock_now(), &record->when, &e), &e);
		else if (!table_option(layout, option, optarg))
			common_option(option, help);
	}
	if (action == -1)
		misused("give only one of --drain, --resume and --prometheus");
	if (action != OPTION_DRAIN && (record->reason != NULL || record->when != 0))
		misused("--reason and --at go with --drain");
	if ((action == OPTION_DRAIN || action == OPTION_RESUME) && optind == argc)
		misused("say which nodes");
	record->type = action == OPTION_DRAIN ? RECORD_DRAIN : RECORD_RESUME;
	return action;
}

int
main(int argc, char *argv[])
{
	struct table_options layout = { 0 };
	struct record record = { 0 };
	struct nodes nodes = { 0 };
	struct buf metrics = { 0 };
	struct spool spool;
	struct error e;
	int action = parse(argc, argv, &layout, &record);

	(action == OPTION_DRAIN || action == OPTION_RESUME ? open_spool_to_write : open_spool)(
		&spool);
	if (nodes_find(&spool.state, argv + optind, &nodes, &e) == -1)
		fail(&e);
	if (action == 0) {
		well_used(nodes_list(stdout, &spool.state, &nodes, &layout, &e), &e);
	} else if (action == OPTION_PROMETHEUS) {
		metrics_format(&metrics, &spool.state, &nodes, clock_now());
		fputs(buf_text(&metrics), stdout);
	} else if (nodes_act(&spool, &record, &nodes, &e) == -1) {
		fail(&e);
	}
	buf_free(&metrics);
	free(nodes.index);
	spool_close(&spool);
	return finish(EXIT_DONE);
}
