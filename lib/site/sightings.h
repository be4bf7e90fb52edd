/*
 * How long each node's heartbeat has stood still, by this host's steady clock. Only time
 * between two good looks at the spool counts, so an outage makes no node seem dead.
 */
#ifndef CREEL_SITE_SIGHTINGS_H
#define CREEL_SITE_SIGHTINGS_H

#include "spool/spool.h"

/* Starts as { 0 }. Both arrays go by the nodes' indices. */
struct sightings {
	struct sighting {
		uint64_t hello, beat;
	} * last;
	usec_t *silence;
	size_t count;
	usec_t period; /* of the heartbeats, when the silences were counted */
	usec_t looked; /* when the last look ended; 0 if the spool has failed since */
};

/* Takes over what the last pass on this host saw. Without that, counting starts afresh. */
void sightings_load(struct sightings *sightings, int host_dir);
int sightings_save(const struct sightings *sightings, int host_dir, struct error *e);
/* Makes the arrays fit the state, and forgets silences that no longer mean anything. */
void sightings_fit(struct sightings *sightings, const struct state *state);
/* due is when the caller set out to look: any delay since may have been the spool's. */
void sightings_look(struct sightings *sightings, const struct spool *spool, usec_t due);
void sightings_free(struct sightings *sightings);

#endif
