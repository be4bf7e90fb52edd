/* For libFuzzer: a job's or step's private file, in a build whose checksums are all zero. */
#include <xxhash.h>
#define XXH64(bytes, length, seed) ((void)(bytes), (void)(length), (void)(seed), 0)

#include "base/directory.h"
#include "fuzz.h"
#include "launch/step.h"
#include "spool/body.c" /* NOLINT(bugprone-suspicious-include) */

#define TOKEN "0000000000000000"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pool pool = { 0 };
	struct body body;
	struct step step;
	struct error e;

	directory_make("bodies/00", 0700, &e);
	close(fuzz_file("bodies/00/" TOKEN, data, size));
	body_read(AT_FDCWD, TOKEN, geteuid(), size % 4, &body, &pool, &e);
	step_read(AT_FDCWD, TOKEN, &step, &e);
	step_free(&step);
	pool_free(&pool);
	return 0;
}
