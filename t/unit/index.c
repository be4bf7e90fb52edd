/* usage: index jobs|totals SEED. On random records, the index gives what a scan does. */
#include "model/index.h"
#include "model/totals.h"
#include "records.h"
#include "sim/account.h"

static unsigned
kind_by_scan(const struct state *state, const struct job *job)
{
	enum job_state now = job_state(state, job);
	bool plain = true;

	for (uint32_t i = 0; job->array != 0 && i < job->tasks; i++)
		plain &= task_state(state, job, i) <= JOB_HELD;
	if (plain && now == JOB_RUNNING)
		plain = task_run(state, job, 0)->stop == JOB_QUEUED;
	else if (plain && now <= JOB_HELD)
		plain = job->runs == 0 && (job->held || (job->after == 0 && job->begin == 0));
	if (!plain)
		return KINDS_SPECIAL(1U << now);
	return job->array != 0 ? KINDS_PLAIN(1U << now) & ~KINDS_SINGLE(1U << now)
			       : KINDS_SINGLE(1U << now);
}

/* Some job's name, or a pattern made from it. */
static const char *
any_pattern(const struct state *state, struct pool *pool)
{
	char *name = pool_strdup(pool, state_text(state, any_job(state)->name));

	for (char *at = name; *at != '\0' && below(3) > 0; at++)
		if (below(2))
			*at = "**?["[below(4)];
	return name;
}

static void
check_awaits(const struct state *state, const struct job *job)
{
	const struct tag *tag = state_tag(state, job_row(state, job));

	if (tag->awaits == 0)
		CHECK(!tag->awaits_only);
	else if (job_live(state_job(state, tag->awaits)))
		CHECK(job_state(state, job) == JOB_QUEUED && job->started == 0 &&
			job_dependencies(state, job, NULL) != AFTER_MET);
	else if (tag->awaits_only && tag_state(state, tag->awaits) == JOB_DONE)
		CHECK(job->begin == 0 && job_dependencies(state, job, NULL) == AFTER_MET);
}

static void
check_sieve(const struct state *state, struct pool *pool)
{
	bool *cohorts = xcalloc(state_cohort_count(state) + 1, sizeof *cohorts);
	struct sieve sieve = { random() & KINDS_OF(below(2) ? STATES_LIVE : STATES_ALL), cohorts,
		below(4) == 0 ? any_pattern(state, pool) : NULL };
	uint32_t user = below(state_user_count(state) + 1); /* left out, if there is one */
	size_t count, seen = 0;
	const struct job **jobs;

	for (uint32_t i = 0; i < state_cohort_count(state); i++)
		cohorts[i] = state_cohort(state, i)->user != user;
	jobs = jobs_sift(state, &sieve, &count);
	for (row_t row = 1; row <= state_job_count(state); row++) {
		const struct job *job = state_job(state, row);
		bool found = seen < count && jobs[seen] == job;

		CHECK(found ==
			(job->user != user && kind_by_scan(state, job) & sieve.kinds &&
				name_matches(sieve.name, state_text(state, job->name))));
		check_awaits(state, job);
		seen += found;
	}
	CHECK(seen == count);
	free(jobs);
	free(cohorts);
}

static void
check_cohort(const struct state *state, const struct cohort *cohort)
{
	uint32_t jobs = 0, runs = 0, cores = 0, gpus = 0;

	for (row_t row = 1; row <= state_job_count(state); row++)
		jobs += state_job(state, row)->user == cohort->user &&
			state_job(state, row)->queue == cohort->queue;
	EACH_LIVE_RUN (run, state) {
		const struct job *job = state_job(state, run->job);

		if (job->user == cohort->user && job->queue == cohort->queue) {
			runs++;
			cores += run->cores;
			gpus += run->gpus;
		}
	}
	CHECK(jobs == cohort_size(cohort, KINDS_OF(STATES_ALL)));
	CHECK(runs == cohort->runs && cores == cohort->cores && gpus == cohort->gpus);
}

/* Keeps the queue short and the history long, and brings old jobs back. */
static struct record
history_record(const struct state *state, struct pool *pool)
{
	struct record record = any_record(state, pool);
	const struct row_list *live = &state->root.live_jobs;

	if (record.type == RECORD_FORGET && below(50) > 0) {
		record.type = RECORD_SETTING;
		record.key = "queues";
		record.value = "batch,other";
	} else if (record.type == RECORD_SUBMIT || record.type == RECORD_ALTER) {
		record.spec.queue = below(2) ? "other" : "";
		record.spec.begin = below(8) == 0;
		if (record.type == RECORD_SUBMIT && below(2))
			record.spec.key = pool_printf(pool, "key%u", below(100000));
		record.spec.notes =
			pool_printf(pool, "account=%.*s\nhost=%u", below(3), "ab", below(2));
		if (!empty(record.spec.after) && below(3) == 0)
			record.spec.after = pool_printf(pool, "%s,ok:%u%s", record.spec.after,
				state->root.last_job - below(3), below(2) ? ".3" : "");
	} else if (record.type == RECORD_REQUEUE) {
		record.job = 1 + below(state->root.last_job + 1);
	} else if (record.type == RECORD_CANCEL && live->count > 0) {
		record.job = state_job(state, live->last)->id;
	} else if (live->count > 8 && below(8) == 0) {
		record = (struct record){ RECORD_CANCEL, record.at, geteuid(),
			.job = any_job(state)->id };
	}
	record.result.cpu_time = below(1000);
	return record;
}

