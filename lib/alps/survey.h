/* Taking ALPS's inventory, after agreeing on a protocol version if that is still to do. */
#ifndef CREEL_ALPS_SURVEY_H
#define CREEL_ALPS_SURVEY_H

#include "alps/apbasil.h"

/* Starts as { 0 }. */
struct survey {
	struct call call; /* its reply is the inventory, in the end */
	bool agreed;
	unsigned version;
};

void survey_begin(struct survey *survey, struct apbasil *apbasil);
/* Takes in the call that has ended. 1 for an inventory, 0 if it has asked again, or -1. */
int survey_continue(struct survey *survey, struct apbasil *apbasil, struct error *e);
/* Both of those, to the end, for an apbasil with nothing else to do. */
int survey_take(struct survey *survey, struct apbasil *apbasil, struct error *e);

#endif
