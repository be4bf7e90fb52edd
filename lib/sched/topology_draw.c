/* A layout as a table for people: a line for each seat, under its machine and socket. */
#include "base/ranges.h"
#include "base/text.h"
#include "sched/topology.h"

static int
by_place(const void *left, const void *right, void *ranks)
{
	const struct rank *a = (struct rank *)ranks + *(const uint32_t *)left;
	const struct rank *b = (struct rank *)ranks + *(const uint32_t *)right;

	if (a->share != b->share)
		return (int)a->share - (int)b->share;
	return a->socket != b->socket ? (int)a->socket - (int)b->socket
				      : (int)a->local - (int)b->local;
}

static bool
same_seat(const struct rank *a, const struct rank *b)
{
	return a->share == b->share && a->socket == b->socket &&
		memcmp(&a->cores, &b->cores, sizeof a->cores) == 0;
}

static void
pad(struct buf *out, size_t start, size_t width)
{
	do
		buf_putc(out, ' ');
	while (out->length < start + width);
}

static void
draw_seat(struct buf *out, const struct rank *rank, const uint32_t *numbers, size_t count)
{
	uint32_t cores = coreset_count(&rank->cores);
	size_t start = out->length;

	buf_puts(out, cores == 0 ? "any core" : cores == 1 ? "core " : "cores ");
	coreset_format(out, &rank->cores);
	pad(out, start, 13);
	buf_puts(out, count == 1 ? "rank " : "ranks ");
	ranges_format(out, numbers, count);
	buf_putc(out, '\n');
}

void
topology_draw(struct buf *out, const struct state *state, const struct layout *layout)
{
	uint32_t *numbers = xcalloc(layout->count, sizeof *numbers);
	const struct rank *above = NULL;
	size_t width = 0;

	for (uint32_t i = 0; i < layout->count; i++) {
		numbers[i] = i;
		width = MAX(width, strlen(node_name(state, layout->ranks[i].node)) + 2);
	}
	qsort_r(numbers, layout->count, sizeof *numbers, by_place, layout->ranks);
	for (uint32_t first = 0, end = 1; first < layout->count; first = end++) {
		const struct rank *rank = &layout->ranks[numbers[first]];
		bool new_node = above == NULL || above->share != rank->share;
		size_t start = out->length;

		while (end < layout->count && same_seat(rank, &layout->ranks[numbers[end]]))
			end++;
		buf_puts(out, new_node ? node_name(state, rank->node) : "");
		pad(out, start, width);
		if (new_node || above->socket != rank->socket)
			buf_printf(out, "socket %u", rank->socket);
		pad(out, start, width + 10);
		draw_seat(out, rank, &numbers[first], end - first);
		above = rank;
	}
	free(numbers);
}
