/* Reading a job's output by its id, and following it or a listing. */
#ifndef CREEL_CLIENT_TAIL_H
#define CREEL_CLIENT_TAIL_H

#include "model/job.h"
#include "spool/spool.h"

/* Copies what one of the caller's jobs has written to fd: so far or, to follow, until it ends. */
int output_copy(struct spool *spool, struct job_id id, bool error_stream, bool follow, int fd,
	struct error *e);
/* spool_await, but once nothing reads from fd, this process fares as if it had written there. */
int await_for_reader(struct spool *spool, int fd, usec_t timeout, struct error *e);

#endif
