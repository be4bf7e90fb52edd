#include "base/hostlist.h"
#include "resizing.h"

enum {
	OPTION_GROW = OPTION_FIRST,
	OPTION_SHRINK,
	OPTION_RELEASE,
	OPTION_RELEASE_CORES,
	OPTION_NODE,
	OPTION_JOB,
	OPTION_NO_WAIT,
	OPTION_TIMEOUT
};

static const char help[] =
	"usage: creel-resize [OPTION...] CHANGE\n"
	"Changes the size of a running job, and prints the nodes gained or given up.\n"
	"\n"
	"      --grow N            ask for N more nodes, all or none\n"
	"      --shrink N          give up the last N nodes\n"
	"      --release NODE,...  give up these nodes\n"
	"      --release-cores N   give up N cores on a node that the job keeps\n"
	"\n"
	"      --node NODE         that node; by default this one, or the job's first\n"
	"      --job ID            the job, if not the one that calls\n"
	"      --no-wait           return once the change is recorded\n"
	"      --timeout DURATION  withdraw the request after this long, as Ctrl-C does\n";

static const struct option options[] = {
	{ "grow", required_argument, NULL, OPTION_GROW },
	{ "shrink", required_argument, NULL, OPTION_SHRINK },
	{ "release", required_argument, NULL, OPTION_RELEASE },
	{ "release-cores", required_argument, NULL, OPTION_RELEASE_CORES },
	{ "node", required_argument, NULL, OPTION_NODE },
	{ "job", required_argument, NULL, OPTION_JOB },
	{ "no-wait", no_argument, NULL, OPTION_NO_WAIT },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	COMMON_OPTIONS,
};

struct wish {
	int change; /* its option */
	int64_t count;
	struct buf nodes;
	const char *node, *job;
	bool wait;
	usec_t timeout;
};

static void
take_change(struct wish *wish, int option, const char *argument)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	struct error e;

	if (wish->change != 0)
		misused("give only one of --grow, --shrink, --release and --release-cores");
	wish->change = option;
	if (option != OPTION_RELEASE) {
		well_used(number_parse(argument, 1, HOSTLIST_MAX, &wish->count, &e), &e);
		return;
	}
	well_used(hostlist_expand(&names, &pool, argument, &e), &e);
	if (names.count == 0)
		misused("--release names no node");
	for (size_t i = 0; i < names.count; i++)
		buf_join(&wish->nodes, ',', names.word[i]);
	pool_free(&pool);
}

static struct wish
parse(int argc, char *argv[])
{
	struct wish wish = { .wait = true, .timeout = FOREVER };
	struct error e;

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option >= OPTION_GROW && option <= OPTION_RELEASE_CORES)
			take_change(&wish, option, optarg);
		else if (option == OPTION_NODE)
			wish.node = optarg;
		else if (option == OPTION_JOB)
			wish.job = optarg;
		else if (option == OPTION_NO_WAIT)
			wish.wait = false;
		else if (option == OPTION_TIMEOUT)
			well_used(duration_parse(optarg, &wish.timeout, &e), &e);
		else
			common_option(option, help);
	}
	if (optind < argc)
		misused("unexpected '%s': %s", argv[optind],
			wish.change == OPTION_RELEASE ? "put commas between nodes"
				: wish.change == 0
				? "say --grow N or --shrink N, and name a job with --job"
				: "a job is named with --job");
	if (wish.change == 0)
		misused("give one of --grow, --shrink, --release and --release-cores");
	if (wish.node != NULL && wish.change != OPTION_RELEASE_CORES)
		misused("--node goes with --release-cores");
	if (!wish.wait && wish.timeout != FOREVER)
		misused("with --no-wait, nothing stays to act on --timeout");
	if (wish.node == NULL && wish.job == NULL)
		wish.node = getenv("CREEL_NODE");
	return wish;
}

static void
interrupt(int number)
{
	(void)number;
}

/* From here on these signals only end a wait, so none can leave a request behind. */
static void
defer_signals(sigset_t *while_waiting)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	sigset_t deferred;

	sigemptyset(&deferred);
	for (size_t i = 0; i < COUNT(numbers); i++)
		sigaddset(&deferred, numbers[i]);
	sigprocmask(SIG_BLOCK, &deferred, while_waiting);
	for (size_t i = 0; i < COUNT(numbers); i++)
		if (signal(numbers[i], interrupt) == SIG_IGN && numbers[i] == SIGHUP)
			signal(SIGHUP, SIG_IGN);
}

static int
begin(struct spool *spool, uint64_t run, const struct wish *wish, struct resize *resize,
	struct error *e)
{
	if (wish->change == OPTION_GROW)
		return resize_grow(spool, run, wish->count, resize, e);
	if (wish->change == OPTION_RELEASE_CORES)
		return resize_return_cores(spool, run, wish->node, wish->count, resize, e);
	return resize_shrink(spool, run, wish->count, wish->nodes.data, resize, e);
}

int
main(int argc, char *argv[])
{
	struct wish wish = parse(argc, argv);
	struct resize resize = { 0 };
	struct spool spool;
	struct error e;
	sigset_t mask;
	uint64_t run;
	int status;

	defer_signals(&mask); /* first, so that creel-append inherits it */
	run = open_running(&spool, wish.job, true);
	if (begin(&spool, run, &wish, &resize, &e) == -1 ||
		(wish.wait && resize_see_through(&spool, &resize, wish.timeout, &mask, &e) == -1))
		fail(&e);
	status = finish(report_resize(&resize, wish.wait));
	buf_free(&wish.nodes);
	spool_close(&spool);
	return status;
}
