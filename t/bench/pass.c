/* Times plan() on 1,000 busy nodes in 100 sets, for a new scheduler and a watching one. */
#include <stdio.h>

#include "../unit/stage.h"
#include "base/units.h"

#define NODES 1000
#define ROUNDS 41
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
decide(struct state *state, struct plan *pass, usec_t now)
{
	plan(pass, state, NULL, now);
	for (size_t i = 0; i < pass->count; i++) {
		pass->records[i].at = NOW - below(1800) * SECOND;
		must_apply(state, pass->records[i]);
	}
}

static void
end_any_run(struct state *state)
{
	const struct run *run;

	do
		run = state_run(state, 1 + below(state_run_count(state)));
	while (run->state != JOB_RUNNING);
	must_apply(state,
		(struct record){ .type = RECORD_END,
			.at = NOW,
			.run = run->id,
			.nodes = state_text(state, run->nodes),
			.result = { JOB_DONE, .ran = true } });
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
submit_one(struct state *state)
{
	submit_any(state, NOW);
}

/* With an event, the scheduler is a watching one, and what it decides takes effect. */
static void
time_pass(struct state *state, const char *name, void (*event)(struct state *))
{
	struct plan pass = { 0 };
	usec_t times[ROUNDS], median;
	size_t started = 0;

	for (int i = 0; i < ROUNDS; i++) {
		if (event == NULL) {
			plan_free(&pass);
		} else {
			decide(state, &pass, NOW);
			event(state);
		}
		times[i] = cpu_time();
		plan(&pass, state, NULL, NOW);
		times[i] = cpu_time() - times[i];
		started += pass.count;
	}
	qsort(times, ROUNDS, sizeof *times, by_time);
	median = times[ROUNDS / 2];
	printf("%s, starting %.1f\t%.1f ms\n", name, (double)started / ROUNDS,
		(double)median / MILLISECOND);
	plan_free(&pass);
}

static void
measure(uint32_t waiting)
{
	struct plan first = { 0 };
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
	for (int i = 0; i < 3 * NODES; i++)
		submit_any(&state, NOW - DAY);
	decide(&state, &first, NOW - DAY);
	plan_free(&first);
	for (uint32_t left = state.root.live_runs.count / 10; left > 0; left--)
		end_any_run(&state);
	while (state.root.live_jobs.count - state.root.live_runs.count < waiting)
		submit_any(&state, NOW - below(86400) * SECOND);
	printf("%u waiting:\n", waiting);
	time_pass(&state, "one pass, after a tenth of the jobs have ended", NULL);
	time_pass(&state, "watching, after an end", end_any_run);
	time_pass(&state, "watching, after a submit", submit_one);
	state_free(&state);
}

int
main(void)
{
	measure(10000);
	measure(100000);
	return 0;
}
