#include "model/alps.h"

const struct share *
reservation_next(const struct state *state, const struct run *run, const struct share *previous)
{
	row_t from = previous != NULL ? previous->next_of_run : run->first_share;

	EACH_LINKED (share, share, state, from, next_of_run) {
		if (share_on_alps(state, share)) {
			if (previous == NULL || share->joined != previous->joined)
				return share;
		} else if (share_row(state, share) != run->first_share) {
			break;
		}
	}
	return NULL;
}

const struct share *
reservation_find(const struct state *state, const struct run *run, uint64_t joined)
{
	EACH_RESERVATION (reservation, state, run)
		if (reservation->joined == joined)
			return reservation;
	return NULL;
}

bool
reservation_refused(const struct state *state, const struct run *run, uint64_t joined)
{
	const struct share *reservation = reservation_find(state, run, joined);

	return run->state == JOB_RUNNING && run_on_alps(state, run) &&
		(reservation == NULL || (reservation->leaving != 0 && !reservation->confirmed));
}

uint32_t
reservation_first_size(const struct state *state, const struct run *run)
{
	const struct share *first = reservation_next(state, run, NULL);
	uint32_t count = 0;

	EACH_SHARE_WITH (share, state, first)
		count++;
	return count;
}

bool
reservations_end_at(const struct state *state, const struct run *run, uint32_t kept)
{
	uint32_t seen = 0;

	EACH_RESERVATION (reservation, state, run) {
		if (seen >= kept)
			break;
		EACH_SHARE_WITH (share, state, reservation)
			seen += share->leaving == 0;
	}
	return seen == kept || !run_on_alps(state, run);
}

void
reservations_mark_whole(const struct state *state, const struct run *run, bool *marked)
{
	EACH_RESERVATION (reservation, state, run) {
		bool any = false;

		EACH_SHARE_WITH (share, state, reservation)
			any |= marked[share_row(state, share)];
		EACH_SHARE_WITH (share, state, reservation)
			marked[share_row(state, share)] = any;
	}
}

const char *
reservation_obstacle(const struct state *state, const struct run *run, const bool *marked)
{
	EACH_RESERVATION (reservation, state, run) {
		bool goes = marked[reservation->node] && reservation->joined != run->id;

		EACH_SHARE_WITH (share, state, reservation)
			if (marked[share->node] != goes)
				return ALPS_SPLIT;
	}
	return NULL;
}
