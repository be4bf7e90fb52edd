#include <inttypes.h>
#include <stdio.h>

#include "alps/ledger.h"
#include "base/units.h"
#include "client/mail.h"

#define ALPS_DRAIN_KEY "alps"

int
entries_append(struct entries *entries, struct spool *spool, struct error *e)
{
	struct verdict *verdicts = pool_alloc(&entries->pool, entries->count, sizeof *verdicts);
	int rc = 0;

	if (entries->count > 0)
		rc = mail_append(spool, entries->records, entries->count, verdicts, e);
	for (size_t i = 0; rc == 0 && i < entries->count; i++)
		if (verdicts[i].ruling == FORBIDDEN)
			rc = error_set(e, "%s", verdicts[i].why);
	free(entries->records);
	pool_free(&entries->pool);
	*entries = (struct entries){ 0 };
	return rc;
}

struct record *
ledger_note(struct entries *entries, const struct state *state, const struct share *reservation,
	enum record_type type)
{
	struct record *record = PUSH(entries->records, entries->count);

	record->type = type;
	record->run = state_run(state, reservation->run)->id;
	record->cites = reservation->joined;
	return record;
}

bool
ledger_drained(const struct state *state, const struct node *node)
{
	return node->drained && same(state_text(state, node->drain_key), ALPS_DRAIN_KEY);
}

void
ledger_undrain(struct entries *entries, const struct state *state, const struct node *node)
{
	if (ledger_drained(state, node))
		*PUSH(entries->records, entries->count) = (struct record){ RECORD_RESUME,
			.node = state_text(state, node->name), .key = ALPS_DRAIN_KEY };
}

void
ledger_vacate(struct entries *entries, const struct state *state, const struct share *reservation)
{
	ledger_note(entries, state, reservation, RECORD_VACATE);
	EACH_SHARE_WITH (share, state, reservation)
		ledger_undrain(entries, state, state_node(state, share->node));
}

void
ledger_drain(struct entries *entries, const struct state *state, const struct share *reservation,
	const char *reason)
{
	reason = pool_strdup(&entries->pool, reason);
	EACH_SHARE_WITH (share, state, reservation)
		if (!state_node(state, share->node)->drained)
			*PUSH(entries->records, entries->count) = (struct record){ RECORD_DRAIN,
				.node = node_name(state, share->node), .key = ALPS_DRAIN_KEY,
				.reason = reason };
}

struct batch_id
ledger_batch_id(const struct spool *spool, const struct share *reservation)
{
	const struct run *run = state_run(&spool->state, reservation->run);
	struct batch_id id;

	snprintf(id.text, sizeof id.text, "%u.%s.%" PRIu64, state_job(&spool->state, run->job)->id,
		spool->id.text, reservation->joined);
	return id;
}

/* ALPS uses ids again, so an id alone counts only if the batch id does not speak against it. */
uint32_t
ledger_look_up(const struct spool *spool, const struct share *reservation,
	const struct basil_reply *inventory)
{
	struct batch_id ours = ledger_batch_id(spool, reservation);

	for (size_t i = 0; i < inventory->reservation_count; i++) {
		const struct basil_reservation *listed = &inventory->reservations[i];

		if (listed->id == reservation->reservation
				? text_after(ours.text, listed->batch_id) != NULL
				: same(ours.text, listed->batch_id))
			return listed->id;
	}
	return 0;
}

bool
ledger_orphan(const struct spool *spool, const struct basil_reservation *listed)
{
	const char *at = listed->batch_id;
	uint64_t job, joined;

	if (!digits_scan(&at, &job) || *at++ != '.' ||
		(at = text_after(at, spool->id.text)) == NULL || *at++ != '.' ||
		!digits_scan(&at, &joined) || *at != '\0' || joined > spool->state.root.records)
		return false;
	EACH_LIVE_RUN (run, &spool->state)
		if (state_job(&spool->state, run->job)->id == job &&
			reservation_find(&spool->state, run, joined) != NULL)
			return false;
	return true;
}
