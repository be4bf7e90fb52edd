/* For libFuzzer: journal lines. Each is given its checksum, and must survive being rewritten. */
#include <xxhash.h>

#include "fuzz.h"
#include "spool/frame.h"

static void
rewrite(const struct record *record)
{
	struct buf first = { 0 }, second = { 0 };
	struct record again;
	struct error e;
	char *copy;

	record_format(&first, record);
	assert(record_parse(&again, copy = xstrdup(first.data), &e) == 0);
	record_format(&second, &again);
	assert(same(first.data, second.data) && strchr(first.data, '\n') == NULL);
	free(copy);
	buf_free(&first);
	buf_free(&second);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *rest = text, *line, *end;
	struct buf sealed = { 0 };
	struct record record;
	struct token id;
	struct error e;

	frame_check((const char *)data, size);
	while ((line = strsep(&rest, "\n")) != NULL)
		buf_printf(&sealed, "%s %08x\n", line, XXH32(line, strlen(line), 0));
	end = sealed.data + frame_check(sealed.data, sealed.length);
	for (char *at = sealed.data; at < end && frame_next(&at, &record, &id, &e) == 0;)
		rewrite(&record);
	buf_free(&sealed);
	free(text);
	return 0;
}
