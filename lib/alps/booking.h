/* The agent's dealings with ALPS over one reservation: reserve, confirm, release. */
#ifndef CREEL_ALPS_BOOKING_H
#define CREEL_ALPS_BOOKING_H

#include "alps/ledger.h"
#include "alps/release.h"
#include "alps/survey.h"
#include "base/people.h"

/* What an agent's bookings share. */
struct desk {
	struct spool *spool;
	struct apbasil apbasil;
	struct survey survey;
	struct entries entries; /* what is yet to be recorded */
	struct people people;
	usec_t survey_wanted; /* when a booking or the interval calls for an inventory */
};

struct booking {
	uint64_t run, joined; /* say which reservation */
	uint32_t id;          /* ALPS's; 0 if it has none */
	/* Only an inventory asked for after this can tell what ALPS has; 0 if that is known. */
	usec_t doubt;
	bool shaken;       /* a request went unanswered, so a refusal may be its echo */
	unsigned failures; /* of RESERVE and CONFIRM */
	struct error failure;
	usec_t leaving_since;
	bool stuck; /* its release has failed, and its nodes are drained */
	struct release release;
	struct call call;
};

/* Makes the next request or record, if one is due. Returns when next to be called. */
usec_t booking_advance(struct booking *booking, struct desk *desk, const struct share *reservation);
/* Takes in the call that has ended. */
void booking_answered(struct booking *booking, struct desk *desk, const struct share *reservation);
/* Takes in the inventory that the desk has just received. */
void booking_surveyed(struct booking *booking, struct desk *desk, const struct share *reservation);

#endif
