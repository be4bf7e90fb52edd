/* PMIx_Allocation_request as creel-resize, creel-cancel --request and creel-offer. */
#ifndef CREEL_LAUNCH_PMIX_RESIZE_H
#define CREEL_LAUNCH_PMIX_RESIZE_H

#include <bsd/sys/queue.h>

#include "client/resize.h"
#include "launch/link.h"
#include "launch/pmix_library.h"

/* A PMIx_Allocation_request, from its arrival to its answer. */
struct allocation {
	uint32_t rank;
	pmix_alloc_directive_t directive;
	const pmix_info_t *info;
	size_t info_count;
	pmix_info_cbfunc_t callback;
	void *callback_data;

	const char *name, *nodes;
	uint64_t offer, node_count, cores;
	usec_t deadline;
	bool timed_out;
	struct resize resize;

	pmix_status_t status;
	pmix_data_array_t results;
	TAILQ_ENTRY(allocation) entry;
};

struct allocator {
	const struct step *step;
	pmix_proc_t self, clients; /* the rank of self is its node's place in the step */
	struct link *link;
	struct spool spool;
	bool open;      /* the spool, which most steps never need */
	uint64_t offer; /* the last to be announced */
	TAILQ_HEAD(, allocation) pending;
};

/* Takes a request over, and answers it now or later. */
void allocator_take(struct allocator *allocator, struct allocation *request);
/* Answers and announces what the spool now shows, then polls until that may have changed. */
void allocator_wait(struct allocator *allocator, struct pollfd *fds, size_t count);
/* Withdraws what nobody is left to wait for. */
void allocator_close(struct allocator *allocator);

#endif
