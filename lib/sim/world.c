#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "model/request.h"
#include "model/settings.h"
#include "sched/plan.h"
#include "sim/world.h"

int
world_apply(struct world *world, struct record record, uint64_t *id, struct error *e)
{
	struct verdict verdict;

	record.at = world->now;
	verdict = apply(&world->state, &record);
	if (id != NULL)
		*id = verdict.id;
	if (verdict.ruling != ACCEPTED)
		return error_set(e, "a %s record was refused: %s", record_type_name(record.type),
			verdict.why);
	return 0;
}

double
sim_job_stretch(const struct world *world, const struct sim_job *job, uint32_t nodes)
{
	double serial = world->scenario->serial;

	return job->nodes == 0 ? 1 : serial + (1 - serial) * job->nodes / nodes;
}

/* A site's own history has jobs without a limit. In the archive's traces they are faults. */
static bool
usable(const struct world *world, const struct swf_job *job)
{
	return job->submit >= 0 && job->run > 0 && job->size > 0 &&
		job->size <= (int64_t)world->cores &&
		(job->estimate > 0 || world->scenario->cluster);
}

static uint32_t
common_divisor(uint32_t a, uint32_t b)
{
	return b == 0 ? a : common_divisor(b, a % b);
}

/* Jobs resize by nodes, so the pool is cut into the largest that divide every job. */
static uint32_t
pool_node_size(const struct world *world, const struct trace *trace)
{
	uint32_t size = world->cores;

	for (size_t i = 0; world->scenario->malleable > 0 && i < trace->count; i++)
		if (usable(world, &trace->jobs[i]))
			size = common_divisor(size, trace->jobs[i].size);
	return size;
}

static int
declare_pool(struct world *world, const struct trace *trace, struct error *e)
{
	struct record node = { .type = RECORD_NODE };

	world->cores = world->scenario->processors;
	node.hardware.cores = world->node_size = pool_node_size(world, trace);
	if (world->cores / world->node_size > SIM_NODES_MAX)
		return error_set(e,
			"malleable jobs can be simulated on at most %d nodes, not %" PRIu64,
			SIM_NODES_MAX, world->cores / world->node_size);
	for (uint32_t i = 1; i <= world->cores / world->node_size; i++) {
		node.node = pool_printf(&world->pool, "n%u", i);
		if (world_apply(world, node, NULL, e) == -1)
			return -1;
	}
	return 0;
}

static int
declare_site(struct world *world, const struct cluster *cluster, struct error *e)
{
	for (const struct record *r = cluster->records; r < cluster->records + cluster->count;
		r++) {
		if (r->type == RECORD_NODE && r->hardware.cores == 0)
			return error_set(e,
				"node %s needs 'cores:', as no daemon detects them here", r->node);
		if (world_apply(world, *r, NULL, e) == -1)
			return -1;
		world->cores += r->hardware.cores;
	}
	return 0;
}

static int
make_cluster(struct world *world, const struct trace *trace, struct error *e)
{
	const struct scenario *scenario = world->scenario;
	const struct record rest[] = {
		{ .type = RECORD_CONFIG },
		{ .type = RECORD_SET, .key = "scheduler.policy", .value = scenario->policy },
		/* A traced user would have tried again. */
		{ .type = RECORD_SET, .key = "limits.max_waiting", .value = "2147483647" },
	};

	if (world_apply(world, (struct record){ .type = RECORD_SPOOL }, NULL, e) == -1 ||
		(scenario->cluster ? declare_site(world, scenario->cluster, e)
				   : declare_pool(world, trace, e)) == -1)
		return -1;
	for (size_t i = 0; i < COUNT(rest); i++)
		if ((rest[i].type != RECORD_SET || rest[i].value != NULL) &&
			world_apply(world, rest[i], NULL, e) == -1)
			return -1;
	for (uint32_t i = 0; i < state_node_count(&world->state); i++) {
		struct record hello = { .type = RECORD_HELLO,
			.node = pool_strdup(&world->pool, node_name(&world->state, i)),
			.value = "simulated" };

		hello.hardware.mem = scenario->cluster ? 1024 * GIB : 0;
		if (world_apply(world, hello, NULL, e) == -1)
			return -1;
	}
	return 0;
}

static const char *
request_text(struct world *world, struct request request, struct term term)
{
	struct buf text = { 0 };

	request.terms = &term;
	request.term_count = 1;
	request_format(&text, &request);
	return buf_keep(&text, &world->pool);
}

/* The choice is even, repeatable, and falls in with no period in the trace. */
static bool
chosen(size_t index, double part)
{
	return fmod(index * 0.6180339887498949, 1) < part;
}

static void
describe_for_pool(struct world *world, struct sim_job *job)
{
	const struct scenario *scenario = world->scenario;
	uint32_t size = job->traced->size, nodes = size / world->node_size;
	struct request request = { .by_node = true, .arrangement = ARRANGE_SCATTER };
	struct term term = { .count = nodes, .cores = world->node_size };

	if (scenario->malleable == 0) {
		term = (struct term){ .count = 1, .cores = size };
	} else if (chosen(world->count, scenario->malleable)) {
		job->nodes = nodes;
		term.count = ceil(nodes / scenario->range);
		request.max_nodes = fmin(nodes * scenario->range, state_node_count(&world->state));
		job->spec.offers = OFFERS_ACCEPT;
		/* It has to allow for running on its fewest nodes throughout. */
		job->spec.limit *= sim_job_stretch(world, job, term.count);
	}
	job->spec.request = request_text(world, request, term);
}

/* A trace does not say how processors were grouped, so they may be anywhere. */
static bool
describe_for_site(struct world *world, const struct trace *trace, struct sim_job *job)
{
	const struct swf_job *traced = job->traced;
	const struct state *state = &world->state;
	const char *queues = setting_text(state, "queues");
	const char *queue = traced->queue >= 0 && traced->queue < SWF_QUEUES_MAX
		? trace->queues[traced->queue]
		: NULL;
	struct term term = { .count = traced->size, .cores = 1 };
	struct error refusal;

	if (queue == NULL || !list_has(queues, queue))
		queue = pool_strndup(&world->pool, queues, strcspn(queues, ","));
	if (job->spec.limit == 0)
		job->spec.limit = MAX(queue_number(state, queue, "default_time"), 0);
	if (job->spec.limit == 0)
		job->spec.limit = MAX(queue_number(state, queue, "max_time"), 0);
	term.mem = traced->asked_kb > 0 ? (uint64_t)traced->asked_kb * KIB : 0;
	job->spec.queue = queue;
	job->spec.request = request_text(world, (struct request){ 0 }, term);
	return plan_admit(state, &job->spec, &refusal) == 0;
}

int
world_make(struct world *world, const struct trace *trace, struct error *e)
{
	world->now = SIM_EPOCH;
	state_init(&world->state);
	if (make_cluster(world, trace, e) == -1)
		return -1;
	for (const struct swf_job *traced = trace->jobs; traced < trace->jobs + trace->count;
		traced++) {
		struct sim_job job = { .traced = traced, .spec.limit = MAX(traced->estimate, 0) };

		if (!usable(world, traced))
			continue;
		if (world->scenario->cluster != NULL && !describe_for_site(world, trace, &job))
			continue;
		job.length = job.spec.limit ? MIN(traced->run, job.spec.limit) : traced->run;
		if (world->scenario->cluster == NULL)
			describe_for_pool(world, &job);
		*PUSH(world->jobs, world->count) = job;
	}
	return 0;
}

void
world_free(struct world *world)
{
	state_free(&world->state);
	free(world->jobs);
	pool_free(&world->pool);
}
