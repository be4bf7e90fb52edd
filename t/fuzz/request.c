/* For libFuzzer: a select, and on a second line a place. The journal's form must read back. */
#include "model/request.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *place = text, *select = strsep(&place, "\n");
	struct buf first = { 0 }, second = { 0 };
	struct request request = { 0 }, again;
	struct pool pool = { 0 };
	struct error e;

	if (request_parse(&again, &pool, select, &e) == 0)
		request_size(&again);
	if (select_parse(&request, &pool, select, &e) == 0 &&
		(empty(place) || place_parse(&request, &pool, place, &e) == 0) &&
		request_settle(&request, &e) == 0) {
		request_format(&first, &request);
		assert(request_parse(&again, &pool, buf_text(&first), &e) == 0);
		request_format(&second, &again);
		assert(same(buf_text(&first), buf_text(&second)));
	}
	buf_free(&first);
	buf_free(&second);
	pool_free(&pool);
	free(text);
	return 0;
}
