/*
 * Compares the placer with brute force. On a small random cluster every way to put the chunks on
 * the nodes is tried, and the rules of creel-placement(7) are applied to the ways that work.
 */
#include <stdio.h>

#include "base/units.h"
#include "cluster.h"
#include "model/share.h"
#include "sched/pset.h"

enum { NODES = 6, CHUNKS = 5, TERMS = 3, VALUES = 4, UNSET = -1, ALL = (1 << NODES) - 1 };

/* Sets of nodes are bit masks. A label has one for each value, then one for the nodes without. */
struct world {
	struct state state;
	unsigned nodes, sw[VALUES + 1], rack[VALUES + 1], ssd;
	struct share used[NODES];
	int only_explicit, do_not_span;
	bool site_key, own_group, exclusive;
	enum arrangement arrangement;
	struct wish {
		unsigned count, cores, mem, gpus, licences;
		bool ssd, grouped;
	} terms[TERMS];
	unsigned term_count, chunks, term_of[CHUNKS];
	struct buf request;
};

static const char *trying;

#define EXPECT(condition) \
	((condition) ? (void)0 : errx(1, "line %d: not true: %s: %s", __LINE__, #condition, trying))

static void
label_node(struct buf *labels, const char *key, unsigned *sets, unsigned node, unsigned values)
{
	if (values == 0)
		sets[VALUES] |= 1 << node;
	for (unsigned value = 0; value < VALUES; value++)
		if (values >> value & 1) {
			sets[value] |= 1 << node;
			buf_printf(labels, "%s%s=%u", labels->length > 0 ? "," : "", key, value);
		}
}

static void
invent_node(struct world *world, unsigned node)
{
	struct hardware has = {
		.cores = 1 + below(8), .gpus = below(2) * below(3), .mem = (1 + below(8)) * GIB
	};
	unsigned licences = below(4), switches = below(5) > 0 ? 1 << below(VALUES) : 0;
	struct share *used = &world->used[node];
	struct buf labels = { 0 };
	char resources[16];

	label_node(&labels, "sw", world->sw, node, below(5) > 0 ? switches : below(1 << VALUES));
	label_node(&labels, "rack", world->rack, node, below(3));
	if (below(3) > 0) {
		world->ssd |= 1 << node;
		buf_join(&labels, ',', "ssd=true");
	}
	snprintf(resources, sizeof resources, "lic=%u", licences);
	cluster_add(&world->state, has, buf_text(&labels), resources);
	buf_free(&labels);
	*used = (struct share){ .node = node };
	if (below(3) > 0)
		return;
	used->cores = 1 + below(has.cores);
	for (unsigned i = 0, first = below(has.cores); i < used->cores; i++)
		coreset_add(&used->chosen, (first + i) % has.cores);
	used->mem = below(has.mem / GIB + 1) * GIB;
	used->gpus = below(1 << has.gpus);
	used->resources[0] = below(licences + 1);
}

static void
invent_request(struct world *world)
{
	static const char *const arrangements[] = { "free", "pack", "scatter" };

	world->arrangement = below(6) == 0 ? ARRANGE_PACK : below(2) * ARRANGE_SCATTER;
	world->exclusive = below(5) == 0;
	world->own_group = below(3) == 0;
	buf_printf(&world->request, "place=%s%s%s select=", arrangements[world->arrangement],
		world->exclusive ? ":excl" : "", world->own_group ? ":group=sw" : "");
	for (unsigned left = 1 + below(TERMS); left > 0 && world->chunks < CHUNKS; left--) {
		struct wish *term = &world->terms[world->term_count];

		*term = (struct wish){ 1 + below(MIN(3, CHUNKS - world->chunks)), 1 + below(4),
			below(2) * below(4), below(8) == 0, below(6) == 0, below(5) == 0,
			below(6) == 0 };
		buf_printf(&world->request, "%s%u:ncpus=%u:mem=%ugb:ngpus=%u:lic=%u%s%s",
			world->term_count > 0 ? "+" : "", term->count, term->cores, term->mem,
			term->gpus, term->licences, term->ssd ? ":ssd=true" : "",
			term->grouped ? ":group=rack" : "");
		for (unsigned i = 0; i < term->count; i++)
			world->term_of[world->chunks++] = world->term_count;
		world->term_count++;
	}
}

static void
invent(struct world *world)
{
	*world = (struct world){ .nodes = 2 + below(NODES - 1) };
	cluster_begin(&world->state);
	for (unsigned node = 0; node < world->nodes; node++)
		invent_node(world, node);
	if ((world->site_key = below(3) > 0))
		cluster_set(&world->state, "scheduler.node_group_key", "sw");
	if ((world->only_explicit = (int)below(3) - 1) != UNSET)
		cluster_set(&world->state, "scheduler.only_explicit_psets",
			world->only_explicit ? "1" : "0");
	if ((world->do_not_span = (int)below(3) - 1) != UNSET)
		cluster_set(&world->state, "scheduler.do_not_span_psets",
			world->do_not_span ? "1" : "0");
	invent_request(world);
}

static bool
inside(unsigned part, unsigned whole)
{
	return (part & ~whole) == 0;
}

static bool
term_groups_hold(const struct world *world, const unsigned *at)
{
	for (unsigned term = 0; term < world->term_count; term++) {
		unsigned nodes = 0, sets = VALUES + (world->only_explicit == 0), set = 0;

		for (unsigned chunk = 0; chunk < world->chunks; chunk++)
			nodes |= (world->term_of[chunk] == term) << at[chunk];
		while (set < sets && !inside(nodes, world->rack[set]))
			set++;
		if (world->terms[term].grouped && set == sets)
			return false;
	}
	return true;
}

/* Whether this chunk can join those before it. */
static bool
chunk_fits(const struct world *world, bool idle, const unsigned *at, unsigned last)
{
	const struct node *node = state_node(&world->state, at[last]);
	struct share sum = idle ? (struct share){ 0 } : world->used[at[last]];
	unsigned gpus = __builtin_popcountll(sum.gpus), here = 0;

	if ((world->exclusive && sum.cores > 0) ||
		(world->terms[world->term_of[last]].ssd && !(world->ssd >> at[last] & 1)))
		return false;
	for (unsigned chunk = 0; chunk <= last; chunk++) {
		const struct wish *term = &world->terms[world->term_of[chunk]];

		if (at[chunk] != at[last])
			continue;
		here++;
		sum.cores += term->cores;
		sum.mem += term->mem * GIB;
		sum.resources[0] += term->licences;
		gpus += term->gpus;
	}
	return sum.cores <= node->has.cores && sum.mem <= node->has.mem && gpus <= node->has.gpus &&
		sum.resources[0] <= node->resources[0] &&
		(world->arrangement != ARRANGE_SCATTER || here == 1) &&
		(world->arrangement != ARRANGE_PACK || here == last + 1);
}

/* Has a bit for each set of nodes that some placement takes exactly. */
static uint64_t
every_way(const struct world *world, bool idle, unsigned *at, unsigned chunk, unsigned nodes)
{
	uint64_t ways = 0;

	if (chunk == world->chunks)
		return (uint64_t)term_groups_hold(world, at) << nodes;
	for (at[chunk] = 0; at[chunk] < world->nodes; at[chunk]++)
		if (chunk_fits(world, idle, at, chunk))
			ways |= every_way(world, idle, at, chunk + 1, nodes | 1 << at[chunk]);
	return ways;
}

static bool
fits_in(uint64_t ways, unsigned nodes)
{
	for (unsigned taken = 1; taken <= ALL; taken++)
		if ((ways >> taken & 1) && inside(taken, nodes))
			return true;
	return false;
}

static unsigned
cores_of(const struct world *world, unsigned nodes)
{
	unsigned cores = 0;

	for (unsigned node = 0; node < world->nodes; node++)
		cores += (nodes >> node & 1) * state_node(&world->state, node)->has.cores;
	return cores;
}

/* The cores of the smallest of the first so many sets that fits; 0 if none does. */
static unsigned
smallest_fit(const struct world *world, uint64_t ways, unsigned sets)
{
	unsigned least = 0;

	for (unsigned set = 0; set < sets; set++)
		if (fits_in(ways, world->sw[set]) &&
			(least == 0 || cores_of(world, world->sw[set]) < least))
			least = cores_of(world, world->sw[set]);
	return least;
}

/* The fewest of the first so many sets that fit together; 0 if all do not. */
static int
fewest_fit(const struct world *world, uint64_t ways, unsigned sets)
{
	int fewest = 0;

	for (unsigned some = 1; some < 1u << sets; some++) {
		unsigned nodes = 0;

		for (unsigned set = 0; set < sets; set++)
			nodes |= (some >> set & 1) * world->sw[set];
		if (fits_in(ways, nodes) && (fewest == 0 || __builtin_popcount(some) < fewest))
			fewest = __builtin_popcount(some);
	}
	return fewest;
}

/* Checks the shares by themselves, and returns their nodes. */
static unsigned
check_shares(const struct world *world, const struct placement *placement)
{
	struct share sum = { 0 };
	unsigned nodes = 0, gpus = 0, ranks = 0;

	for (const struct share *share = placement->shares;
		share < placement->shares + placement->count; share++) {
		const struct node *node = state_node(&world->state, share->node);

		EXPECT(!(nodes >> share->node & 1) &&
			share_fits(node, &world->used[share->node], share));
		EXPECT(coreset_count(&share->chosen) == share->cores);
		EXPECT(!world->exclusive || share->cores == node->has.cores);
		nodes |= 1 << share->node;
		gpus += __builtin_popcountll(share->gpus);
		ranks += share->ranks;
		share_add(&sum, share);
	}
	for (unsigned chunk = 0; chunk < world->chunks; chunk++) {
		const struct wish *term = &world->terms[world->term_of[chunk]];

		sum.cores -= term->cores;
		sum.mem -= term->mem * GIB;
		sum.resources[0] -= term->licences;
		gpus -= term->gpus;
	}
	EXPECT(sum.mem == 0 && sum.resources[0] == 0 && ranks == world->chunks);
	EXPECT(world->exclusive || (sum.cores == 0 && gpus == 0));
	return nodes;
}

/* The nodes of the sets of sw that are named, and how many those are. */
static int
named_sets(const struct world *world, const char *names, unsigned *nodes)
{
	static const char *const all[] = { "sw=0", "sw=1", "sw=2", "sw=3", "sw=\"\"" };
	int count = 0;

	for (unsigned set = 0; set <= VALUES; set++)
		if (list_has(names, all[set])) {
			*nodes |= world->sw[set];
			count++;
		}
	return count;
}

enum outcome_seen { STARTS, SPANS, WAITS, NEVER, OUTCOMES };

static enum outcome_seen
check_sets(const struct world *world, uint64_t now, uint64_t ever, const struct placement *placed)
{
	bool explicit = world->only_explicit == UNSET ? world->own_group : world->only_explicit;
	bool no_span = world->do_not_span == UNSET ? world->own_group : world->do_not_span;
	unsigned sets = VALUES + !explicit, named = 0;
	unsigned spanned = VALUES + !(explicit && world->only_explicit == UNSET);
	int count = placed != NULL ? named_sets(world, placed->pset, &named) : 0, fewest;

	EXPECT(placed == NULL || inside(check_shares(world, placed), named));
	if (no_span || smallest_fit(world, ever, sets) > 0) {
		EXPECT((placed != NULL) == (smallest_fit(world, now, sets) > 0));
		if (placed == NULL)
			return smallest_fit(world, ever, sets) > 0 ? WAITS : NEVER;
		if (world->only_explicit == UNSET && named != world->sw[VALUES])
			sets = VALUES;
		if (world->only_explicit == UNSET && named == world->sw[VALUES] &&
			placed->count > 1)
			EXPECT(smallest_fit(world, now, VALUES) == 0);
		EXPECT(count == 1 && cores_of(world, named) == smallest_fit(world, now, sets));
		return STARTS;
	}
	if (world->only_explicit == 0 || (fewest = fewest_fit(world, now, VALUES)) == 0)
		fewest = fewest_fit(world, now, spanned);
	EXPECT(count == fewest);
	return count > 0 ? SPANS : fewest_fit(world, ever, spanned) > 0 ? WAITS : NEVER;
}

static enum outcome_seen
check(const struct world *world)
{
	unsigned at[CHUNKS];
	uint64_t now = every_way(world, false, at, 0, 0), ever = every_way(world, true, at, 0, 0);
	struct placer *placer = placer_new(&world->state);
	struct view *view = view_new(placer);
	struct error e;
	struct ask ask = { .shape = shape_of(placer, world->request.data, "batch"), .view = view };
	enum outcome_seen outcome = now != 0 ? STARTS : ever != 0 ? WAITS : NEVER;
	struct placement placement;
	struct buf why = { 0 };
	bool placed;

	/* Asking first makes the view keep sums, which the shares must then update. */
	view_now(view, 0);
	place(placer, &ask, NULL);
	for (unsigned node = 0; node < world->nodes; node++)
		view_take(view, &world->used[node]);
	placed = place(placer, &ask, &placement);
	EXPECT(!placed || (now >> check_shares(world, &placement) & 1));
	if (world->site_key || world->own_group)
		outcome = check_sets(world, now, ever, placed ? &placement : NULL);
	EXPECT(placed == (outcome == STARTS || outcome == SPANS) &&
		place(placer, &ask, NULL) == placed);
	EXPECT((place_admit(placer, &ask, &e) == -1) == (outcome == NEVER));
	if (!placed)
		place_explain(placer, &ask, &why);
	EXPECT(placed || why.length > 0);
	buf_free(&why);
	placer_free(placer);
	return outcome;
}

int
main(int argc, char *argv[])
{
	unsigned seen[OUTCOMES] = { 0 }, rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 10000;
	struct world world;

	for (unsigned seed = 1; seed <= rounds; seed++) {
		char *what;

		srandom(seed);
		invent(&world);
		trying = what = xasprintf("seed %u, %s", seed, world.request.data);
		seen[check(&world)]++;
		free(what);
		buf_free(&world.request);
		state_free(&world.state);
	}
	printf("%u start, %u span, %u wait, %u never\n", seen[STARTS], seen[SPANS], seen[WAITS],
		seen[NEVER]);
	for (int outcome = 0; outcome < OUTCOMES; outcome++)
		CHECK(seen[outcome] > rounds / 50);
	return 0;
}
