/* A job's "after": which other jobs it waits for, and whether they have done as it needs. */
#include "model/rules.h"

enum condition { AFTER_ANY, AFTER_OK, AFTER_FAIL, AFTER_START };

static const struct {
	const char *prefix, *verb;
} conditions[] = {
	[AFTER_ANY] = { "any:", "end" },
	[AFTER_OK] = { "ok:", "succeed" },
	[AFTER_FAIL] = { "fail:", "fail" },
	[AFTER_START] = { "start:", "start" },
};

struct dependency {
	enum condition condition;
	struct job_id id;
	const struct job *job;
	int64_t position;
};

/* False at the end of the list, and at what is malformed or names nothing. */
static bool
dependency_next(const struct state *state, const char **at, struct dependency *on)
{
	const char *rest;

	for (on->condition = 0; (rest = text_after(*at, conditions[on->condition].prefix)) == NULL;)
		if (++on->condition == COUNT(conditions))
			return false;
	if (!job_id_scan(&rest, &on->id) || (*rest != ',' && *rest != '\0') ||
		(on->job = job_find(state, on->id.job)) == NULL ||
		(on->position = on->id.has_task ? task_position(state, on->job, on->id.task) : 0) ==
			-1)
		return false;
	*at = rest + (*rest == ',');
	return true;
}

bool
dependencies_valid(const struct state *state, const char *after, uint32_t id)
{
	/* Only looking back rules out cycles. */
	for (struct dependency on; dependency_next(state, &after, &on);)
		if (on.id.job >= id)
			return false;
	return *after == '\0';
}

row_t
dependency_row(const struct state *state, const char **at)
{
	struct dependency on;

	return dependency_next(state, at, &on) ? job_row(state, on.job) : 0;
}

row_t
dependency_last(const struct state *state, const char *after, bool *only)
{
	row_t last = 0;
	size_t count = 0;

	for (struct dependency on; dependency_next(state, &after, &on);) {
		bool ending = !on.id.has_task && on.condition != AFTER_START;

		if (ending)
			last = MAX(last, job_row(state, on.job));
		*only = count++ == 0 && ending && on.condition != AFTER_FAIL;
	}
	return last;
}

static enum job_state
state_of(const struct state *state, const struct dependency *on)
{
	return on->id.has_task ? task_state(state, on->job, on->position)
			       : job_state(state, on->job);
}

static enum readiness
judge(const struct state *state, const struct dependency *on)
{
	enum job_state other = state_of(state, on);
	const struct run *run = task_run(state, on->job, on->position);
	bool started = on->id.has_task ? run != NULL && run->claimed : on->job->started != 0;

	if (on->condition == AFTER_START && started)
		return AFTER_MET;
	if (!job_state_final(other))
		return AFTER_WAITING;
	if (on->condition == AFTER_ANY ||
		on->condition == (other == JOB_DONE ? AFTER_OK : AFTER_FAIL))
		return AFTER_MET;
	return AFTER_NEVER;
}

static void
explain(const struct state *state, const struct dependency *on, enum readiness readiness,
	struct buf *why)
{
	buf_printf(why, "%s job %u",
		readiness == AFTER_NEVER ? "dependency can never be met: needs"
					 : "dependency: waiting for",
		on->id.job);
	if (on->id.has_task)
		buf_printf(why, ".%u", on->id.task);
	buf_printf(why, " to %s", conditions[on->condition].verb);
	if (readiness == AFTER_NEVER)
		buf_printf(why, ", and it ended as %s", job_state_name(state_of(state, on)));
}

enum readiness
job_dependencies(const struct state *state, const struct job *job, struct buf *why)
{
	const char *after = state_text(state, job->after);
	enum readiness worst = AFTER_MET;
	struct dependency on, cause = { 0 };

	while (worst != AFTER_NEVER && dependency_next(state, &after, &on)) {
		enum readiness readiness = judge(state, &on);

		if (readiness > worst) {
			worst = readiness;
			cause = on;
		}
	}
	if (worst != AFTER_MET && why != NULL)
		explain(state, &cause, worst, why);
	return worst;
}
