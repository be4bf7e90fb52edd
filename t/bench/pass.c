/* Times plan() on 1,000 busy nodes in 100 sets, as a scheduler that has just started makes it. */
#include <stdio.h>

#include "../unit/stage.h"
#include "base/units.h"

#define NODES 1000
#define ROUNDS 9
#define NOW (1000 * DAY)

/* There are some thousands of different requests, and hardly two jobs in a row are alike. */
static void
submit_any(struct state *state, usec_t at)
{
	char *request = xasprintf("place=scatter%s select=%u:ncpus=%u:mem=%ugb:ngpus=%u",
		below(2) ? ":group=switch" : "", below(2) ? 1 : 1 + below(10), 1 + below(32),
		1 << below(7), below(10) == 0);

	must_apply(state,
		(struct record){ .type = RECORD_SUBMIT,
			.at = at,
			.uid = 1 + below(200),
			.spec = { .request = request, .limit = (1 + below(48)) * HOUR / 2 } });
	free(request);
}

static void
fill(struct state *state)
{
	struct plan first = { 0 };

	for (int i = 0; i < 3 * NODES; i++)
		submit_any(state, NOW - DAY);
	plan(&first, state, NULL, NOW - DAY);
	for (size_t i = 0; i < first.count; i++) {
		first.records[i].at = NOW - below(1800) * SECOND;
		must_apply(state, first.records[i]);
	}
	plan_free(&first);
}

/* Some runs end, so that the pass has room to give away. */
static void
end_some(struct state *state)
{
	for (row_t row = 1; row <= state_run_count(state); row += 10) {
		uint64_t id = state_run(state, row)->id;
		const char *nodes = state_text(state, state_run(state, row)->nodes);

		must_apply(state,
			(struct record){ .type = RECORD_END,
				.at = NOW,
				.run = id,
				.nodes = nodes,
				.result = { JOB_DONE, .ran = true } });
	}
}

static usec_t
cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return usec_of(time);
}

static int
by_time(const void *a, const void *b)
{
	return (*(const usec_t *)a > *(const usec_t *)b) -
		(*(const usec_t *)a < *(const usec_t *)b);
}

static void
time_pass(const struct state *state, uint32_t waiting, bool kept)
{
	struct plan pass = { 0 };
	usec_t times[ROUNDS], median;

	for (int i = 0; i < ROUNDS; i++) {
		if (!kept)
			plan_free(&pass);
		times[i] = cpu_time();
		plan(&pass, state, NULL, NOW);
		times[i] = cpu_time() - times[i];
	}
	qsort(times, ROUNDS, sizeof *times, by_time);
	median = times[ROUNDS / 2];
	printf("pass over %u waiting, starting %zu, %s\t%.1f ms\n", waiting, pass.count,
		kept ? "watching" : "from cold", (double)median / MILLISECOND);
	plan_free(&pass);
}

int
main(void)
{
	struct state state;

	srandom(1);
	cluster_begin(&state);
	for (int i = 0; i < NODES; i++) {
		char *labels = xasprintf("switch=s%d", i / 10);

		cluster_add(&state,
			(struct hardware){ 32, 2, i % 100 < 10 ? 4 : 0, .mem = 128 * GIB }, labels,
			"");
		free(labels);
	}
	fill(&state);
	end_some(&state);
	for (uint32_t waiting = 10000; waiting <= 100000; waiting *= 10) {
		while (state.root.live_jobs.count - state.root.live_runs.count < waiting)
			submit_any(&state, NOW - below(86400) * SECOND);
		time_pass(&state, waiting, false);
		time_pass(&state, waiting, true);
	}
	state_free(&state);
	return 0;
}
