#include "client/listing.h"
#include "spool/body.h"

#define DEFAULT_FIELDS "id,name,user,queue,state,exit,tasks,elapsed,nodes,reason"

/* clang-format off */
enum {
	ID, NAME, USER, QUEUE, STATE, EXIT, TASKS, ARRAY, PRIORITY, AFTER, LIMIT,
	NODES, CORES, MEM, GPUS, PSET, REQUEST, OFFER, REASON, EXPECTED,
	SUBMITTED, STARTED, ENDED, ELAPSED, CPU_TIME, PEAK_MEM, COMMAND, FIELDS
};

static const char *const field_names[FIELDS] = {
	"id", "name", "user", "queue", "state", "exit", "tasks", "array", "priority", "after", "limit",
	"nodes", "cores", "mem", "gpus", "pset", "request", "offer", "reason", "expected",
	"submitted", "started", "ended", "elapsed", "cpu_time", "peak_mem", "command"
};
/* clang-format on */

static const enum colour state_colours[JOB_STATES] = {
	[JOB_QUEUED] = YELLOW,
	[JOB_HELD] = MAGENTA,
	[JOB_RUNNING] = GREEN,
	[JOB_RELEASING] = CYAN,
	[JOB_FAILED] = RED,
	[JOB_CANCELLED] = DIM,
	[JOB_TIMEOUT] = RED,
	[JOB_LOST] = RED,
};

static void
write_job(struct table *table, int field, struct listing *listing)
{
	const struct state *state = listing->state;
	const struct target *target = &listing->target;
	const struct job *job = target->job;
	enum job_state now =
		field == STATE || field == EXIT ? target_state(state, target) : JOB_QUEUED;

	if (field == ID)
		cell_id(table, target->id);
	else if (field == NAME)
		cell_text(table, state_text(state, job->name));
	else if (field == USER)
		cell_text(table, people_name(&listing->people, job->uid));
	else if (field == QUEUE)
		cell_text(table, job_queue(state, job));
	else if (field == STATE)
		cell_coloured(table, state_colours[now], job_state_name(now));
	else if (field == EXIT && job_state_final(now))
		cell_number(table, target_status(state, target));
	else if (field == TASKS && target->array)
		buf_printf(&listing->text, "%u/%u", job->tasks - job->waiting - job->active,
			job->tasks);
	else if (field == ARRAY)
		cell_text(table, state_text(state, job->array));
	else if (field == PRIORITY)
		cell_number(table, job->priority);
	else if (field == AFTER)
		cell_text(table, state_text(state, job->after));
	else if (field == LIMIT && job->limit > 0)
		cell_duration(table, job->limit);
}

static struct amounts
amounts_of(struct listing *listing)
{
	const struct target *target = &listing->target;

	if (target->run != NULL)
		return target_amounts(listing->state, target);
	if (listing->request != target->job->request)
		listing->asked = target_amounts(listing->state, target);
	listing->request = target->job->request;
	return listing->asked;
}

static void
write_holding(struct table *table, int field, struct listing *listing)
{
	const struct state *state = listing->state;
	const struct target *target = &listing->target;
	const struct run *run = target->run;
	const struct change *change;
	uint64_t mem;

	if (field == NODES) {
		target_nodes(&listing->text, state, target);
		cell_nodes(table, buf_text(&listing->text));
		buf_resize(&listing->text, 0);
	} else if (field == CORES) {
		cell_number(table, run != NULL ? run->cores : target->job->cores);
	} else if (field == MEM && (mem = amounts_of(listing).mem) > 0) {
		cell_size(table, mem);
	} else if (field == GPUS) {
		cell_number(table, amounts_of(listing).gpus);
	} else if (field == PSET && run != NULL) {
		cell_text(table, state_text(state, run->pset));
	} else if (field == REQUEST && run != NULL && (change = run_request(state, run)) != NULL) {
		buf_printf(&listing->text, "grow %u", change->count);
	} else if (field == OFFER && run != NULL && (change = run_offer(state, run)) != NULL) {
		buf_printf(&listing->text, "%s %s", offer_verb(change),
			state_text(state, change->nodes));
	}
}

