#include <errno.h>
#include <inttypes.h>

#include "base/hostlist.h"
#include "client/resize.h"
#include "client/target.h"
#include "model/alps.h"
#include "sched/plan.h"
#include "spool/settled.h"

/* A grant that beats the timeout gets this long for its nodes to act. */
#define SETTLING_TIME (10 * SECOND)

int
running_find(const struct state *state, struct job_id id, uint64_t *run, struct error *e)
{
	struct target target;

	if (task_find(state, id, &target, e) == -1)
		return -1;
	if (target_state(state, &target) != JOB_RUNNING)
		return error_set(e, "job %s is not running: its state is %s", id_text(id).text,
			job_state_name(target_state(state, &target)));
	*run = target.run->id;
	return 0;
}

/* What would have helped whoever sent a record that was refused. */
static const char *
advice(const struct state *state, const struct run *run, const struct record *record,
	struct pool *pool)
{
	struct words held = words_split(pool, state_text(state, run->nodes), ",");
	struct buf text = { 0 };

	if (record->type == RECORD_GROW && run_request(state, run) != NULL)
		return "; creel-cancel --request withdraws it";
	if (record->type != RECORD_SHRINK || record->node != NULL ||
		state_job(state, run->job)->uid != getuid())
		return "";
	hostlist_compress(&text, &held);
	return pool_printf(pool, "; it has %s and keeps %s, so it can give up at most %zu",
		buf_keep(&text, pool), node_name(state, run->head), held.count - 1);
}

static int
refuse(const struct state *state, const struct record *record, const char *why, struct error *e)
{
	const struct run *run = run_find(state, record->run);
	const char *nodes = record->nodes;
	struct pool pool = { 0 };

	if (run == NULL)
		return error_set(e, "%s", why);
	error_write(e, "", "job %s%s%s: %s%s", id_text(run_job_id(state, run)).text,
		nodes != NULL ? ", giving up " : "", nodes ?: "", why,
		advice(state, run, record, &pool));
	pool_free(&pool);
	return -1;
}

/* Fails for a record that is wrong. One that is only too late leaves the change void. */
static int
send_record(struct spool *spool, const struct record *record, struct resize *resize,
	struct verdict *verdict, struct error *e)
{
	resize->run = record->run;
	if (spool_append(spool, record, 1, verdict, e) == -1)
		return -1;
	if (verdict->ruling == ACCEPTED)
		return 0;
	if (verdict->ruling != TOO_LATE)
		return refuse(&spool->state, record, verdict->why, e);
	resize->stage = RESIZE_VOID;
	error_write(&resize->why, verdict->why, "too late");
	return 0;
}

static void
take_outcome(struct resize *resize, const struct state *state, const struct change *change)
{
	static const char *const endings[] = {
		[OUTCOME_WITHDRAWN] = "was withdrawn",
		[OUTCOME_DECLINED] = "was declined",
		[OUTCOME_EXPIRED] = "has expired",
		[OUTCOME_RETRACTED] = "was called off",
	};

	if (change->outcome == OUTCOME_PENDING) {
		resize->stage = RESIZE_ASKED;
	} else if (change->outcome == OUTCOME_MADE) {
		resize->stage = RESIZE_DECIDED;
		resize->decision = change->settled_by;
		buf_resize(&resize->nodes, 0);
		buf_puts(&resize->nodes, state_text(state, change->nodes));
	} else {
		resize->stage = RESIZE_VOID;
		error_write(&resize->why, state_text(state, change->reason), "the %s %s",
			change->kind == CHANGE_REQUEST ? "request" : "offer",
			endings[change->outcome]);
	}
}

int
resize_grow(
	struct spool *spool, uint64_t run, uint32_t count, struct resize *resize, struct error *e)
{
	struct record record = { .type = RECORD_GROW, .run = run, .count = count };
	const struct run *asker = run_find(&spool->state, run);
	struct verdict verdict;

