/* What the targets share. libFuzzer calls each with input after input; see run.sh. */
#ifndef CREEL_TEST_FUZZ_H
#define CREEL_TEST_FUZZ_H

#include <assert.h>
#include <sys/stat.h>

#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy with nothing to spare after its NUL, so that reading on is caught. Free it. */
static inline char *
fuzz_text(const uint8_t *data, size_t size)
{
	return xasprintf("%.*s", (int)size, (const char *)data);
}

/* Makes the input a file under the working directory, and returns that open. */
static inline int
fuzz_file(const char *path, const uint8_t *data, size_t size)
{
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	assert(fd != -1 && write_all(fd, data, size) == 0);
	return fd;
}

#endif
