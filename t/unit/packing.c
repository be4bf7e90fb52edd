/* Fills a few hundred nodes with unlike chunks at random, and has the placer find a way again. */
#include <stdio.h>

#include "base/units.h"
#include "cluster.h"
#include "model/share.h"
#include "sched/place.h"

enum { NODES = 240, KINDS = 6, ROUNDS = 40 };

static const struct hardware machines[] = { { .cores = 32, .mem = 128 * GIB },
	{ .cores = 48, .mem = 192 * GIB }, { .cores = 24, .mem = 256 * GIB } };

struct chunk {
	unsigned count, cores, gigabytes;
};

/* Takes chunks until twenty in a row have not fitted, and adds them to the total. */
static void
fill(struct hardware room, struct chunk *chunks, unsigned kinds, struct share *total)
{
	for (int misses = 0; misses < 20; misses++) {
		struct chunk *chunk = &chunks[below(kinds)];

		if (chunk->cores > room.cores || chunk->gigabytes * GIB > room.mem)
			continue;
		room.cores -= chunk->cores;
		room.mem -= chunk->gigabytes * GIB;
		total->cores += chunk->cores;
		total->mem += chunk->gigabytes * GIB;
		total->ranks++;
		chunk->count++;
		misses = 0;
	}
}

static void
check(const struct state *state, const char *request, struct share left)
{
	struct placer *placer = placer_new(state);
	struct view *view = view_new(placer);
	struct ask ask = { .shape = shape_of(placer, request, "batch"), .view = view };
	bool taken[NODES] = { 0 };
	struct placement placement;

	view_idle(view);
	if (!place(placer, &ask, &placement))
		errx(1, "not placed: %s", request);
	for (uint32_t i = 0; i < placement.count; i++) {
		const struct share *share = &placement.shares[i];

		CHECK(!taken[share->node]);
		CHECK(share_fits(state_node(state, share->node), &(struct share){ 0 }, share));
		taken[share->node] = true;
		left.cores -= share->cores;
		left.mem -= share->mem;
		left.ranks -= share->ranks;
	}
	CHECK(left.cores == 0 && left.mem == 0 && left.ranks == 0);
	placer_free(placer);
}

int
main(void)
{
	for (unsigned seed = 1; seed <= ROUNDS; seed++) {
		unsigned kinds = 2 + seed % (KINDS - 1), models = 1 + seed % COUNT(machines);
		struct chunk chunks[KINDS];
		struct buf request = { 0 };
		struct share total = { 0 };
		struct state state;

		srandom(seed);
		cluster_begin(&state);
		for (unsigned k = 0; k < kinds; k++)
			chunks[k] = (struct chunk){ 0, 2 + below(16), 2 + below(69) };
		for (unsigned node = 0; node < NODES; node++) {
			cluster_add(&state, machines[node * models / NODES], "", "");
			fill(machines[node * models / NODES], chunks, kinds, &total);
		}
		for (unsigned k = 0; k < kinds; k++)
			buf_printf(&request, "%s%u:ncpus=%u:mem=%ugb", k == 0 ? "select=" : "+",
				chunks[k].count, chunks[k].cores, chunks[k].gigabytes);
		check(&state, request.data, total);
		buf_free(&request);
		state_free(&state);
	}
	return 0;
}
