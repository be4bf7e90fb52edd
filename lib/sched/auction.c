/*
 * Packs many unlike chunks where the exact search is slow. Each kind has a price, each node takes
 * the load that pays best, and a kind gets cheaper as it is placed, so that all run out together.
 * What a round leaves over starts the next one dearer. A failure here proves nothing.
 */
#include "sched/placer.h"

enum { LOADS_PER_NODE = 2000, ROUNDS = 64, ELASTICITY = 3 };

struct lot {
	uint32_t left, taken, best;
	double price;
};

struct auction {
	struct trial *trial;
	const struct demand *demand;
	struct lot lots[BATCHES_MAX];
	uint32_t node;
	struct amounts room;
	double best_pay;
	uint64_t loads, loads_max;
};

/* Near enough to exp(), which would have every submit load the maths library. */
static double
compound(double rate)
{
	double factor = 1 + rate / 65536;

	for (int i = 0; i < 16; i++)
		factor *= factor;
	return factor;
}

/* Tries the ways to fill the node's room with the kinds from this one on. */
static void
bid(struct auction *auction, uint32_t k, double pay)
{
	const struct kind *kind = &auction->demand->kinds[k];
	struct lot *lot = &auction->lots[k];
	bool last = k + 1 == auction->demand->count;

	lot->taken = trial_holds(auction->trial, kind, auction->node, &auction->room);
	lot->taken = MIN(lot->taken, lot->left);
	auction->loads++;
	if (last && (pay += lot->taken * lot->price) > auction->best_pay) {
		auction->best_pay = pay;
		for (uint32_t i = 0; i <= k; i++)
			auction->lots[i].best = auction->lots[i].taken;
	}
	for (; !last && auction->loads < auction->loads_max; lot->taken--) {
		amounts_take(&auction->room, kind, lot->taken);
		bid(auction, k + 1, pay + lot->taken * lot->price);
		amounts_take(&auction->room, kind, -(int64_t)lot->taken);
		if (lot->taken == 0)
			break;
	}
}

/* Returns how many chunks the node took. */
static uint32_t
sell(struct auction *auction, uint32_t node)
{
	uint32_t sold = 0;

	auction->node = node;
	auction->best_pay = 0;
	auction->loads_max = auction->loads + LOADS_PER_NODE;
	if (trial_room(auction->trial, node, &auction->room))
		bid(auction, 0, 0);
	for (uint32_t k = 0; auction->best_pay > 0 && k < auction->demand->count; k++) {
		const struct kind *kind = &auction->demand->kinds[k];
		struct lot *lot = &auction->lots[k];

		if (lot->best > 0)
			trial_pick(auction->trial, node, kind, k, lot->best);
		lot->price *= compound(-(double)ELASTICITY * lot->best / kind->count);
		lot->left -= lot->best;
		sold += lot->best;
	}
	return sold;
}

bool
trial_auction(
	struct trial *trial, const struct demand *demand, const uint32_t *nodes, uint32_t count)
{
	/* A prime above any count: in steps of it, unlike nodes come well mixed, and each once. */
	const uint64_t stride = 2654435761;
	struct auction auction = { .trial = trial, .demand = demand };
	uint32_t left = demand->units;

	for (uint32_t k = 0; k < demand->count; k++)
		auction.lots[k].price = demand->kinds[k].each.of[CORES];
	for (int round = 0; left > 0 && round < ROUNDS && auction.loads < SEARCH_STEPS_MAX;
		round++) {
		trial->picked = 0;
		left = demand->units;
		for (uint32_t k = 0; k < demand->count; k++) {
			auction.lots[k].left = demand->kinds[k].count;
			auction.lots[k].price *= compound(ELASTICITY);
		}
		for (uint32_t i = 0; left > 0 && i < count; i++)
			left -= sell(&auction, nodes[i * stride % count]);
	}
	if (left > 0)
		trial->picked = 0;
	return left == 0;
}
