/* For libFuzzer: ranges of indices, and sets of cores. */
#include "base/ranges.h"
#include "base/coreset.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	int64_t count = ranges_count(text);
	struct coreset set = { 0 }, again = { 0 };
	struct buf cores = { 0 };

	for (int64_t position = count - 1; position > 0; position /= 2)
		assert(ranges_position(text, ranges_at(text, position)) == position);
	if (coreset_parse(text, &set)) {
		coreset_format(&cores, &set);
		assert(coreset_parse(buf_text(&cores), &again));
		assert(memcmp(&set, &again, sizeof set) == 0);
	}
	buf_free(&cores);
	free(text);
	return 0;
}
