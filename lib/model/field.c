#define LIBBSD_NETBSD_VIS /* either flavour will do, but it warns unless one is chosen */
#include <bsd/vis.h>

#include "base/text.h"
#include "base/units.h"
#include "model/field.h"
#include "model/rules.h"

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

/* How many there are, without the zeros at the end. */
static size_t
numbers_used(const uint64_t *numbers, size_t size)
{
	size_t count = size / sizeof *numbers;

	while (count > 0 && numbers[count - 1] == 0)
		count--;
	return count;
}

static void
numbers_format(struct buf *out, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			buf_putc(out, ',');
		buf_number(out, numbers[i]);
	}
}

static bool
is_zero(const struct field *field, const void *member)
{
	if (field->kind == FIELD_STRING)
		return empty(*(const char *const *)member);
	if (field->kind != FIELD_NUMBERS)
		return number_get(member, field->size) == 0;
	return numbers_used(member, field->size) == 0;
}

void
fields_format(
	struct buf *out, const struct field *fields, const void *object, const struct state *state)
{
	for (const struct field *field = fields; field->name != NULL; field++) {
		const void *member = (const char *)object + field->offset;

		if (is_zero(field, member))
			continue;
		buf_putc(out, ' ');
		buf_puts(out, field->name);
		buf_putc(out, '=');
		if (field->kind == FIELD_STRING)
			string_format(out, *(const char *const *)member);
		else if (field->kind == FIELD_TEXT)
			string_format(out, state_text(state, *(const text_t *)member));
		else if (field->kind == FIELD_NAMED)
			buf_puts(out, field->names[number_get(member, field->size)]);
		else if (field->kind == FIELD_NUMBERS)
			numbers_format(out, member, numbers_used(member, field->size));
		else
			buf_integer(out, number_get(member, field->size));
	}
}

bool
fields_same(const struct field *fields, const void *a, const struct state *a_state, const void *b,
	const struct state *b_state)
{
	for (const struct field *field = fields; field->name != NULL; field++) {
		const void *x = (const char *)a + field->offset,
			   *y = (const char *)b + field->offset;

		if (field->kind == FIELD_TEXT ? !same(state_text(a_state, *(const text_t *)x),
							state_text(b_state, *(const text_t *)y))
					      : memcmp(x, y, field->size) != 0)
			return false;
	}
	return true;
}

/* A backslash stands for itself. */
bool
field_unescape(char *value)
{
	return strchr(value, '%') == NULL ||
		strunvisx(value, value, VIS_HTTP1808 | VIS_NOESCAPE) != -1;
}

static bool
numbers_parse(const char *at, uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count && digits_scan(&at, &numbers[i]); i++)
		if (*at++ != ',')
			return at[-1] == '\0';
	return false;
}

static bool
value_parse(const struct field *field, void *member, char *value, struct state *state)
{
	uint64_t number = 0;

	switch (field->kind) {
	case FIELD_STRING:
		*(const char **)member = value;
		return field_unescape(value);
	case FIELD_TEXT:
		return field_unescape(value) && (*(text_t *)member = text_keep(state, value)) != 0;
	case FIELD_NUMBERS:
		return numbers_parse(value, member, field->size / sizeof number);
	case FIELD_NAMED:
		while (field->names[number] != NULL && !same(field->names[number], value))
			number++;
		if (field->names[number] == NULL)
			return false;
		break;
	default:
		if (!numbers_parse(value + (*value == '-'), &number, 1))
			return false;
		number = *value == '-' ? -number : number;
	}
	if (field->kind == FIELD_FLAG && number > 1)
		return false;
	number_set(member, field->size, number);
	return number_get(member, field->size) == (int64_t)number;
}

int
fields_parse(
	const struct field *fields, void *object, char *words, struct state *state, struct error *e)
{
	const struct field *field = fields;

	/* Words come in the table's order, so one walk through it finds them all. */
	for (char *value; (value = strsep(&words, " ")) != NULL; field++) {
		const char *name = strsep(&value, "=");

		while (field->name != NULL && (*field->name != *name || !same(field->name, name)))
			field++;
		if (field->name == NULL || value == NULL)
			return error_set(e, "unexpected field '%s'", name);
		if (!value_parse(field, (char *)object + field->offset, value, state))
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
