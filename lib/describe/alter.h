/* Changing jobs that have been submitted. */
#ifndef CREEL_DESCRIBE_ALTER_H
#define CREEL_DESCRIBE_ALTER_H

#include "describe/directives.h"
#include "model/job.h"

#define SUBMISSION_ONLY "each-line,key,wait,file,directives,dry-run"

struct alteration {
	const struct syntax *syntax;
	struct directives options;
	bool requeue; /* the jobs have finished, and are to run again as changed */
	/* Hears of each job that was not changed. */
	void (*refused)(void *context, struct job_id id, enum fault fault, const struct error *why);
	void *context;
};

/* Refuses options that are wrong whatever the job, and says in fault how. */
int alter_check(const struct alteration *change, enum fault *fault, struct error *e);
/* Changes each job, as a rule with one append. Fails only if the journal does. */
int alter_jobs(struct spool *spool, const struct alteration *change, const struct job_id *ids,
	size_t count, struct error *e);

#endif