static void
write_outlook(struct table *table, int field, struct listing *listing)
{
	usec_t start = target_explain(
		&listing->explainer, listing->state, &listing->target, &listing->text);

	if (field == EXPECTED) {
		buf_resize(&listing->text, 0);
		cell_time(table, start);
	} else if (listing->forecast && start > listing->now &&
		start != listing->target.job->begin) {
		buf_printf(&listing->text, "; expected %s", time_text(start).text);
	}
}

static void
write_history(struct table *table, int field, struct listing *listing)
{
	const struct state *state = listing->state;
	const struct target *target = &listing->target;
	struct result use;

	if (field == SUBMITTED)
		cell_time(table, target->job->submitted);
	else if (field == STARTED)
		cell_time(table, target_started(target));
	else if (field == ENDED && job_state_final(target_state(state, target)))
		cell_time(table, target_ended(target));
	else if (field == ELAPSED && target_started(target) != 0)
		cell_duration(table, target_elapsed(state, target, listing->now));
	else if (field == CPU_TIME && target_use(state, target, &use))
		cell_duration(table, use.cpu_time);
	else if (field == PEAK_MEM && target_use(state, target, &use))
		cell_size(table, use.peak_mem);
}

/* Only its owner can read a body. A script is known by its arguments alone. */
static void
write_command(struct listing *listing)
{
	const struct target *target = &listing->target;
	struct buf *text = &listing->text;
	struct pool pool = { 0 };
	struct error unreadable;
	struct body body;

	if (target->job->uid == getuid() &&
		body_read(listing->spool->dir, state_text(listing->state, target->job->body),
			target->job->uid, target->array ? 1 : target->id.task, &body, &pool,
			&unreadable) == 0) {
		if (body.kind == BODY_LINES)
			buf_puts(text, target->array ? "(a line for each task)" : body.script);
		else if (body.kind == BODY_SCRIPT)
			buf_puts(text, "(script)");
		for (size_t i = 0; body.kind != BODY_LINES && i < body.arguments.count; i++) {
			buf_puts(text, text->length > 0 ? " " : "");
			text_shell_word(text, body.arguments.word[i]);
		}
	}
	pool_free(&pool);
}

/* A field is either written as a cell, or composed in listing->text. */
static void
write_field(struct table *table, int field, void *row)
{
	struct listing *listing = row;

	if (field < NODES)
		write_job(table, field, listing);
	else if (field < REASON)
		write_holding(table, field, listing);
	else if (field < SUBMITTED)
		write_outlook(table, field, listing);
	else if (field < COMMAND)
		write_history(table, field, listing);
	else
		write_command(listing);
	if (listing->text.length > 0) {
		cell_text(table, listing->text.data);
		buf_resize(&listing->text, 0);
	}
}

int
listing_open(struct listing *listing, FILE *stream, const struct table_options *options,
	size_t rows, struct error *e)
{
	/* A command costs a file for each row, so "all" leaves it out. */
	size_t known = options->fields && strstr(options->fields, "command") ? FIELDS : COMMAND;

	*listing = (struct listing){ .now = clock_now(), .explainer.rows = rows };
	if (table_open(&listing->table, stream, field_names, known, DEFAULT_FIELDS, options, e) ==
		-1)
		return -1;
	listing->forecast = options->fields == NULL && !options->json;
	listing->explainer.thorough =
		options->fields != NULL && table_shows(&listing->table, EXPECTED);
	return 0;
}

int
listing_add(struct listing *listing, const struct spool *spool, struct job_id id, struct error *e)
{
	listing->spool = spool;
	listing->state = &spool->state;
	if (target_find(listing->state, id, &listing->target, e) == -1)
		return -1;
	table_row(&listing->table, write_field, listing);
	return 0;
}

void
listing_close(struct listing *listing)
{
	table_close(&listing->table);
	plan_free(&listing->explainer.plan);
	people_free(&listing->people);
	buf_free(&listing->text);
}
