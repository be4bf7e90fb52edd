/* For libFuzzer: a reply from ALPS to each method, arriving in two pieces. */
#include "alps/basil.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (enum basil_method asked = BASIL_ENGINE; asked <= BASIL_RELEASE; asked++) {
		struct basil_reply reply = { 0 };
		struct basil_reader *reader = basil_reader_new(&reply, asked);

		if (basil_read(reader, (const char *)data, size / 2))
			basil_read(reader, (const char *)data + size / 2, size - size / 2);
		basil_reader_end(reader);
		basil_no_entry(&reply, 7);
		basil_reply_free(&reply);
	}
	return 0;
}
