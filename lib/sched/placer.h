/*
 * What the placer's own files share. A request becomes a shape (shape.c), which has a pool of sets
 * (pset.c). A trial (place.c) chooses among those (choose.c) by fitting chunks on their nodes
 * (fit.c; search.c and auction.c for unlike ones) as a view shows them (view.c).
 */
#ifndef CREEL_SCHED_PLACER_H
#define CREEL_SCHED_PLACER_H

#include "sched/pset.h"

/* The most steps that one search may take back. creel-placement(7) states it. */
#define SEARCH_STEPS_MAX 1000000
#define UNBOUNDED ((int64_t)INT32_MAX)

/* One step of a comparison for qsort. */
#define ORDER_BY(a, b) \
	if ((a) != (b)) \
	return (a) < (b) ? -1 : 1

/* The bounds on a node's processes and chunks are used up just as its hardware is. */
enum { CORES, MEM, GPUS, RANKS, CHUNKS, FIRST_RESOURCE, AMOUNTS = FIRST_RESOURCE + RESOURCES_MAX };
enum { SUMMED = GPUS + 1 };

struct amounts {
	int64_t of[AMOUNTS];
};

/* What a set has free or a demand needs: enough to turn most jobs away without a search. */
struct summary {
	double total[SUMMED];
	int64_t most[SUMMED]; /* on one node */
	uint32_t nodes;
	bool known, loose; /* of a set: it has been added up; most may be too high */
};

/* What is free on one node. */
struct vacancy {
	struct amounts free;
	int32_t locks;       /* being closed is one, and each exclusive share another */
	uint32_t core_words; /* of cores, that the node can have */
	uint64_t gpus;
	struct coreset cores;
};

/* It holds only what differs from the state's rows, so it is cheap to make and to copy. */
struct view {
	struct placer *placer;
	bool idle;
	usec_t now;       /* unless it is idle */
	uint32_t *usable; /* cores, for each node: a small array is quick to scan */
	uint32_t *change; /* for each node, its position in changed, from 1; or 0 */
	struct vacancy *changed;
	size_t changed_count, changed_capacity;
	uint32_t node_count;
	uint64_t free_cores;
	struct summary *summaries; /* by number of set, made when first asked for */
	uint32_t summary_count, summary_capacity;
	struct view *next;
};

enum unlabelled { UNLABELLED_NEVER, UNLABELLED_NOT_A_SET, UNLABELLED_LAST, UNLABELLED_EQUAL };

struct grouping {
	const struct pset_pool *pool;
	enum unlabelled unlabelled;
	bool may_span, own;
};

/* What a term asks beyond the size of its chunks. */
struct clause {
	const bool *allowed; /* for each node; NULL for all */
	struct grouping grouping;
	int64_t resources[RESOURCES_MAX];
};

/* Chunks that are alike in every way. */
struct kind {
	struct amounts each;
	uint32_t count, term;
};

struct demand {
	struct kind *kinds;
	uint32_t count;
	uint32_t units; /* chunks, or processes if the shape is fluid */
	struct summary floor;
};

enum answer { UNKNOWN, NO, YES };

struct shape {
	struct request request;
	uint32_t number;
	const char *text, *queue;
	const char *fault; /* why it can never run, whatever the nodes have free */
	const struct pset *all;
	struct grouping grouping;
	struct clause *clauses; /* for each term */
	bool grouped_terms;
	bool fluid; /* how many processes a node gets depends on what is free */
	uint32_t node_ranks;
	struct demand demand;
	enum answer possible, fits_a_set;
};

/* What one node would give. */
struct pick {
	uint32_t node, order;
	struct amounts taken;
};

/* One ask, while it is being answered. */
struct trial {
	struct placer *placer;
	const struct shape *shape;
	const struct view *view;
	usec_t until;
	struct demand demand;
	bool fluid, scatter, pack;
	bool any_set;               /* only whether it fits is wanted */
	uint32_t most;              /* nodes to take if they are there; 0 for just the demand */
	const struct pset **within; /* for each term, its set; NULL if no term has a group */
	uint32_t picked;            /* the placer's picks that hold the last success */
	uint64_t steps;
	bool gave_up;
};

struct queue_site {
	const char *name, *keys;
	bool *has;
	struct pset_pool *pools;
	struct queue_site *next;
};

struct membership {
	const struct pset *set;
	struct membership *next;
};

/* The nodes that pass one combination of hosts and labels. */
struct filter {
	const char *text;
	bool *allowed;
	struct filter *next;
};

