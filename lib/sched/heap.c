#include "sched/heap.h"

/* Puts the item in the hole, or above it but not above top. */
static inline void
rise(struct ranked *heap, size_t top, size_t hole, struct ranked item)
{
	for (; hole > top && ranks_before(item, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = item;
}

/* Most items belong near the bottom, so it is quicker to go all the way down and rise. */
static inline void
sink(struct ranked *heap, size_t count, size_t top, struct ranked item)
{
	size_t hole = top;

	for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
		if (child + 1 < count)
			child += ranks_before(heap[child + 1], heap[child]);
		heap[hole] = heap[child];
	}
	rise(heap, top, hole, item);
}

void
heap_make(struct ranked *heap, size_t count)
{
	for (size_t top = count / 2; top-- > 0;)
		sink(heap, count, top, heap[top]);
}

void
heap_push(struct ranked *heap, size_t *count, struct ranked item)
{
	rise(heap, 0, (*count)++, item);
}

struct ranked
heap_pop(struct ranked *heap, size_t *count)
{
	struct ranked first = heap[0];
	size_t left = --*count;

	sink(heap, left, 0, heap[left]);
	return heap[left] = first;
}
