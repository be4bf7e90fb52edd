#include "sched/heap.h"

static void
sink(struct ranked *heap, size_t count, size_t at)
{
	struct ranked item = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && ranks_before(heap[child + 1], heap[child]);
		if (!ranks_before(heap[child], item))
			break;
		heap[at] = heap[child];
	}
	heap[at] = item;
}

void
heap_make(struct ranked *heap, size_t count)
{
	for (size_t at = count / 2; at-- > 0;)
		sink(heap, count, at);
}

struct ranked
heap_pop(struct ranked *heap, size_t *count)
{
	struct ranked first = heap[0];

	heap[0] = heap[--*count];
	sink(heap, *count, 0);
	return heap[*count] = first;
}

void
heap_push(struct ranked *heap, size_t *count, struct ranked item)
{
	size_t at = (*count)++;

	for (; at > 0 && ranks_before(item, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = item;
}
