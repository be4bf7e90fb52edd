/* The state as text that any later build can read: what a checkpoint holds. */
#ifndef CREEL_MODEL_ROWS_H
#define CREEL_MODEL_ROWS_H

#include "model/field.h"

struct row_kind {
	const char *name;
	enum store_name store;
	size_t size;
	const struct field *fields;
};

extern const struct field root_fields[];
extern const struct row_kind row_kinds[]; /* ends with { 0 } */

/* Whether they would have the same text, and their indexes agree. */
bool state_same(const struct state *a, const struct state *b);
/* A line for each row. */
void state_format(struct buf *out, const struct state *state);
/* Fills a new state's rows from such text, which it changes in place. */
int rows_parse(struct state *state, char *text, struct error *e);
/* Makes the index too. That follows the rows' links, so a checksum must have vouched for them. */
int state_parse(struct state *state, char *text, struct error *e);

#endif
