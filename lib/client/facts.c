#include "client/facts.h"
#include "base/text.h"
#include "model/request.h"

/* A pass over so many jobs for each row, and a few more, costs about what the command does. */
enum { JOBS_PER_ROW = 8, JOBS_FOR_FREE = 100 };

static struct amounts
amounts_asked(const struct state *state, const struct job *job)
{
	struct amounts asked = { .nodes = job->min_nodes, .cores = job->cores };
	struct batch batches[BATCHES_MAX];
	struct pool pool = { 0 };
	struct request request = job_request(state, job, &pool);
	size_t count = request_batches(&request, job->min_nodes, 0, batches);

	for (const struct batch *batch = batches; batch < batches + count; batch++) {
		asked.gpus += batch->count * batch->term->gpus;
		asked.mem += batch->count * (uint64_t)batch_mem(&request, batch);
	}
	pool_free(&pool);
	return asked;
}

struct amounts
target_amounts(const struct state *state, const struct target *target)
{
	const struct run *run = target->run;

	if (run == NULL)
		return amounts_asked(state, target->job);
	return (struct amounts){ run->node_count, run->cores, run->gpus, run->mem };
}

usec_t
target_started(const struct target *target)
{
	const struct run *run = target->run;

	if (run == NULL)
		return target->array ? target->job->started : 0;
	return run->result.started != 0 ? run->result.started : run->started;
}

usec_t
target_elapsed(const struct state *state, const struct target *target, usec_t now)
{
	bool over = target->run != NULL ? target->run->state != JOB_RUNNING
					: job_state_final(target_state(state, target));

	if (target_started(target) == 0)
		return 0;
	return MAX((over ? target_ended(target) : now) - target_started(target), 0);
}

bool
target_use(const struct state *state, const struct target *target, struct result *use)
{
	const struct job *job = target->job;
	uint32_t count = !target->array ? 1 : job->waiting < job->tasks ? job->tasks : 0;

	*use = (struct result){ 0 };
	for (uint32_t i = 0; i < count; i++) {
		const struct run *run = task_run(state, job, target->position + i);

		if (run == NULL || !run->result.ran)
			continue;
		use->ran = true;
		use->cpu_time += run->result.cpu_time;
		use->peak_mem = MAX(use->peak_mem, run->result.peak_mem);
	}
	return use->ran;
}

static void
mark_nodes(bool *marks, const struct state *state, const char *names)
{
	struct pool pool = { 0 };
	struct words list = words_split(&pool, names, ",");

	for (size_t i = 0; i < list.count; i++)
		marks[node_row(state, node_find(state, list.word[i]))] = true;
	pool_free(&pool);
}

void
target_nodes(struct buf *out, const struct state *state, const struct target *target)
{
	const struct job *job = target->job;
	uint32_t left = job_live(job) ? job->active : job->tasks;
	bool *marks;

	if (target->run != NULL)
		buf_puts(out, state_text(state, target->run->nodes));
	if (!target->array || left == 0)
		return;
	marks = xcalloc(state_node_count(state) + 1, sizeof *marks);
	for (uint32_t position = 0; position < job->tasks && left > 0; position++) {
		const struct run *run = task_run(state, job, position);

		if (run == NULL || (job_live(job) && job_state_final(run->state)))
			continue;
		mark_nodes(marks, state, state_text(state, run->nodes));
		left--;
	}
	for (uint32_t node = 0; node < state_node_count(state); node++)
		if (marks[node])
			buf_join(out, ',', node_name(state, node));
	free(marks);
}

static void
plan_if_worthwhile(struct explainer *explainer, const struct state *state)
{
	size_t affordable = explainer->rows * JOBS_PER_ROW + JOBS_FOR_FREE;

	if (explainer->planned)
		return;
	if (explainer->thorough || state->root.live_jobs.count <= affordable)
		plan(&explainer->plan, state, &(struct observations){ 0 }, clock_now());
	else
		plan_glance(&explainer->plan, state, clock_now());
	explainer->planned = true;
}

static const struct node *
node_down_in(const struct state *state, const struct run *run)
{
	EACH_SHARE_OF (share, state, run)
		if (!state_node(state, share->node)->up && !state_node(state, share->node)->alps)
			return state_node(state, share->node);
	return NULL;
}

usec_t
target_explain(struct explainer *explainer, const struct state *state, const struct target *target,
	struct buf *why)
{
	enum job_state now = target_state(state, target);
	const struct run *run = target->run;
	const struct node *down = run != NULL ? node_down_in(state, run) : NULL;
	const struct change *change;

	if (target->array ? target->job->waiting > 0 : now == JOB_QUEUED || now == JOB_HELD) {
		plan_if_worthwhile(explainer, state);
		return plan_explain(&explainer->plan, target->job, why);
	}
	if (down != NULL)
		buf_printf(why, "%s is down, and is given up unless it is back within lost_timeout",
			state_text(state, down->name));
	else if (now == JOB_RUNNING && run != NULL && run->stop == JOB_CANCELLED)
		buf_puts(why, "being cancelled");
	else if (run != NULL && (change = run_request(state, run)) != NULL)
		buf_printf(why, "waiting to grow by %u", change->count);
	else if (run != NULL && (change = run_offer(state, run)) != NULL)
		buf_printf(why, "an offer to %s awaits its answer", offer_verb(change));
	else if (now != JOB_DONE || !target->array)
		target_outcome(why, state, target);
	return 0;
}