	if (asker != NULL && asker->state == JOB_RUNNING &&
		plan_admit_growth(&spool->state, asker, count, e) == -1)
		return -1;
	if (send_record(spool, &record, resize, &verdict, e) == -1)
		return -1;
	if (verdict.ruling == ACCEPTED)
		resize->request = verdict.id;
	return 0;
}

static int
send_shrink(
	struct spool *spool, const struct record *record, struct resize *resize, struct error *e)
{
	const struct state *state = &spool->state;
	struct verdict verdict;

	if (send_record(spool, record, resize, &verdict, e) == -1)
		return -1;
	if (verdict.ruling != ACCEPTED)
		return 0;
	resize->stage = RESIZE_DECIDED;
	resize->decision = verdict.id;
	EACH_SHARE_OF (share, state, run_find(state, record->run))
		if (share->leaving == verdict.id && record->node == NULL)
			buf_join(&resize->nodes, ',', node_name(state, share->node));
	return 0;
}

int
resize_shrink(struct spool *spool, uint64_t run, uint32_t count, const char *nodes,
	struct resize *resize, struct error *e)
{
	struct record record = { .type = RECORD_SHRINK,
		.run = run,
		.count = nodes != NULL ? 0 : count,
		.nodes = nodes };

	return send_shrink(spool, &record, resize, e);
}

int
resize_return_cores(struct spool *spool, uint64_t run, const char *node, uint32_t count,
	struct resize *resize, struct error *e)
{
	struct record record = { .type = RECORD_SHRINK, .run = run, .node = node, .count = count };

	if (node == NULL)
		record.node = node_name(&spool->state, run_find(&spool->state, run)->head);
	return send_shrink(spool, &record, resize, e);
}

/* The grant may be long past, and the job may have let some of its nodes go since. */
static void
list_still_held(struct resize *resize, const struct state *state)
{
	buf_resize(&resize->nodes, 0);
	EACH_SHARE_OF (share, state, run_find(state, resize->run))
		if (share->joined == resize->decision && share->leaving == 0)
			buf_join(&resize->nodes, ',', node_name(state, share->node));
}

int
resize_withdraw(struct spool *spool, uint64_t run, struct resize *resize, struct error *e)
{
	struct record record = { .type = RECORD_WITHDRAW, .run = run, .cites = resize->request };
	const struct change *request;
	struct verdict verdict;

	if (spool_append(spool, &record, 1, &verdict, e) == -1)
		return -1;
	if (verdict.ruling == FORBIDDEN)
		return error_set(e, "%s", verdict.why);
	request = change_find(&spool->state, record.cites != 0 ? record.cites : verdict.id);
	/* Unless resize follows it, one that had already ended without effect counts as none. */
	if (request == NULL ||
		(record.cites == 0 && verdict.ruling != ACCEPTED &&
			request->outcome != OUTCOME_MADE))
		return error_set(e, "there is no request to withdraw");
	resize->run = run;
	resize->request = request->id;
	take_outcome(resize, &spool->state, request);
	if (record.cites == 0 && resize->stage == RESIZE_DECIDED)
		list_still_held(resize, &spool->state);
	return 0;
}

int
resize_answer(struct spool *spool, uint64_t run, uint64_t offer, bool accept, struct resize *resize,
	struct error *e)
{
	struct record record = {
		.type = accept ? RECORD_ACCEPT : RECORD_DECLINE, .run = run, .cites = offer
	};
	const struct state *state = &spool->state;
	const struct change *change = change_find(state, offer);
	struct verdict verdict;

	if (change == NULL || change->kind == CHANGE_REQUEST ||
		state_run(state, change->run)->id != run)
		return error_set(e, "this job has had no offer %" PRIu64, offer);
	if (send_record(spool, &record, resize, &verdict, e) == -1)
		return -1;
	change = change_find(state, offer);
	if (!accept && change->outcome == OUTCOME_DECLINED)
		resize->stage = RESIZE_DONE;
	else if (accept ? change->outcome != OUTCOME_PENDING : change->outcome > OUTCOME_MADE)
		take_outcome(resize, state, change);
	return 0;
}

