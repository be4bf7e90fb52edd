/* The jobs that the site's rules could never let run. */
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "model/settings.h"
#include "sched/planner.h"

/* Whether a job of this size could ever run in the queue. If not, adds why, unless that is NULL. */
static bool
size_allowed(const struct queue_rules *queue, const int64_t amounts[MEASURES], uint32_t nodes,
	struct buf *why)
{
	static const char *const units[] = { [CORES_HELD] = "cores", [GPUS_HELD] = "GPUs" };

	if (nodes > queue->max_nodes || amounts[CORES_HELD] > queue->max_job_cores) {
		bool wide = nodes > queue->max_nodes;

		if (why != NULL)
			buf_printf(why, "needs %" PRId64 " %s, but queues.%s.%s is %" PRId64,
				wide ? nodes : amounts[CORES_HELD], wide ? "nodes" : "cores",
				queue->name, wide ? "max_nodes" : "max_job_cores",
				wide ? queue->max_nodes : queue->max_job_cores);
		return false;
	}
	for (int scope = 0; queue->limited && scope < SCOPES; scope++)
		/* A limit of 0 running jobs stops a queue for now, and refuses nothing. */
		for (int measure = CORES_HELD; measure < MEASURES; measure++) {
			if (amounts[measure] <= queue->most[scope][measure])
				continue;
			if (why != NULL) {
				buf_printf(why, "needs %" PRId64 " %s, but ", amounts[measure],
					units[measure]);
				limit_format(why, queue, scope, measure);
			}
			return false;
		}
	return true;
}

static bool
time_allowed(const struct queue_rules *queue, usec_t limit, struct buf *why)
{
	if (queue->max_time == INT64_MAX || (limit != 0 && limit <= queue->max_time))
		return true;
	if (why != NULL)
		buf_printf(why, "asks for %s, but queues.%s.max_time is %s",
			limit ? duration_text(limit).text : "unlimited time", queue->name,
			duration_text(queue->max_time).text);
	return false;
}

static int64_t
task_gpus(const struct request *request)
{
	int64_t gpus = 0;

	for (size_t i = 0; i < request->term_count; i++)
		gpus += (int64_t)MAX(request->terms[i].count, 1) * request->terms[i].gpus;
	return gpus;
}

bool
limits_allow(struct planner *p, const struct job *job, int64_t amounts[MEASURES], struct buf *why)
{
	const struct queue_rules *queue = &p->rules.queues[job->queue];

	if (queue->most[OF_USER][GPUS_HELD] != INT64_MAX)
		amounts[GPUS_HELD] = task_gpus(shape_request(shape_of_job(p->placer, job)));
	return time_allowed(queue, job->limit, why) &&
		size_allowed(queue, amounts, job->min_nodes, why);
}

static int64_t
smallest_node(const struct state *state, const bool *nodes)
{
	uint32_t least = UINT32_MAX;

	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (nodes[i])
			least = MIN(least, state_node(state, i)->has.cores);
	return least == UINT32_MAX ? 0 : least;
}

static bool
ask_allowed(const struct state *state, struct placer *placer, const struct ask *ask,
	const struct spec *spec, struct buf *why)
{
	const struct request *request = shape_request(ask->shape);
	struct queue_rules queue = queue_rules_read(state, spec->queue);
	struct request_size size = request_size(request);
	int64_t amounts[MEASURES] = { 1, size.cores, task_gpus(request) };

	if (ask->run != NULL) {
		const struct term *term = &request->terms[request->term_count - 1];

		size.min_nodes = ask->run->node_count + ask->least;
		amounts[CORES_HELD] = ask->run->cores + (int64_t)ask->least * MAX(term->cores, 1);
		amounts[GPUS_HELD] = ask->run->gpus + (int64_t)ask->least * term->gpus;
	}
	if (request->exclusive)
		amounts[CORES_HELD] = MAX(amounts[CORES_HELD],
			size.min_nodes * smallest_node(state, queue_nodes(placer, queue.name)));
	return (ask->run != NULL || time_allowed(&queue, spec->limit, why)) &&
		size_allowed(&queue, amounts, size.min_nodes, why);
}

/* Adds a queue that would take the job, which its own queue's limits refuse. */
static void
suggest_queue(const struct state *state, struct placer *placer, struct spec spec, struct buf *why)
{
	struct pool pool = { 0 };
	struct words queues = words_split(&pool, setting_text(state, "queues"), ",");

	for (size_t i = 0; i < queues.count; i++) {
		struct ask ask = { .shape = shape_of(
					   placer, spec.request, spec.queue = queues.word[i]) };

		if (place_possible(placer, ask.shape) &&
			ask_allowed(state, placer, &ask, &spec, NULL)) {
			buf_printf(why, "; -q %s allows it", spec.queue);
			break;
		}
	}
	pool_free(&pool);
}

/* Judges the job, grown by so many nodes if it runs, as if it were alone on an idle cluster. */
static int
admit(struct placer *placer, const struct state *state, const struct spec *spec,
	const struct run *run, uint32_t more, struct error *e)
{
	struct ask ask = { shape_of(placer, spec->request, spec->queue), .run = run,
		.least = more };
	struct buf why = { 0 };
	int status = place_admit(placer, &ask, e);

	if (status == 0 && !ask_allowed(state, placer, &ask, spec, &why)) {
		if (run == NULL)
			suggest_queue(state, placer, *spec, &why);
		status = error_set(e, "it %s", buf_text(&why));
	}
	buf_free(&why);
	return status;
}

int
plan_admit_by(
	struct placer *placer, const struct state *state, const struct spec *spec, struct error *e)
{
	return admit(placer, state, spec, NULL, 0, e) == -1 ? error_wrap(e, "the job can never run")
							    : 0;
}

int
plan_admit(const struct state *state, const struct spec *spec, struct error *e)
{
	struct placer *placer = placer_new(state);
	int rc = plan_admit_by(placer, state, spec, e);

	placer_free(placer);
	return rc;
}

int
plan_admit_growth(const struct state *state, const struct run *run, uint32_t count, struct error *e)
{
	const struct job *job = state_job(state, run->job);
	struct spec spec = job_spec(state, job);
	struct placer *placer = placer_new(state);
	int rc = admit(placer, state, &spec, run, count, e);

	placer_free(placer);
	return rc == -1 ? error_wrap(e, "job %u can never grow by %u", job->id, count) : 0;
}
