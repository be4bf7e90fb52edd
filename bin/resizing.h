/* Seeing a change of size through, for the commands that make one. */
#ifndef CREEL_BIN_RESIZING_H
#define CREEL_BIN_RESIZING_H

#include "client/resize.h"
#include "jobs.h"

/* Opens the spool and finds the run of this job or, for NULL, of the one that called. */
static inline uint64_t
open_running(struct spool *spool, const char *job, bool writing)
{
	struct job_id id;
	struct error e;
	uint64_t run;

	well_used(id_or_own(job, &id, &e), &e);
	(writing ? open_spool_to_write : open_spool)(spool);
	if (running_find(&spool->state, id, &run, &e) == -1)
		fail(&e);
	return run;
}

/* Prints the nodes gained or given up, and returns the exit status. Frees the change. */
static inline int
report_resize(struct resize *resize, bool waited)
{
	int status = EXIT_DONE;

	for (const char *at = buf_text(&resize->nodes); *at != '\0'; at++)
		putchar(*at == ',' ? '\n' : *at);
	if (resize->nodes.length > 0)
		putchar('\n');
	if (resize->stage == RESIZE_VOID) {
		warnx("%s", resize->why.text);
		status = EXIT_NO_EFFECT;
	} else if (resize->stage == RESIZE_DECIDED && waited) {
		warnx("the change is made, but not every node has acted on it yet: see creel-nodes");
		status = EXIT_FAILED;
	}
	resize_free(resize);
	return status;
}

#endif
