#include "alps/agent.h"
#include "alps/booking.h"
#include "alps/machine.h"

/* Between one failure to get an inventory and the next attempt, in release pauses. */
#define SURVEY_PAUSES 10

struct agent {
	struct desk desk;
	const char *node;
	teller *complain;
	struct booking **bookings;
	size_t booking_count;
	uint64_t began;        /* the last record when it started */
	uint64_t seen;         /* when it last looked for work */
	uint64_t survey_after; /* and when the inventory was asked for */
	usec_t survey_rest;    /* no inventory is asked for sooner */
};

static const struct share *
reservation_of(const struct agent *agent, const struct booking *booking)
{
	const struct state *state = &agent->desk.spool->state;
	const struct run *run = run_find(state, booking->run);

	return run != NULL ? reservation_find(state, run, booking->joined) : NULL;
}

/* What another agent, or an earlier one, has had in hand may be in any state. */
static void
take_on(struct agent *agent, const struct run *run, const struct share *reservation, bool own)
{
	const struct state *state = &agent->desk.spool->state;
	struct booking *booking;

	for (size_t i = 0; i < agent->booking_count; i++)
		if (agent->bookings[i]->joined == reservation->joined)
			return;
	booking = *PUSH(agent->bookings, agent->booking_count) = xcalloc(1, sizeof *booking);
	booking->run = run->id;
	booking->joined = reservation->joined;
	booking->call.owner = booking;
	if (run->session != 0 && (!own || reservation->joined <= agent->began)) {
		booking->doubt = agent->desk.apbasil.clock();
		booking->shaken = true;
		booking->stuck = reservation->leaving != 0 &&
			ledger_drained(state, state_node(state, reservation->node));
	}
}

/* What a login node that is down leaves behind, any other releases. Two at once do no harm. */
static void
find_work(struct agent *agent)
{
	const struct state *state = &agent->desk.spool->state;

	EACH_LIVE_RUN (run, state) {
		const struct node *login = state_node(state, run->head);
		bool own = same(state_text(state, login->name), agent->node);

		if (!own && login->up && login->configured)
			continue;
		EACH_RESERVATION (reservation, state, run)
			if (own ? reservation->joined > agent->seen : reservation->leaving != 0)
				take_on(agent, run, reservation, own);
	}
	agent->seen = state->root.records;
}

/* Returns when next to be called. */
static usec_t
advance_bookings(struct agent *agent)
{
	usec_t wake = FOREVER;

	for (size_t i = agent->booking_count; i-- > 0;) {
		struct booking *booking = agent->bookings[i];
		const struct share *reservation = reservation_of(agent, booking);

		if (reservation != NULL) {
			usec_t next = booking_advance(booking, &agent->desk, reservation);

			wake = MIN(wake, next);
		} else if (!booking->call.pending) {
			call_free(&booking->call);
			free(booking);
			agent->bookings[i] = agent->bookings[--agent->booking_count];
		}
	}
	return wake;
}

static usec_t
advance_survey(struct agent *agent)
{
	struct desk *desk = &agent->desk;
	usec_t now = desk->apbasil.clock(), due = MAX(desk->survey_wanted, agent->survey_rest);

	if (desk->survey.call.pending)
		return FOREVER;
	if (now < due)
		return due;
	agent->survey_after = desk->spool->state.root.records;
	survey_begin(&desk->survey, &desk->apbasil);
	return FOREVER;
}

static void
take_survey(struct agent *agent)
{
	struct desk *desk = &agent->desk;
	const struct conf *conf = &desk->spool->conf;
	const struct call *call = &desk->survey.call;
	struct error e;
	int rc = survey_continue(&desk->survey, &desk->apbasil, &e);

	if (rc == -1) {
		agent->complain("%s", e.text);
		agent->survey_rest = call->ended +
			MIN(SURVEY_PAUSES * release_pause(conf), conf->alps_inventory_interval);
	}
	if (rc != 1)
		return;
	agent->survey_rest = call->ended + release_pause(conf);
	desk->survey_wanted = call->ended + conf->alps_inventory_interval;
	if (alps_configured(&desk->spool->state))
		machine_update(&desk->entries, desk->spool, &call->reply, agent->survey_after);
	for (size_t i = 0; i < agent->booking_count; i++) {
		const struct share *reservation = reservation_of(agent, agent->bookings[i]);

		if (reservation != NULL)
			booking_surveyed(agent->bookings[i], desk, reservation);
	}
}

static void
take_answers(struct agent *agent)
{
	for (struct call *call; (call = apbasil_next(&agent->desk.apbasil)) != NULL;) {
		const struct share *reservation;

		if (call->owner == NULL)
			take_survey(agent);
		else if ((reservation = reservation_of(agent, call->owner)) != NULL)
			booking_answered(call->owner, &agent->desk, reservation);
	}
}

/* Answers are recorded before anything is decided, so a decision sees them in the state. */
static int
turn(struct agent *agent, struct error *e)
{
	struct desk *desk = &agent->desk;
	struct pollfd fds[APBASIL_PROCESSES_MAX];
	usec_t bookings_due, survey_due, timeout;
	size_t count;

	if (spool_sync(desk->spool, e) == -1)
		return -1;
	take_answers(agent);
	if (entries_append(&desk->entries, desk->spool, e) == -1)
		return -1;
	find_work(agent);
	bookings_due = advance_bookings(agent);
	survey_due = advance_survey(agent);
	if (desk->entries.count > 0)
		return entries_append(&desk->entries, desk->spool, e);
	timeout = apbasil_watch(&desk->apbasil, fds, &count);
	timeout = MIN(timeout, MIN(bookings_due, survey_due) - desk->apbasil.clock());
	spool_wait(desk->spool, BELL_JOURNAL, fds, count, MAX(timeout, 0), NULL);
	return 0;
}

int
agent_serve(struct spool *spool, const char *node, teller *complain, struct error *e)
{
	struct agent agent = { .desk.spool = spool,
		.node = node,
		.complain = complain,
		.began = spool->state.root.records };

	apbasil_init(&agent.desk.apbasil, &spool->conf, clock_steady);
	while (turn(&agent, e) == 0)
		continue;
	return -1;
}
