#include "alps/booking.h"
#include "alps/machine.h"
#include "model/job.h"

/* After so many failures, other nodes or a later time are more likely to do. */
#define FAILURES_MAX 3

static void
ask(struct booking *booking, struct desk *desk, struct basil_request *request)
{
	usec_t due = desk->apbasil.clock();

	if (booking->failures > 0)
		due = booking->call.ended + release_pause(&desk->spool->conf);
	request->version = desk->survey.version;
	apbasil_ask(&desk->apbasil, &booking->call, request, due);
}

static void
reserve(struct booking *booking, struct desk *desk, const struct share *reservation)
{
	const struct state *state = &desk->spool->state;
	const struct job *job = state_job(state, state_run(state, reservation->run)->job);
	struct batch_id batch_id = ledger_batch_id(desk->spool, reservation);
	struct basil_request request = { BASIL_RESERVE,
		.user = people_name(&desk->people, job->uid), .batch_id = batch_id.text };
	struct pool pool = { 0 };

	machine_shapes(&request, state, reservation, &pool);
	ask(booking, desk, &request);
	pool_free(&pool);
}

/* The script has not started, or has not been told of the grow, so no process is harmed. */
static void
give_up(struct booking *booking, struct desk *desk, const struct share *reservation,
	enum job_state outcome)
{
	const struct state *state = &desk->spool->state;
	bool first = booking->joined == booking->run;
	struct record *record =
		ledger_note(&desk->entries, state, reservation, first ? RECORD_END : RECORD_SHRINK);
	struct buf nodes = { 0 };

	record->reason = pool_strdup(&desk->entries.pool, booking->failure.text);
	if (first) {
		record->result.state = outcome;
		return;
	}
	EACH_SHARE_WITH (share, state, reservation)
		buf_join(&nodes, ',', node_name(state, share->node));
	record->nodes = buf_keep(&nodes, &desk->entries.pool);
}

/* A backend that refuses to reserve may just have lost a node, and a reservation may expire. */
static void
fail(struct booking *booking, struct desk *desk, const struct share *reservation)
{
	const struct basil_reply *reply = &booking->call.reply;
	bool reserving = booking->call.method == BASIL_RESERVE;

	error_write(&booking->failure, reply->words.text, "ALPS did not %s",
		reserving ? "reserve its nodes" : "confirm its reservation");
	booking->failures++;
	booking->shaken |= reply->status == BASIL_NO_ANSWER;
	booking->doubt = booking->call.ended;
	if (reply->status == BASIL_PERMANENT && !booking->shaken &&
		!(reserving ? reply->from_backend : basil_no_entry(reply, booking->id)))
		give_up(booking, desk, reservation, JOB_FAILED);
}

static void
drain(struct booking *booking, struct desk *desk, const struct share *reservation, const char *why)
{
	const struct state *state = &desk->spool->state;
	const struct run *run = state_run(state, reservation->run);

	booking->stuck = true;
	ledger_drain(&desk->entries, state, reservation,
		pool_printf(&desk->entries.pool,
			"ALPS has not released reservation %u of job %u: %s",
			MAX(booking->id, reservation->reservation), state_job(state, run->job)->id,
			why));
}

static void
release_anew(struct booking *booking, struct desk *desk)
{
	booking->release = (struct release){ booking->id, desk->survey.version, .wary = true,
		.once = booking->stuck };
	release_begin(&booking->release, &desk->apbasil, &booking->call);
}

static usec_t
advance_leaving(struct booking *booking, struct desk *desk, const struct share *reservation)
{
	usec_t now = desk->apbasil.clock(), deadline;

	if (booking->leaving_since == 0)
		booking->leaving_since = now;
	deadline = booking->leaving_since + desk->spool->conf.alps_release_timeout;
	if (booking->doubt != 0) {
		if (now >= deadline && !booking->stuck)
			drain(booking, desk, reservation, "it gives no inventory");
		return booking->stuck ? FOREVER : deadline;
	}
	if (booking->id == 0)
		ledger_vacate(&desk->entries, &desk->spool->state, reservation);
	else if (!booking->stuck)
		release_anew(booking, desk);
	return FOREVER;
}

usec_t
booking_advance(struct booking *booking, struct desk *desk, const struct share *reservation)
{
	const struct state *state = &desk->spool->state;
	const struct run *run = state_run(state, reservation->run);

	if (booking->call.pending)
		return FOREVER;
	if (booking->doubt != 0)
		desk->survey_wanted = MIN(desk->survey_wanted, booking->doubt);
	if (reservation->leaving != 0)
		return advance_leaving(booking, desk, reservation);
	if (booking->doubt != 0 || !desk->survey.agreed || reservation->confirmed ||
		!run_going(run) || run->session == 0)
		return FOREVER;
	if (booking->failures >= FAILURES_MAX)
		give_up(booking, desk, reservation, JOB_QUEUED);
	else if (booking->id == 0)
		reserve(booking, desk, reservation);
	else
		ask(booking, desk,
			&(struct basil_request){ BASIL_CONFIRM, .reservation = booking->id,
				.session = run->session });
	return FOREVER;
}

static void
learn_id(struct booking *booking, struct desk *desk, const struct share *reservation, uint32_t id)
{
	booking->id = id;
	if (id != 0 && id != reservation->reservation && !reservation->confirmed)
		ledger_note(&desk->entries, &desk->spool->state, reservation, RECORD_RESERVE)
			->count = id;
}

void
booking_answered(struct booking *booking, struct desk *desk, const struct share *reservation)
{
	const struct basil_reply *reply = &booking->call.reply;

	if (booking->call.method == BASIL_RELEASE) {
		release_continue(&booking->release, &desk->apbasil, &booking->call);
		if (booking->release.state == RELEASE_DONE)
			booking->id = 0;
		else if (booking->release.state != RELEASE_TRYING)
			drain(booking, desk, reservation, booking->release.words.text);
	} else if (reply->status != BASIL_SUCCESS) {
		fail(booking, desk, reservation);
	} else if (booking->call.method == BASIL_RESERVE) {
		learn_id(booking, desk, reservation, reply->reservation);
	} else {
		ledger_note(&desk->entries, &desk->spool->state, reservation, RECORD_CONFIRM);
	}
}

/* A stuck release is tried once after each inventory that still lists it. */
void
booking_surveyed(struct booking *booking, struct desk *desk, const struct share *reservation)
{
	const struct call *survey = &desk->survey.call;

	if (booking->call.pending || survey->sent < MAX(booking->doubt, booking->call.ended))
		return;
	booking->doubt = 0;
	learn_id(booking, desk, reservation,
		ledger_look_up(desk->spool, reservation, &survey->reply));
	if (booking->stuck && booking->id != 0)
		release_anew(booking, desk);
}
