/* Which of a node's cores, numbered from 0, socket after socket. */
#ifndef CREEL_BASE_CORESET_H
#define CREEL_BASE_CORESET_H

#include <stdbool.h>

#include "base/buf.h"

/* A node with more cores has them counted, but not told apart. */
#define CORESET_MAX 1024

struct coreset {
	uint64_t words[CORESET_MAX / 64];
};

static inline bool
coreset_has(const struct coreset *set, uint32_t core)
{
	return core < CORESET_MAX && (set->words[core / 64] >> core % 64 & 1);
}

static inline void
coreset_add(struct coreset *set, uint32_t core)
{
	set->words[core / 64] |= (uint64_t)1 << core % 64;
}

uint32_t coreset_count(const struct coreset *set);
/* One more than the highest core; 0 for none. */
uint32_t coreset_end(const struct coreset *set);
bool coreset_overlaps(const struct coreset *a, const struct coreset *b);
void coreset_join(struct coreset *set, const struct coreset *more);
void coreset_remove(struct coreset *set, const struct coreset *less);
void coreset_format(struct buf *out, const struct coreset *set); /* 0-3,6 */
bool coreset_parse(const char *text, struct coreset *set);

#endif
