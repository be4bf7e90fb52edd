#include "node/duty.h"
#include "base/env.h"
#include "describe/dialect.h"
#include "model/alps.h"
#include "model/request.h"
#include "node/scratch.h"

static void
add_gpus(struct duty *duty, const struct share *share)
{
	struct buf list = { 0 };

	for (uint32_t gpu = 0; gpu < GPUS_MAX; gpu++)
		if (share->gpus >> gpu & 1)
			buf_printf(&list, "%s%u", list.length > 0 ? "," : "", gpu);
	env_set(&duty->variables, &duty->pool, "CUDA_VISIBLE_DEVICES", "%s", buf_text(&list));
	buf_free(&list);
}

static void
add_threads(struct duty *duty, const char *text)
{
	struct request request;
	struct error unread;
	uint32_t threads;

	if (request_parse(&request, &duty->pool, text, &unread) == -1)
		return;
	threads = request.topology.threads;
	if (threads == 0 && request.term_count > 0)
		threads = request.terms[0].threads;
	if (threads > 0)
		env_set(&duty->variables, &duty->pool, "OMP_NUM_THREADS", "%u", threads);
}

static void
take_run(struct duty *duty, const struct state *state, const struct logbook *book,
	const struct share *share)
{
	const struct run *run = state_run(state, share->run);
	const struct job *job = state_job(state, run->job);
	struct words *variables = &duty->variables;
	struct pool *pool = &duty->pool;

	duty->run = run->id;
	duty->wide = run->node_count > 1;
	duty->on_alps = run_on_alps(state, run);
	duty->name = (struct output_name){ job->id, run->task, job->array != 0,
		pool_strdup(pool, state_text(state, job->name)),
		job->each_node ? duty->node : pool_strdup(pool, node_name(state, run->head)) };
	duty->body = pool_strdup(pool, state_text(state, job->body));
	duty->groups = pool_strdup(pool, state_text(state, job->groups));
	duty->warn_before = job->warn_before;
	duty->warn_signal = job->warn_signal;

	env_set(variables, pool, "CREEL_JOB_ID", "%u", job->id);
	if (job->array)
		env_set(variables, pool, "CREEL_TASK_ID", "%u", run->task);
	env_set(variables, pool, "CREEL_NODE", "%s", duty->node);
	env_set(variables, pool, "CREEL_SPOOL", "%s", duty->conf->spool);
	env_set(variables, pool, "CREEL_NODEFILE", "%s/" SCRATCH_NODES, book->scratch);
	env_set(variables, pool, "TMPDIR", "%s/" SCRATCH_TMP, book->scratch);
	if (state_node(state, share->node)->has.gpus > 0)
		add_gpus(duty, share);
	add_threads(duty, state_text(state, job->request));
	dialect_variables(&duty->defaults, pool, state, run,
		pool_printf(pool, "%s/" SCRATCH_RANKS, book->scratch));
}

void
duty_take(struct duty *duty, const struct host *host, const struct spool *spool,
	const struct logbook *book, const struct share *share)
{
	*duty = (struct duty){ .conf = &spool->conf,
		.node = host->node,
		.shared = spool->shared,
		.rebooted = !same(book->incarnation, host->incarnation) };
	if (share != NULL)
		take_run(duty, &spool->state, book, share);
}
