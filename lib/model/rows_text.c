#include "base/units.h"
#include "model/rows.h"
#include "model/rules.h"
#include "model/totals.h"

/* Cohorts are numbered in the order that they were met, which a checkpoint does not keep. */
static bool
tags_same(const struct state *a, const struct state *b, row_t row)
{
	const struct tag *x = state_tag(a, row), *y = state_tag(b, row);
	const struct cohort *of_x = state_cohort(a, x->cohort), *of_y = state_cohort(b, y->cohort);

	return same(state_text(a, x->name), state_text(b, y->name)) &&
		memcmp(&x->awaits, &y->awaits, sizeof *x - offsetof(struct tag, awaits)) == 0 &&
		of_x->user == of_y->user && of_x->queue == of_y->queue &&
		memcmp(of_x->jobs, of_y->jobs, sizeof *of_x - offsetof(struct cohort, jobs)) == 0;
}

/* Nor does it keep the order of subtotals, or those that requeued jobs have left empty. */
static bool
subtotals_same(const struct state *a, const struct state *b)
{
	struct totals difference = { 0 };

	for (row_t row = 1; row <= state_subtotal_count(a); row++)
		totals_add(&difference, &state_subtotal(a, row)->totals, 1);
	for (row_t row = 1; row <= state_subtotal_count(b); row++)
		totals_add(&difference, &state_subtotal(b, row)->totals, -1);
	return memcmp(&difference, &(struct totals){ 0 }, offsetof(struct totals, max_wait)) == 0;
}

bool
state_same(const struct state *a, const struct state *b)
{
	const struct store *x = &a->stores[STORE_SLOTS], *y = &b->stores[STORE_SLOTS];
	bool agree = fields_same(root_fields, &a->root, a, &b->root, b) && x->size == y->size &&
		(x->size == 0 || memcmp(x->bytes, y->bytes, x->size) == 0);

	for (const struct row_kind *kind = row_kinds; agree && kind->name != NULL; kind++) {
		x = &a->stores[kind->store];
		y = &b->stores[kind->store];
		agree = x->size == y->size;
		for (size_t at = 0; agree && at < x->size; at += kind->size)
			agree = fields_same(kind->fields, x->bytes + at, a, y->bytes + at, b);
	}
	for (row_t row = 1; agree && row <= state_job_count(a); row++)
		agree = tags_same(a, b, row);
	return agree && subtotals_same(a, b);
}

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
rows_parse(struct state *state, char *text, struct error *e)
{
	for (size_t number = 1; !empty(text); number++)
		if (row_parse(state, strsep(&text, "\n"), e) == -1)
			return error_wrap(e, "line %zu", number);
	return 0;
}

int
state_parse(struct state *state, char *text, struct error *e)
{
	if (rows_parse(state, text, e) == -1)
		return -1;
	index_build(state);
	return 0;
}
