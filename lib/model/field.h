/* A struct as words of the form name=value, in printable ASCII. Zeros are left out. */
#ifndef CREEL_MODEL_FIELD_H
#define CREEL_MODEL_FIELD_H

#include "model/state.h"

enum field_kind {
	FIELD_STRING, /* a const char * */
	FIELD_TEXT,   /* a text_t */
	FIELD_NUMBER,
	FIELD_FLAG,
	FIELD_NAMED,  /* an enum */
	FIELD_NUMBERS /* an array of uint64_t */
};

struct field {
	const char *name;
	size_t offset, size;
	enum field_kind kind;
	const char *const *names; /* of an enum's values, ending with NULL */
};

#define FIELD(name, type, member, ...) \
	{ \
		name, offsetof(type, member), sizeof((type *)0)->member, .kind = __VA_ARGS__ \
	}

/* A table of fields ends with { 0 }. Only FIELD_TEXT needs the state. */

/* Each word comes after a blank. */
void fields_format(
	struct buf *out, const struct field *fields, const void *object, const struct state *state);
/* Of two rows, each in its own state. */
bool fields_same(const struct field *fields, const void *a, const struct state *a_state,
	const void *b, const struct state *b_state);
/* Reads words in place: the object's strings point into them. */
int fields_parse(const struct field *fields, void *object, char *words, struct state *state,
	struct error *e);
/* Undoes the %XX of one string, in place. */
bool field_unescape(char *value);
/* Turns NULL strings into empty ones. */
void fields_fill(const struct field *fields, void *object);

#endif