struct placer {
	const struct state *state;
	struct view *views, *idle;
	/* The latest answer. */
	struct buf pset;
	const struct pset *within[TERMS_MAX];
	struct pick *picks;
	struct share *shares;
	size_t pick_capacity, share_capacity;

	/* The rest is forgotten when the site changes. */
	struct site_memory {
		struct pool pool;
		uint64_t stamp;
		uint32_t node_count, amount_count;
		bool alps;
		int64_t only_explicit, do_not_span; /* -1 if unset */
		struct queue_site *queues;
		struct pset **sets;
		uint32_t set_count;
		struct membership **memberships; /* for each node */
		struct filter *filters;
		struct shape **shapes; /* an open hash table */
		uint32_t shape_count, shape_slots;
		uint32_t *nodes; /* room for a list of them */
	} site;
};

/* placer.c */
struct queue_site *queue_site(struct placer *placer, const char *queue) NEVER_NULL;

/* view.c */
struct vacancy view_vacancy(const struct view *view, uint32_t node);
/* The same as its member free, but quicker. */
void view_amounts(const struct view *view, uint32_t node, struct amounts *free);
const struct summary *view_summary(const struct view *view, const struct pset *set);
bool view_may_hold(const struct view *view, const struct pset *set, const struct summary *floor);
/* After view_may_hold was too hopeful, so that it is less so next time. */
void view_tighten(const struct view *view, const struct pset *set);

/* shape.c. kinds needs room for BATCHES_MAX, or two for a request by node. */
struct demand shape_demand(const struct shape *shape, uint32_t nodes, struct kind *kinds);
/* Adds the hosts and labels that a term asks for. */
void term_conditions(struct buf *out, const struct state *state, const struct term *term);
/* Adds the labels that terms are grouped by. */
void term_groups(struct buf *list, const struct request *request);
void floor_add(struct summary *floor, const struct kind *kind);
/* The one chunk of a fluid shape that holds so many processes. */
struct kind shape_fluid_kind(const struct shape *shape, uint32_t ranks);

/* fit.c. False if the node has nothing to give. */
bool trial_room(const struct trial *trial, uint32_t node, struct amounts *room);
/* How many chunks of the kind go in that room. */
uint32_t trial_holds(const struct trial *trial, const struct kind *kind, uint32_t node,
	const struct amounts *room);
uint32_t trial_kind_capacity(
	const struct trial *trial, const struct kind *kind, const uint32_t *nodes, uint32_t count);
/* Of the trial's units, at least as many as these nodes hold. */
uint32_t trial_capacity(const struct trial *trial, const uint32_t *nodes, uint32_t count);
/* Places the trial's demand on some of these nodes, leaving its picks in the placer. */
bool trial_fit(struct trial *trial, const uint32_t *nodes, uint32_t count);
void trial_pick(struct trial *trial, uint32_t node, const struct kind *kind, uint32_t order,
	uint32_t count);

/* search.c: the same for several kinds of chunk. */
bool trial_search(
	struct trial *trial, const struct demand *demand, const uint32_t *nodes, uint32_t count);

/* auction.c: a quick try at the same, which may miss. */
bool trial_auction(
	struct trial *trial, const struct demand *demand, const uint32_t *nodes, uint32_t count);

/* choose.c: each also names the sets that it used in the placer's pset. */
bool trial_choose(struct trial *trial);
bool trial_span(struct trial *trial);
bool trial_attempt(struct trial *trial, const uint32_t *nodes, uint32_t count);
void trial_ungroup(struct trial *trial);

/* place.c */
struct trial trial_begin(struct placer *placer, const struct ask *ask);
/* Makes the trial one of growth, and lists the nodes that it may take in the placer's nodes. */
uint32_t trial_begin_growth(struct trial *trial, const struct ask *ask, struct kind *kind);
bool shape_spans(struct placer *placer, struct shape *shape);

static inline void
amounts_take(struct amounts *room, const struct kind *kind, int64_t count)
{
	for (int i = 0; i < AMOUNTS; i++)
		room->of[i] -= kind->each.of[i] * count;
}

static inline void
list_add(struct buf *list, const char *item)
{
	if (!empty(item) && !list_has(buf_text(list), item))
		buf_join(list, ',', item);
}

static inline bool
grouping_allows(const struct grouping *grouping, const struct pset *set)
{
	return !set->unlabelled || grouping->unlabelled >= UNLABELLED_LAST;
}

#endif
