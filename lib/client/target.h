/* What an id stands for: a plain job, a whole array, or one task of an array. */
#ifndef CREEL_CLIENT_TARGET_H
#define CREEL_CLIENT_TARGET_H

#include "base/table.h"
#include "client/ids.h"

/* Points into the state. */
struct target {
	struct job_id id;
	const struct job *job;
	bool array; /* a whole one: it has no position or run of its own */
	uint32_t position;
	const struct run *run; /* the latest, or NULL */
};

struct target target_of(const struct state *state, const struct job *job);
int target_find(
	const struct state *state, struct job_id id, struct target *target, struct error *e);
/* The same, but refuses a whole array. */
int task_find(const struct state *state, struct job_id id, struct target *target, struct error *e);
enum job_state target_state(const struct state *state, const struct target *target);
/* What creel-wait exits with, once the state is final. */
int target_status(const struct state *state, const struct target *target);
/* These two are also for a final state. An array has the reason of its first failure. */
usec_t target_ended(const struct target *target);
const char *target_end_reason(const struct state *state, const struct target *target);
/* Adds that reason, after which of an array's tasks it is about. */
void target_outcome(struct buf *out, const struct state *state, const struct target *target);

/* Counts of tasks, a plain job being one. Those that failed have also ended. */
struct tally {
	size_t tasks, waiting, running, ended, failed;
};

struct tally tally_of(const struct state *state, const struct ids *ids);
void tally_describe(struct buf *out, const struct tally *tally);

static inline void
cell_id(struct table *table, struct job_id id)
{
	if (id.has_task)
		cell_text(table, id_text(id).text);
	else
		cell_number(table, id.job);
}

static inline struct job_id
run_job_id(const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);

	return (struct job_id){ job->id, run->task, job->array != 0 };
}

static inline const char *
offer_verb(const struct change *offer)
{
	return offer->kind == CHANGE_SHRINK_OFFER ? "shrink" : "grow";
}

#endif
