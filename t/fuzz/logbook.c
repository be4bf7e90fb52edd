/* For libFuzzer: a run's logbook. */
#include "node/logbook.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = fuzz_file("logbook", data, size);
	struct logbook book = { 0 };

	assert(logbook_read(&book, fd) == 0 && book.folded <= (off_t)size);
	logbook_free(&book);
	close(fd);
	return 0;
}
