#include <ctype.h>
#include <search.h>

#include "base/people.h"
#include "base/units.h"
#include "model/index.h"
#include "model/totals.h"
#include "sim/account.h"
#include "sim/swf.h"

/* clang-format off */
enum { USER, QUEUE, ACCOUNT, PERIOD, JOBS, FAILED, CORE_HOURS, GPU_HOURS, CPU_HOURS, EFFICIENCY, MEAN_WAIT,
	MAX_WAIT, SHARE };
static const char *const fields[] = { "user", "queue", "account", "period", "jobs", "failed", "core_hours",
	"gpu_hours", "cpu_hours", "efficiency", "mean_wait", "max_wait", "share" };
/* clang-format on */

struct row {
	usec_t period;
	const char *user, *queue;
	text_t account;
	const struct state *state; /* for the tree's comparison */
	struct totals totals;
	uint64_t running_core_time; /* of runs whose CPU time is not known yet */
};

/* One period. */
struct span {
	usec_t start, end;
	struct span *next;
	struct row *latest[]; /* for each cohort, its row under some account */
};

struct sheaf {
	struct bounds bounds; /* of its subtotals together */
	struct span *span;    /* that they count in; NULL if its runs must be read instead */
};

struct ledger {
	const struct state *state;
	const struct report *report;
	struct span *spans;
	void *rows;            /* a tree, in the order of printing */
	uint64_t core_time;    /* of all rows */
	const struct row *row; /* being written */
	struct table table;
	struct people people;
	struct pool pool;
};

int
report_group(struct report *report, const char *list, struct error *e)
{
	static const char *const groups[] = { "all", "day", "week", "month", "year", "user",
		"queue", "account" };
	bool *const flags[] = { &report->by_user, &report->by_queue, &report->by_account };
	struct pool pool = { 0 };
	struct words words = words_split(&pool, list, ", ");
	int group = 0;

	report->by_user = report->by_queue = false;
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
	struct short_text date;
	usec_t ago = 0;
	int rc;

	/* As durations these are seconds and minutes, where days, a year or months were meant. */
	if (made_of(text, DIGITS) || made_of(text, DIGITS "M"))
		return error_set(e,
			"'%s' is not clear: write 30d or 30m for that long ago, or 2027-01", text);

	snprintf(date.text, sizeof date.text, "%s-01", text);
	if (yesterday || strcasecmp(text, "today") == 0) {
		rc = time_parse(time_in_form(now, "%F").text, now, when, e);
		if (rc == 0 && yesterday)
			rc = time_parse(time_in_form(*when - 1, "%F").text, now, when, e);
	} else if (dateless && strchr(text, ':') == NULL) {
		rc = duration_parse(text, &ago, e);
		*when = now - ago;
	} else if ((rc = time_parse(text, dateless ? now - DAY : now, when, e)) == -1) {
		rc = time_parse(date.text, now, when, e);
	}
	if (rc == -1 || *text == '+')
		return error_set(e,
			"'%s' is not a time, such as 7d for a week ago, today, 2027-01 or 2027-01-31",
			text);
	return 0;
}

static bool
covers(const struct report *report, const struct state *state, uint32_t user, uint32_t queue)
{
	return (!report->one_user || state_user(state, user)->uid == report->uid) &&
		(report->queue == NULL || same(report->queue, queue_name(state, queue)));
}

bool
report_covers(const struct report *report, const struct state *state, const struct job *job)
{
	return covers(report, state, job->user, job->queue);
}

static bool
run_reported(const struct report *report, const struct state *state, const struct run *run)
{
	const struct cohort *cohort = tag_cohort(state, run->job);

	return run->claimed && run->started < report->until &&
		run_until(run, report->until) >= report->since &&
		covers(report, state, cohort->user, cohort->queue);
}

