/* Releasing one reservation: what each reply means, and when to ask again or give up. */
#ifndef CREEL_ALPS_RELEASE_H
#define CREEL_ALPS_RELEASE_H

#include "alps/apbasil.h"

enum release_state { RELEASE_TRYING, RELEASE_DONE, RELEASE_TIMED_OUT, RELEASE_REFUSED };

struct release {
	uint32_t reservation;
	unsigned version;
	bool wary; /* a success that does not count its claims is not taken as the end */
	bool once; /* it has timed out before, so one request will do */

	enum release_state state;
	unsigned attempts;
	usec_t began;       /* when the first request was sent */
	struct error words; /* on the last attempt */
};

/* Queues the first request. */
void release_begin(struct release *release, struct apbasil *apbasil, struct call *call);
/* Takes in the call that has ended, and queues it again if the release is still trying. */
void release_continue(struct release *release, struct apbasil *apbasil, struct call *call);
/* The wait between a reply and the next request, with a fresh draw of the jitter. */
usec_t release_pause(const struct conf *conf);

typedef void release_observer(void *context, const struct release *release);

/* Sees them all to their end, side by side, showing each attempt. */
void release_all(struct release *releases, size_t count, struct apbasil *apbasil,
	release_observer *observer, void *context);

#endif
