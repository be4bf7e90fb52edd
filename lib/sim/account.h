/* What has been used, by whom and when: as a table, as a trace, and as a picture. */
#ifndef CREEL_SIM_ACCOUNT_H
#define CREEL_SIM_ACCOUNT_H

#include "base/table.h"
#include "model/state.h"

enum period { PERIOD_ALL, PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH, PERIOD_YEAR };

/* Which runs to look at, and how to group them. */
struct report {
	usec_t since, until; /* until is now at the latest */
	const char *queue;   /* or NULL */
	bool one_user;
	uint32_t uid;
	bool by_user, by_queue, by_account;
	enum period period;
};

/* Takes a list such as "user,month". */
int report_group(struct report *report, const char *list, struct error *e);
/* A time, a month, today, yesterday, or a duration that long ago. */
int report_time_parse(const char *text, usec_t now, usec_t *when, struct error *e);
/* Whether it is about this job, whenever that ran. */
bool report_covers(const struct report *report, const struct state *state, const struct job *job);

int report_table(FILE *stream, const struct state *state, const struct report *report,
	const struct table_options *layout, struct error *e);
/* Of the runs that have ended. */
void report_swf(FILE *stream, const struct state *state, const struct report *report);
/* This reads the whole journal, since the state does not keep where a run was when. */
int report_svg(FILE *stream, const struct report *report, struct error *e);

#endif
