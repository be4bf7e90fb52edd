/* What this host has, and what it is called. */
#ifndef CREEL_NODE_HARDWARE_H
#define CREEL_NODE_HARDWARE_H

#include <sched.h>

#include "base/coreset.h"
#include "model/state.h"

/* The processors that this process may use, socket after socket and core after core. */
struct machine {
	struct hardware hardware;
	struct processor {
		uint32_t cpu; /* the kernel's number */
		uint32_t core;
	} * processors;
	size_t processor_count; /* 0 if hwloc was told to describe another machine */
};

/* Asks creel-hardware, which prints what machine_format adds. */
int machine_detect(struct machine *machine, struct error *e);
void machine_format(struct buf *out, const struct machine *machine);
void machine_free(struct machine *machine);
/*
 * Adds the CPUs of some of a node's cores, as "0=0,8 1=1,9". A node
 * declared with more cores than there are may still count threads; past that, its cores
 * are not real and nothing is added.
 */
void machine_cpus(const struct machine *machine, uint32_t node_cores, const struct coreset *chosen,
	struct buf *out);
/* Reads that back, for these ranges of cores or, with NULL, for all. False if it names none. */
bool cpus_parse(const char *text, const char *cores, cpu_set_t *set);

/* The node that this host is by default: its full name if so configured, else its short one. */
const char *host_node_name(const struct state *state_or_null, struct pool *pool);

#endif
