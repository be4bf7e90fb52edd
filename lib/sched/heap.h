/* A pass seldom needs more than the first few of many things, so it heaps instead of sorting. */
#ifndef CREEL_SCHED_HEAP_H
#define CREEL_SCHED_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ranked {
	double key;
	int32_t level;
	uint32_t index; /* of what is ranked */
};

static inline bool
ranks_before(struct ranked a, struct ranked b)
{
	if (a.level != b.level)
		return a.level < b.level;
	return a.key != b.key ? a.key < b.key : a.index < b.index;
}

void heap_make(struct ranked *heap, size_t count);
/* There must be room for it. */
void heap_push(struct ranked *heap, size_t *count, struct ranked item);
/* Takes out the first, and leaves it just past the new end. */
struct ranked heap_pop(struct ranked *heap, size_t *count);

#endif
