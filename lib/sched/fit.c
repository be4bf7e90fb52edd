/* Fits a demand on a list of nodes, first-fit wherever that is exact. */
#include "sched/placer.h"
#include "sched/topology.h"

/* A node, and how many processes it holds. */
struct holder {
	uint32_t node, position, ranks;
};

static uint32_t
seats_for(const struct trial *trial, uint32_t node, uint32_t cores)
{
	const struct topology *topology = &trial->shape->request.topology;
	struct vacancy vacancy = view_vacancy(trial->view, node);

	return topology_room(
		topology, &state_node(trial->placer->state, node)->has, &vacancy.cores, cores);
}

bool
trial_room(const struct trial *trial, uint32_t node, struct amounts *room)
{
	const struct request *request = &trial->shape->request;
	const struct node *row;

	if (trial->view->usable[node] == 0)
		return false;
	row = state_node(trial->placer->state, node);
	if (trial->until > 0 && row->drained && row->drain_at < trial->until)
		return false;
	view_amounts(trial->view, node, room);
	if (request->exclusive && room->of[CORES] < row->has.cores)
		return false;
	room->of[CHUNKS] = trial->scatter ? 1 : UNBOUNDED;
	if (request->topology.per_slot > 0)
		room->of[RANKS] = seats_for(trial, node, room->of[CORES]);
	else
		room->of[RANKS] = request->topology.per_machine > 0 ? request->topology.per_machine
								    : UNBOUNDED;
	return true;
}

uint32_t
trial_holds(const struct trial *trial, const struct kind *kind, uint32_t node,
	const struct amounts *room)
{
	const bool *allowed = trial->shape->clauses[kind->term].allowed;
	const struct pset *set = trial->within != NULL ? trial->within[kind->term] : NULL;
	const struct request *request = &trial->shape->request;
	uint32_t amounts = trial->placer->site.amount_count;
	const int64_t *each = kind->each.of;
	int64_t count = MIN(kind->count, room->of[CHUNKS]);

	for (uint32_t i = 0; i < amounts; i++)
		if (each[i] > 0 && each[i] > room->of[i])
			return 0;
	if ((allowed != NULL && !allowed[node]) ||
		(set != NULL && !pset_has(trial->placer, set, node)))
		return 0;
	if (request->topology.per_slot > 0 && request->terms[kind->term].cores > 0 &&
		seats_for(trial, node, each[CORES]) < each[RANKS])
		return 0;
	for (uint32_t i = 0; i < amounts && count > 1; i++)
		if (each[i] > 0)
			count = MIN(count, room->of[i] / each[i]);
	return count;
}

static uint32_t
node_holds(const struct trial *trial, const struct kind *kind, uint32_t node)
{
	struct amounts room;

	if (trial->view->usable[node] < kind->each.of[CORES] || !trial_room(trial, node, &room))
		return 0;
	return trial_holds(trial, kind, node, &room);
}

/* How many of a fluid shape's processes the node holds. */
static uint32_t
node_holds_ranks(const struct trial *trial, uint32_t node)
{
	const struct request *request = &trial->shape->request;
	const struct kind *least = trial->demand.kinds;
	struct amounts room;
	int64_t cores;

	if (!trial_room(trial, node, &room) || trial_holds(trial, least, node, &room) == 0)
		return 0;
	cores = request->terms->cores > 0 ? request->terms->cores : room.of[CORES];
	if (request->terms->mem == 0 && least->each.of[MEM] > 0)
		cores = MIN(cores, room.of[MEM] / (int64_t)request->mem_per_core);
	return MIN(seats_for(trial, node, cores), trial->demand.units);
}

uint32_t
trial_kind_capacity(
	const struct trial *trial, const struct kind *kind, const uint32_t *nodes, uint32_t count)
{
	uint32_t held = 0;

	for (uint32_t i = 0; i < count && held < kind->count; i++)
		held += node_holds(trial, kind, nodes[i]);
	return MIN(held, kind->count);
}

uint32_t
trial_capacity(const struct trial *trial, const uint32_t *nodes, uint32_t count)
{
	const struct demand *demand = &trial->demand;
	uint32_t held = 0;

	if (trial->fluid)
		for (uint32_t i = 0; i < count && held < demand->units; i++)
			held += node_holds_ranks(trial, nodes[i]);
	else
		for (uint32_t k = 0; k < demand->count; k++)
			held += trial_kind_capacity(trial, &demand->kinds[k], nodes, count);
	return MIN(
		held, trial->scatter && !trial->fluid ? MIN(demand->units, count) : demand->units);
}

/* A node's chunks must be picked one after another. */
void
trial_pick(
	struct trial *trial, uint32_t node, const struct kind *kind, uint32_t order, uint32_t count)
{
	struct placer *placer = trial->placer;
	struct pick *pick;

