#define LIBBSD_NETBSD_VIS /* either flavour will do, but it warns unless one is chosen */
#include <bsd/vis.h>

#include "base/text.h"
#include "base/units.h"
#include "model/field.h"

static void
string_format(struct buf *out, const char *text)
{
	while (*text != '\0') {
		size_t plain = 0;

		while (text[plain] > ' ' && text[plain] < 0x7f && text[plain] != '%')
			plain++;
		buf_add(out, text, plain);
		if (*(text += plain) != '\0')
			buf_printf(out, "%%%02X", (unsigned char)*text++);
	}
}

/* Signed and unsigned members are told apart only by how they are used. */
static int64_t
number_get(const void *member, size_t size)
{
	return size == 1    ? *(const uint8_t *)member
		: size == 4 ? *(const int32_t *)member
			    : *(const int64_t *)member;
}

static void
number_set(void *member, size_t size, int64_t number)
{
	if (size == 1)
		*(uint8_t *)member = number;
	else if (size == 4)
		*(int32_t *)member = number;
	else
		*(int64_t *)member = number;
}

void
fields_format(struct buf *out, const struct field *fields, const void *object)
{
	for (const struct field *field = fields; field->name != NULL; field++) {
		const void *member = (const char *)object + field->offset;
		bool string = field->kind == FIELD_STRING;
		int64_t number = string ? 0 : number_get(member, field->size);

		if (string ? empty(*(const char *const *)member) : number == 0)
			continue;
		buf_putc(out, ' ');
		buf_puts(out, field->name);
		buf_puts(out, number < 0 ? "=-" : "=");
		if (string)
			string_format(out, *(const char *const *)member);
		else if (field->kind == FIELD_NAMED)
			buf_puts(out, field->names[number]);
		else
			buf_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
	}
}

static bool
value_parse(const struct field *field, void *member, char *value)
{
	const char *digits = value + (*value == '-');
	uint64_t number = 0;

	switch (field->kind) {
	case FIELD_STRING:
		*(const char **)member = value;
		return strchr(value, '%') == NULL || strunvisx(value, value, VIS_HTTP1808) != -1;
	case FIELD_NAMED:
		while (field->names[number] != NULL && !same(field->names[number], value))
			number++;
		if (field->names[number] == NULL)
			return false;
		break;
	default:
		if (!digits_scan(&digits, &number) || *digits != '\0')
			return false;
		number = *value == '-' ? -number : number;
	}
	if (field->kind == FIELD_FLAG && number > 1)
		return false;
	number_set(member, field->size, number);
	return number_get(member, field->size) == (int64_t)number;
}

int
fields_parse(const struct field *fields, void *object, char *words, struct error *e)
{
	const struct field *field = fields;

	/* Words come in the table's order, so one walk through it finds them all. */
	for (char *value; (value = strsep(&words, " ")) != NULL; field++) {
		const char *name = strsep(&value, "=");

		while (field->name != NULL && (*field->name != *name || !same(field->name, name)))
			field++;
		if (field->name == NULL || value == NULL)
			return error_set(e, "unexpected field '%s'", name);
		if (!value_parse(field, (char *)object + field->offset, value))
			return error_set(e, "bad value for '%s'", name);
	}
	return 0;
}

void
fields_fill(const struct field *fields, void *object)
{
	for (const struct field *field = fields; field->name != NULL; field++) {
		const char **string = (const char **)((char *)object + field->offset);

		if (field->kind == FIELD_STRING && *string == NULL)
			*string = "";
	}
}
