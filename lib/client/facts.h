/* What listings say of a job or task, where that takes more than reading a row. */
#ifndef CREEL_CLIENT_FACTS_H
#define CREEL_CLIENT_FACTS_H

#include "client/target.h"
#include "sched/plan.h"

/* What it holds or last held; before it starts, and for an array, what one task asks for. */
struct amounts {
	uint32_t nodes, cores, gpus;
	uint64_t mem;
};

struct amounts target_amounts(const struct state *state, const struct target *target);
/* 0 if it has not started. */
usec_t target_started(const struct target *target);
usec_t target_elapsed(const struct state *state, const struct target *target, usec_t now);
/* The CPU time of the tasks that have ended, and their highest peak. False if there is none. */
bool target_use(const struct state *state, const struct target *target, struct result *use);
/* Adds its nodes, with commas. A live array has those of its running tasks. */
void target_nodes(struct buf *out, const struct state *state, const struct target *target);

/* Gives reasons for a listing of one state. Starts as { 0 } but for rows and thorough. */
struct explainer {
	size_t rows;   /* a scheduler pass is spent only on a fair part of the queue... */
	bool thorough; /* ...unless expected starts are wanted */
	bool planned;
	struct plan plan;
};

/* Adds why it waits, or why it ended as it did. Returns its expected start, or 0. */
usec_t target_explain(struct explainer *explainer, const struct state *state,
	const struct target *target, struct buf *why);

#endif
