#include <ctype.h>

#include "base/units.h"
#include "model/index.h"
#include "model/totals.h"
#include "sim/account.h"

int
report_group(struct report *report, const char *list, struct error *e)
{
	static const char *const groups[] = { "all", "day", "week", "month", "year", "user",
		"queue", "account" };
	bool *const flags[] = { &report->by_user, &report->by_queue, &report->by_account };
	struct pool pool = { 0 };
	struct words words = words_split(&pool, list, ", ");
	int group = 0;

	report->by_user = report->by_queue = report->by_account = false;
	report->period = PERIOD_ALL;
	for (size_t i = 0; group != -1 && i < words.count; i++) {
		group = choice_parse("grouping", words.word[i], groups, COUNT(groups), e);
		if (group > PERIOD_YEAR)
			*flags[group - PERIOD_YEAR - 1] = true;
		else if (group > PERIOD_ALL && report->period != PERIOD_ALL)
			group = error_set(e, "give only one of day, week, month and year");
		else if (group > PERIOD_ALL)
			report->period = group;
	}
	pool_free(&pool);
	return group == -1 ? -1 : 0;
}

int
report_time_parse(const char *text, usec_t now, usec_t *when, struct error *e)
{
	bool dateless = isdigit((unsigned char)*text) && strchr(text, '-') == NULL;
	bool yesterday = strcasecmp(text, "yesterday") == 0;
	struct short_text month;
	usec_t ago = 0;
	int rc;

	if (dateless && strchr(text, ':') == NULL) {
		/* Nothing is lost here if 30m is taken for minutes, as it is everywhere else. */
		rc = (strchr(text, 'm') != NULL ? duration_parse : age_parse)(text, &ago, e);
		*when = now - ago;
		return rc;
	}
	snprintf(month.text, sizeof month.text, "%s-01", text);
	if (yesterday || strcasecmp(text, "today") == 0) {
		rc = time_parse(time_in_form(now, "%F").text, now, when, e);
		if (rc == 0 && yesterday)
			rc = time_parse(time_in_form(*when - 1, "%F").text, now, when, e);
	} else if ((rc = time_parse(text, dateless ? now - DAY : now, when, e)) == -1) {
		rc = time_parse(month.text, now, when, e);
	}
	if (rc == -1 || *text == '+')
		return error_set(e,
			"'%s' is not a time, such as 7d for a week ago, today, 2027-01 or 2027-01-31",
			text);
	return 0;
}

bool
report_covers(const struct report *report, const struct state *state, uint32_t user, uint32_t queue)
{
	return (!report->one_user || state_user(state, user)->uid == report->uid) &&
		(report->queues == NULL || list_has(report->queues, queue_name(state, queue)));
}

bool
report_covers_run(const struct report *report, const struct state *state, const struct run *run)
{
	const struct cohort *cohort = tag_cohort(state, run->job);

	return run->claimed && run->started < report->until &&
		run_until(run, report->until) >= report->since &&
		report_covers(report, state, cohort->user, cohort->queue);
}

struct bounds *
sheaves_bounds(const struct state *state)
{
	struct bounds *sheaves = xcalloc(state_run_count(state) / SHEAF_RUNS + 1, sizeof *sheaves);

	for (row_t row = 1; row <= state_subtotal_count(state); row++)
		bounds_add(&sheaves[state_subtotal(state, row)->sheaf],
			&state_subtotal(state, row)->bounds);
	return sheaves;
}

uint32_t
sheaf_runs_to_read(const struct state *state, const struct bounds *sheaves, uint32_t sheaf,
	usec_t since, usec_t until)
{
	const struct bounds *bounds = &sheaves[sheaf];
	uint32_t size = MIN(SHEAF_RUNS, state_run_count(state) - sheaf * SHEAF_RUNS);
	bool all_finished = bounds->runs >= size;

	return all_finished && (bounds->last_end < since || bounds->first_start >= until) ? 0
											  : size;
}