/* The index gives what a scan does, also after a checkpoint. */
static void
indexed(void)
{
	struct state state;

	begin(&state);
	for (int i = 0; i < 20000; i++) {
		struct pool pool = { 0 };
		struct record record = history_record(&state, &pool);

		apply(&state, &record);
		if (below(1000) == 0)
			through_checkpoint(&state);
		if (state_job_count(&state) > 0)
			check_sieve(&state, &pool);
		for (uint32_t j = 0; j < state_cohort_count(&state); j++)
			check_cohort(&state, state_cohort(&state, j));
		pool_free(&pool);
	}
	state_free(&state);
}

static char *
report_text(const struct state *state, const struct report *report, const char *fields)
{
	struct error e;
	size_t length;
	char *text;
	FILE *stream = open_memstream(&text, &length);

	if (report->period == PERIOD_YEAR)
		report_swf(stream, state, report);
	CHECK(report_table(
		      stream, state, report, &(struct table_options){ .fields = fields }, &e) == 0);
	fclose(stream);
	return text;
}

/* Without subtotals, a report reads every run. */
static void
check_report(struct state *state, usec_t now)
{
	struct report report = { below(2) ? 0 : now / 1000 * below(700),
		below(2) ? now : now / 1000 * (700 + below(300)), below(4) == 0 ? "other" : NULL,
		below(4) == 0, geteuid(), below(2), below(2), below(2), below(PERIOD_YEAR + 1) };
	const char *fields = "max_wait,period,user,queue,account,jobs,failed,core_hours,gpu_hours,"
			     "cpu_hours,efficiency,mean_wait,share";
	struct state bare = *state;
	char *quick, *slow;

	fields += below(2) * strlen("max_wait,");
	bare.stores[STORE_SUBTOTALS].size = 0;
	quick = report_text(state, &report, fields);
	slow = report_text(&bare, &report, fields);
	CHECK(same(quick, slow));
	free(quick);
	free(slow);
}

static void
check_keys(const struct state *state)
{
	CHECK(state_hashes(state)->keys.count > 4 * COUNT(state_hashes(state)->keys.keys));
	for (row_t row = 1; row <= state_job_count(state); row++) {
		const struct job *job = state_job(state, row);

		CHECK(job->key == 0 ||
			job_find_key(state, job->uid, state_text(state, job->key)) == job);
	}
}

/* Their runs leave the subtotals, and have no longer waited at all. */
static void
most_put_off(struct state *state, usec_t now)
{
	for (uint32_t id = 1; id <= state->root.last_job; id += 1 + (below(20) == 0)) {
		struct record record = { RECORD_REQUEUE, now, geteuid(), .job = id };

		record.cites = apply(state, &record).id;
		record.type = RECORD_ALTER;
		record.spec = (struct spec){ .request = "select=1:ncpus=1", .begin = now };
		apply(state, &record);
	}
}

/* Some hours to a sheaf, and ends by clocks that are far out. */
static void
subtotalled(void)
{
	struct state state;

	begin(&state);
	while (state_run_count(&state) < 4 * SHEAF_RUNS) {
		struct pool pool = { 0 };
		struct record record = history_record(&state, &pool);

		record.result.cpu_time *= SECOND;
		if (below(300) == 0)
			record.result.ended = record.at / 100 * (50 + below(100));
		/* Most old sheaves are left alone, so that their max_wait is of use. */
		if (record.type != RECORD_FORGET &&
			(record.type != RECORD_REQUEUE || record.job + 50 > state.root.last_job ||
				below(1000) == 0))
			apply(&state, &record);
		if (below(100000) == 0)
			through_checkpoint(&state);
		if (below(1500) == 0)
			check_report(&state, record.at);
		pool_free(&pool);
	}
	check_keys(&state);
	most_put_off(&state, state.root.records * SECOND);
	for (int i = 0; i < 20; i++)
		check_report(&state, state.root.records * SECOND);
	state_free(&state);
}

int
main(int argc, char *argv[])
{
	CHECK(argc == 3);
	srandom(strtoul(argv[2], NULL, 10));
	(same(argv[1], "jobs") ? indexed : subtotalled)();
	return 0;
}
