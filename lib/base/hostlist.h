/* Lists of node names, such as "a[1-4],rack[01-02]n[1-8],login". */
#ifndef CREEL_BASE_HOSTLIST_H
#define CREEL_BASE_HOSTLIST_H

#include "base/text.h"

#define HOSTLIST_MAX 100000
#define NAME_LENGTH_MAX 63

/* Whether a node, queue or label may have this name: it is then safe in a path or a list. */
bool name_valid(const char *name);
/* Fails unless it may; what is "node", "queue" or the like. */
int name_check(const char *name, const char *what, struct error *e);
/* Adds each name of a list, separated by commas or blanks, to names. */
int hostlist_expand(struct words *names, struct pool *pool, const char *list, struct error *e);
/* Shows each instead, until visit fails. It checks neither the names nor how many they are. */
typedef int hostlist_visitor(void *context, const char *name, struct error *e);
int hostlist_walk(const char *list, hostlist_visitor *visit, void *context, struct error *e);
/* Adds the names in their order, with runs of numbers in brackets. */
void hostlist_compress(struct buf *out, const struct words *names);

#endif