/* Periods are those of the local calendar, and weeks begin on Monday. */
static struct span *
span_of(struct ledger *ledger, usec_t when)
{
	enum period period = ledger->report->period;
	time_t seconds = when / SECOND;
	struct span *span;
	struct tm first, next;

	for (span = ledger->spans; span != NULL; span = span->next)
		if (when >= span->start && when < span->end)
			return span;
	localtime_r(&seconds, &first);
	first.tm_sec = first.tm_min = first.tm_hour = 0;
	first.tm_isdst = -1;
	if (period == PERIOD_WEEK)
		first.tm_mday -= (first.tm_wday + 6) % 7;
	if (period >= PERIOD_MONTH)
		first.tm_mday = 1;
	if (period == PERIOD_YEAR)
		first.tm_mon = 0;
	next = first;
	next.tm_mday += period == PERIOD_DAY ? 1 : period == PERIOD_WEEK ? 7 : 0;
	next.tm_mon += period == PERIOD_MONTH ? 1 : period == PERIOD_YEAR ? 12 : 0;
	span = pool_alloc(&ledger->pool, 1,
		sizeof *span + state_cohort_count(ledger->state) * sizeof *span->latest);
	span->start = period == PERIOD_ALL ? 0 : mktime(&first) * SECOND;
	span->end = period == PERIOD_ALL ? INT64_MAX : MAX(mktime(&next) * SECOND, when + 1);
	span->next = ledger->spans;
	return ledger->spans = span;
}

static int
by_group(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return compare_u64(&x->period, &y->period) ?: strcmp(x->user, y->user)
		?: strcmp(x->queue, y->queue) ?: account_compare(x->state, x->account, y->account);
}

static struct row *
row_of(struct ledger *ledger, struct span *span, uint32_t cohort, text_t account)
{
	const struct state *state = ledger->state;
	const struct cohort *whose = state_cohort(state, cohort);
	struct row key = { span->start, "", "", ledger->report->by_account ? account : 0,
		.state = state };
	struct row **found = &span->latest[cohort];

	if (*found != NULL && account_compare(state, (*found)->account, key.account) == 0)
		return *found;
	if (ledger->report->by_user)
		key.user = people_name(&ledger->people, state_user(state, whose->user)->uid);
	if (ledger->report->by_queue)
		key.queue = queue_name(state, whose->queue);
	if ((found = tsearch(&key, &ledger->rows, by_group)) == NULL)
		abort();
	if (*found == &key)
		*found = memcpy(xcalloc(1, sizeof key), &key, sizeof key);
	return span->latest[cohort] = *found;
}

static void
enter(struct ledger *ledger, struct row *row, const struct totals *totals, int sign)
{
	totals_add(&row->totals, totals, sign);
	ledger->core_time += sign * totals->core_time;
}

static uint64_t
portion(uint64_t amount, double fraction)
{
	return fraction < 1 ? (uint64_t)(amount * fraction + 0.5) : amount;
}

/*
 * Its use is spread over the periods that it ran in, and it counts as a job in the first.
 * If a subtotal has put all of it there, that is undone.
 */
static void
enter_run(struct ledger *ledger, const struct run *run, bool subtotalled)
{
	const struct state *state = ledger->state;
	const struct report *report = ledger->report;
	struct totals whole = run_totals(state, run, report->until), part = whole;
	usec_t end = run_until(run, report->until), last = MIN(end, report->until);
	text_t account = report->by_account ? job_account(state, state_job(state, run->job)) : 0;

	for (usec_t at = MAX(run->started, report->since), next; at < last; at = next) {
		struct span *span = span_of(ledger, at);
		struct row *row = row_of(ledger, span, state_tag(state, run->job)->cohort, account);
		double fraction =
			(double)((next = MIN(span->end, last)) - at) / (end - run->started);

		if (subtotalled && at == run->started)
			enter(ledger, row, &whole, -1);
		part.core_time = portion(whole.core_time, fraction);
		part.gpu_time = portion(whole.gpu_time, fraction);
		part.cpu_time = portion(whole.cpu_time, fraction);
		enter(ledger, row, &part, 1);
		row->running_core_time += run->state == JOB_RUNNING ? part.core_time : 0;
		part = (struct totals){ 0 };
	}
}

/* The caller frees them. None has a span yet. */
static struct sheaf *
sheaves_of(const struct state *state)
{
	struct sheaf *sheaves = xcalloc(state_run_count(state) / SHEAF_RUNS + 1, sizeof *sheaves);

	for (row_t row = 1; row <= state_subtotal_count(state); row++)
		bounds_add(&sheaves[state_subtotal(state, row)->sheaf].bounds,
			&state_subtotal(state, row)->bounds);
	return sheaves;
}

