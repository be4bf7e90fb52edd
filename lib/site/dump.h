/* What PBS says of itself, in saved output of "pbsnodes -a" and "qmgr -c 'print server'". */
#ifndef CREEL_SITE_DUMP_H
#define CREEL_SITE_DUMP_H

#include "base/text.h"

enum object_kind { OBJECT_NODE, OBJECT_QUEUE, OBJECT_SERVER, OBJECT_RESOURCE, OBJECT_OTHER };

struct object {
	enum object_kind kind;
	const char *name; /* "" for the server, which has the scheduler's attributes too */
	struct attribute {
		const char *name, *value;
		bool taken;
	} * attributes;
	size_t count;
};

/* Starts as { 0 }. */
struct dump {
	struct object *objects;
	size_t count;
	struct pool pool;
};

/* Adds a file of either kind, or of both. "-" is standard input. */
int dump_read(struct dump *dump, const char *path, struct error *e);
int dump_parse(struct dump *dump, const char *file, const struct buf *text, struct error *e);
void dump_free(struct dump *dump);

/* Moves on to the next of a kind; from NULL, to the first. */
bool dump_next(const struct dump *dump, enum object_kind kind, const struct object **at);
/* Each is NULL if there is no such thing. object_take marks the attribute taken. */
struct object *dump_find(const struct dump *dump, enum object_kind kind, const char *name);
struct attribute *object_find(const struct object *object, const char *name);
const char *object_take(const struct object *object, const char *name);

#endif
