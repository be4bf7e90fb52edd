#include "node/heading.h"
#include "base/env.h"
#include "model/alps.h"
#include "model/job.h"
#include "node/dialect.h"
#include "node/logbook.h"
#include "node/scratch.h"

static void
add_gpus(struct words *variables, struct pool *pool, const struct share *share)
{
	struct buf list = { 0 };

	for (uint32_t gpu = 0; gpu < GPUS_MAX; gpu++)
		if (share->gpus >> gpu & 1)
			buf_printf(&list, "%s%u", list.length > 0 ? "," : "", gpu);
	env_assign(variables, pool, "CUDA_VISIBLE_DEVICES", buf_text(&list));
	buf_free(&list);
}

static void
add_threads(struct words *variables, struct pool *pool, struct request request)
{
	uint32_t threads = request.topology.threads ?: request.terms->threads;

	if (threads > 0)
		env_set(variables, pool, "OMP_NUM_THREADS", "%u", threads);
}

static void
format_variables(struct buf *out, const struct host *host, const struct state *state,
	const struct share *share, const char *scratch)
{
	const struct run *run = state_run(state, share->run);
	const struct job *job = state_job(state, run->job);
	struct words variables = { 0 }, defaults = { 0 };
	struct pool pool = { 0 };

	env_set(&variables, &pool, "CREEL_JOB_ID", "%u", job->id);
	if (job->array)
		env_set(&variables, &pool, "CREEL_TASK_ID", "%u", run->task);
	env_assign(&variables, &pool, "CREEL_NODE", host->node);
	env_assign(&variables, &pool, "CREEL_SPOOL", host->conf->spool);
	env_set(&variables, &pool, "CREEL_NODEFILE", "%s/" SCRATCH_NODES, scratch);
	env_set(&variables, &pool, "TMPDIR", "%s/" SCRATCH_TMP, scratch);
	if (state_node(state, share->node)->has.gpus > 0)
		add_gpus(&variables, &pool, share);
	add_threads(&variables, &pool, job_request(state, job, &pool));
	dialect_variables(&defaults, &pool, state, run, path_join(&pool, scratch, SCRATCH_RANKS),
		path_join(&pool, scratch, SCRATCH_GPUS));
	for (size_t i = 0; i < variables.count; i++)
		ENTRY(out, ENTRY_VARIABLE, .text = variables.word[i]);
	for (size_t i = 0; i < defaults.count; i++)
		ENTRY(out, ENTRY_DEFAULT, .text = defaults.word[i]);
	pool_free(&pool);
}

/* Whether the task began once before, on a node that was lost. */
static bool
is_rerun(const struct state *state, const struct job *job, const struct run *run)
{
	if (!job->rerun || job->runs <= job->tasks - job->waiting)
		return false;
	EACH_LINKED (run, earlier, state, run->previous_of_job, previous_of_job)
		if (earlier->position == run->position && earlier->claimed &&
			earlier->result.state != JOB_QUEUED)
			return earlier->state == JOB_LOST;
	return false;
}

void
heading_format(struct buf *out, const struct host *host, const struct state *state,
	const struct share *share)
{
	const struct run *run = state_run(state, share->run);
	const struct job *job = state_job(state, run->job);
	usec_t late = share->joined == run->id ? 0 : clock_now() - run->started;
	struct pool pool = { 0 };
	const char *scratch =
		pool_printf(&pool, "%s/creel-%u.%s", host->tmp, job->id, token_new().text);

	ENTRY(out, ENTRY_JOB, .value = { job->id, run->task, job->array != 0, run->id },
		.text = state_text(state, job->name));
	ENTRY(out, ENTRY_OWNER, .value = { job->uid }, .text = state_text(state, job->groups));
	ENTRY(out, ENTRY_BODY, .value = { is_rerun(state, job, run) },
		.text = state_text(state, job->body));
	ENTRY(out, ENTRY_ROLE,
		.value = { share->node == run->head, job->each_node, run_on_alps(state, run),
			late },
		.text = job->each_node ? host->node : node_name(state, run->head));
	ENTRY(out, ENTRY_SCRATCH, .text = scratch);
	format_variables(out, host, state, share, scratch);
	ENTRY(out, ENTRY_HOST, .text = host->incarnation);
	pool_free(&pool);
}
