/*
 * A spec's notes: public facts about a job that only front ends read, as lines of
 * NAME=VALUE. They are: dialect (pbs or slurm), account, project, mail (a, b, e, f for failure,
 * and j for each task), mail_to, and for PBS: host, output, error, join, keep, shell, ppn, cput.
 */
#ifndef CREEL_DESCRIBE_NOTES_H
#define CREEL_DESCRIBE_NOTES_H

#include "base/text.h"

/* The server part of a PBS id: 12.creel, 12[].creel, 12[3].creel. */
#define PBS_SERVER "creel"

/* NULL if there is no such note. */
const char *note_get(struct pool *pool, const char *notes, const char *name);
bool note_is(const char *notes, const char *name, const char *value);
void note_set(struct pool *pool, const char **notes, const char *name, const char *value);
/* Whether this is a plain address, which means the same in a header and as an argument. */
bool mail_address_valid(const char *address);

#endif