/* Subtotals serve if all their runs started in one period of the report. */
static struct span *
span_served(struct ledger *ledger, const struct bounds *bounds)
{
	struct span *span;

	if (bounds->runs == 0 || bounds->first_start < ledger->report->since ||
		(bounds->reduced && table_shows(&ledger->table, MAX_WAIT)))
		return NULL;
	span = span_of(ledger, bounds->first_start);
	return bounds->last_start < MIN(span->end, ledger->report->until) ? span : NULL;
}

static uint32_t
sheaf_size(const struct state *state, row_t first)
{
	return MIN(SHEAF_RUNS, state_run_count(state) + 1 - first);
}

/* False if none of its runs can have gone on at any time between these. */
static bool
sheaf_reaches(const struct sheaf *sheaf, uint32_t size, usec_t since, usec_t until)
{
	return sheaf->bounds.runs < size ||
		(sheaf->bounds.last_end >= since && sheaf->bounds.first_start < until);
}

/* Enters the runs that its subtotals, if they serve, leave out or put in the wrong period. */
static void
enter_sheaf(struct ledger *ledger, const struct sheaf *sheaf, row_t first)
{
	const struct state *state = ledger->state;
	const struct report *report = ledger->report;
	uint32_t count = sheaf_size(state, first);
	usec_t served = sheaf->span != NULL ? MIN(sheaf->span->end, report->until) : 0;

	if (!sheaf_reaches(sheaf, count, MAX(served, report->since), report->until))
		return;
	for (row_t row = first; row < first + count; row++) {
		const struct run *run = state_run(state, row);
		bool subtotalled = served != 0 && job_state_final(tag_state(state, run->job));

		if ((!subtotalled || run_until(run, 0) > served) &&
			run_reported(report, state, run))
			enter_run(ledger, run, subtotalled);
	}
}

static void
enter_all(struct ledger *ledger)
{
	const struct state *state = ledger->state;
	struct sheaf *sheaves = sheaves_of(state), *sheaf = sheaves;

	for (row_t first = 1; first <= state_run_count(state); first += SHEAF_RUNS, sheaf++) {
		sheaf->span = span_served(ledger, &sheaf->bounds);
		enter_sheaf(ledger, sheaf, first);
	}
	for (row_t row = 1; row <= state_subtotal_count(state); row++) {
		const struct subtotal *part = state_subtotal(state, row);
		const struct cohort *cohort = state_cohort(state, part->cohort);
		struct span *span = sheaves[part->sheaf].span;

		if (span != NULL && part->totals.runs > 0 &&
			covers(ledger->report, state, cohort->user, cohort->queue))
			enter(ledger, row_of(ledger, span, part->cohort, part->account),
				&part->totals, 1);
	}
	free(sheaves);
}

static void
cell_period(struct table *table, enum period period, usec_t start)
{
	struct short_text date = time_text(start);

	date.text[strlen(period == PERIOD_YEAR   ? "YYYY"
			: period == PERIOD_MONTH ? "YYYY-MM"
						 : "YYYY-MM-DD")] = '\0';
	if (period != PERIOD_ALL)
		cell_text(table, date.text);
}

static void
write_field(struct table *table, int field, void *context)
{
	struct ledger *ledger = context;
	const struct row *row = ledger->row;
	const struct totals *totals = &row->totals;
	const char *account = state_text(ledger->state, row->account);
	uint64_t ended_core_time = totals->core_time - row->running_core_time;
	int decimals = table->terminal.present ? 2 : 6;

	if (field == USER || field == QUEUE)
		cell_text(table, field == USER ? row->user : row->queue);
	else if (field == ACCOUNT)
		cell_text(table, pool_strndup(&ledger->pool, account, strcspn(account, "\n")));
	else if (field == PERIOD)
		cell_period(table, ledger->report->period, row->period);
	else if (field == JOBS || field == FAILED)
		cell_number(table, field == JOBS ? totals->runs : totals->failed);
	else if (field == CORE_HOURS)
		cell_real(table, (double)totals->core_time / HOUR, decimals);
	else if (field == GPU_HOURS)
		cell_real(table, (double)totals->gpu_time / HOUR, decimals);
	else if (field == CPU_HOURS)
		cell_real(table, (double)totals->cpu_time / HOUR, decimals);
	else if (field == EFFICIENCY && ended_core_time > 0)
		cell_real(table, (double)totals->cpu_time / ended_core_time, 2);
	else if (field == MEAN_WAIT && totals->runs > 0)
		cell_duration(table, totals->waits / totals->runs);
	else if (field == MAX_WAIT && totals->runs > 0)
		cell_duration(table, totals->max_wait);
	else if (field == SHARE)
		cell_bar(table, 1e6 * totals->core_time / MAX(ledger->core_time, 1), 1e6);
}

