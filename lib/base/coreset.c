#include "base/coreset.h"
#include "base/ranges.h"

uint32_t
coreset_count(const struct coreset *set)
{
	uint32_t count = 0;

	for (size_t i = 0; i < COUNT(set->words); i++)
		if (set->words[i] != 0)
			count += __builtin_popcountll(set->words[i]);
	return count;
}

uint32_t
coreset_end(const struct coreset *set)
{
	for (size_t i = COUNT(set->words); i > 0; i--)
		if (set->words[i - 1] != 0)
			return i * 64 - __builtin_clzll(set->words[i - 1]);
	return 0;
}

bool
coreset_overlaps(const struct coreset *a, const struct coreset *b)
{
	for (size_t i = 0; i < COUNT(a->words); i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

void
coreset_join(struct coreset *set, const struct coreset *more)
{
	for (size_t i = 0; i < COUNT(set->words); i++)
		set->words[i] |= more->words[i];
}

void
coreset_remove(struct coreset *set, const struct coreset *less)
{
	for (size_t i = 0; i < COUNT(set->words); i++)
		set->words[i] &= ~less->words[i];
}

void
coreset_format(struct buf *out, const struct coreset *set)
{
	uint32_t cores[CORESET_MAX], count = 0;

	for (uint32_t core = 0, end = coreset_end(set); core < end; core++)
		if (coreset_has(set, core))
			cores[count++] = core;
	if (count > 0)
		ranges_format(out, cores, count);
}

bool
coreset_parse(const char *text, struct coreset *set)
{
	*set = (struct coreset){ 0 };
	for (struct range range; ranges_next(&text, &range);) {
		if (range.last >= CORESET_MAX)
			return false;
		for (uint32_t core = range.first; core <= range.last; core += range.step)
			coreset_add(set, core);
	}
	return *text == '\0';
}
