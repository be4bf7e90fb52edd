/*
 * What runs have used. Their rows, which are in order of start, come in sheaves, and each sheaf
 * has subtotals for the jobs that have finished. So whoever adds up some stretch of time reads
 * only the sheaves at its edges, and those that have runs of live jobs.
 */
#ifndef CREEL_MODEL_TOTALS_H
#define CREEL_MODEL_TOTALS_H

#include "model/state.h"

#define SHEAF_RUNS 2048

/* When it ended or, if it has not, now. Every run has some length. */
static inline usec_t
run_until(const struct run *run, usec_t now)
{
	return MAX(run->state == JOB_RUNNING ? now : run->result.ended, run->started + 1);
}

/* Of one run, up to run_until. */
struct totals run_totals(const struct state *state, const struct run *run, usec_t now);
/* The account that it named, or the empty text. It ends with its line. */
text_t job_account(const struct state *state, const struct job *job);
int account_compare(const struct state *state, text_t a, text_t b);

/* With a sign of -1, it subtracts all but max_wait. */
void totals_add(struct totals *sum, const struct totals *part, int sign);
void bounds_add(struct bounds *sum, const struct bounds *part);

#endif
