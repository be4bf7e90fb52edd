/* The table of creel-acct: use, added up by group and period. */
#include <search.h>

#include "base/people.h"
#include "base/units.h"
#include "model/index.h"
#include "model/totals.h"
#include "sim/account.h"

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

/* Enters the runs that its subtotals, if they serve a span, leave out or put in the wrong one. */
static void
enter_sheaf(struct ledger *ledger, const struct bounds *sheaves, uint32_t sheaf,
	const struct span *span)
{
	const struct state *state = ledger->state;
	const struct report *report = ledger->report;
	const struct run *first = state_run(state, sheaf * SHEAF_RUNS + 1);
	usec_t served = span != NULL ? MIN(span->end, report->until) : 0;
	uint32_t count = sheaf_runs_to_read(
		state, sheaves, sheaf, MAX(served, report->since), report->until);

	for (const struct run *run = first; run < first + count; run++) {
		bool subtotalled = served != 0 && job_state_final(tag_state(state, run->job));

		if ((!subtotalled || run_until(run, 0) > served) &&
			report_covers_run(report, state, run))
			enter_run(ledger, run, subtotalled);
	}
}

static void
enter_all(struct ledger *ledger)
{
	const struct state *state = ledger->state;
	struct bounds *sheaves = sheaves_bounds(state);
	uint32_t count = howmany(state_run_count(state), SHEAF_RUNS);
	struct span **spans = pool_alloc(&ledger->pool, count + 1, sizeof *spans);

	for (uint32_t sheaf = 0; sheaf < count; sheaf++) {
		spans[sheaf] = span_served(ledger, &sheaves[sheaf]);
		enter_sheaf(ledger, sheaves, sheaf, spans[sheaf]);
	}
	for (row_t row = 1; row <= state_subtotal_count(state); row++) {
		const struct subtotal *part = state_subtotal(state, row);
		const struct cohort *cohort = state_cohort(state, part->cohort);
		struct span *span = spans[part->sheaf];

		if (span != NULL && part->totals.runs > 0 &&
			report_covers(ledger->report, state, cohort->user, cohort->queue))
			enter(ledger, row_of(ledger, span, part->cohort, part->account),
				&part->totals, 1);
	}
	free(sheaves);
}

static void
cell_period(struct table *table, enum period period, usec_t start)
{
	static const char *const forms[] = { [PERIOD_DAY] = "%F",
		[PERIOD_WEEK] = "%F",
		[PERIOD_MONTH] = "%Y-%m",
		[PERIOD_YEAR] = "%Y" };

	if (period != PERIOD_ALL)
		cell_text(table, time_in_form(start, forms[period]).text);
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
