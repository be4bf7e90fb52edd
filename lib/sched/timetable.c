/* Every share that is held, in the order in which it will come free. Few change between passes. */
#include "sched/planner.h"

/* What a job must give up when asked is counted on; what it may decline is not. */
static void
note_run(struct planner *p, const struct run *run)
{
	const struct job *job = state_job(p->state, run->job);
	uint32_t surplus = job->offers == OFFERS_ACCEPT ? run_surplus(p, run) : 0, seen = 0;
	struct timetable *t = &p->timetable;

	EACH_SHARE_OF (share, p->state, run) {
		struct ranked due = due_of(run->started, job->limit);

		if (share->leaving != 0 || !run_going(run))
			due = (struct ranked){ .level = AT_LIMIT };
		else if (++seen > run->node_count - surplus)
			due = (struct ranked){ end_of(run->started, job->limit),
				.level = ON_DEMAND };
		due.index = share_row(p->state, share);
		RESERVE(t->noted, t->noted_capacity, t->noted_count + 1);
		t->noted[t->noted_count++] = (struct holding){ due, share->node, run->job,
			due.index == run->first_share ? share->run : 0 };
	}
}

static int
soonest_first(const void *left, const void *right)
{
	const struct holding *a = left, *b = right;

	return ranks_before(a->due, b->due) ? -1 : ranks_before(b->due, a->due);
}

static void
merge_noted(struct timetable *t)
{
	size_t old = t->count;

	if (t->noted_count == 0)
		return;
	qsort(t->noted, t->noted_count, sizeof *t->noted, soonest_first);
	t->count += t->noted_count;
	RESERVE(t->holdings, t->capacity, t->count);
	for (; t->noted_count > 0; t->noted_count--) {
		struct holding last = t->noted[t->noted_count - 1];

		for (; old > 0 && ranks_before(last.due, t->holdings[old - 1].due); old--)
			t->holdings[old + t->noted_count - 1] = t->holdings[old - 1];
		t->holdings[old + t->noted_count - 1] = last;
	}
}

void
timetable_refresh(struct planner *p)
{
	const struct state *state = p->state;
	struct timetable *t = &p->timetable;
	size_t kept = 0;

	if (t->read == state->root.records)
		return;
	for (const struct holding *each = t->holdings, *end = each + t->count; each < end; each++)
		if (*bundle_edited(state, each->job) <= t->read)
			t->holdings[kept++] = *each;
		else if (each->run != 0)
			note_run(p, state_run(state, each->run));
	t->count = kept;
	EACH_LINKED (run, run, state, state->root.live_runs.last, previous_live) {
		if (run->id <= t->read)
			break;
		note_run(p, run);
	}
	merge_noted(t);
	t->read = state->root.records;
}
