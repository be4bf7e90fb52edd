/*
 * usage: populate [FINISHED WAITING [FIRST-UID USERS]]
 * Gives a spool with the site of wide.sh 20 days of history, full nodes and a queue. It plays
 * the users, the scheduler and the daemons of nodes n1, n2, ..., in large appends to be quick.
 * Its jobs have no bodies. With no operands, it only brings the snapshot up to date.
 */
#include <err.h>
#include <stdio.h>

#include "base/units.h"
#include "model/job.h"
#include "model/share.h"
#include "sched/plan.h"
#include "spool/journal.h"
#include "spool/private.h"

enum { BATCH = 400, SINGLES = 400 };

struct world {
	struct spool spool;
	int64_t first_uid, users;
	uint32_t nodes, next_node;
	usec_t now;
	struct record *records;
	size_t count;
	struct pool pool;
};

static uint32_t
below(uint32_t limit)
{
	return random() % limit;
}

static void
add(struct world *w, struct record record)
{
	*PUSH(w->records, w->count) = record;
}

static void
commit(struct world *w, uint32_t uid)
{
	struct author author = { w->now, uid, NULL, token_new() };
	struct verdict *verdicts = pool_alloc(&w->pool, w->count, sizeof *verdicts);
	struct error e;

	if (w->count > 0 &&
		spool_append_as(&w->spool, &author, w->records, w->count, verdicts, &e) == -1)
		errx(1, "%s", e.text);
	for (size_t i = 0; i < w->count; i++)
		if (verdicts[i].ruling != ACCEPTED)
			errx(1, "%s: %s", record_type_name(w->records[i].type), verdicts[i].why);
	free(w->records);
	w->records = NULL;
	w->count = 0;
	pool_free(&w->pool);
}

/* Each user has a habit, and varies it. */
static void
shape_choose(struct world *w, uint32_t user, struct spec *spec)
{
	const char *group = below(2) ? ":group=switch" : "";

	spec->limit = (1 + below(48)) * HOUR / 2;
	switch (user % 5) {
	case 0:
		spec->request = pool_printf(&w->pool, "select=1:ncpus=%u", 1 + below(4));
		spec->queue = "short";
		spec->limit = (1 + below(60)) * MINUTE;
		break;
	case 1:
		spec->request = pool_printf(&w->pool, "place=scatter%s select=%u:ncpus=%u:mem=%ugb",
			group, 2 + below(7), 8 << below(3), 16 << below(3));
		break;
	case 2:
		spec->request = pool_printf(
			&w->pool, "select=1:ncpus=%u:ngpus=%u", 1 + below(8), 1 + below(4));
		spec->queue = "gpu";
		break;
	default:
		spec->request = pool_printf(
			&w->pool, "select=1:ncpus=%u:mem=%ugb", 1 + below(16), 1 + below(60));
	}
}

static void
submit(struct world *w, uint32_t count, bool stays)
{
	uint32_t user = below(1 + below(200)); /* some submit far more than others */

	for (uint32_t i = 0, id = w->spool.state.root.last_job + 1; i < count; i++, id++) {
		struct spec spec = { .name = pool_printf(&w->pool, "case%u-%u", user, below(5000)),
			.body = pool_printf(&w->pool, "%016lx", random() << 32 | id),
			.hold = stays && below(50) == 0 };

		shape_choose(w, user, &spec);
		if (below(200) == 0)
			spec.array = "1-20";
		if (below(10) == 0)
			spec.key = pool_printf(&w->pool, "key-%u", id);
		if (i > 0 && below(8) == 0)
			spec.after = pool_printf(
				&w->pool, "%s:%u", stays ? "ok" : "any", id - 1 - below(MIN(i, 5)));
		add(w, (struct record){ .type = RECORD_SUBMIT, .spec = spec });
	}
	commit(w, w->first_uid + user % w->users);
}

