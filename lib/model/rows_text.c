#include "base/units.h"
#include "model/rows.h"
#include "model/rules.h"

void
state_format(struct buf *out, const struct state *state)
{
	const struct store *slots = &state->stores[STORE_SLOTS];

	buf_puts(out, "root");
	fields_format(out, root_fields, &state->root, state);
	for (const struct row_kind *kind = row_kinds; kind->name != NULL; kind++) {
		const struct store *store = &state->stores[kind->store];

		for (size_t at = 0; at < store->size; at += kind->size) {
			buf_join(out, '\n', kind->name);
			fields_format(out, kind->fields, store->bytes + at, state);
		}
	}
	buf_puts(out, "\nslots");
	for (size_t i = 0; i < slots->size / sizeof(row_t); i++) {
		buf_putc(out, ' ');
		buf_number(out, ((const row_t *)slots->bytes)[i]);
	}
	buf_putc(out, '\n');
}

static int
slots_parse(struct state *state, const char *at, struct error *e)
{
	for (uint64_t slot; !empty(at); at += *at == ' ') {
		if (!digits_scan(&at, &slot))
			return error_set(e, "bad slot");
		*(row_t *)store_extend(&state->stores[STORE_SLOTS], sizeof(row_t)) = slot;
	}
	return 0;
}

static int
row_parse(struct state *state, char *line, struct error *e)
{
	const char *name = strsep(&line, " ");

	if (same(name, "root"))
		return fields_parse(root_fields, &state->root, line, state, e);
	if (same(name, "slots"))
		return slots_parse(state, line, e);
	for (const struct row_kind *kind = row_kinds; kind->name != NULL; kind++)
		if (same(name, kind->name))
			return fields_parse(kind->fields,
				store_extend(&state->stores[kind->store], kind->size), line, state,
				e);
	return error_set(e, "unknown row '%s'", name);
}

int
state_parse(struct state *state, char *text, struct error *e)
{
	for (size_t number = 1; !empty(text); number++)
		if (row_parse(state, strsep(&text, "\n"), e) == -1)
			return error_wrap(e, "line %zu", number);
	index_build(state);
	return 0;
}
