/* What one task asks for: PBS's select and place, and the topology of its processes. */
#ifndef CREEL_MODEL_REQUEST_H
#define CREEL_MODEL_REQUEST_H

#include <stdbool.h>

#include "base/buf.h"

/* A label that a node must have, or an amount of a site-defined resource. */
struct need {
	const char *name, *value;
};

/* So many like chunks, each taken from one node. */
struct term {
	uint32_t count;
	uint32_t cores, gpus, ranks, threads; /* ncpus, ngpus, mpiprocs, ompthreads */
	uint64_t mem;
	const char *host, *group;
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
	enum arrangement arrangement;
	bool exclusive;
	const char *group;
	uint32_t max_nodes; /* of --nodes MIN-MAX; the one term's count is MIN */
	struct topology topology;
};

/* Each sets its part of the request from what a user typed. Strings live in the pool. */
int select_parse(struct request *request, struct pool *pool, const char *text, struct error *e);
int place_parse(struct request *request, struct pool *pool, const char *text, struct error *e);

/* The whole request as the journal holds it, and back. */
void request_format(struct buf *out, const struct request *request);
int request_parse(struct request *request, struct pool *pool, const char *text, struct error *e);

/* The least cores that it takes, and the fewest and most nodes that it may be left with. */
struct request_size {
	uint32_t cores, min_nodes, max_nodes;
};

struct request_size request_size(const struct request *request);

#endif
