/*
 * An XML file as a tree; expat does the parsing. Prefixes are dropped from names, since real
 * files use some that they never declare, and more than one URI for the same vocabulary.
 */
#ifndef CREEL_DESCRIBE_XML_H
#define CREEL_DESCRIBE_XML_H

#include "base/document.h"

struct element {
	struct item name;        /* its text, and where the element starts */
	const char *text;        /* all that is not inside a child, as it stands */
	struct words attributes; /* name, value, name, value */
	struct element *parent, *first, *last, *next;
};

/* The tree lives in the pool. A DOCTYPE is refused, so there is no entity to fetch or expand. */
const struct element *xml_parse(struct pool *pool, const char *file, const struct buf *text,
	unsigned depth_max, struct error *e);
/* Its name may be in any letter case. NULL if it is not there. */
const char *element_attribute(const struct element *element, const char *name);
/* Its text without the blanks around it. */
const char *element_word(const struct element *element, struct pool *pool);

#endif
