#include "launch/fence.h"
#include "base/ranges.h"

struct fence {
	char *ranks;
	struct buf parts;
	uint32_t missing;
	struct guest {
		bool expected, arrived;
		uint32_t ticket;
	} * nodes;
	TAILQ_ENTRY(fence) entry;
};

/* Moves *rank on to the next in the ranges. Starts with *range and *rank zeroed. */
static bool
next_rank(const char **ranges, struct range *range, uint32_t *rank, uint32_t size)
{
	if (range->step != 0 && range->last - *rank >= range->step)
		*rank += range->step;
	else if (ranges_next(ranges, range))
		*rank = range->first;
	else
		return false;
	return *rank < size;
}

static struct fence *
fence_new(const struct step *step, const char *ranks)
{
	struct fence *fence = xcalloc(1, sizeof *fence);
	struct range range = { 0 };

	fence->ranks = xstrdup(ranks);
	fence->nodes = xcalloc(step->nodes.count, sizeof *fence->nodes);
	for (uint32_t rank = 0; next_rank(&ranks, &range, &rank, step->size);) {
		struct guest *guest = &fence->nodes[step->ranks[rank].node];

		fence->missing += !guest->expected;
		guest->expected = true;
	}
	return fence;
}

static void
fence_free(struct fence *fence)
{
	free(fence->ranks);
	free(fence->nodes);
	buf_free(&fence->parts);
	free(fence);
}

void
fence_enter(struct fences *fences, const struct step *step, struct link *links, uint32_t node,
	const struct frame *frame)
{
	size_t part = strnlen(frame->data, frame->length) + 1;
	struct fence *fence;

	if (part > frame->length)
		return;
	/* Fences over the same ranks pair up in the order in which each node enters them. */
	TAILQ_FOREACH (fence, fences, entry)
		if (!fence->nodes[node].arrived && same(fence->ranks, frame->data))
			break;
	if (fence == NULL) {
		fence = fence_new(step, frame->data);
		TAILQ_INSERT_TAIL(fences, fence, entry);
	}
	fence->missing -= fence->nodes[node].expected;
	fence->nodes[node] = (struct guest){ true, true, frame->value };
	buf_add(&fence->parts, frame->data + part, frame->length - part);
	if (fence->missing > 0)
		return;
	for (size_t i = 0; i < step->nodes.count; i++)
		if (fence->nodes[i].arrived)
			link_send(&links[i],
				&(struct frame){ FRAME_FENCED, 0, fence->nodes[i].ticket,
					fence->parts.length, fence->parts.data });
	TAILQ_REMOVE(fences, fence, entry);
	fence_free(fence);
}

int64_t
fence_deserter(const struct fences *fences, const struct step *step, const bool *gone)
{
	const struct fence *fence;

	TAILQ_FOREACH (fence, fences, entry) {
		const char *ranks = fence->ranks;
		struct range range = { 0 };

		for (uint32_t rank = 0; next_rank(&ranks, &range, &rank, step->size);)
			if (gone[rank] && !fence->nodes[step->ranks[rank].node].arrived)
				return rank;
	}
	return -1;
}

void
fences_free(struct fences *fences)
{
	struct fence *fence, *next;

	TAILQ_FOREACH_SAFE (fence, fences, entry, next)
		fence_free(fence);
}