static void
task_add(struct world *w, const struct job *job, uint32_t task)
{
	uint64_t run = w->spool.state.root.records + w->count + 1;
	struct buf shares = { 0 }, nodes = { 0 };
	const char *head = pool_printf(&w->pool, "n%u", 1 + w->next_node % w->nodes);
	bool failed = below(20) == 0;

	for (uint32_t i = 0; i < job->min_nodes; i++) {
		const char *node = pool_printf(&w->pool, "n%u", 1 + w->next_node++ % w->nodes);
		uint32_t cores = job->cores / job->min_nodes;

		buf_join(&nodes, ',', node);
		buf_join(&shares, '+',
			pool_printf(&w->pool, "%s:cores=%u:chosen=0-%u", node, cores, cores - 1));
	}
	add(w,
		(struct record){ .type = RECORD_START,
			.job = job->id,
			.task = task,
			.cites = job->stamp,
			.shares = buf_keep(&shares, &w->pool) });
	add(w, (struct record){ .type = RECORD_CLAIM, .run = run, .node = head });
	add(w,
		(struct record){ .type = RECORD_END,
			.run = run,
			.nodes = buf_keep(&nodes, &w->pool),
			.result = { failed ? JOB_FAILED : JOB_DONE, failed, 0, true, w->now,
				w->now + below(3600) * SECOND, below(3600) * SECOND,
				below(1000) * MIB } });
}

static void
finish_all(struct world *w)
{
	const struct state *state = &w->spool.state;

	EACH_LIVE_JOB (job, state)
		for (uint32_t position = 0; position < job->tasks; position++)
			task_add(w, job, task_index(state, job, position));
	commit(w, w->spool.owner);
}

/* The last jobs come one to an append, as all would in life. */
static void
history_make(struct world *w, int64_t finished)
{
	for (int64_t left = finished, count; left > 0; left -= count) {
		count = left > SINGLES ? MIN(BATCH, left - SINGLES) : 1;
		w->now = clock_now() - DAY - 19 * DAY / finished * left;
		submit(w, count, false);
		finish_all(w);
	}
}

static void
nodes_fill(struct world *w)
{
	const struct state *state = &w->spool.state;
	struct plan pass = { 0 };

	plan(&pass, state, NULL, w->now);
	for (size_t i = 0; i < pass.count; i++)
		add(w, pass.records[i]);
	commit(w, w->spool.owner);
	plan_free(&pass);
	EACH_LIVE_RUN (run, state)
		add(w,
			(struct record){ .type = RECORD_CLAIM,
				.run = run->id,
				.node = node_name(state, run->head) });
	commit(w, w->spool.owner);
}

static void
queue_make(struct world *w, int64_t waiting)
{
	const struct root *root = &w->spool.state.root;

	for (int round = 0; round < 2; round++) {
		while (root->live_jobs.count < waiting + root->live_runs.count)
			submit(w, 1 + below(1 + waiting / 500), true);
		if (round == 0)
			nodes_fill(w);
	}
}

static void
nodes_greet(struct world *w, uint32_t count)
{
	for (uint32_t i = 1; i <= count; i++)
		add(w,
			(struct record){ .type = RECORD_HELLO,
				.node = pool_printf(&w->pool, "n%u", i),
				.value = "boot" });
	commit(w, w->spool.owner);
}

static void
world_make(struct world *w, int64_t finished, int64_t waiting)
{
	srandom(1);
	while (node_find(&w->spool.state, pool_printf(&w->pool, "n%u", w->nodes + 1)) != NULL)
		w->nodes++;
	add(w, (struct record){ .type = RECORD_FORGET }); /* its time dates the history */
	nodes_greet(w, w->nodes);
	history_make(w, finished);
	w->now = clock_now();
	queue_make(w, waiting);
	/* So that at every size, the same commands meet the snapshots and the packing. */
	while (w->spool.appends % BUCKET_APPENDS != BUCKET_APPENDS / 2)
		nodes_greet(w, 1);
	for (usec_t due; (due = spool_upkeep(&w->spool)) != FOREVER;)
		clock_sleep(due - clock_steady());
}

int
main(int argc, char *argv[])
{
	struct world w = { .first_uid = getuid(), .users = 1, .now = clock_now() - 20 * DAY };
	int64_t finished = 0, waiting = 0;
	int64_t *const operands[] = { &finished, &waiting, &w.first_uid, &w.users };
	struct error e;

	if (argc % 2 == 0 || argc > 5)
		errx(2, "usage: populate [FINISHED WAITING [FIRST-UID USERS]]");
	for (int i = 1; i < argc; i++)
		if (number_parse(argv[i], i > 2, INT32_MAX, operands[i - 1], &e) == -1)
			errx(2, "%s", e.text);
	if (spool_open(&w.spool, &e) == -1 || spool_become_owner(&w.spool, &e) == -1)
		errx(1, "%s", e.text);
	if (argc > 1)
		world_make(&w, finished, waiting);
	else
		upkeep(&w.spool, 0);
	spool_close(&w.spool);
	return 0;
}
