/* qstat's layouts with a row for each job. */
#ifndef CREEL_PBS_ROWS_H
#define CREEL_PBS_ROWS_H

#include "pbs/job.h"

/* Starts as { 0 } but for the options. */
struct rows {
	bool alternative;              /* -a */
	bool wide, percent, estimate;  /* -w, -p and -T */
	bool hosts, comment, one_line; /* -n, -s and -1 */
	size_t count;
};

/* Adds the job's row, and before the first the header. */
void rows_add(
	struct buf *out, struct rows *rows, struct pbs_view *view, const struct target *target);

#endif
