#include "sched/heap.h"
#include "base/mem.h"

/* Puts the item in the hole, or as far above it as it belongs. */
static inline void
rise(struct ranked *items, size_t hole, struct ranked item)
{
	for (; hole > 0 && ranks_before(item, items[(hole - 1) / 2]); hole = (hole - 1) / 2)
		items[hole] = items[(hole - 1) / 2];
	items[hole] = item;
}

void
heap_push(struct heap *heap, struct ranked item)
{
	RESERVE(heap->items, heap->capacity, heap->count + 1);
	rise(heap->items, heap->count++, item);
}

/* The last item mostly belongs near the bottom, so it is quicker to sink all the way and rise. */
struct ranked
heap_pop(struct heap *heap)
{
	struct ranked *items = heap->items, first = *items;
	size_t count = --heap->count, hole = 0;

	for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
		if (child + 1 < count)
			child += ranks_before(items[child + 1], items[child]);
		items[hole] = items[child];
	}
	rise(items, hole, items[count]);
	return first;
}
