#include "base/json.h"
#include "base/text.h"

json_t *
json_of_text(const char *text)
{
	json_t *string = json_string(text);
	struct buf printable = { 0 };

	if (string != NULL)
		return string;
	text_printable(&printable, text);
	string = json_string(buf_text(&printable));
	buf_free(&printable);
	return string;
}

static int
add_bytes(const char *bytes, size_t length, void *out)
{
	buf_add(out, bytes, length);
	return 0;
}

void
json_write(struct buf *out, json_t *value, size_t flags)
{
	json_dump_callback(value, add_bytes, out, flags | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(value);
}

/* Most text needs no escape, and encoding it anyway slows a long listing. */
void
text_json(struct buf *out, const char *text)
{
	const char *at = text;

	while (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
		at++;
	if (*at != '\0') {
		json_write(out, json_of_text(text), 0);
		return;
	}
	buf_putc(out, '"');
	buf_add(out, text, at - text);
	buf_putc(out, '"');
}
