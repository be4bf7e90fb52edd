/* A pass seldom needs more than the first few of many things, so it heaps instead of sorting. */
#ifndef CREEL_SCHED_HEAP_H
#define CREEL_SCHED_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ranked {
	int64_t key;
	int32_t level;
	uint32_t index; /* of what is ranked */
};

/* Without branches, since they could not be predicted. */
static inline bool
ranks_before(struct ranked a, struct ranked b)
{
	return a.level < b.level + (a.key < b.key + (a.index < b.index));
}

/* A key by which greater positive numbers come first: their bits rise as they do. */
static inline int64_t
descending(double number)
{
	return -(union {
		double number;
		int64_t bits;
	}){ number }
			.bits;
}

void heap_make(struct ranked *heap, size_t count);
/* There must be room for it. */
void heap_push(struct ranked *heap, size_t *count, struct ranked item);
/* Takes out the first, and leaves it just past the new end. */
struct ranked heap_pop(struct ranked *heap, size_t *count);

#endif
