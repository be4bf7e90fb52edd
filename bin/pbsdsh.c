#include "jobs.h"
#include "launch/launch.h"

static const char usage[] =
	"usage: pbsdsh [-c COPIES | -n INDEX | -h NODE] [-osuv] [--] PROGRAM [ARGUMENT...]\n"
	"Runs a program once for each line of $PBS_NODEFILE, on that line's node.\n"
	"\n"
	"  -c COPIES   so many times, going round the lines\n"
	"  -n INDEX    once, for this line, counted from 0\n"
	"  -h NODE     once, on this node\n"
	"  -u          once on each node\n"
	"  -s          one after another\n"
	"  -o          do not wait for them\n"
	"  -v          say what is started\n";

/* Numbers a task as PBS does. $0 is the first task's line, and $1 how many lines there are. */
static const char numbering[] =
	"export PBS_VNODENUM=$((($0 + CREEL_RANK) % $1)) PBS_TASKNUM=$(($0 + CREEL_RANK + 2));"
	"shift; exec \"$@\"";

struct invocation {
	int64_t copies, first;
	const char *node;
	bool unique, serial, detached, verbose;
};

static void
read_options(struct invocation *call, int argc, char *argv[])
{
	static const struct option options[] = { COMMON_OPTIONS };
	int option, choices = 0;
	struct error e;

	while ((option = getopt_long(argc, argv, "+c:n:h:usov", options, NULL)) != -1) {
		choices += option == 'c' || option == 'n' || option == 'h';
		if (option == 'n' || option == 'h')
			call->copies = 1;
		if (option == 'c')
			well_used(number_parse(optarg, 1, STEP_RANKS_MAX, &call->copies, &e), &e);
		else if (option == 'n')
			well_used(number_parse(optarg, 0, INT32_MAX, &call->first, &e), &e);
		else if (option == 'h')
			call->node = optarg;
		else if (option == 'u')
			call->unique = true;
		else if (option == 's')
			call->serial = true;
		else if (option == 'o')
			call->detached = true;
		else if (option == 'v')
			call->verbose = true;
		else
			common_option(option, usage);
	}
	if (choices > 1)
		misused("give only one of -c, -n and -h");
	if (optind == argc)
		misused("name a program to run");
}

/* The lines of PBS_NODEFILE. */
static struct words
lines_of(const struct state *state, uint64_t run, const struct invocation *call, struct pool *pool)
{
	struct words lines = { 0 };

	if (call->node != NULL)
		words_add(&lines, pool, call->node);
	else
		EACH_SHARE_OF (share, state, run_find(state, run))
			for (uint32_t i = 0;
				!share->leaving && i < (call->unique ? 1 : share->ranks); i++)
				words_add(&lines, pool,
					pool_strdup(pool, node_name(state, share->node)));
	if (lines.count == 0)
		errx(EXIT_FAILED, "the job has no processes: choose nodes with -u or -h");
	return lines;
}

static int
start_tasks(struct spool *spool, uint64_t run, const struct invocation *call, char **program,
	struct console *console, struct pool *pool)
{
	struct words lines = lines_of(&spool->state, run, call, pool);
	size_t end = call->first + (call->copies != 0 ? (size_t)call->copies : lines.count);
	struct error e;

	for (size_t task = call->first; task < end && console->ended_by == 0;) {
		const char *prefix[] = { "/bin/sh", "-c", numbering, pool_printf(pool, "%zu", task),
			pool_printf(pool, "%zu", lines.count) };
		struct words nodes = { 0 }, command = { 0 };

		for (size_t i = 0; i < COUNT(prefix); i++)
			words_add(&command, pool, prefix[i]);
		for (char **word = program; *word != NULL; word++)
			words_add(&command, pool, *word);
		do {
			words_add(&nodes, pool, lines.word[task % lines.count]);
			if (call->verbose)
				warnx("task %zu starts on %s", task, nodes.word[nodes.count - 1]);
		} while (++task < end && !call->serial);
		if (launch_on(spool, run, &nodes, &command, STEP_KEEP_GOING, console, &e) == -1)
			fail(&e);
	}
	/* As in PBS, a task's failure is reported, but is not this command's. */
	return console->ended_by != 0 ? 128 + console->ended_by : EXIT_DONE;
}

int
main(int argc, char *argv[])
{
	struct invocation call = { 0 };
	struct pool pool = { 0 };
	struct console console;
	struct spool spool;
	struct error e;
	uint64_t run;
	int status;

	read_options(&call, argc, argv);
	open_spool(&spool);
	if (launch_find(&spool.state, NULL, &run, &e) == -1)
		fail(&e);
	if (call.detached && daemon(true, true) == -1)
		err(EXIT_FAILED, "go into the background");
	if (console_open(&console, warnx, &e) == -1)
		fail(&e);
	console.input = -1;
	status = start_tasks(&spool, run, &call, argv + optind, &console, &pool);
	spool_close(&spool);
	console_close(&console);
	pool_free(&pool);
	return status;
}
