/* Ids of jobs and tasks, as people write them. */
#ifndef CREEL_CLIENT_IDS_H
#define CREEL_CLIENT_IDS_H

#include "base/units.h"
#include "model/job.h"

/* Starts as { 0 }. */
struct ids {
	struct job_id *id;
	size_t count;
};

struct short_text id_text(struct job_id id); /* 7 or 7.3 */
/* As job_id_parse, but also takes what qsub prints. */
int id_parse(const char *text, struct job_id *id, struct error *e);
/* The id given or, for NULL, that of the job that this process is part of. */
int id_or_own(const char *text, struct job_id *id, struct error *e);

/* Adds ids, apart by commas or blanks, and tasks such as 7[1-3,5] or 7.1-3. */
int ids_parse(struct ids *ids, const char *text, struct error *e);
/* The same from standard input. */
int ids_read_input(struct ids *ids, struct error *e);

#endif
