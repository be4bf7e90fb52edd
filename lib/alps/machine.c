#include <stdio.h>

#include "alps/machine.h"
#include "base/ranges.h"
#include "model/job.h"

#define NID_PREFIX "nid"

/* "c3-1c2s9n0" is node 0 of blade 9 of chassis 2 of the cabinet in column 3, row 1. */
static const char *
labels_of(struct pool *pool, const char *name)
{
	int cabinet = 0, chassis = 0, blade = 0;

	sscanf(name, "c%*4[0-9]-%*4[0-9]%nc%*4[0-9]%ns%*4[0-9]%n", &cabinet, &chassis, &blade);
	return blade == 0 ? ""
			  : pool_printf(pool, "cabinet=%.*s,chassis=%.*s,blade=%.*s", cabinet, name,
				    chassis, name, blade, name);
}

/* Whether what the inventory shows on the node is the journal's own use, now or just before. */
static bool
accounted_for(const struct spool *spool, const struct node *node, uint32_t holder,
	const struct basil_reply *inventory, uint64_t asked)
{
	EACH_SHARE_ON (share, &spool->state, node)
		if ((share->reservation == holder && share->leaving == 0) ||
			ledger_look_up(spool, share, inventory) == holder)
			return true;
	return node->vacated > asked;
}

static bool
news(const struct state *state, const struct node *node, const struct record *found)
{
	const struct hardware *now = &found->hardware;

	if (node == NULL || !node->alps || !node->configured)
		return now->cores > 0;
	return now->cores != node->detected.cores || now->sockets != node->detected.sockets ||
		now->gpus != node->detected.gpus || now->mem != node->detected.mem ||
		!same(found->labels, state_text(state, node->labels)) ||
		!same(found->reason, state_text(state, node->down_reason));
}

/* Returns the node that it stands for, if the state has that yet. */
static const struct node *
update_node(struct entries *entries, const struct spool *spool, const struct basil_node *listed,
	const struct basil_reply *inventory, uint64_t asked)
{
	struct pool *pool = &entries->pool;
	struct record found = { RECORD_FOUND,
		.node = pool_printf(pool, NID_PREFIX "%05u", listed->nid),
		.labels = labels_of(pool, listed->name), .reason = "" };
	const struct node *node = node_find(&spool->state, found.node);

	found.hardware = (struct hardware){
		.cores = listed->compute_units ? listed->compute_units : listed->processors,
		.sockets = listed->sockets,
		.gpus = listed->gpus,
		.mem = listed->mem,
	};
	/* A node that is down may be listed with no parts; jobs should still wait for it. */
	if (found.hardware.cores == 0 && node != NULL)
		found.hardware = node->detected;
	if (strcasecmp(listed->role, "BATCH") != 0)
		found.hardware.cores = 0;
	if (strcasecmp(listed->state, "UP") != 0)
		found.reason = pool_printf(pool, "ALPS has it as %.40s", listed->state);
	else if (listed->reservation != 0 &&
		(node == NULL ||
			!accounted_for(spool, node, listed->reservation, inventory, asked)))
		found.reason =
			pool_printf(pool, "held by ALPS reservation %u", listed->reservation);
	if (news(&spool->state, node, &found))
		*PUSH(entries->records, entries->count) = found;
	return node;
}

void
machine_update(struct entries *entries, const struct spool *spool,
	const struct basil_reply *inventory, uint64_t asked)
{
	const struct state *state = &spool->state;
	bool *listed = xcalloc(state_node_count(state), sizeof *listed);

	for (size_t i = 0; i < inventory->node_count; i++) {
		const struct node *node =
			update_node(entries, spool, &inventory->nodes[i], inventory, asked);

		if (node != NULL)
			listed[node_row(state, node)] = true;
	}
	for (uint32_t i = 0; i < state_node_count(state); i++) {
		const struct node *node = state_node(state, i);
		struct record missing = { RECORD_FOUND, .node = node_name(state, i),
			.hardware = node->detected, .labels = state_text(state, node->labels),
			.reason = "not in ALPS's inventory" };

		if (node->alps && node->configured && !listed[i] && news(state, node, &missing))
			*PUSH(entries->records, entries->count) = missing;
		if (node->alps && node->first_share == 0)
			ledger_undrain(entries, state, node);
	}
	free(listed);
}

/* With no topology said, the processes get all of the node between them. */
static struct basil_shape
shape_of(const struct state *state, const struct share *share, const struct topology *topology)
{
	struct basil_shape shape = { .nppn = MAX(share->ranks, 1),
		.depth = MAX(topology->threads, 1) };
	uint32_t cores = MAX(state_node(state, share->node)->has.cores, 1);

	if (!topology_said(topology))
		shape.depth = MAX(share->cores / shape.nppn, 1);
	shape.nppcu = howmany((uint64_t)shape.nppn * shape.depth, cores);
	return shape;
}

void
machine_shapes(struct basil_request *request, const struct state *state,
	const struct share *reservation, struct pool *pool)
{
	const struct run *run = state_run(state, reservation->run);
	struct request asked = job_request(state, state_job(state, run->job), pool);
	size_t count = 0;

	EACH_SHARE_WITH (share, state, reservation)
		count++;
	request->shapes = pool_alloc(pool, count, sizeof *request->shapes);
	EACH_SHARE_WITH (share, state, reservation) {
		struct basil_shape own = shape_of(state, share, &asked.topology);
		struct basil_shape *shape = request->shapes, *end = shape + request->shape_count;

		while (shape < end &&
			(shape->nppn != own.nppn || shape->depth != own.depth ||
				shape->nppcu != own.nppcu))
			shape++;
		if (shape == end) {
			own.nids = pool_alloc(pool, count, sizeof *own.nids);
			request->shapes[request->shape_count++] = own;
		}
		shape->nids[shape->count++] =
			strtoul(node_name(state, share->node) + strlen(NID_PREFIX), NULL, 10);
	}
	for (size_t i = 0; i < request->shape_count; i++)
		qsort(request->shapes[i].nids, request->shapes[i].count, sizeof(uint32_t),
			compare_u32);
}
