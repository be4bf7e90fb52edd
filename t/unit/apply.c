/* usage: apply conserve|order|snapshot|members SEED. Properties of apply(), on random records. */
#include <string.h>

#include "model/rows.h"
#include "records.h"
#include "spool/spool.h"

static void
check_node(const struct state *state, const struct node *node)
{
	struct share sum = { 0 };
	unsigned users = 0;

	EACH_SHARE_ON (share, state, node) {
		const struct run *run = state_run(state, share->run);

		CHECK(!job_state_final(run->state) && share->node == node_row(state, node));
		CHECK(!coreset_overlaps(&sum.chosen, &share->chosen) && !(sum.gpus & share->gpus));
		users += share->run != state_share(state, node->first_share)->run;
		share_add(&sum, share);
	}
	CHECK(sum.cores <= CORES && coreset_end(&sum.chosen) <= CORES && sum.mem <= MEM);
	CHECK(sum.gpus < 1 << GPUS && sum.resources[0] <= LICENCES &&
		!(sum.exclusive && users > 0));
	CHECK(sum.cores == node->used.cores && sum.mem == node->used.mem &&
		sum.gpus == node->used.gpus);
	CHECK(sum.exclusive == node->used.exclusive && sum.resources[0] == node->used.resources[0]);
	CHECK(memcmp(&sum.chosen, &node->used.chosen, sizeof sum.chosen) == 0);
}

static void
check_job(const struct state *state, const struct job *job)
{
	uint32_t waiting = 0, active = 0, failed = 0;

	for (uint32_t i = 0; i < job->tasks; i++) {
		enum job_state task = task_state(state, job, i);

		CHECK(task > JOB_HELD || i >= job->first_waiting);
		waiting += task <= JOB_HELD;
		active += task == JOB_RUNNING || task == JOB_RELEASING;
		failed += task > JOB_DONE;
	}
	CHECK(waiting == job->waiting && active == job->active && failed == job->failed);
	CHECK((job->failure != 0) == (failed > 0) && job_find(state, job->id) == job);
	CHECK(job->key == 0 || job_find_key(state, job->uid, state_text(state, job->key)) == job);
}

static void
check_state(const struct state *state)
{
	uint32_t on_nodes = 0, in_runs = 0, of_users = 0, live = 0, active = 0, pending = 0;
	uint64_t finished = 0;

	for (uint32_t i = 0; i < state_node_count(state); i++) {
		check_node(state, state_node(state, i));
		on_nodes += state_node(state, i)->used.cores;
	}
	for (row_t row = 1; row <= state_job_count(state); row++) {
		check_job(state, state_job(state, row));
		live += job_live(state_job(state, row));
		finished += job_live(state_job(state, row)) ? 0 : job_weight(state_job(state, row));
	}
	CHECK(live == state->root.live_jobs.count && finished == state->root.finished);
	EACH_LIVE_JOB (job, state) {
		CHECK(job_live(job) && live-- > 0);
		active += job->active;
	}
	EACH_LIVE_RUN (run, state) {
		CHECK(active-- > 0 &&
			task_run(state, state_job(state, run->job), run->position) == run);
		CHECK(run->first_share != 0 && run_find(state, run->id) == run);
		EACH_SHARE_OF (share, state, run)
			in_runs += share->cores;
		pending += (run_request(state, run) != NULL) + (run_offer(state, run) != NULL);
	}
	for (row_t row = 1; row <= state_change_count(state); row++)
		pending -= state_change(state, row)->outcome == OUTCOME_PENDING;
	for (uint32_t i = 0; i < state_user_count(state); i++)
		of_users += state_user(state, i)->cores;
	CHECK(live == 0 && active == 0 && pending == 0 && on_nodes == in_runs &&
		in_runs == of_users);
}

/* Nothing is booked twice or leaked, whatever comes; and each kind of record is accepted. */
static void
conserve(void)
{
	unsigned accepted[RECORD_TYPES] = { 0 }, tried[RECORD_TYPES] = { 0 };
	struct state state;

	begin(&state);
	for (int i = 0; i < 60000; i++) {
		struct pool pool = { 0 };
		struct record record = any_record(&state, &pool);
		struct verdict verdict = apply(&state, &record);

		CHECK((verdict.ruling == ACCEPTED) == (verdict.why == NULL));
		CHECK(verdict.ruling != ACCEPTED || record.uid == geteuid() ||
			record.type != RECORD_START);
		tried[record.type]++;
		accepted[record.type] += verdict.ruling == ACCEPTED;
		check_state(&state);
		pool_free(&pool);
	}
	for (int type = 0; type < RECORD_TYPES; type++)
		if (tried[type] > 0 && accepted[type] == 0)
			errx(1, "no %s record was accepted", record_type_name(type));
	state_free(&state);
}

/*
 * One reader gets records as they are. Another gets them as text, with a harmless record in
 * place of each void one, and often starts again from a checkpoint. They must agree.
 */
