/* For libFuzzer: numbers, durations, sizes, times and signals. What is printed reads back. */
#include "base/units.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	uint64_t bytes, bytes_again;
	usec_t span, span_again;
	int signal, signal_again;
	int64_t number;
	struct error e;
	bool truth;

	bool_parse(text, &truth, &e);
	if (number_parse(text, -5, INT32_MAX, &number, &e) == 0)
		assert(number >= -5 && number <= INT32_MAX);
	if (duration_parse(text, &span, &e) == 0)
		assert(span >= 0 &&
			duration_parse(duration_text(span).text, &span_again, &e) == 0 &&
			span == span_again);
	if (size_parse(text, &bytes, &e) == 0)
		assert(size_parse(size_text(bytes).text, &bytes_again, &e) == 0 &&
			bytes == bytes_again);
	if (signal_parse(text, &signal, &e) == 0)
		assert(signal_parse(signal_text(signal).text, &signal_again, &e) == 0 &&
			signal == signal_again);
	if (time_parse(text, 1800000000 * SECOND, &span, &e) == 0)
		time_text(span);
	free(text);
	return 0;
}
