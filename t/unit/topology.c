/*
 * Random topologies on random, unlike, partly busy nodes: the count is exact, no bound is broken,
 * the fewest nodes are taken, and what is launched sits on what was allocated.
 */
#include <stdio.h>

#include "base/text.h"
#include "cluster.h"
#include "model/share.h"
#include "sched/place.h"
#include "sched/topology.h"

enum { NODES = 5, SOCKETS = 4, CORES = 16 };
enum form { FEWEST, SPREAD, RANGE, SELECT, FORMS };

struct world {
	struct state state;
	unsigned nodes;
	struct share used[NODES];
	enum form form;
	struct term term;
	struct request request;
};

static const char *trying;

#define EXPECT(condition) \
	((condition) ? (void)0 : errx(1, "line %d: not true: %s: %s", __LINE__, #condition, trying))

static unsigned
sometimes(unsigned most)
{
	return below(2) * (1 + below(most));
}

static struct topology
invent_topology(unsigned most)
{
	return (struct topology){ 1 + below(most), sometimes(8), sometimes(5), sometimes(3),
		below(2) * sometimes(3), below(2) };
}

static void
invent(struct world *world)
{
	*world = (struct world){ .nodes = 1 + below(NODES), .form = below(FORMS) };
	cluster_begin(&world->state);
	for (unsigned node = 0; node < world->nodes; node++) {
		struct hardware has = { .sockets = 1 + below(SOCKETS) };
		struct share *used = &world->used[node];

		has.cores = has.sockets * (1 + below(CORES / SOCKETS));
		cluster_add(&world->state, has, "", "");
		used->node = node;
		for (unsigned busy = sometimes(has.cores); busy > 0; busy--)
			coreset_add(&used->chosen, below(has.cores));
		used->cores = coreset_count(&used->chosen);
	}
	world->term.count = world->form == FEWEST ? 0 : 1 + below(3);
	world->term.cores = world->form == SELECT ? 1 + below(6) : below(2) * sometimes(8);
	world->request = (struct request){ &world->term, 1, world->form != SELECT,
		world->form == RANGE ? world->term.count + below(3) : 0,
		.topology = invent_topology(16) };
}

/* Counts by adding one seat at a time, wherever that holds the most. */
static unsigned
ranks_held(const struct world *world, unsigned node)
{
	const struct topology *topology = &world->request.topology;
	const struct hardware *has = &state_node(&world->state, node)->has;
	unsigned sockets = topology->per_slot > 0 ? has->sockets : 1,
		 width = MAX(topology->threads, 1);
	unsigned spare[SOCKETS] = { 0 }, seated[SOCKETS] = { 0 }, held = 0;

	if (world->term.cores > has->cores - world->used[node].cores)
		return 0;
	for (unsigned core = 0; core < has->cores; core++)
		spare[core * sockets / has->cores] += !coreset_has(&world->used[node].chosen, core);
	for (unsigned seats = (world->term.cores > 0 ? world->term.cores : CORES) / width;
		seats > 0; seats--) {
		unsigned best = 0, gain = 0;

		for (unsigned socket = 0; socket < sockets; socket++) {
			unsigned more = spare[socket] >= width ? MAX(topology->per_core, 1) : 0;

			if (topology->per_slot > 0)
				more = MIN(more, topology->per_slot - seated[socket]);
			best = more > gain ? socket : best;
			gain = MAX(gain, more);
		}
		spare[best] -= gain > 0 ? width : 0;
		seated[best] += gain;
		held += gain;
	}
	return topology->per_machine > 0 ? MIN(held, topology->per_machine) : held;
}

/* Tries every choice of nodes, for the number that the job should take; 0 if it cannot start. */
static unsigned
nodes_expected(const struct world *world)
{
	unsigned processes = world->request.topology.processes, expected = 0;

	for (unsigned some = 1; some < 1u << world->nodes; some++) {
		unsigned count = __builtin_popcount(some), room = 0, roomy = 0, cramped = 0;

		for (unsigned node = 0; node < world->nodes; node++)
			if (some >> node & 1) {
				room += ranks_held(world, node);
				roomy += ranks_held(world, node) > processes / count;
				cramped += ranks_held(world, node) < processes / count;
			}
		if (world->form == FEWEST && room >= processes &&
			(expected == 0 || count < expected))
			expected = count;
		if (world->form != FEWEST && count <= processes && cramped == 0 &&
			roomy >= processes % count && count >= world->term.count &&
			count <= MAX(world->term.count, world->request.max_nodes))
			expected = MAX(expected, count);
	}
	return expected;
}

static void
check_layout(const struct state *state, const struct request *request, const struct share *shares,
	unsigned count)
{
	const struct topology *topology = &request->topology;
	unsigned on_node[NODES] = { 0 }, on_socket[NODES][SOCKETS] = { 0 },
		 on_core[NODES][CORES] = { 0 };
	struct pool pool = { 0 };
	struct layout layout = topology_layout(state, request, shares, count, &pool);

	EXPECT(layout.count == topology->processes);
	for (const struct rank *rank = layout.ranks; rank < layout.ranks + layout.count; rank++) {
		const struct hardware *has = &state_node(state, rank->node)->has;

		EXPECT(shares[rank->share].node == rank->node &&
			rank->local == on_node[rank->node]++);
		EXPECT(topology->per_machine == 0 || rank->local < topology->per_machine);
		EXPECT(topology->per_slot == 0 ||
			++on_socket[rank->node][rank->socket] <= topology->per_slot);
		EXPECT(coreset_count(&rank->cores) == MAX(topology->threads, 1) &&
			rank->threads == topology->threads);
		for (unsigned core = 0; core < CORES; core++) {
			if (!coreset_has(&rank->cores, core))
				continue;
			EXPECT(coreset_has(&shares[rank->share].chosen, core));
			EXPECT(++on_core[rank->node][core] <= MAX(topology->per_core, 1));
			EXPECT(topology->per_slot == 0 ||
				core * has->sockets / has->cores == rank->socket);
		}
		if (rank > layout.ranks)
			EXPECT(topology->cyclic ? rank->local >= rank[-1].local
						: rank->share >= rank[-1].share);
	}
	for (unsigned i = 0; i < count; i++)
		EXPECT(on_node[shares[i].node] == shares[i].ranks);
	pool_free(&pool);
}

static void
check_placement(const struct world *world, const struct placement *placement)
{
	unsigned even = world->request.topology.processes / placement->count;
	struct request step = { .topology = invent_topology(6) };
	struct share shares[NODES];
	struct error e;

	for (unsigned i = 0; i < placement->count; i++) {
		const struct share *share = &placement->shares[i];

		EXPECT(share_fits(
			state_node(&world->state, share->node), &world->used[share->node], share));
		EXPECT(world->form == FEWEST || world->form == SELECT || share->ranks - even <= 1);
		EXPECT(world->form == SELECT || world->term.cores == 0 ||
			share->cores == world->term.cores);
		shares[i] = *share;
	}
	check_layout(&world->state, &world->request, shares, placement->count);
	if (topology_spread(
		    &world->state, &step.topology, shares, placement->count, below(2), &e) == 0)
		check_layout(&world->state, &step, shares, placement->count);
}

/* Returns whether the job starts. */
static bool
check(struct world *world, const char *text)
{
	struct placer *placer = placer_new(&world->state);
	struct view *view = view_new(placer);
	struct placement placement = { 0 };
	struct ask ask = { .shape = shape_of(placer, text, "batch"), .view = view };

	view_now(view, 0);
	for (unsigned node = 0; node < world->nodes; node++)
		view_take(view, &world->used[node]);
	if (place(placer, &ask, &placement))
		check_placement(world, &placement);
	EXPECT(world->form == SELECT || placement.count == nodes_expected(world));
	placer_free(placer);
	return placement.count > 0;
}

int
main(int argc, char *argv[])
{
	unsigned started[FORMS] = { 0 }, rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 10000;
	struct world world;

	for (unsigned seed = 1; seed <= rounds; seed++) {
		struct buf text = { 0 };
		char *what;

		srandom(seed);
		invent(&world);
		request_format(&text, &world.request);
		trying = what = xasprintf("seed %u, %s", seed, text.data);
		started[world.form] += check(&world, text.data);
		free(what);
		buf_free(&text);
		state_free(&world.state);
	}
	printf("started: %u on the fewest nodes, %u spread, %u in a range, %u in chunks\n",
		started[FEWEST], started[SPREAD], started[RANGE], started[SELECT]);
	for (int form = 0; form < FORMS; form++)
		CHECK(started[form] > rounds / 50);
	return 0;
}
