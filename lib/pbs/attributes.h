/* Anything that PBS reports in full is a name and a list of attributes. */
#ifndef CREEL_PBS_ATTRIBUTES_H
#define CREEL_PBS_ATTRIBUTES_H

#include <stdio.h>

#include "base/text.h"

/* What a value becomes in JSON. */
enum attribute_kind {
	ATTRIBUTE_PLAIN, /* a number if it looks like one */
	ATTRIBUTE_TEXT,
	ATTRIBUTE_LIST, /* of items */
	ATTRIBUTE_MAP   /* of items NAME=VALUE */
};

struct attribute {
	const char *name, *value;
	enum attribute_kind kind;
	struct words items;
};

/* Starts as { 0 }. */
struct attributes {
	struct attribute *list;
	size_t count;
	struct pool pool;
};

/* A name is not copied. An empty value adds nothing. */
void attribute_text(struct attributes *attributes, const char *name, const char *value);
/* Takes the value out of the buffer, and leaves that as { 0 }. */
void attribute_buf(struct attributes *attributes, const char *name, struct buf *value);
void attribute_printf(struct attributes *attributes, const char *name, const char *format, ...)
	PRINTF_LIKE(3);
void attribute_items(struct attributes *attributes, const char *name, enum attribute_kind kind,
	const char *value, struct words items);
/* NULL if there is none. */
struct attribute *attribute_find(const struct attributes *attributes, const char *name);
void attributes_free(struct attributes *attributes);

enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_DSV };
enum report_subject { REPORT_JOBS, REPORT_QUEUES, REPORT_SERVER, REPORT_NODES };

/* Starts as { 0 } but for the first four. */
struct pbs_report {
	FILE *stream;
	enum report_subject subject;
	enum report_format format;
	bool wide; /* long values are not wrapped */
	size_t count;
};

/* The argument of -F. */
int pbs_report_format_parse(const char *text, enum report_format *format, struct error *e);
/* Writes the attributes, and frees them. */
void pbs_report_add(struct pbs_report *report, const char *name, struct attributes *attributes);
void pbs_report_close(struct pbs_report *report);

#endif