	if (trial->picked == 0 || placer->picks[trial->picked - 1].node != node) {
		RESERVE(placer->picks, placer->pick_capacity, trial->picked + 1);
		placer->picks[trial->picked++] = (struct pick){ .node = node, .order = order };
	}
	pick = &placer->picks[trial->picked - 1];
	pick->order = MIN(pick->order, order);
	for (uint32_t i = 0; i < placer->site.amount_count; i++)
		pick->taken.of[i] += kind->each.of[i] * count;
}

static bool
fit_alike(struct trial *trial, const struct kind *kind, const uint32_t *nodes, uint32_t count)
{
	uint32_t wanted = trial->fluid ? kind->count : MAX(kind->count, trial->most), held = 0;

	for (uint32_t i = 0; i < count && held < wanted; i++) {
		uint32_t here = node_holds(trial, kind, nodes[i]);

		here = MIN(here, wanted - held);
		if (here > 0)
			trial_pick(trial, nodes[i], kind, 0, here);
		held += here;
	}
	return held >= kind->count;
}

static bool
fit_packed(struct trial *trial, const struct demand *demand, uint32_t node)
{
	struct amounts room;

	if (!trial_room(trial, node, &room))
		return false;
	for (const struct kind *kind = demand->kinds; kind < demand->kinds + demand->count;
		kind++) {
		if (trial_holds(trial, kind, node, &room) < kind->count)
			return false;
		amounts_take(&room, kind, kind->count);
	}
	for (uint32_t k = 0; k < demand->count; k++)
		trial_pick(trial, node, &demand->kinds[k], 0, demand->kinds[k].count);
	return true;
}

static bool
fit_chunks(struct trial *trial, const struct demand *demand, const uint32_t *nodes, uint32_t count)
{
	trial->picked = 0;
	if (!trial->pack)
		return demand->count == 1 ? fit_alike(trial, demand->kinds, nodes, count)
					  : trial_search(trial, demand, nodes, count);
	for (uint32_t i = 0; i < count; i++)
		if (fit_packed(trial, demand, nodes[i]))
			return true;
	return false;
}

static int
roomiest_first(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	return a->ranks != b->ranks ? (int)b->ranks - (int)a->ranks
				    : (int)a->position - (int)b->position;
}

static void
pick_ranks(struct trial *trial, uint32_t node, uint32_t ranks)
{
	struct kind kind = shape_fluid_kind(trial->shape, ranks);

	trial_pick(trial, node, &kind, 0, 1);
}

/* The roomiest nodes are the fewest. What is left over goes on the first that has room. */
static bool
fit_fewest(struct trial *trial, const uint32_t *nodes, uint32_t count)
{
	struct holder *holders = xreallocarray(NULL, count, sizeof *holders), *last = NULL;
	uint32_t left = trial->demand.units, found = 0, next = 0;
	bool fits;

	trial->picked = 0;
	for (uint32_t i = 0; i < count && last == NULL; i++) {
		holders[found] = (struct holder){ nodes[i], i, node_holds_ranks(trial, nodes[i]) };
		if (holders[found].ranks == left)
			last = &holders[found];
		found += holders[found].ranks > 0;
	}
	if (last == NULL && !trial->pack) {
		qsort(holders, found, sizeof *holders, roomiest_first);
		for (; next < found && holders[next].ranks < left; left -= holders[next++].ranks)
			pick_ranks(trial, holders[next].node, holders[next].ranks);
		for (; next < found && holders[next].ranks >= left; next++)
			if (last == NULL || holders[next].position < last->position)
				last = &holders[next];
	}
	if ((fits = last != NULL))
		pick_ranks(trial, last->node, left);
	free(holders);
	return fits;
}

/* --nodes MIN-MAX with a number of processes: spread over as many nodes as will take a part. */
static bool
fit_widest(struct trial *trial, const uint32_t *nodes, uint32_t count)
{
	struct kind kinds[2] = { *trial->demand.kinds };
	uint32_t least = kinds->count;

	kinds->count = MIN(trial->most, trial->demand.units);
	for (uint32_t n = trial_kind_capacity(trial, kinds, nodes, count); n >= least; n--) {
		struct demand demand = shape_demand(trial->shape, n, kinds);

		if (fit_chunks(trial, &demand, nodes, count))
			return true;
	}
	return false;
}

bool
trial_fit(struct trial *trial, const uint32_t *nodes, uint32_t count)
{
	if (!trial->fluid)
		return fit_chunks(trial, &trial->demand, nodes, count);
	return trial->most > 0 ? fit_widest(trial, nodes, count) : fit_fewest(trial, nodes, count);
}
