/* The rule book. It is pure: no I/O, clock, floating point or search. */
#ifndef CREEL_MODEL_APPLY_H
#define CREEL_MODEL_APPLY_H

#include "model/state.h"

enum ruling {
	ACCEPTED,
	REFUSED,   /* wrong, whenever it had come */
	FORBIDDEN, /* not its author's to say */
	TOO_LATE,  /* what it answers is no longer current */
	REPEATED   /* a submit with a known key */
};

struct verdict {
	enum ruling ruling;
	const char *why; /* static; NULL if accepted */
	/* Of a submit, the job. Of a withdraw, the request. Otherwise the record's own number. */
	uint64_t id;
	uint32_t job; /* that the record is about, or 0 */
};

/* Accepts the record, or voids it and does no more than count and mention it. */
struct verdict apply(struct state *state, const struct record *record);

#endif