static void
write_row(const void *node, VISIT visit, void *context)
{
	struct ledger *ledger = context;

	ledger->row = *(const struct row *const *)node;
	if (visit == postorder || visit == leaf)
		table_row(&ledger->table, write_field, ledger);
}

int
report_table(FILE *stream, const struct state *state, const struct report *report,
	const struct table_options *layout, struct error *e)
{
	struct ledger ledger = { state, .report = report };
	char shown[128];

	snprintf(shown, sizeof shown,
		"%s%s%s%sjobs,failed,core_hours,gpu_hours,efficiency,mean_wait,share",
		report->period != PERIOD_ALL ? "period," : "", report->by_user ? "user," : "",
		report->by_queue ? "queue," : "", report->by_account ? "account," : "");
	if (table_open(&ledger.table, stream, fields, COUNT(fields), shown, layout, e) == -1)
		return -1;
	enter_all(&ledger);
	twalk_r(ledger.rows, write_row, &ledger);
	table_close(&ledger.table);
	tdestroy(ledger.rows, free);
	pool_free(&ledger.pool);
	people_free(&ledger.people);
	return 0;
}

/* Users are numbered in the order of their first jobs, so a trace names nobody. */
static struct swf_job
traced(const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);
	const struct result *result = &run->result;
	struct totals used = run_totals(state, run, 0);
	usec_t length = run_until(run, 0) - run->started, wait = used.max_wait;
	int64_t size = MAX((double)used.core_time / length + 0.5, 1);

	return (struct swf_job){ .submit = run->started - wait,
		.wait = wait,
		.run = length,
		.estimate = job->limit ? job->limit : -1,
		.cpu_time = result->cpu_time / size,
		.size = size,
		.user = job->user + 1,
		.queue = job->queue + 1,
		.status = run->state == JOB_DONE      ? SWF_DONE
			: run->state == JOB_CANCELLED ? SWF_CANCELLED
						      : SWF_FAILED,
		.used_kb = result->peak_mem ? (int64_t)(result->peak_mem / KIB) / size : -1,
		.asked_kb = run->mem ? (int64_t)(run->mem / KIB) / MAX(run->cores, 1) : -1,
		.line = run_row(state, run) };
}

void
report_swf(FILE *stream, const struct state *state, const struct report *report)
{
	struct sheaf *sheaves = sheaves_of(state), *sheaf = sheaves;
	struct trace trace = { 0 };

	for (row_t first = 1; first <= state_run_count(state); first += SHEAF_RUNS, sheaf++) {
		uint32_t count = sheaf_size(state, first);

		if (!sheaf_reaches(sheaf, count, report->since, report->until))
			continue;
		for (const struct run *run = state_run(state, first); count-- > 0; run++)
			if (job_state_final(run->state) && run_reported(report, state, run))
				*PUSH(trace.jobs, trace.count) = traced(state, run);
	}
	free(sheaves);
	trace_sort(&trace);
	trace.start = trace.count > 0 ? trace.jobs[0].submit / SECOND * SECOND : 0;
	for (size_t i = 0; i < trace.count; i++)
		trace.jobs[i].submit -= trace.start;
	for (uint32_t i = 0; i < state_node_count(state); i++)
		trace.processors +=
			state_node(state, i)->configured ? state_node(state, i)->has.cores : 0;
	for (uint32_t i = 0; i < MIN(state_queue_count(state), SWF_QUEUES_MAX - 1); i++)
		trace.queues[i + 1] = queue_name(state, i);
	swf_write(&trace, stream);
	trace_free(&trace);
}
