/*
 * A Cray's compute nodes have no daemon: ALPS runs them. The shares that one record gave a
 * run on such nodes make one reservation, and they come and go together.
 */
#ifndef CREEL_MODEL_ALPS_H
#define CREEL_MODEL_ALPS_H

#include "model/settings.h"

/* With these named, every job runs on ALPS's nodes, and its script on one of these. */
#define ALPS_LOGIN_NODES "alps.login_nodes"

static inline bool
alps_configured(const struct state *state)
{
	const char *logins = setting_text(state, ALPS_LOGIN_NODES);

	return logins != NULL && *logins != '\0';
}

static inline bool
share_on_alps(const struct state *state, const struct share *share)
{
	return state_node(state, share->node)->alps;
}

/* A reservation goes by its first share. This finds the run's next; NULL starts and ends. */
const struct share *reservation_next(
	const struct state *state, const struct run *run, const struct share *previous);
/* The one that this record gave, or NULL. */
const struct share *reservation_find(
	const struct state *state, const struct run *run, uint64_t joined);

#define EACH_RESERVATION(first, state, run) \
	for (const struct share *(first) = reservation_next(state, run, NULL); (first) != NULL; \
		(first) = reservation_next(state, run, first))
#define EACH_SHARE_WITH(row, state, first) \
	for (const struct share *(row) = (first); \
		(row) != NULL && (row)->joined == (first)->joined; \
		(row) = (row)->next_of_run ? state_share(state, (row)->next_of_run) : NULL)

static inline bool
run_on_alps(const struct state *state, const struct run *run)
{
	return reservation_next(state, run, NULL) != NULL;
}

/* The share of no cores that only says where the script runs. It counts as no node. */
static inline bool
share_is_login(const struct state *state, const struct share *share)
{
	return share->cores == 0 && !share_on_alps(state, share) &&
		run_on_alps(state, state_run(state, share->run));
}

/* The run's share of its first node, which a login node is not. */
static inline const struct share *
run_first_node(const struct state *state, const struct run *run)
{
	const struct share *reservation = reservation_next(state, run, NULL);

	return reservation != NULL ? reservation : state_share(state, run->first_share);
}

#define ALPS_SPLIT "that would split an ALPS reservation; only a whole grow can be given back"

/* Whether the nodes that this record gave a running run were taken back unconfirmed. */
bool reservation_refused(const struct state *state, const struct run *run, uint64_t joined);
/* How many nodes it has in the reservation that it started with, and so must keep. */
uint32_t reservation_first_size(const struct state *state, const struct run *run);
/* Whether the run can keep just its first so many nodes. True if it is not on ALPS's. */
bool reservations_end_at(const struct state *state, const struct run *run, uint32_t kept);
/* Of each reservation that has a share marked, by its row, marks the others too. */
void reservations_mark_whole(const struct state *state, const struct run *run, bool *marked);
/* Why the run's reservations forbid giving up the nodes marked, or NULL. */
const char *reservation_obstacle(
	const struct state *state, const struct run *run, const bool *marked);

#endif
