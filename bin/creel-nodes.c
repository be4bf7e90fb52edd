#include "client/metrics.h"
#include "jobs.h"

enum {
	OPTION_DRAIN = OPTION_FIRST,
	OPTION_RESUME,
	OPTION_LOSE,
	OPTION_PROMETHEUS,
	OPTION_REASON,
	OPTION_AT,
	OPTION_WAIT
};

static const char help[] =
	"usage: creel-nodes [OPTION...] [NODE...]\n"
	"Lists nodes, or takes them out of use and back. A NODE may be a list: n[1-4].\n"
	"\n"
	"      --drain             start no more jobs on them\n"
	"      --reason TEXT       with --drain: say why\n"
	"      --at TIME           with --drain: start only jobs that end before then\n"
	"      --wait              with --drain: return once their jobs have ended\n"
	"      --resume            undo a drain\n"
	"      --lose              give up the jobs of nodes that are down for good\n"
	"      --prometheus        print gauges for nodes and queues\n" TABLE_HELP "\n"
	"Fields: name state use cores free sockets mem free_mem gpus free_gpus labels\n"
	"jobs reason\n";

static const struct option options[] = {
	{ "drain", no_argument, NULL, OPTION_DRAIN },
	{ "resume", no_argument, NULL, OPTION_RESUME },
	{ "lose", no_argument, NULL, OPTION_LOSE },
	{ "wait", no_argument, NULL, OPTION_WAIT },
	{ "prometheus", no_argument, NULL, OPTION_PROMETHEUS },
	{ "reason", required_argument, NULL, OPTION_REASON },
	{ "at", required_argument, NULL, OPTION_AT },
	TABLE_OPTIONS,
	COMMON_OPTIONS,
};

struct wish {
	int action;           /* its option, or 0 for a listing */
	struct record record; /* for each node, unless its type is 0 */
	bool wait;
	struct table_options layout;
};

static struct wish
parse(int argc, char *argv[])
{
	static const enum record_type types[] = { RECORD_DRAIN, RECORD_RESUME, RECORD_LOSE };
	struct wish wish = { 0 };
	struct error e;

	for (int option; (option = getopt_long(argc, argv, TABLE_LETTERS, options, NULL)) != -1;) {
		if (option >= OPTION_DRAIN && option <= OPTION_PROMETHEUS)
			wish.action = wish.action == 0 ? option : -1;
		else if (option == OPTION_REASON)
			wish.record.reason = optarg;
		else if (option == OPTION_AT)
			well_used(time_parse(optarg, clock_now(), &wish.record.when, &e), &e);
		else if (option == OPTION_WAIT)
			wish.wait = true;
		else if (!table_option(&wish.layout, option, optarg))
			common_option(option, help);
	}
	if (wish.action == -1)
		misused("give only one of --drain, --resume, --lose and --prometheus");
	if (wish.action != OPTION_DRAIN &&
		(wish.record.reason != NULL || wish.record.when != 0 || wish.wait))
		misused("--reason, --at and --wait go with --drain");
	if (wish.action >= OPTION_DRAIN && wish.action <= OPTION_LOSE)
		wish.record.type = types[wish.action - OPTION_DRAIN];
	if (wish.record.type != 0 && optind == argc)
		misused("say which nodes");
	return wish;
}

static void
act(struct spool *spool, const struct wish *wish, const struct nodes *nodes)
{
	struct error e;

	if (nodes_act(spool, &wish->record, nodes, &e) == -1 ||
		(wish->wait && nodes_await_drained(spool, nodes, &e) == -1))
		fail(&e);
	for (size_t i = 0; wish->action == OPTION_RESUME && i < nodes->count; i++) {
		const struct node *node = state_node(&spool->state, nodes->index[i]);

		if (!node->up && !node->alps)
			warnx("%s is resumed, but takes no work until its daemon is started",
				node_name(&spool->state, nodes->index[i]));
	}
}

int
main(int argc, char *argv[])
{
	struct wish wish = parse(argc, argv);
	struct nodes nodes = { 0 };
	struct buf metrics = { 0 };
	struct spool spool;
	struct error e;

	(wish.record.type != 0 ? open_spool_to_write : open_spool)(&spool);
	if (nodes_find(&spool.state, argv + optind, &nodes, &e) == -1)
		fail(&e);
	if (wish.action == 0) {
		well_used(nodes_list(stdout, &spool.state, &nodes, &wish.layout, &e), &e);
	} else if (wish.action == OPTION_PROMETHEUS) {
		metrics_format(&metrics, &spool.state, &nodes, clock_now());
		fputs(buf_text(&metrics), stdout);
	} else {
		act(&spool, &wish, &nodes);
	}
	buf_free(&metrics);
	free(nodes.index);
	spool_close(&spool);
	return finish(EXIT_DONE);
}
