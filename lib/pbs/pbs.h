/* PBS's ids, states and errors, in creel's terms. */
#ifndef CREEL_PBS_PBS_H
#define CREEL_PBS_PBS_H

#include "client/target.h"
#include "describe/description.h"
#include "describe/notes.h"
#include "spool/spool.h"

/* A PBS command exits with its server's error number, modulo 256. */
enum pbs_code {
	PBS_OK,
	PBS_FAILED,
	PBS_FINISHED = 35,
	PBS_UNKNOWN_JOB = 153,
	PBS_FORBIDDEN = 159,
	PBS_BAD_VALUE = 166,
	PBS_RUNNING = 167,
	PBS_BAD_STATE = 168,
	PBS_UNKNOWN_QUEUE = 170,
	PBS_UNKNOWN_RESOURCE = 187
};

/* Writes PBS's words for the code and its subject, and returns the code. */
enum pbs_code pbs_error(struct error *e, enum pbs_code code, const char *subject);
/* The same for a description that was refused, with creel's own words after PBS's. */
enum pbs_code pbs_fault(struct error *e, enum fault fault, const struct error *why);

/* 12.creel, 12[].creel or 12[3].creel. */
struct short_text pbs_id(const struct state *state, struct job_id id);
/* Adds the ids in 12, 12[], 12[3] or 12[1-5], whatever server is named after them. */
enum pbs_code pbs_ids_parse(struct ids *ids, const char *text, struct error *e);
enum pbs_code pbs_find(
	const struct state *state, struct job_id id, struct target *target, struct error *e);

/* Q, H, W, R, E or F; B for an array that has begun; X for a subjob that has ended. */
char pbs_state(const struct state *state, const struct target *target, usec_t now);
/* That of any plain job in this state, as index.h has them. */
char pbs_plain_state(enum job_state state);
struct short_text pbs_duration(usec_t span); /* 01:30:00 */
struct short_text pbs_size(uint64_t bytes);  /* 23gb: rounded down, to fit a column */
struct short_text pbs_time(usec_t when);     /* Tue Apr  9 15:01:47 2013 */

/*
 * qdel, qhold, qrls and qsig: appends a record like the model for each job, complains of
 * each failure, and returns the code of the last. One that is ignored is no failure.
 */
enum pbs_code pbs_act(struct spool *spool, const struct record *model, const struct ids *ids,
	enum pbs_code ignored, teller *complain);

#endif
