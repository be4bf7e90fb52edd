/* What one task asks for: PBS's select and place, and the topology of its processes. */
#ifndef CREEL_MODEL_REQUEST_H
#define CREEL_MODEL_REQUEST_H

#include <stdbool.h>

#include "base/buf.h"

#define TERMS_MAX 256
#define BATCHES_MAX (TERMS_MAX + 2)
#define AMOUNT_MAX 100000000 /* of chunks or cores, in a whole request */
#define PROCESSES_MAX 1000000

/* A label that a node must have, or an amount of a site-defined resource. */
struct need {
	const char *name, *value;
};

/* So many like chunks, each taken from one node. An amount of 0 is "not said". */
struct term {
	uint32_t count;
	uint32_t cores, gpus, ranks, threads; /* ncpus, ngpus, mpiprocs, ompthreads */
	bool no_ranks;                        /* mpiprocs=0 */
	uint64_t mem;
	const char *host; /* a host list, or patterns with '*': any of them will do */
	const char *group;
	struct need *needs;
	size_t need_count;
};

enum arrangement { ARRANGE_FREE, ARRANGE_PACK, ARRANGE_SCATTER };

/* 0 is "not said". */
struct topology {
	uint32_t processes, per_machine, per_slot, per_core, threads;
	bool cyclic;
};

struct request {
	struct term *terms;
	size_t term_count;
	/*
	 * There was no select: the one term says what each node gives, and its count is that of
	 * --nodes. Without a count, the job takes as few nodes as will hold its processes.
	 */
	bool by_node;
	uint32_t max_nodes;    /* of --nodes MIN-MAX; the one term's count is MIN */
	uint64_t mem_per_core; /* for chunks that name no memory */
	enum arrangement arrangement;
	bool exclusive;
	const char *group;
	struct topology topology;
};

/* Each sets its part of the request from what a user typed. Strings live in the pool. */
int select_parse(struct request *request, struct pool *pool, const char *text, struct error *e);
int place_parse(struct request *request, struct pool *pool, const char *text, struct error *e);
/* Once all parts are set: fills in what they imply, and refuses what contradicts itself. */
int request_settle(struct request *request, struct error *e);

/* Each adds its part as PBS writes it. */
void select_format(struct buf *out, const struct request *request);
void place_format(struct buf *out, const struct request *request);
/* The whole request as the journal holds it, and back, settled. */
void request_format(struct buf *out, const struct request *request);
int request_parse(struct request *request, struct pool *pool, const char *text, struct error *e);

/* The least that it starts on. max_nodes is above min_nodes only for --nodes MIN-MAX. */
struct request_size {
	uint32_t cores, min_nodes, max_nodes;
};

struct request_size request_size(const struct request *request);

/* Chunks of one term that hold equally many processes. */
struct batch {
	const struct term *term;
	uint32_t count, cores, ranks;
};

/*
 * Deals the processes of a settled request out to its chunks, at most node_ranks to each, and
 * returns how many batches that makes. For a request by node, nodes stands in for its count.
 */
size_t request_batches(
	const struct request *request, uint32_t nodes, uint32_t node_ranks, struct batch *batches);

/* More than any node has, yet safe to add up. */
#define AMOUNT_BEYOND ((int64_t)1 << 61)

/* The memory that each chunk of the batch asks for. */
static inline int64_t
batch_mem(const struct request *request, const struct batch *batch)
{
	int64_t mem = batch->term->mem;

	if (mem == 0 && !request->exclusive &&
		__builtin_mul_overflow(request->mem_per_core, batch->cores, &mem))
		return AMOUNT_BEYOND;
	return mem;
}

static inline bool
topology_said(const struct topology *topology)
{
	return topology->processes || topology->per_machine || topology->per_slot ||
		topology->per_core || topology->threads;
}

/* Processes sit on seats: a seat is --threads cores, and holds up to --per-core of them. */
uint64_t topology_cores(const struct topology *topology, uint32_t ranks);
uint32_t topology_ranks(const struct topology *topology, uint32_t cores);
/* For messages: adds ", at most 2 per core" and the like. */
void topology_bounds_format(struct buf *out, const struct topology *topology);

#endif
