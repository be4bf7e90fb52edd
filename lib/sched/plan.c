/* A pass from beginning to end: its steps, and the records that come of them. */
#include "model/share.h"
#include "sched/liveness.h"
#include "sched/planner.h"

/* Order and backfill change with time alone, so cores that stand idle are looked at again. */
#define SECOND_LOOK (10 * MINUTE)

static struct planner *
planner_new(const struct state *state)
{
	struct planner *p = xcalloc(1, sizeof *p);

	p->placer = placer_new(state);
	p->free = view_new(p->placer);
	p->unreserved = view_new(p->placer);
	p->spare = view_new(p->placer);
	for (size_t i = 0; i < RESERVATIONS_MAX; i++)
		p->reservations[i].view = view_new(p->placer);
	return p;
}

void
plan_free(struct plan *plan)
{
	struct planner *p = plan->planner;

	if (p != NULL) {
		backlog_forget(p);
		placer_free(p->placer);
		pool_free(&p->pool);
		free(p->rules.queues);
		for (size_t i = 0; i < p->account_count; i++)
			free(p->accounts[i].rivals.items);
		free(p->accounts);
		free(p->timetable.holdings);
		free(p->timetable.noted);
		free(p->refusals);
		free(p->order.candidates.items);
		free(p->order.bundles.items);
		free(p->order.users);
		free(p->asked);
		free(p->bookings);
		free(p->releases.shares);
		free(p->releases.heap.items);
		free(p->releases.ordered);
		free(p);
	}
	free(plan->records);
	*plan = (struct plan){ 0 };
}

void
plan_add(struct planner *p, struct record record)
{
	RESERVE(p->plan->records, p->record_capacity, p->plan->count + 1);
	p->plan->records[p->plan->count++] = record;
}

void
plan_wake(struct planner *p, usec_t when)
{
	p->plan->wake = MIN(p->plan->wake, when);
}

const char *
shares_text(struct planner *p, const struct placement *placement)
{
	struct buf text = { 0 };

	for (uint32_t i = 0; i < placement->count; i++)
		share_format(&text, p->state, &placement->shares[i]);
	return buf_keep(&text, &p->pool);
}

static void
survey_nodes(struct planner *p)
{
	uint32_t count = state_node_count(p->state);

	view_now(p->free, p->now);
	p->needed = pool_alloc(&p->pool, count, sizeof *p->needed);
	p->drained = p->draining = false;
	p->logins =
		p->rules.alps ? logins_survey(p->state, p->now, &p->pool) : (struct logins){ 0 };
	for (uint32_t i = 0; i < count; i++) {
		const struct node *node = state_node(p->state, i);

		if (!node_open(node, p->now))
			p->needed[i] = OUT_OF_USE;
		p->drained |= node->drained;
		p->draining |= node->drained && node->drain_at > p->now;
	}
}

void
plan_glance(struct plan *plan, const struct state *state, usec_t now)
{
	struct planner *p = plan->planner ? plan->planner : planner_new(state);
	bool went_back = now < p->now || state->root.records < p->backlog.read;

	plan->planner = p;
	plan->count = 0;
	plan->wake = FOREVER;
	pool_free(&p->pool);
	p->state = state;
	p->plan = plan;
	p->now = now;
	p->pass++;
	p->stage = GLANCED;
	p->elastic = false;
	p->asked_count = p->considered = p->queues_owed = 0;
	p->beside_current = 0;
	p->starting = NULL;
	p->booking_count = p->blocked_count = p->reservation_count = p->searches = 0;
	if (placer_sync(p->placer, state) || went_back) {
		backlog_forget(p);
		p->timetable.count = p->timetable.read = 0;
	}
	rules_refresh(&p->rules, state);
	survey_nodes(p);
	quota_count(p);
}

static void
judge_silence(struct planner *p, const usec_t *silence)
{
	struct record record;

	for (uint32_t i = 0; i < state_node_count(p->state); i++)
		if (silence[i] >= p->rules.least_silence &&
			liveness_record(p->state, i, silence[i], &record)) {
			plan_add(p, record);
			view_close(p->free, i);
			p->needed[i] = OUT_OF_USE;
		}
}

static void
record_booking(struct planner *p, const struct booking *booking)
{
	const struct candidate *candidate = booking->candidate;
	struct record record = { .shares = shares_text(p, &booking->placement) };

	if (candidate->run != NULL) {
		record.type = RECORD_GRANT;
		record.cites = run_request(p->state, candidate->run)->id;
	} else {
		record.type = RECORD_START;
		record.job = booking->job->id;
		record.task = task_index(p->state, booking->job, booking->position);
		record.cites = booking->job->stamp;
		record.pset = booking->placement.pset;
		record.shares = login_prepend(&p->logins, p->state, record.shares, &p->pool);
	}
	plan_add(p, record);
}

void
plan(struct plan *plan, const struct state *state, const struct observations *seen, usec_t now)
{
	struct planner *p;

	plan_glance(plan, state, now);
	p = plan->planner;
	if (seen != NULL && seen->silence != NULL)
		judge_silence(p, seen->silence);
	backlog_refresh(p);
	p->stage = GATHERED;
	dispatch(p, p->elastic);
	if (p->elastic)
		offers_expire(p);
	if (!p->elastic || !offers_shrink(p))
		dispatch_widen(p);
	if (p->elastic)
		offers_grow(p);
	for (size_t i = 0; i < p->booking_count; i++)
		record_booking(p, &p->bookings[i]);
	if (!p->rules.easy && p->reservation_count > 0 && view_free_cores(p->free) > 0)
		plan_wake(p, now + MAX(SECOND_LOOK, now - p->reservations[0].candidate->since));
}
