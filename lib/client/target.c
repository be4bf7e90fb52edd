#include <stdio.h>

#include "base/text.h"
#include "client/target.h"

struct target
target_of(const struct state *state, const struct job *job)
{
	return (struct target){ { .job = job->id }, job, job->array != 0,
		.run = job->array == 0 ? task_run(state, job, 0) : NULL };
}

int
target_find(const struct state *state, struct job_id id, struct target *target, struct error *e)
{
	const struct job *job = job_find(state, id.job);
	int64_t position = 0;

	if (job == NULL)
		return error_set(e, "there is no job %u%s", id.job,
			id.job > 0 && id.job <= state->root.last_job ? " any more" : "");
	if (id.has_task && job->array == 0)
		return error_set(
			e, "there is no task %s: job %u is not an array", id_text(id).text, id.job);
	if (id.has_task && (position = task_position(state, job, id.task)) == -1)
		return error_set(e, "there is no task %s: the array has %s", id_text(id).text,
			state_text(state, job->array));
	*target = (struct target){ id, job, job->array != 0 && !id.has_task, position, NULL };
	if (!target->array)
		target->run = task_run(state, job, position);
	return 0;
}

int
task_find(const struct state *state, struct job_id id, struct target *target, struct error *e)
{
	if (target_find(state, id, target, e) == -1)
		return -1;
	if (target->array)
		return error_set(e, "job %u is an array: name one of its tasks, such as %u.%u",
			id.job, id.job, task_index(state, target->job, 0));
	return 0;
}

enum job_state
target_state(const struct state *state, const struct target *target)
{
	return target->id.has_task ? task_state(state, target->job, target->position)
				   : job_state(state, target->job);
}

int
target_status(const struct state *state, const struct target *target)
{
	return target->id.has_task ? task_status(state, target->job, target->position)
				   : job_status(state, target->job);
}

usec_t
target_ended(const struct target *target)
{
	return target->run != NULL ? target->run->result.ended : target->job->ended;
}

const char *
target_end_reason(const struct state *state, const struct target *target)
{
	const struct run *run = target->run;
	row_t failure = target->job->failure;

	if (target->array && failure != 0 && failure != SLOT_CANCELLED)
		run = state_run(state, failure);
	return state_text(state, run != NULL ? run->reason : target->job->reason);
}

void
target_outcome(struct buf *out, const struct state *state, const struct target *target)
{
	const struct job *job = target->job;
	const char *reason = target_end_reason(state, target);

	if (target->array && job->failure != 0 && job->runs > 0) {
		buf_printf(out, "%u of %u tasks did not succeed, first ", job->failed, job->tasks);
		if (job->failure == SLOT_CANCELLED)
			buf_puts(out, "one that was cancelled");
		else
			buf_printf(out, "%u.%u", job->id, state_run(state, job->failure)->task);
		buf_puts(out, empty(reason) ? "" : ": ");
	}
	buf_puts(out, reason);
}

struct tally
tally_of(const struct state *state, const struct ids *ids)
{
	struct tally tally = { 0 };
	struct target target;
	struct error unknown;

	for (size_t i = 0; i < ids->count; i++) {
		if (target_find(state, ids->id[i], &target, &unknown) == -1)
			continue;
		if (target.array) {
			tally.tasks += target.job->tasks;
			tally.waiting += target.job->waiting;
			tally.running += target.job->active;
			tally.failed += target.job->failed;
		} else {
			enum job_state now = target_state(state, &target);

			tally.tasks++;
			tally.waiting += now == JOB_QUEUED || now == JOB_HELD;
			tally.running += now == JOB_RUNNING || now == JOB_RELEASING;
			tally.failed += job_state_final(now) && now != JOB_DONE;
		}
	}
	tally.ended = tally.tasks - tally.waiting - tally.running;
	return tally;
}

void
tally_describe(struct buf *out, const struct tally *tally)
{
	buf_printf(out, "%zu running, %zu waiting", tally->running, tally->waiting);
	if (tally->failed > 0)
		buf_printf(out, ", %zu failed", tally->failed);
}
