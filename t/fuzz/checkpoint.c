/* For libFuzzer: the text of a checkpoint's rows, but not whether their links agree. */
#include "fuzz.h"
#include "model/rows.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct buf again = { 0 };
	struct state state;
	struct error e;

	state_init(&state);
	if (rows_parse(&state, text, &e) == 0)
		state_format(&again, &state);
	state_free(&state);
	buf_free(&again);
	free(text);
	return 0;
}
