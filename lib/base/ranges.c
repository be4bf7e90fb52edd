#include "base/ranges.h"
#include "base/units.h"

bool
index_scan(const char **at, uint32_t *number)
{
	uint64_t digits;
	bool valid = digits_scan(at, &digits) && digits <= RANGES_NUMBER_MAX;

	*number = digits;
	return valid;
}

static bool
take(const char **at, char mark)
{
	bool found = **at == mark;

	*at += found;
	return found;
}

bool
ranges_next(const char **at, struct range *range)
{
	const char *scan = *at;

	if (!index_scan(&scan, &range->first))
		return false;
	range->last = range->first;
	range->step = 1;
	if (take(&scan, '-') &&
		(!index_scan(&scan, &range->last) ||
			(take(&scan, ':') && !index_scan(&scan, &range->step))))
		return false;
	if (range->last < range->first || range->step == 0 || take(&scan, ',') == (*scan == '\0'))
		return false;
	range->last -= (range->last - range->first) % range->step;
	*at = scan;
	return true;
}

static uint32_t
range_count(const struct range *range)
{
	return (range->last - range->first) / range->step + 1;
}

int64_t
ranges_count(const char *text)
{
	int64_t count = 0, previous = -1;

	for (struct range range; ranges_next(&text, &range); previous = range.last) {
		if (range.first <= previous)
			return -1;
		count += range_count(&range);
	}
	return *text == '\0' ? count : -1;
}

int64_t
ranges_position(const char *text, uint32_t number)
{
	int64_t before = 0;

	for (struct range range; ranges_next(&text, &range); before += range_count(&range))
		if (number >= range.first && number <= range.last &&
			(number - range.first) % range.step == 0)
			return before + (number - range.first) / range.step;
	return -1;
}

uint32_t
ranges_at(const char *text, uint32_t position)
{
	for (struct range range; ranges_next(&text, &range); position -= range_count(&range))
		if (position < range_count(&range))
			return range.first + position * range.step;
	return 0;
}

void
ranges_format(struct buf *out, const uint32_t *numbers, size_t count)
{
	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
			last++;
		if (first > 0)
			buf_putc(out, ',');
		buf_number(out, numbers[first]);
		if (last > first) {
			buf_putc(out, '-');
			buf_number(out, numbers[last]);
		}
	}
}

int
compare_u32(const void *a, const void *b)
{
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	return (x > y) - (x < y);
}

const char *
ranges_sorted(struct pool *pool, const char *text, size_t most)
{
	struct buf sorted = { 0 };
	uint32_t *numbers = NULL;
	size_t count = 0, kept = 0;
	int64_t rising = ranges_count(text);

	if (rising != -1)
		return rising > 0 && (size_t)rising <= most ? text : NULL;
	for (struct range range; count <= most && ranges_next(&text, &range);)
		for (uint32_t n = range.first; n <= range.last && count <= most; n += range.step)
			*PUSH(numbers, count) = n;
	if (*text == '\0' && count > 0 && count <= most) {
		qsort(numbers, count, sizeof *numbers, compare_u32);
		for (size_t i = 0; i < count; i++)
			if (kept == 0 || numbers[i] != numbers[kept - 1])
				numbers[kept++] = numbers[i];
		ranges_format(&sorted, numbers, kept);
	}
	free(numbers);
	return kept > 0 ? buf_keep(&sorted, pool) : NULL;
}
