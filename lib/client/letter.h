/* One message about a job: its words, and its way to sendmail. Private to mail.c. */
#ifndef CREEL_CLIENT_LETTER_H
#define CREEL_CLIENT_LETTER_H

#include "model/job.h"

/* It is about a plain job, a task, or a whole array. */
struct letter {
	const struct state *state;
	const struct job *job;
	const struct run *run;  /* NULL for a whole array, and for a job that never ran */
	enum job_state outcome; /* JOB_RUNNING at the start */
	const char *recipients; /* NULL for the owner */
};

/* Does not wait for it to be sent, and says nothing if it cannot be. */
void letter_post(const char *sendmail, const struct letter *letter);

#endif
