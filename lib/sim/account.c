#include <ctype.h>
#include <search.h>

#include "base/people.h"
#include "base/units.h"
#include "describe/notes.h"
#include "model/index.h"
#include "model/job.h"
#include "sim/account.h"
#include "sim/swf.h"

/* clang-format off */
enum { USER, QUEUE, ACCOUNT, PERIOD, JOBS, FAILED, CORE_HOURS, GPU_HOURS, CPU_HOURS, EFFICIENCY, MEAN_WAIT,
	MAX_WAIT, SHARE };
static const char *const fields[] = { "user", "queue", "account", "period", "jobs", "failed", "core_hours",
	"gpu_hours", "cpu_hours", "efficiency", "mean_wait", "max_wait", "share" };
/* clang-format on */

/* One row. Times are microseconds. */
struct total {
	usec_t period;
	const char *user, *queue, *account;
	size_t jobs, failed;
	double core_time, gpu_time, cpu_time, ended_core_time, waits;
	usec_t max_wait;
};

struct ledger {
	const struct report *report;
	struct total **latest;   /* for each cohort, its row in some period */
	void *totals;            /* a tree, in the order of the rows */
	usec_t start, end;       /* of the period last looked up */
	double core_time;        /* of all rows */
	const struct total *row; /* being written */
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
	return run->claimed && run->started < report->until &&
		(run->state == JOB_RUNNING || run->result.ended >= report->since) &&
		report_covers(report, state, state_job(state, run->job));
}

/* Periods are those of the local calendar, and weeks begin on Monday. */
static void
find_period(struct ledger *ledger, usec_t when)
{
	enum period period = ledger->report->period;
	time_t seconds = when / SECOND;
	struct tm first, next;

	if (period == PERIOD_ALL || (when >= ledger->start && when < ledger->end))
		return;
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
	ledger->start = mktime(&first) * SECOND;
	ledger->end = MAX(mktime(&next) * SECOND, when + 1);
}

static int
by_group(const void *a, const void *b)
{
	const struct total *x = a, *y = b;
	int order = (x->period > y->period) - (x->period < y->period);

	if (order == 0)
		order = strcmp(x->user, y->user);
	if (order == 0)
		order = strcmp(x->queue, y->queue);
	return order != 0 ? order : strcmp(x->account, y->account);
}

static struct total *
total_of(struct ledger *ledger, const struct state *state, uint32_t cohort, const char *account)
{
	const struct cohort *whose = state_cohort(state, cohort);
	struct total key = { ledger->start, "", "", account, .jobs = 0 },
		     **found = &ledger->latest[cohort];

	if (*found != NULL && (*found)->period == ledger->start && same((*found)->account, account))
		return *found;
	if (ledger->report->by_user)
		key.user = people_name(&ledger->people, state_user(state, whose->user)->uid);
	if (ledger->report->by_queue)
		key.queue = queue_name(state, whose->queue);
	if ((found = tsearch(&key, &ledger->totals, by_group)) == NULL)
		abort();
	if (*found == &key) {
		key.account = pool_strdup(&ledger->pool, account);
		*found = memcpy(xcalloc(1, sizeof key), &key, sizeof key);
	}
	return ledger->latest[cohort] = *found;
}

static double
mean_cores(const struct job *job, const struct run *run, usec_t end)
{
	return (double)run_core_time(job, run, end) / (end - run->started);
}

/* Its use is spread over the periods that it ran in. It counts as a job in the first. */
static void
enter_run(struct ledger *ledger, const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);
	bool ended = run->state != JOB_RUNNING;
	usec_t end = MAX(ended ? run->result.ended : ledger->report->until, run->started + 1);
	usec_t from = MAX(run->started, ledger->report->since),
	       last = MIN(end, ledger->report->until);
	const char *account = NULL;
	struct pool pool = { 0 };
	double cores;

	if (!run_reported(ledger->report, state, run))
		return;
	cores = mean_cores(job, run, end);
	if (ledger->report->by_account)
		account = note_get(&pool, state_text(state, job->notes), "account");
	for (usec_t at = from, span; at < last; at += span) {
		struct total *total;

		find_period(ledger, at);
		span = MIN(ledger->end, last) - at;
		total = total_of(ledger, state, state_tag(state, run->job)->cohort, account ?: "");
		if (at == from) {
			total->jobs++;
			total->failed += run->state > JOB_DONE;
			total->waits += run_wait(job, run);
			total->max_wait = MAX(total->max_wait, run_wait(job, run));
		}
		total->core_time += cores * span;
		total->ended_core_time += ended ? cores * span : 0;
		total->gpu_time += (double)run->gpus * span;
		total->cpu_time += (double)run->result.cpu_time * span / (end - run->started);
		ledger->core_time += cores * span;
	}
	pool_free(&pool);
}

