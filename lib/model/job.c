#include <signal.h>

#include "base/ranges.h"
#include "base/text.h"
#include "base/units.h"
#include "model/job.h"

bool
job_id_scan(const char **at, struct job_id *id)
{
	const char *rest;

	*id = (struct job_id){ 0 };
	if (!index_scan(at, &id->job))
		return false;
	rest = *at + (**at != '\0');
	if (**at == '.' && index_scan(&rest, &id->task)) {
		id->has_task = true;
		*at = rest;
	} else if (**at == '[') {
		id->has_task = *rest != ']';
		if ((id->has_task && !index_scan(&rest, &id->task)) || *rest != ']')
			return false;
		*at = rest + 1;
	}
	return true;
}

int
job_id_parse(const char *text, struct job_id *id, struct error *e)
{
	const char *at = text;
	bool valid = job_id_scan(&at, id);

	/* Slurm's way to write a task. */
	if (valid && !id->has_task && *at == '_') {
		at++;
		valid = id->has_task = index_scan(&at, &id->task);
	}
	if (!valid || *at != '\0')
		return error_set(e, "'%s' is not a job id, such as 7, or 7.3 for a task", text);
	return 0;
}

int64_t
task_position(const struct state *state, const struct job *job, uint32_t index)
{
	if (job->array == 0)
		return index == 0 ? 0 : -1;
	return ranges_position(state_text(state, job->array), index);
}

uint32_t
task_index(const struct state *state, const struct job *job, uint32_t position)
{
	return job->array != 0 ? ranges_at(state_text(state, job->array), position) : 0;
}

row_t
task_slot(const struct state *state, const struct job *job, uint32_t position)
{
	return ((const row_t *)state->stores[STORE_SLOTS].bytes)[job->slots + position];
}

static const struct run *
slot_run(const struct state *state, row_t slot)
{
	return slot == SLOT_WAITING || slot == SLOT_CANCELLED ? NULL : state_run(state, slot);
}

static enum job_state
slot_state(const struct state *state, const struct job *job, row_t slot)
{
	if (slot == SLOT_WAITING)
		return job->held ? JOB_HELD : JOB_QUEUED;
	return slot == SLOT_CANCELLED ? JOB_CANCELLED : state_run(state, slot)->state;
}

static int
slot_status(const struct state *state, row_t slot)
{
	const struct run *run = slot_run(state, slot);

	if (run == NULL || !run->result.ran || run->state == JOB_LOST)
		return STATUS_NEVER_RAN;
	if (run->result.signal != 0)
		return 128 + run->result.signal;
	/* A job that catches TERM and exits cleanly was still cut short. */
	if (run->state == JOB_CANCELLED || run->state == JOB_TIMEOUT)
		return 128 + SIGTERM;
	return run->state == JOB_FAILED ? MAX(run->result.exit, 1) : run->result.exit;
}

const struct run *
task_run(const struct state *state, const struct job *job, uint32_t position)
{
	return slot_run(state, task_slot(state, job, position));
}

enum job_state
task_state(const struct state *state, const struct job *job, uint32_t position)
{
	return slot_state(state, job, task_slot(state, job, position));
}

int
task_status(const struct state *state, const struct job *job, uint32_t position)
{
	return slot_status(state, task_slot(state, job, position));
}

uint32_t
task_next_waiting(const struct state *state, const struct job *job, uint32_t position)
{
	if (job->waiting == 0)
		return job->tasks;
	position = MAX(position, job->first_waiting);
	while (position < job->tasks && task_slot(state, job, position) != SLOT_WAITING)
		position++;
	return position;
}

enum job_state
job_state(const struct state *state, const struct job *job)
{
	if (job->active > 0)
		return job->tasks == 1 ? task_state(state, job, 0) : JOB_RUNNING;
	if (job->waiting > 0)
		return slot_state(state, job, SLOT_WAITING);
	return job->failure != 0 ? slot_state(state, job, job->failure) : JOB_DONE;
}

int
job_status(const struct state *state, const struct job *job)
{
	return job->failure != 0 ? slot_status(state, job->failure) : 0;
}

struct request
job_request(const struct state *state, const struct job *job, struct pool *pool)
{
	struct request request;
	struct error impossible;

	request_parse(&request, pool, state_text(state, job->request), &impossible);
	return request;
}

struct spec
job_spec(const struct state *state, const struct job *job)
{
	return (struct spec){
		.name = state_text(state, job->name),
		.queue = job_queue(state, job),
		.request = state_text(state, job->request),
		.body = state_text(state, job->body),
		.array = state_text(state, job->array),
		.after = state_text(state, job->after),
		.key = state_text(state, job->key),
		.digest = job->digest,
		.notes = state_text(state, job->notes),
		.throttle = job->throttle,
		.priority = job->priority,
		.limit = job->limit,
		.begin = job->begin,
		.warn_before = job->warn_before,
		.warn_signal = job->warn_signal,
		.offers = job->offers,
		.hold = job->held,
		.rerun = job->rerun,
		.each_node = job->each_node,
	};
}

const char *
note_find(const char *notes, const char *name)
{
	for (const char *line = notes; !empty(line); line += *line == '\n') {
		const char *rest = text_after(line, name);

		if (rest != NULL && *rest == '=')
			return rest + 1;
		line = strchrnul(line, '\n');
	}
	return NULL;
}

static const struct change *
if_pending(const struct state *state, row_t row)
{
	const struct change *change = row != 0 ? state_change(state, row) : NULL;

	return change != NULL && change->outcome == OUTCOME_PENDING ? change : NULL;
}

const struct change *
run_request(const struct state *state, const struct run *run)
{
	return if_pending(state, run->request);
}

const struct change *
run_offer(const struct state *state, const struct run *run)
{
	return if_pending(state, run->offer);
}

const struct share *
run_share(const struct state *state, const struct run *run, uint32_t node)
{
	EACH_SHARE_OF (share, state, run)
		if (share->node == node && share->leaving == 0)
			return share;
	return NULL;
}
