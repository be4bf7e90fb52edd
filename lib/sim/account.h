/* What has been used, by whom and when: as a table, as a trace, and as a picture. */
#ifndef CREEL_SIM_ACCOUNT_H
#define CREEL_SIM_ACCOUNT_H

#include "base/table.h"
#include "model/state.h"

enum period { PERIOD_ALL, PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH, PERIOD_YEAR };

/* Which runs to look at, and how to group them. */
struct report {
	usec_t since, until; /* until is now at the latest */
	const char *queues;  /* with commas; NULL for all */
	bool one_user;
	uint32_t uid;
	bool by_user, by_queue, by_account;
	enum period period;
};

/* Takes a list such as "user,month". */
int report_group(struct report *report, const char *list, struct error *e);
/* A time, a month, today, yesterday, or a duration that long ago. */
int report_time_parse(const char *text, usec_t now, usec_t *when, struct error *e);
/* Whether it is about the jobs of this user and queue, by their rows; and about this run. */
bool report_covers(
	const struct report *report, const struct state *state, uint32_t user, uint32_t queue);
bool report_covers_run(
	const struct report *report, const struct state *state, const struct run *run);

/* For each sheaf of model/totals.h, the bounds of its subtotals together. The caller frees them. */
struct bounds *sheaves_bounds(const struct state *state);
/* All of that sheaf's, or 0 if none can have gone on at any time between these. */
uint32_t sheaf_runs_to_read(const struct state *state, const struct bounds *sheaves, uint32_t sheaf,
	usec_t since, usec_t until);

int report_table(FILE *stream, const struct state *state, const struct report *report,
	const struct table_options *layout, struct error *e);
/* Of the runs that have ended. */
void report_swf(FILE *stream, const struct state *state, const struct report *report);
/* This reads the whole journal, since the state does not keep where a run was when. */
int report_svg(FILE *stream, const struct report *report, struct error *e);

#endif
