/* The parts of creel-pmix. libpmix calls on a thread of its own; all work is done on ours. */
#ifndef CREEL_LAUNCH_PMIX_HOST_H
#define CREEL_LAUNCH_PMIX_HOST_H

#include <pmix.h>
#include <pmix_server.h>
#include <sys/queue.h>

#include "client/resize.h"
#include "launch/link.h"
#include "launch/step.h"

#ifndef PMIX_ALLOC_REQ_CANCEL
#define PMIX_ALLOC_REQ_CANCEL 5 /* named from OpenPMIx 5, but passed on by earlier versions too */
#endif

/* An offer, as an event: see creel-pmix(7). */
#define CREEL_EVENT_OFFER (PMIX_EXTERNAL_ERR_BASE - 1)
#define CREEL_OFFER_KIND "creel.offer.kind"
#define CREEL_OFFER_DEADLINE "creel.offer.deadline"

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
	const char *node;
	pmix_proc_t self, clients;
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

/* Starts the library's server, with its files in a directory, and tells it of the step. */
int server_start(pmix_server_module_t *module, const struct step *step, uint32_t host,
	const pmix_proc_t *self, const pmix_proc_t *clients, const char *directory,
	struct error *e);
/* Lets a rank connect, and adds the variables that it needs for that, each with a NUL. */
int server_admit(const pmix_proc_t *client, struct buf *variables, struct error *e);

#endif
