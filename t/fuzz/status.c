/* For libFuzzer: a node's status file, in a build whose checksums are all zero. */
#include <xxhash.h>
#define XXH3_64bits(bytes, length) UINT64_C(0)

#include "fuzz.h"
#include "spool/status.c" /* NOLINT(bugprone-suspicious-include) */

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct node_status status = { 0 };
	struct buf text = { 0 };

	buf_add(&text, data, size);
	if (status_parse(&status, &text))
		status_settled(&status, 1, 1);
	status_free(&status);
	buf_free(&text);
	return 0;
}
