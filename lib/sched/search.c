/*
 * The exact search for unlike chunks. It walks a table of nodes by kinds, filling each cell with
 * as many chunks as fit, and steps back to take fewer when the nodes that are left cannot hold
 * the rest. What remains to be placed on reaching a node is all that matters from there on, so
 * a dead end is remembered by that, and never entered twice. Scattered chunks need no such walk:
 * giving each a node is a matching, found by moving chunks aside.
 */
#include "sched/placer.h"

enum { DEAD_ENDS = 1 << 15, CELLS_MAX = 1 << 23, STEPS_BEFORE_AUCTION = 20000 };

struct column {
	const struct kind *kind;
	uint32_t left;
	uint64_t supply;   /* how many of its chunks all nodes hold */
	uint32_t next_row; /* of a matching: those before it are taken, or do not suit */
	uint64_t weight;   /* in the hash of what remains */
};

struct row {
	uint32_t node;
	struct cell *matched;
	struct amounts room;
	double beyond[CHUNKS + 1]; /* the room on this node and those after it */
};

struct cell {
	uint32_t taken;
	uint32_t beyond; /* how many of its kind this node and those after it hold */
};

struct search {
	struct trial *trial;
	struct column columns[BATCHES_MAX];
	struct row *rows; /* there is an empty one after the last, here and in cells */
	struct cell *cells;
	uint32_t width, height;
	uint32_t settled; /* where a walk paused: the cells from here on are empty */
	uint64_t *dead_ends;
};

static uint64_t
scramble(uint64_t number)
{
	number = (number + 1) * 0x9e3779b97f4a7c15;
	number = (number ^ number >> 31) * 0xd6e8feb86659fd93;
	return number ^ number >> 32;
}

/* Kinds with the least to spare choose first, which mostly leaves nothing to take back. */
static int
scarcest_first(const void *left, const void *right)
{
	const struct column *a = left, *b = right;
	double spare = (double)a->supply * b->left - (double)b->supply * a->left;

	return spare != 0 ? (spare < 0 ? -1 : 1) : (int)(a->kind - b->kind);
}

/* Lists the nodes that are of any use. False if some kind alone is too much for them. */
static bool
rows_make(struct search *search, const uint32_t *nodes, uint32_t count)
{
	search->rows = xreallocarray(NULL, count + 1, sizeof *search->rows);
	for (uint32_t i = 0; i < count; i++) {
		struct row *row = &search->rows[search->height];
		bool useful = false;

		*row = (struct row){ .node = nodes[i] };
		if (!trial_room(search->trial, row->node, &row->room))
			continue;
		for (struct column *at = search->columns; at < search->columns + search->width;
			at++) {
			uint32_t held = trial_holds(search->trial, at->kind, row->node, &row->room);

			at->supply += held;
			useful |= held > 0;
		}
		search->height += useful;
	}
	search->rows[search->height] = (struct row){ 0 };
	for (uint32_t k = 0; k < search->width; k++)
		if (search->columns[k].supply < search->columns[k].left)
			return false;
	return true;
}

static void
cells_make(struct search *search)
{
	uint32_t width = search->width;

	qsort(search->columns, width, sizeof *search->columns, scarcest_first);
	search->cells = xcalloc((size_t)(search->height + 1) * width, sizeof *search->cells);
	for (uint32_t i = search->height; i-- > 0;) {
		struct row *row = &search->rows[i];
		struct cell *cells = &search->cells[i * width];

		for (int a = 0; a <= CHUNKS; a++)
			row->beyond[a] = row[1].beyond[a] + MAX(row->room.of[a], 0);
		for (uint32_t k = 0; k < width; k++) {
			const struct kind *kind = search->columns[k].kind;
			uint32_t held = trial_holds(search->trial, kind, row->node, &row->room);

			cells[k].beyond = MIN(cells[width + k].beyond + held, kind->count);
		}
	}
}

static uint64_t
remainder_hash(const struct search *search, uint32_t row)
{
	uint64_t hash = row;

	for (uint32_t k = 0; k < search->width; k++)
		hash += search->columns[k].weight * search->columns[k].left;
	return scramble(hash) | 1;
}

/* Whether the nodes from this one on may hold what remains. */
static bool
promising(const struct search *search, uint32_t row)
{
	const struct row *before = row > 0 ? &search->rows[row - 1] : NULL;
	double needed[CHUNKS + 1] = { 0 };
	uint64_t hash;

	for (const struct column *at = search->columns; at < search->columns + search->width;
		at++) {
		if (at->left == 0)
			continue;
		/* Leaving room unused never helps, and the fuller way was tried first. */
		if (before != NULL &&
			trial_holds(search->trial, at->kind, before->node, &before->room))
			return false;
		for (int a = 0; a <= CHUNKS; a++)
			needed[a] += (double)at->kind->each.of[a] * at->left;
	}
	for (int a = 0; a <= CHUNKS; a++)
		if (needed[a] > search->rows[row].beyond[a])
			return false;
	hash = remainder_hash(search, row);
	return search->dead_ends == NULL || search->dead_ends[hash / 2 % DEAD_ENDS] != hash;
}