static void
order(void)
{
	struct state first, second;

	begin(&first);
	begin(&second);
	for (int i = 0; i < 20000; i++) {
		struct pool pool = { 0 };
		struct buf text = { 0 };
		struct record record = any_record(&first, &pool), read;
		struct verdict verdict = apply(&first, &record);
		struct error e;

		record_format(&text, &record);
		CHECK(record_parse(&read, text.data, &e) == 0);
		read.at = record.at;
		read.uid = record.uid;
		if (verdict.ruling == ACCEPTED)
			CHECK(apply(&second, &read).id == verdict.id);
		else
			apply(&second, &(struct record){ .type = RECORD_SPOOL });
		if (below(40) == 0) {
			CHECK(state_same(&first, &second));
			through_checkpoint(&second);
		}
		buf_free(&text);
		pool_free(&pool);
	}
	apply(&second, &(struct record){ .type = RECORD_SPOOL });
	CHECK(!state_same(&first, &second));
	state_free(&first);
	state_free(&second);
}

static void
count_record(void *count, const struct state *state, const struct record *record,
	const struct verdict *verdict)
{
	(void)state, (void)record, (void)verdict;
	++*(uint64_t *)count;
}

/* Writers that sleep, save snapshots and pack all see what a full replay of $CREEL_SPOOL does. */
static void
snapshot(void)
{
	struct spool writers[3], replay;
	unsigned from_snapshot = 0;
	uint64_t replayed = 0;
	struct error e;

	CHECK(spool_create(getenv("CREEL_SPOOL"), false, &e) == 0);
	CHECK(spool_replay(&replay, count_record, &replayed, &e) == 0);
	for (size_t i = 0; i < COUNT(writers); i++)
		CHECK(spool_open(&writers[i], &e) == 0);
	for (int i = 0; i < 700; i++) {
		struct spool *writer = &writers[below(200) == 0 ? 2 : below(2)];
		struct record records[40];
		struct pool pool = { 0 };
		size_t count = 1 + below(COUNT(records));

		for (size_t j = 0; j < count; j++)
			records[j] = any_record(&replay.state, &pool);
		if (below(6) == 0) {
			spool_close(writer);
			CHECK(spool_open(writer, &e) == 0);
			from_snapshot += writer->snapshot.mapping != NULL;
		}
		CHECK(spool_append(writer, records, count, NULL, &e) == 0);
		writer->last_news -= LULL;
		spool_upkeep(writer);
		CHECK(spool_sync(&replay, &e) == 1 && replayed == replay.state.root.records);
		CHECK(state_same(&writer->state, &replay.state));
		pool_free(&pool);
	}
	CHECK(from_snapshot > 50 && faccessat(replay.dir, "journal/3.pack", F_OK, 0) == 0);
	for (size_t i = 0; i < COUNT(writers); i++)
		spool_close(&writers[i]);
	spool_close(&replay);
}

#if __has_builtin(__builtin_clear_padding)
static void
check_named(const char *kind, unsigned char *row, size_t size)
{
	const struct field *fields = root_fields;

	for (const struct row_kind *known = row_kinds; known->name != NULL; known++)
		if (same(known->name, kind))
			fields = known->fields;
	for (; fields->name != NULL; fields++)
		memset(row + fields->offset, 0, fields->size);
	for (size_t i = 0; i < size; i++)
		if (row[i] != 0)
			errx(1, "rows.c lacks the member at byte %zu of struct %s", i, kind);
}

#define CHECK_NAMED(kind, derived) \
	do { \
		struct kind row; \
		memset(&row, 0xff, sizeof row); \
		__builtin_clear_padding(&row); \
		derived; \
		check_named(#kind, (unsigned char *)&row, sizeof row); \
	} while (0)

/* A checkpoint holds every member of every row, but for those that are worked out again. */
static void
members(void)
{
	CHECK_NAMED(root, );
	CHECK_NAMED(node, (row.same_hash = 0, memset(&row.used, 0, sizeof row.used)));
	CHECK_NAMED(job, row.last_run = 0);
	CHECK_NAMED(queue, );
	CHECK_NAMED(user, row.first_cohort = 0);
	CHECK_NAMED(setting, );
	CHECK_NAMED(run, row.previous_of_job = 0);
	CHECK_NAMED(share, );
	CHECK_NAMED(change, );
	CHECK_NAMED(errand, );
	CHECK_NAMED(mention, );
}
#else
static void
members(void)
{
	exit(77);
}
#endif

int
main(int argc, char *argv[])
{
	CHECK(argc == 3);
	srandom(strtoul(argv[2], NULL, 10));
	if (same(argv[1], "conserve"))
		conserve();
	else if (same(argv[1], "order"))
		order();
	else if (same(argv[1], "snapshot"))
		snapshot();
	else
		members();
	return 0;
}
