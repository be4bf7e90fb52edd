/* Rules for a Cray. Once a run is claimed, only a vacate frees its shares on ALPS's nodes. */
#include "base/hostlist.h"
#include "model/alps.h"
#include "model/rules.h"

/* A node of no cores has left ALPS's batch pool. One with a reason is down. */
struct verdict
apply_found(const struct act *act)
{
	const struct record *record = act->record;
	const struct node *known = node_find(act->state, record->node);
	struct node *node;

	if (!name_valid(record->node) || (known != NULL && !known->alps && known->hello != 0))
		return VOID(REFUSED, "not a node name, or that of a node with a daemon");
	node = node_declare(act->state, record->node);
	if (!node->alps || node->configured != (record->hardware.cores > 0) ||
		!same(state_text(act->state, node->labels), record->labels)) {
		node->labels = text_keep(act->state, record->labels);
		act->state->root.site_stamp = act->number;
	}
	node->alps = true;
	node->configured = record->hardware.cores > 0;
	node->up = empty(record->reason);
	node->down_reason = text_keep(act->state, record->reason);
	if (node->configured)
		node->detected = record->hardware;
	hardware_settle(act, node);
	return ACCEPT;
}

struct verdict
apply_session(const struct act *act)
{
	if (!run_going(act->run) || !act->run->claimed || act->run->session != 0)
		return VOID(TOO_LATE, "the run is not claimed, is over, or has a session");
	if (act->record->count == 0 || !run_on_alps(act->state, act->run))
		return VOID(REFUSED, "there is no session, or nothing to reserve for it");
	edit_run(act->state, act->run)->session = act->record->count;
	return ACCEPT;
}

/* The id is worth keeping even if the nodes are leaving: it is what must be released. */
struct verdict
apply_reserve(const struct act *act)
{
	const struct share *reservation =
		reservation_find(act->state, act->run, act->record->cites);

	if (reservation == NULL || reservation->confirmed)
		return VOID(TOO_LATE, "the run has no such reservation, or it is confirmed");
	if (act->run->session == 0 || act->record->count == 0)
		return VOID(REFUSED, "a reservation needs a session and an id");
	EACH_SHARE_WITH (share, act->state, reservation)
		edit_share(act->state, share)->reservation = act->record->count;
	return ACCEPT;
}

struct verdict
apply_confirm(const struct act *act)
{
	const struct share *reservation =
		reservation_find(act->state, act->run, act->record->cites);

	if (reservation == NULL || reservation->reservation == 0 || reservation->leaving != 0)
		return VOID(TOO_LATE, "the run has no such reservation, or is giving it back");
	EACH_SHARE_WITH (share, act->state, reservation)
		edit_share(act->state, share)->confirmed = true;
	return ACCEPT;
}

struct verdict
apply_vacate(const struct act *act)
{
	const struct share *share = reservation_find(act->state, act->run, act->record->cites);

	if (share == NULL || share->leaving == 0)
		return VOID(TOO_LATE, "the run is not giving back such a reservation");
	while (share != NULL && share->joined == act->record->cites) {
		row_t next = share->next_of_run;

		edit_node(act->state, state_node(act->state, share->node))->vacated = act->number;
		share_free(act, share);
		share = next != 0 ? state_share(act->state, next) : NULL;
	}
	return ACCEPT;
}
