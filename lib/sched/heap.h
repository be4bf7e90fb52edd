/* A pass seldom needs more than the first few of many things, so it heaps instead of sorting. */
#ifndef CREEL_SCHED_HEAP_H
#define CREEL_SCHED_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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
	int64_t bits;

	memcpy(&bits, &number, sizeof bits);
	return -bits;
}

/* Starts as { 0 }. The first of its items ranks before the rest. */
struct heap {
	struct ranked *items;
	size_t count, capacity;
};

void heap_push(struct heap *heap, struct ranked item);
struct ranked heap_pop(struct heap *heap);

#endif
