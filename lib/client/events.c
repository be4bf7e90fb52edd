#include <stdlib.h>

#include "base/ranges.h"
#include "client/events.h"
#include "model/field.h"

enum { RECORD, TIME, USER, JOB, EVENT, VOID, DETAIL };

static const char *const field_names[] = { "record", "time", "user", "job", "event", "void",
	"detail" };

struct event {
	struct events *events;
	const struct record *record;
	const struct verdict *verdict;
	struct job_id subject;
};

/* The job or task that a record is about; job 0 for none. */
static struct job_id
subject_of(const struct state *state, const struct record *record, const struct verdict *verdict)
{
	const struct run *run = record->run != 0 ? run_find(state, record->run) : NULL;
	const struct change *change;
	const struct job *job;

	if (record->type == RECORD_START && (job = job_find(state, record->job)) != NULL)
		return (struct job_id){ job->id, record->task, job->array != 0 };
	if (run == NULL && record->type >= RECORD_GROW &&
		(change = change_find(state, record->cites)) != NULL)
		run = state_run(state, change->run);
	return run != NULL ? run_job_id(state, run) : (struct job_id){ .job = verdict->job };
}

static bool
wanted(struct job_id only, const struct event *event)
{
	if (only.job != 0 && only.job != event->subject.job)
		return false;
	if (!only.has_task)
		return true;
	if (event->subject.has_task)
		return event->subject.task == only.task;
	return empty(event->record->tasks) ||
		ranges_position(event->record->tasks, only.task) != -1;
}

/* One NAME=VALUE of a record, for people. */
static void
add_legible(struct buf *out, char *value)
{
	const char *name = strsep(&value, "=");
	int64_t number = strtoll(value, NULL, 10);

	buf_join(out, ' ', name);
	buf_putc(out, '=');
	if (list_has("when,begin,started,ended", name))
		buf_puts(out, time_text(number).text);
	else if (list_has("limit,warn_before,cpu_time", name))
		buf_puts(out, duration_text(number).text);
	else if (list_has("mem,peak_mem", name))
		buf_puts(out, size_rounded(number).text);
	else if (strchr(value, '%') != NULL && field_unescape(value))
		text_shell_word(out, value);
	else
		buf_puts(out, value);
}

/* Off a terminal, the fields are exactly as the journal has them. */
static void
write_detail(struct table *table, const struct record *record, struct buf *text)
{
	struct buf legible = { 0 };
	char *fields;

	buf_resize(text, 0);
	record_format(text, record);
	fields = text->data;
	strsep(&fields, " ");
	while (table->terminal.present && fields != NULL)
		add_legible(&legible, strsep(&fields, " "));
	cell_text(table, legible.data ?: fields);
	buf_free(&legible);
}

static void
write_field(struct table *table, int field, void *row)
{
	const struct event *event = row;

	if (field == RECORD) {
		cell_number(table, event->record->number);
	} else if (field == TIME) {
		cell_time(table, event->record->at);
	} else if (field == USER) {
		cell_text(table, people_name(&event->events->people, event->record->uid));
	} else if (field == JOB && event->subject.job != 0) {
		cell_id(table, event->subject);
	} else if (field == EVENT) {
		cell_coloured(table, event->verdict->ruling == ACCEPTED ? PLAIN : DIM,
			record_type_name(event->record->type));
	} else if (field == VOID) {
		cell_coloured(table, YELLOW, event->verdict->why);
	} else if (field == DETAIL) {
		write_detail(table, event->record, &event->events->text);
	}
}

int
events_open(struct events *events, FILE *stream, const struct table_options *options,
	struct job_id only, struct error *e)
{
	*events = (struct events){ .only = only };
	return table_open(
		&events->table, stream, field_names, COUNT(field_names), "all", options, e);
}

static void
observe(void *context, const struct state *state, const struct record *record,
	const struct verdict *verdict)
{
	struct event event = { context, record, verdict, subject_of(state, record, verdict) };
	const struct job *only = job_find(state, event.events->only.job);

	/* A record about a node is in the logs of the jobs that it struck. */
	if (event.subject.job == 0 && only != NULL && job_mentioned_by(state, only, record->number))
		event.subject.job = only->id;
	if (wanted(event.events->only, &event))
		table_row(&event.events->table, write_field, &event);
}

int
events_recall(struct events *events, struct spool *spool, struct error *e)
{
	struct target target;

	if (events->only.job == 0)
		return spool_replay(spool, observe, events, e);
	if (spool_open(spool, e) == -1 ||
		target_find(&spool->state, events->only, &target, e) == -1)
		return -1;
	spool->observer = observe;
	spool->observer_context = events;
	return spool_recall(spool, target.job, observe, events, e);
}

void
events_close(struct events *events)
{
	table_close(&events->table);
	people_free(&events->people);
	buf_free(&events->text);
}
