#include <ctype.h>
#include <search.h>

#include "base/people.h"
#include "base/units.h"
#include "sim/account.h"
#include "sim/swf.h"

/* clang-format off */
enum { USER, QUEUE, PERIOD, JOBS, FAILED, CORE_HOURS, GPU_HOURS, CPU_HOURS, EFFICIENCY, MEAN_WAIT,
	MAX_WAIT, SHARE };
static const char *const fields[] = { "user", "queue", "period", "jobs", "failed", "core_hours",
	"gpu_hours", "cpu_hours", "efficiency", "mean_wait", "max_wait", "share" };
/* clang-format on */

/* One row. Times are microseconds. */
struct total {
	usec_t period;
	const char *user, *queue;
	size_t jobs, failed;
	double core_time, gpu_time, cpu_time, ended_core_time, waits;
	usec_t max_wait;
};

struct ledger {
	const struct report *report;
	void *totals;            /* a tree, in the order of the rows */
	usec_t start, end;       /* of the period last looked up */
	double core_time;        /* of all rows */
	const struct total *row; /* being written */
	struct table table;
	struct people people;
};

int
report_group(struct report *report, const char *list, struct error *e)
{
	static const char *const groups[] = { "all", "day", "week", "month", "year", "user",
		"queue" };
	struct pool pool = { 0 };
	struct words words = words_split(&pool, list, ", ");
	int group = 0;

	report->by_user = report->by_queue = false;
	for (size_t i = 0; group != -1 && i < words.count; i++) {
		group = choice_parse("grouping", words.word[i], groups, COUNT(groups), e);
		if (group > PERIOD_YEAR)
			*(same(groups[group], "user") ? &report->by_user : &report->by_queue) =
				true;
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
	bool clock_alone = isdigit((unsigned char)*text) && strchr(text, '-') == NULL;
	usec_t ago;

	if (clock_alone && strchr(text, ':') == NULL) {
		if (duration_parse(text, &ago, e) == -1)
			return -1;
		*when = now - ago;
		return 0;
	}
	return time_parse(text, clock_alone ? now - DAY : now, when, e);
}

static const char *
queue_of(const struct state *state, const struct job *job)
{
	return state_text(state, state_queue(state, job->queue)->name);
}

bool
report_covers(const struct report *report, const struct state *state, const struct job *job)
{
	return (!report->one_user || job->uid == report->uid) &&
		(report->queue == NULL || same(report->queue, queue_of(state, job)));
}

static bool
run_reported(const struct report *report, const struct state *state, const struct run *run)
{
	return run->claimed && run->started < report->until &&
		(run->state == JOB_RUNNING || run->result.ended >= report->since) &&
		report_covers(report, state, state_job(state, run->job));
}

/* A job that was requeued since has lost the time at which this run was queued. */
static usec_t
run_wait(const struct job *job, const struct run *run)
{
	return MAX(run->started -
			MAX(job->queued <= run->started ? job->queued : job->submitted, job->begin),
		0);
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
	return order != 0 ? order : strcmp(x->queue, y->queue);
}

static struct total *
total_of(struct ledger *ledger, const struct state *state, const struct job *job)
{
	struct total key = { .period = ledger->start,
		.user = ledger->report->by_user ? people_name(&ledger->people, job->uid) : "",
		.queue = ledger->report->by_queue ? queue_of(state, job) : "" };
	struct total **found = tsearch(&key, &ledger->totals, by_group);

	if (found == NULL)
		abort();
	if (*found == &key)
		*found = memcpy(xcalloc(1, sizeof key), &key, sizeof key);
	return *found;
}

/* The cores that it held on average. What the state keeps of a resized run is to the second. */
static double
mean_cores(const struct job *job, const struct run *run, usec_t end)
{
	usec_t seconds = end / SECOND - run->started / SECOND;
	usec_t unbooked = MAX(end / SECOND - run->resized / SECOND, 0);

	if (seconds <= 0)
		return MAX(run->cores, job->cores);
	return (run->core_seconds + (double)run->cores * unbooked) / seconds;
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
	double cores = mean_cores(job, run, end);

	for (usec_t at = from, span; at < last; at += span) {
		struct total *total;

		find_period(ledger, at);
		span = MIN(ledger->end, last) - at;
		total = total_of(ledger, state, job);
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
		"%s%s%sjobs,failed,core_hours,gpu_hours,efficiency,mean_wait,share",
		report->period != PERIOD_ALL ? "period," : "", report->by_user ? "user," : "",
		report->by_queue ? "queue," : "");
	if (table_open(&ledger.table, stream, fields, COUNT(fields), shown, layout, e) == -1)
		return -1;
	for (row_t row = 1; row <= state_run_count(state); row++)
		if (run_reported(report, state, state_run(state, row)))
			enter_run(&ledger, state, state_run(state, row));
	twalk_r(ledger.totals, write_row, &ledger);
	table_close(&ledger.table);
	tdestroy(ledger.totals, free);
	people_free(&ledger.people);
	return 0;
}

/* Users are numbered in the order of their first jobs, so a trace names nobody. */
static struct swf_job
traced(const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);
	const struct result *result = &run->result;
	int64_t size = MAX(mean_cores(job, run, result->ended) + 0.5, 1);
	usec_t wait = run_wait(job, run);

	return (struct swf_job){ .submit = run->started - wait,
		.wait = wait,
		.run = MAX(result->ended - run->started, 1),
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
		trace.queues[i + 1] = state_text(state, state_queue(state, i)->name);
	swf_write(&trace, stream);
	trace_free(&trace);
}
