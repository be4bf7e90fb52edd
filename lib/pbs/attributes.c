#include <stdarg.h>

#include "base/json.h"
#include "base/units.h"
#include "describe/notes.h"
#include "pbs/attributes.h"

enum { LINE_WIDTH = 79, TAB_WIDTH = 8 };

static const struct subject {
	const char *heading, *indent, *key;
} subjects[] = {
	[REPORT_JOBS] = { "Job Id: ", "    ", "Jobs" },
	[REPORT_QUEUES] = { "Queue: ", "    ", "Queue" },
	[REPORT_SERVER] = { "Server: ", "    ", "Server" },
	[REPORT_NODES] = { "", "     ", "nodes" },
};

void
attribute_items(struct attributes *attributes, const char *name, enum attribute_kind kind,
	const char *value, struct words items)
{
	if (!empty(value))
		*PUSH(attributes->list, attributes->count) = (struct attribute){ name,
			pool_strdup(&attributes->pool, value), kind, items };
}

void
attribute_text(struct attributes *attributes, const char *name, const char *value)
{
	attribute_items(attributes, name, ATTRIBUTE_TEXT, value, (struct words){ 0 });
}

void
attribute_buf(struct attributes *attributes, const char *name, struct buf *value)
{
	attribute_text(attributes, name, value->data);
	buf_free(value);
}

void
attribute_printf(struct attributes *attributes, const char *name, const char *format, ...)
{
	va_list args;
	char *value;

	va_start(args, format);
	value = pool_vprintf(&attributes->pool, format, args);
	va_end(args);
	attribute_items(attributes, name, ATTRIBUTE_PLAIN, value, (struct words){ 0 });
}

struct attribute *
attribute_find(const struct attributes *attributes, const char *name)
{
	for (size_t i = 0; i < attributes->count; i++)
		if (same(attributes->list[i].name, name))
			return &attributes->list[i];
	return NULL;
}

void
attributes_free(struct attributes *attributes)
{
	free(attributes->list);
	pool_free(&attributes->pool);
	*attributes = (struct attributes){ 0 };
}

int
pbs_report_format_parse(const char *text, enum report_format *format, struct error *e)
{
	static const char *const names[] = { "json", "dsv" };
	int chosen = choice_parse("format", text, names, COUNT(names), e);

	*format = REPORT_JSON + chosen;
	return MIN(chosen, 0);
}

/* Breaks after a comma where it can, and never inside a character. */
static void
add_wrapped(struct buf *out, const char *line)
{
	for (size_t room = LINE_WIDTH; strnlen(line, room + 1) > room;
		room = LINE_WIDTH - TAB_WIDTH) {
		const char *comma = memrchr(line, ',', room),
			   *cut = comma ? comma + 1 : line + room;

		while ((*cut & 0xc0) == 0x80)
			cut--;
		buf_add(out, line, cut - line);
		buf_puts(out, "\n\t");
		line = cut;
	}
	buf_puts(out, line);
}

static void
format_text(struct buf *out, const struct pbs_report *report, const struct attributes *attributes)
{
	struct buf line = { 0 };

	for (size_t i = 0; i < attributes->count; i++) {
		buf_resize(&line, 0);
		buf_puts(&line, subjects[report->subject].indent);
		buf_puts(&line, attributes->list[i].name);
		buf_puts(&line, " = ");
		text_printable(&line, attributes->list[i].value);
		buf_putc(out, '\n');
		(report->wide ? buf_puts : add_wrapped)(out, line.data);
	}
	buf_puts(out, "\n\n");
	buf_free(&line);
}

static void
format_dsv(struct buf *out, const struct attributes *attributes)
{
	struct buf value = { 0 };

	for (size_t i = 0; i < attributes->count; i++) {
		buf_printf(out, "|%s=", attributes->list[i].name);
		buf_resize(&value, 0);
		text_printable(&value, attributes->list[i].value);
		for (const char *at = buf_text(&value); *at != '\0'; at++) {
			if (*at == '|')
				buf_putc(out, '\\');
			buf_putc(out, *at);
		}
	}
	buf_putc(out, '\n');
	buf_free(&value);
}