static void
enter_finished(struct ledger *ledger, const struct state *state, uint32_t cohort)
{
	const struct totals *finished = &state_cohort(state, cohort)->finished;
	struct total *total = total_of(ledger, state, cohort, "");

	total->jobs += finished->runs;
	total->failed += finished->failed;
	total->waits += finished->waits;
	total->max_wait = MAX(total->max_wait, finished->max_wait);
	total->core_time += finished->core_time;
	total->ended_core_time += finished->core_time;
	total->gpu_time += finished->gpu_time;
	total->cpu_time += finished->cpu_time;
	ledger->core_time += finished->core_time;
}

/* The state keeps totals for finished jobs, which serve a report on all of history. */
static bool
totals_serve(const struct ledger *ledger, const struct state *state)
{
	const struct report *report = ledger->report;

	for (uint32_t i = 0; i < state_cohort_count(state); i++)
		if (state_cohort(state, i)->finished.max_wait_doubtful &&
			table_shows(&ledger->table, MAX_WAIT))
			return false;
	return !report->bounded && !report->by_account && report->period == PERIOD_ALL;
}

static void
enter_by_totals(struct ledger *ledger, const struct state *state)
{
	struct sieve may_have_run = { .kinds = KINDS_SPECIAL(STATES_LIVE) |
			KINDS_PLAIN(1 << JOB_RUNNING | 1 << JOB_RELEASING) };
	size_t count;
	const struct job **jobs = jobs_sift(state, &may_have_run, &count);

	for (uint32_t i = 0; i < state_cohort_count(state); i++) {
		const struct cohort *cohort = state_cohort(state, i);

		if (cohort->finished.runs > 0 &&
			covers(ledger->report, state, cohort->user, cohort->queue))
			enter_finished(ledger, state, i);
	}
	for (size_t i = 0; i < count; i++)
		EACH_LINKED (run, run, state, jobs[i]->last_run, previous_of_job)
			enter_run(ledger, state, run);
	free(jobs);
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
	const struct ledger *ledger = context;
	const struct total *total = ledger->row;
	int decimals = table->terminal.present ? 2 : 6;

	if (field == USER || field == QUEUE)
		cell_text(table, field == USER ? total->user : total->queue);
	else if (field == ACCOUNT)
		cell_text(table, total->account);
	else if (field == PERIOD)
		cell_period(table, ledger->report->period, total->period);
	else if (field == JOBS || field == FAILED)
		cell_number(table, field == JOBS ? total->jobs : total->failed);
	else if (field == CORE_HOURS)
		cell_real(table, total->core_time / HOUR, decimals);
	else if (field == GPU_HOURS)
		cell_real(table, total->gpu_time / HOUR, decimals);
	else if (field == CPU_HOURS)
		cell_real(table, total->cpu_time / HOUR, decimals);
	else if (field == EFFICIENCY && total->ended_core_time > 0)
		cell_real(table, total->cpu_time / total->ended_core_time, 2);
	else if (field == MEAN_WAIT && total->jobs > 0)
		cell_duration(table, total->waits / total->jobs);
	else if (field == MAX_WAIT && total->jobs > 0)
		cell_duration(table, total->max_wait);
	else if (field == SHARE)
		cell_bar(table, 1e6 * total->core_time / MAX(ledger->core_time, 1), 1e6);
}

static void
write_row(const void *node, VISIT visit, void *context)
{
	struct ledger *ledger = context;

	ledger->row = *(const struct total *const *)node;
	if (visit == postorder || visit == leaf)
		table_row(&ledger->table, write_field, ledger);
}

int
report_table(FILE *stream, const struct state *state, const struct report *report,
	const struct table_options *layout, struct error *e)
{
	struct ledger ledger = { .report = report,
		.end = report->period == PERIOD_ALL ? FOREVER : 0 };
	char shown[128];

	snprintf(shown, sizeof shown,
		"%s%s%s%sjobs,failed,core_hours,gpu_hours,efficiency,mean_wait,share",
		report->period != PERIOD_ALL ? "period," : "", report->by_user ? "user," : "",
		report->by_queue ? "queue," : "", report->by_account ? "account," : "");
	if (table_open(&ledger.table, stream, fields, COUNT(fields), shown, layout, e) == -1)
		return -1;
	ledger.latest = xcalloc(state_cohort_count(state) + 1, sizeof *ledger.latest);
	if (totals_serve(&ledger, state))
		enter_by_totals(&ledger, state);
	else
		for (row_t row = 1; row <= state_run_count(state); row++)
			enter_run(&ledger, state, state_run(state, row));
	twalk_r(ledger.totals, write_row, &ledger);
	table_close(&ledger.table);
	tdestroy(ledger.totals, free);
	free(ledger.latest);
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
	usec_t end = MAX(result->ended, run->started + 1), wait = run_wait(job, run);
	int64_t size = MAX(mean_cores(job, run, end) + 0.5, 1);

	return (struct swf_job){ .submit = run->started - wait,
		.wait = wait,
		.run = end - run->started,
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
	struct trace trace = { 0 };

	for (row_t row = 1; row <= state_run_count(state); row++) {
		const struct run *run = state_run(state, row);

		if (job_state_final(run->state) && run_reported(report, state, run))
			*PUSH(trace.jobs, trace.count) = traced(state, run);
	}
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
