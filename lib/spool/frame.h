/*
 * How an append is written: a line for each record,
 *
 *	SECONDS.MICROS UID[:GID,...] APPEND-ID I/N TYPE FIELD=VALUE... CHECKSUM
 *
 * The id tells a writer its own append, and I/N shows a missing line.
 */
#ifndef CREEL_SPOOL_FRAME_H
#define CREEL_SPOOL_FRAME_H

#include "base/file.h"
#include "model/record.h"

struct author {
	usec_t at;
	uint32_t uid;
	const char *groups; /* or NULL */
	struct token append;
};

void frame_format(
	struct buf *out, const struct author *author, const struct record *records, size_t count);
/* The length of the whole, undamaged append that the text starts with; else 0. */
size_t frame_check(const char *text, size_t length);
/* Where one line stands in its append, if the line is undamaged; else false. */
bool frame_line_check(const char *line, const char *end, uint64_t *index, uint64_t *count);
/* Reads the line at *at of a checked append, in place, and moves past it. */
int frame_next(char **at, struct record *record, struct token *append, struct error *e);

#endif
