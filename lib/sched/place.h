/*
 * Placement: which nodes, cores and GPUs a request would get. It is pure, and asks nothing of
 * the state but what the nodes and settings are: what is in use comes from a view, which may
 * show the present, an idle cluster, or any future. creel-placement(7) gives the rules.
 */
#ifndef CREEL_SCHED_PLACE_H
#define CREEL_SCHED_PLACE_H

#include "model/request.h"
#include "model/state.h"

struct placer; /* knows the site's sets, and the shapes that it has met */
struct shape;  /* a request, made ready for one queue's nodes */
struct view;   /* what is free on each node */

struct placer *placer_new(const struct state *state) NEVER_NULL;
/* Call after the state has changed; it is cheap. True if it has forgotten its shapes. */
bool placer_sync(struct placer *placer, const struct state *state);
void placer_free(struct placer *placer);

/* The same request and queue give the same shape. If it is malformed, it fits nowhere. */
struct shape *shape_of(struct placer *placer, const char *request, const char *queue) NEVER_NULL;
struct shape *shape_of_job(struct placer *placer, const struct job *job) NEVER_NULL;
const struct request *shape_request(const struct shape *shape);
/* Shapes are numbered from 0, so that a caller can keep notes on each. */
uint32_t shape_number(const struct shape *shape);
/* For each node, whether the queue may use it. */
const bool *queue_nodes(struct placer *placer, const char *queue) NEVER_NULL;
bool queues_overlap(struct placer *placer, const char *queue, const char *other);

/* A view belongs to its placer, which frees it. Each of the next three resets it, as must
 * be done after each change to the state. */
struct view *view_new(struct placer *placer) NEVER_NULL;
void view_now(struct view *view, usec_t now); /* nodes that are not open are closed */
void view_idle(struct view *view);            /* every configured node, open and empty */
void view_copy(struct view *view, const struct view *from);
/* These count amounts, so shares that name the same cores or GPUs may be taken together. */
void view_take(struct view *view, const struct share *share);
void view_give(struct view *view, const struct share *share);
void view_close(struct view *view, uint32_t node);
/* Leaves on the node only the amounts that are free in the other view too. */
void view_limit(struct view *view, const struct view *other, uint32_t node);
/* On all open nodes. */
uint64_t view_free_cores(const struct view *view);

struct ask {
	struct shape *shape;
	const struct view *view;
	usec_t until; /* keeps off nodes to be drained before then; 0 for none */
	/* To grow a run by least nodes or more, inside its sets. NULL to start a task. */
	const struct run *run;
	uint32_t least;
	/* A cap on the nodes of a growth or a MIN-MAX start; 0 is least, or MAX. */
	uint32_t most;
};

/* It lasts until the placer is next asked anything. */
struct placement {
	const struct share *shares; /* one for each node; the script runs on the first */
	uint32_t count, cores;
	const char *pset; /* as in a start record */
};

/* Whether it fits, and how. A refusal is quick. placement may be NULL, which saves time. */
bool place(struct placer *placer, const struct ask *ask, struct placement *placement);
/* For each node, whether the ask could have any part of it, were it empty. */
const bool *place_suitable(struct placer *placer, const struct ask *ask, struct pool *pool);
/* After a refusal: adds what is short, as in "needs 8 cores, and 3 are free". */
void place_explain(struct placer *placer, const struct ask *ask, struct buf *why);
/* Whether a task of this shape would start on an idle cluster. The answer is kept. */
bool place_possible(struct placer *placer, struct shape *shape);
/* Refuses, with the reason, an ask that an idle cluster could not meet. Its views are unused. */
int place_admit(struct placer *placer, const struct ask *ask, struct error *e);

#endif
