#include "base/table.h"
#include "base/units.h"
#include "cli.h"
#include "site/doubts.h"
#include "site/local.h"
#include "site/setup.h"

static const char help[] =
	"usage: creel-local start [--nodes N] [--cores C] [--config FILE] [--no-sched]\n"
	"       creel-local stop | status\n"
	"Run a personal cluster on this machine. start also brings back whatever has died.\n"
	"\n"
	"  -N, --nodes N           make the nodes n1 to nN (default: one, as the hardware is)\n"
	"  -c, --cores C           give each node C cores\n"
	"      --config FILE       take the nodes and settings from FILE\n"
	"      --no-sched          start no scheduler: passes are yours to run\n"
	"For status:\n" TABLE_HELP;

enum verb { START, STOP, STATUS };
enum field { FIELD_NAME, FIELD_STATE, FIELD_PID, FIELD_LOG };

struct arguments {
	enum verb verb;
	struct setup setup;
	bool no_scheduler;
	struct table_options table;
};

static uint32_t
count_of(const char *option, int64_t most)
{
	struct error e;
	int64_t count;

	if (number_parse(optarg, 1, most, &count, &e) == -1)
		misused("%s: %s", option, e.text);
	return count;
}

static struct arguments
parse_arguments(int argc, char *argv[])
{
	enum { OPTION_CONFIG = OPTION_FIRST, OPTION_NO_SCHED };
	static const struct option options[] = { { "nodes", required_argument, NULL, 'N' },
		{ "cores", required_argument, NULL, 'c' },
		{ "config", required_argument, NULL, OPTION_CONFIG },
		{ "no-sched", no_argument, NULL, OPTION_NO_SCHED }, TABLE_OPTIONS, COMMON_OPTIONS };
	static const char *const verbs[] = { "start", "stop", "status" };
	struct arguments given = { 0 };
	struct setup *setup = &given.setup;
	struct error e;
	int option, verb;

	while ((option = getopt_long(argc, argv, "N:c:" TABLE_LETTERS, options, NULL)) != -1) {
		if (option == 'N')
			setup->nodes = count_of("--nodes", LOCAL_NODES_MAX);
		else if (option == 'c')
			setup->cores = count_of("--cores", CORES_MAX);
		else if (option == OPTION_CONFIG)
			setup->file = optarg;
		else if (option == OPTION_NO_SCHED)
			given.no_scheduler = true;
		else if (!table_option(&given.table, option, optarg))
			common_option(option, help);
	}
	if (optind != argc - 1)
		misused("say start, stop or status");
	verb = well_used(choice_parse("action", argv[optind], verbs, COUNT(verbs), &e), &e);
	if (setup->file != NULL && (setup->nodes || setup->cores))
		misused("--config names the nodes, so it excludes --nodes and --cores");
	if (verb != START && (setup->file || setup->nodes || setup->cores || given.no_scheduler))
		misused("--nodes, --cores, --config and --no-sched go with start");
	given.verb = verb;
	return given;
}

static void
write_field(struct table *table, int field, void *row)
{
	static const char *const states[] = { "stopped", "suspended", "running" };
	const struct local_daemon *daemon = row;

	if (field == FIELD_NAME)
		cell_text(table, daemon->node ?: "scheduler");
	else if (field == FIELD_STATE)
		cell_text(table, states[local_daemon_state(daemon)]);
	else if (field == FIELD_PID && daemon->pid != 0)
		cell_number(table, daemon->pid);
	else if (field == FIELD_LOG)
		cell_text(table, daemon->log);
}

static int
status(struct local *local, const struct table_options *options, struct error *e)
{
	static const char *const fields[] = { "name", "state", "pid", "log" };
	struct table table;

	well_used(
		table_open(&table, stdout, fields, COUNT(fields), "name,state,pid", options, e), e);
	for (size_t i = 0; i < local->count; i++)
		table_row(&table, write_field, &local->daemons[i]);
	table_close(&table);
	return local_check(local, e);
}

static int
start(struct local *local, bool scheduler, struct error *e)
{
	warn_of(settings_doubts(&local->spool->state, &local->pool));
	if (local_start(local, scheduler, e) == -1)
		return -1;
	if (isatty(STDERR_FILENO))
		warnx("ready: %zu node%s, %zu core%s, spool %s", local->nodes, plural(local->nodes),
			local->cores, plural(local->cores), local->spool->conf.spool);
	return 0;
}

static int
stop(struct local *local, struct error *e)
{
	int rc = local_stop(local, e);
	uint32_t runs = local->spool->state.root.live_runs.count;

	if (rc == 0 && runs > 0)
		warnx("%u job%s still running, and will be followed again after 'creel-local start'",
			runs, runs == 1 ? " is" : "s are");
	return rc;
}

int
main(int argc, char *argv[])
{
	struct arguments given = parse_arguments(argc, argv);
	struct spool spool;
	struct local local;
	struct error e;
	int rc;

	if (given.verb == START && spool_set_up(&spool, &given.setup, &e) == -1)
		fail(&e);
	if (given.verb != START && spool_open(&spool, &e) == -1) {
		bool nothing_to_stop = given.verb == STOP && errno == ENOENT;

		spool_close(&spool);
		if (!nothing_to_stop)
			fail(&e);
		return EXIT_DONE;
	}
	if ((rc = local_open(&local, &spool, &e)) == 0)
		rc = given.verb == START     ? start(&local, !given.no_scheduler, &e)
			: given.verb == STOP ? stop(&local, &e)
					     : status(&local, &given.table, &e);
	local_close(&local);
	spool_close(&spool);
	if (rc == -1)
		fail(&e);
	return finish(EXIT_DONE);
}