static json_t *
json_of_attribute(const struct attribute *attribute)
{
	const char *digits = attribute->value + (*attribute->value == '-');
	uint64_t number;
	json_t *items;

	if (attribute->kind == ATTRIBUTE_PLAIN && digits_scan(&digits, &number) &&
		*digits == '\0' && number <= INT64_MAX)
		return json_integer(strtoll(attribute->value, NULL, 10));
	if (attribute->kind < ATTRIBUTE_LIST)
		return json_of_text(attribute->value);
	items = attribute->kind == ATTRIBUTE_LIST ? json_array() : json_object();
	for (size_t i = 0; i < attribute->items.count; i++) {
		const char *item = attribute->items.word[i], *equals = strchr(item, '=');

		if (attribute->kind == ATTRIBUTE_LIST)
			json_array_append_new(items, json_of_text(item));
		else if (equals != NULL)
			json_object_setn_new(items, item, equals - item, json_of_text(equals + 1));
	}
	return items;
}

/* A dotted name is a member of an inner object. */
static json_t *
json_of_attributes(const struct attributes *attributes)
{
	json_t *whole = json_object();

	for (size_t i = 0; i < attributes->count; i++) {
		const char *name = attributes->list[i].name, *dot = strchr(name, '.');
		json_t *parent = dot != NULL ? json_object_getn(whole, name, dot - name) : whole;

		if (parent == NULL)
			json_object_setn_new(whole, name, dot - name, parent = json_object());
		json_object_set_new(parent, dot != NULL ? dot + 1 : name,
			json_of_attribute(&attributes->list[i]));
	}
	return whole;
}

/* jansson indents from the margin and with blanks; PBS's items stand two tabs in. */
static void
format_json(struct buf *out, const struct attributes *attributes)
{
	struct buf text = { 0 };
	const char *at, *end;

	json_write(&text, json_of_attributes(attributes), JSON_INDENT(1) | JSON_COMPACT);
	for (at = buf_text(&text); (end = strchr(at, '\n')) != NULL;) {
		buf_add(out, at, end - at);
		buf_puts(out, "\n\t\t");
		for (at = end + 1; *at == ' '; at++)
			buf_putc(out, '\t');
	}
	buf_puts(out, at);
	buf_free(&text);
}

static void
begin_json(FILE *stream)
{
	fprintf(stream, "{\n\t\"timestamp\":%lld,\n", (long long)(clock_now() / SECOND));
	fputs("\t\"pbs_version\":\"" VERSION "\",\n\t\"pbs_server\":\"" PBS_SERVER "\"", stream);
}

void
pbs_report_add(struct pbs_report *report, const char *name, struct attributes *attributes)
{
	const struct subject *subject = &subjects[report->subject];
	struct buf out = { 0 };

	if (report->format == REPORT_JSON) {
		if (report->count == 0) {
			begin_json(report->stream);
			buf_printf(&out, ",\n\t\"%s\":{", subject->key);
		}
		buf_puts(&out, report->count == 0 ? "\n\t\t" : ",\n\t\t");
		text_json(&out, name);
		buf_putc(&out, ':');
		format_json(&out, attributes);
	} else if (report->format == REPORT_DSV) {
		buf_printf(
			&out, "%s%s", empty(subject->heading) ? "Name=" : subject->heading, name);
		format_dsv(&out, attributes);
	} else {
		buf_printf(&out, "%s%s", subject->heading, name);
		format_text(&out, report, attributes);
	}
	fputs(buf_text(&out), report->stream);
	report->count++;
	buf_free(&out);
	attributes_free(attributes);
}

void
pbs_report_close(struct pbs_report *report)
{
	if (report->format != REPORT_JSON)
		return;
	if (report->count == 0)
		begin_json(report->stream);
	fputs(report->count > 0 ? "\n\t}\n}\n" : "\n}\n", report->stream);
}
