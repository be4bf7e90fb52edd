/* For libFuzzer: host lists. Compressed, they must give the same names again. */
#include "base/hostlist.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct words names = { 0 }, again = { 0 };
	char *text = fuzz_text(data, size);
	struct buf list = { 0 };
	struct pool pool = { 0 };
	struct error e;

	if (hostlist_expand(&names, &pool, text, &e) == 0 && names.count > 0) {
		hostlist_compress(&list, &names);
		assert(hostlist_expand(&again, &pool, list.data, &e) == 0);
		assert(again.count == names.count);
		for (size_t i = 0; i < names.count; i++)
			assert(name_valid(names.word[i]) && same(names.word[i], again.word[i]));
	}
	buf_free(&list);
	pool_free(&pool);
	free(text);
	return 0;
}
