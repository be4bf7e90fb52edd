/* For libFuzzer: a trace in the Standard Workload Format. Written out, it must read back. */
#include "sim/swf.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fdopen(fuzz_file("trace", data, size), "r"), *copy = fopen("copy", "w+e");
	struct trace trace = { 0 }, again = { 0 };
	struct error e;

	assert(file != NULL && copy != NULL && fseek(file, 0, SEEK_SET) == 0);
	if (swf_read(&trace, file, "trace", &e) == 0 && trace.count > 0) {
		swf_write(&trace, copy);
		assert(fseek(copy, 0, SEEK_SET) == 0 && swf_read(&again, copy, "copy", &e) == 0);
	}
	trace_free(&trace);
	trace_free(&again);
	fclose(file);
	fclose(copy);
	return 0;
}