/* A node that is down cannot report, and what is leaving it stays held without anyone waiting. */
static bool
still_leaving(const struct state *state, const struct run *run, uint64_t record)
{
	EACH_SHARE_OF (share, state, run)
		if (share->leaving == record && state_node(state, share->node)->up)
			return true;
	return false;
}

enum resize_stage
resize_poll(struct spool *spool, struct resize *resize)
{
	const struct state *state = &spool->state;
	const struct run *run = run_find(state, resize->run);
	const struct change *request;

	if (resize->stage == RESIZE_ASKED &&
		(request = change_find(state, resize->request)) != NULL)
		take_outcome(resize, state, request);
	if (resize->stage != RESIZE_DECIDED)
		return resize->stage;
	if (resize->request != 0 && run != NULL &&
		reservation_refused(state, run, resize->decision)) {
		error_write(&resize->why, "", "ALPS did not reserve the nodes; creel-log says why");
		return resize->stage = RESIZE_VOID;
	}
	if (run == NULL || run->state != JOB_RUNNING ||
		(!still_leaving(state, run, resize->decision) &&
			status_all_settled(spool, run, resize->decision, &resize->settled)))
		resize->stage = RESIZE_DONE;
	return resize->stage;
}

int
resize_wait(struct spool *spool, struct resize *resize, usec_t timeout, const sigset_t *mask,
	struct error *e)
{
	usec_t deadline = clock_steady() + timeout, left;

	while (resize_poll(spool, resize) < RESIZE_DONE && (left = deadline - clock_steady()) > 0) {
		int bells = BELL_JOURNAL | (resize->stage == RESIZE_DECIDED ? BELL_STATUS : 0);

		if (spool_wait(spool, bells, NULL, 0, left, mask) == -1)
			return errno == EINTR ? 0 : error_sys(e, "wait");
		if (spool_sync(spool, e) == -1)
			return -1;
	}
	return 0;
}

int
resize_see_through(struct spool *spool, struct resize *resize, usec_t timeout, const sigset_t *mask,
	struct error *e)
{
	usec_t deadline = clock_steady() + timeout;

	if (resize_wait(spool, resize, timeout, mask, e) == -1)
		return -1;
	if (resize->stage == RESIZE_ASKED) {
		if (resize_withdraw(spool, resize->run, resize, e) == -1)
			return -1;
		if (resize->stage == RESIZE_VOID && clock_steady() >= deadline)
			(void)error_wrap(
				&resize->why, "not granted within %s", duration_text(timeout).text);
	}
	return resize->request != 0 ? resize_wait(spool, resize, SETTLING_TIME, mask, e) : 0;
}

void
resize_free(struct resize *resize)
{
	buf_free(&resize->nodes);
	*resize = (struct resize){ 0 };
}

int
offer_wait(struct spool *spool, uint64_t run, usec_t timeout, const struct change **offer,
	struct error *e)
{
	const struct state *state = &spool->state;
	usec_t deadline = clock_steady() + timeout;
	const struct run *holder;

	*offer = NULL;
	while ((holder = run_find(state, run)) != NULL && holder->state == JOB_RUNNING) {
		const struct job *job = state_job(state, holder->job);

		if ((*offer = run_offer(state, holder)) != NULL)
			return 0;
		if (job->offers == OFFERS_NONE)
			return error_set(e,
				"job %u gets no offers: that takes --nodes MIN-MAX and --offers",
				job->id);
		if (clock_steady() >= deadline)
			return 0;
		if (spool_await(spool, deadline - clock_steady(), e) == -1)
			return -1;
	}
	return error_set(e, "the job has ended");
}
