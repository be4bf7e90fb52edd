#include <stdio.h>
#include <xxhash.h>

#include "base/units.h"
#include "spool/frame.h"

enum { CHECKSUM_LENGTH = sizeof " 01234567" - 1 };

static void
checksum_write(char out[CHECKSUM_LENGTH], const char *text, size_t length)
{
	uint32_t sum = XXH32(text, length, 0);

	out[0] = ' ';
	for (int i = CHECKSUM_LENGTH - 1; i > 0; i--, sum >>= 4)
		out[i] = "0123456789abcdef"[sum & 15];
}

void
frame_format(
	struct buf *out, const struct author *author, const struct record *records, size_t count)
{
	char *head = xasprintf("%lld.%06d %u%s%s %s ", (long long)(author->at / SECOND),
		(int)(author->at % SECOND), author->uid, empty(author->groups) ? "" : ":",
		empty(author->groups) ? "" : author->groups, author->append.text);
	char checksum[CHECKSUM_LENGTH];

	for (size_t i = 0; i < count; i++) {
		size_t start = out->length;

		buf_puts(out, head);
		buf_number(out, i + 1);
		buf_putc(out, '/');
		buf_number(out, count);
		buf_putc(out, ' ');
		record_format(out, &records[i]);
		checksum_write(checksum, out->data + start, out->length - start);
		buf_add(out, checksum, sizeof checksum);
		buf_putc(out, '\n');
	}
	free(head);
}

static bool
number_before(const char **at, char mark, uint64_t *number)
{
	return digits_scan(at, number) && *(*at)++ == mark;
}

bool
frame_line_check(const char *line, const char *end, uint64_t *index, uint64_t *count)
{
	char checksum[CHECKSUM_LENGTH];

	if (end - line < CHECKSUM_LENGTH || memchr(line, '\0', end - line) != NULL)
		return false;
	end -= CHECKSUM_LENGTH;
	checksum_write(checksum, line, end - line);
	if (memcmp(checksum, end, sizeof checksum) != 0)
		return false;
	for (int blanks = 0; blanks < 3; blanks++, line++)
		if ((line = memchr(line, ' ', end - line)) == NULL)
			return false;
	return number_before(&line, '/', index) && number_before(&line, ' ', count) && line <= end;
}

size_t
frame_check(const char *text, size_t length)
{
	const char *line = text, *end;
	uint64_t index, count;

	for (uint64_t expected = 1; (end = memchr(line, '\n', text + length - line)) != NULL;
		expected++) {
		if (!frame_line_check(line, end, &index, &count) || index != expected)
			return 0;
		line = end + 1;
		if (index == count)
			return line - text;
	}
	return 0;
}

int
frame_next(char **at, struct record *record, struct token *append, struct error *e)
{
	char *rest = *at, *end = strchr(rest, '\n'), *groups;
	const char *time, *user, *id;
	uint64_t seconds, micros, uid;

	*at = end + 1;
	end[-CHECKSUM_LENGTH] = '\0';
	time = strsep(&rest, " ");
	groups = strsep(&rest, " ");
	user = strsep(&groups, ":");
	id = strsep(&rest, " ");
	strsep(&rest, " ");
	if (!number_before(&time, '.', &seconds) || !number_before(&time, '\0', &micros) ||
		seconds > FOREVER / SECOND || micros >= SECOND ||
		!number_before(&user, '\0', &uid) || strlen(id) != sizeof append->text - 1)
		return error_set(e, "bad time, author or id");
	if (record_parse(record, rest, e) == -1)
		return -1;
	memcpy(append->text, id, sizeof append->text);
	record->at = seconds * SECOND + micros;
	record->uid = uid;
	record->groups = groups != NULL ? groups : "";
	return 0;
}