static void
dead_end(struct search *search, uint32_t row)
{
	uint64_t hash = remainder_hash(search, row);

	if (search->dead_ends == NULL)
		search->dead_ends = xcalloc(DEAD_ENDS, sizeof *search->dead_ends);
	search->dead_ends[hash / 2 % DEAD_ENDS] = hash;
}

/* Puts so many chunks in a cell, and says whether later nodes hold the rest of that kind. */
static bool
cell_set(struct search *search, uint32_t at, uint32_t taken)
{
	struct column *column = &search->columns[at % search->width];
	int64_t more = (int64_t)taken - search->cells[at].taken;

	if (more != 0)
		amounts_take(&search->rows[at / search->width].room, column->kind, more);
	column->left -= more;
	search->cells[at].taken = taken;
	return column->left <= search->cells[at + search->width].beyond;
}

static bool
cell_fill(struct search *search, uint32_t at)
{
	const struct column *column = &search->columns[at % search->width];
	const struct row *row = &search->rows[at / search->width];
	uint32_t held = 0;

	if (column->left > 0)
		held = trial_holds(search->trial, column->kind, row->node, &row->room);
	return cell_set(search, at, MIN(held, column->left));
}

/* UNKNOWN once the trial has taken back so many steps; it can then be called again. */
static enum answer
walk(struct search *search, uint64_t steps)
{
	uint32_t width = search->width, end = search->height * width, at = search->settled;
	bool onward = at == 0 && promising(search, 0);

	while (onward ? at < end : at > 0) {
		if (onward) {
			onward = cell_fill(search, at++);
		} else if (++search->trial->steps > steps) {
			search->settled = at;
			return UNKNOWN;
		} else {
			uint32_t taken = search->cells[at - 1].taken;

			onward =
				taken > 0 && at % width != 0 && cell_set(search, at - 1, taken - 1);
			if (!onward)
				cell_set(search, --at, 0);
			if (!onward && at % width == 0)
				dead_end(search, at / width);
		}
		if (onward && at % width == 0)
			onward = promising(search, at / width);
	}
	return onward ? YES : NO;
}

static bool
suits(const struct search *search, uint32_t row, uint32_t kind)
{
	return trial_holds(search->trial, search->columns[kind].kind, search->rows[row].node,
		       &search->rows[row].room) > 0;
}

/* Finds a node for one more chunk of a kind: an unused one, or one whose chunk can move on. */
static bool
match_one(struct search *search, uint32_t kind, bool *asked)
{
	uint32_t *next = &search->columns[kind].next_row, row;

	asked[kind] = true;
	while (*next < search->height &&
		(search->rows[*next].matched || !suits(search, *next, kind)))
		++*next;
	for (row = *next < search->height ? *next : 0; row < search->height; row++) {
		struct cell *cells = &search->cells[row * search->width],
			    *held = search->rows[row].matched;

		if (row != *next &&
			(held == NULL || asked[held - cells] || !suits(search, row, kind) ||
				!match_one(search, held - cells, asked)))
			continue;
		if (held != NULL)
			held->taken = 0;
		cells[kind].taken = 1;
		search->rows[row].matched = &cells[kind];
		return true;
	}
	return false;
}

static bool
match(struct search *search)
{
	for (uint32_t kind = 0; kind < search->width; kind++)
		for (uint32_t left = search->columns[kind].left; left > 0; left--)
			if (!match_one(search, kind, (bool[BATCHES_MAX]){ 0 }))
				return false;
	return true;
}

static bool
solve(struct search *search, const struct demand *demand, const uint32_t *nodes, uint32_t count)
{
	struct trial *trial = search->trial;
	enum answer answer = UNKNOWN;

	if ((uint64_t)search->height * search->width <= CELLS_MAX) {
		cells_make(search);
		if (trial->scatter)
			answer = match(search) ? YES : NO;
		else
			answer = walk(search, trial->steps + STEPS_BEFORE_AUCTION);
	}
	if (answer == UNKNOWN && trial->steps < SEARCH_STEPS_MAX &&
		trial_auction(trial, demand, nodes, count))
		return true;
	if (answer == UNKNOWN && search->cells != NULL)
		answer = walk(search, SEARCH_STEPS_MAX);
	trial->gave_up |= answer == UNKNOWN;
	for (uint32_t at = 0; answer == YES && at < search->height * search->width; at++) {
		const struct kind *kind = search->columns[at % search->width].kind;

		if (search->cells[at].taken > 0)
			trial_pick(trial, search->rows[at / search->width].node, kind,
				kind - demand->kinds, search->cells[at].taken);
	}
	return answer == YES;
}

bool
trial_search(
	struct trial *trial, const struct demand *demand, const uint32_t *nodes, uint32_t count)
{
	struct search search = { .trial = trial, .width = demand->count };
	bool found;

	for (uint32_t k = 0; k < search.width; k++)
		search.columns[k] = (struct column){ &demand->kinds[k], demand->kinds[k].count,
			.weight = scramble(k) };
	found = search.width > 0 && rows_make(&search, nodes, count) &&
		solve(&search, demand, nodes, count);
	free(search.rows);
	free(search.cells);
	free(search.dead_ends);
	return found;
}
