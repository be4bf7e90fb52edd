/* Placement sets: the nodes of a queue that share one value of one label. */
#ifndef CREEL_SCHED_PSET_H
#define CREEL_SCHED_PSET_H

#include "base/text.h"
#include "sched/place.h"

struct pset {
	uint32_t number;  /* among all of its placer's */
	const char *name; /* switch=s1, or switch="" for the nodes that lack the label */
	const char *key, *value;
	bool unlabelled;
	uint32_t *nodes, count; /* those with GPUs last */
	uint32_t gpus;
	uint64_t cores;
	double mem;
};

/* The sets of some labels, smallest first. With no labels, one nameless set holds every node. */
struct pset_pool {
	const char *keys; /* with commas */
	struct pset **sets;
	uint32_t count;
	struct pset_pool *next;
};

/* With a NULL queue, the sets are cut from all configured nodes. */
const struct pset_pool *pset_pool(
	struct placer *placer, const char *queue, const char *keys) NEVER_NULL;
bool pset_has(const struct placer *placer, const struct pset *set, uint32_t node);
uint64_t pset_free_cores(const struct view *view, const struct pset *set);
/* The values of one of a node's labels. Every node has the label "host". */
struct words node_label(
	const struct state *state, uint32_t node, const char *key, struct pool *pool);

/* Lists with commas: all that nodes have, and those whose sets a shape is placed in. */
const char *site_labels(struct placer *placer);
const char *shape_labels(struct placer *placer, const struct shape *shape);

enum set_fit { FITS_NOW, FITS_LATER, FITS_NEVER };

/* Whether the task fits in this one set, and if not, adds why. */
enum set_fit place_judge(
	struct placer *placer, const struct ask *ask, const struct pset *set, struct buf *why);

#endif
