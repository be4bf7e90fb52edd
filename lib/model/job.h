/* What follows from the rows of a job: its tasks, state, status and dependencies. */
#ifndef CREEL_MODEL_JOB_H
#define CREEL_MODEL_JOB_H

#include "model/request.h"
#include "model/state.h"

/* The status of a job that never ran, or was lost. */
#define STATUS_NEVER_RAN 125

/* The reason of a run that was killed at a limit has one of these. */
#define OVER_MEMORY " of memory on "
#define OVER_CPU_TIME " of CPU time on "

/* An id as users write it: 7, 7.3, 7[3], or 7[] for the whole array. */
struct job_id {
	uint32_t job, task;
	bool has_task;
};

/* Reads an id at *at and moves past it. */
bool job_id_scan(const char **at, struct job_id *id);
int job_id_parse(const char *text, struct job_id *id, struct error *e);

/* A task's position from its index (-1 if the job has no such task), and back. */
int64_t task_position(const struct state *state, const struct job *job, uint32_t index);
uint32_t task_index(const struct state *state, const struct job *job, uint32_t position);
row_t task_slot(const struct state *state, const struct job *job, uint32_t position);
/* Its latest run; NULL while it waits, and if it was cancelled before it ran. */
const struct run *task_run(const struct state *state, const struct job *job, uint32_t position);
enum job_state task_state(const struct state *state, const struct job *job, uint32_t position);
/* The first waiting position at or after this one; job->tasks if there is none. */
uint32_t task_next_waiting(const struct state *state, const struct job *job, uint32_t position);

static inline bool
job_live(const struct job *job)
{
	return job->waiting + job->active > 0;
}

/* How many plain jobs it counts as against a limit: 128 tasks take about the room of one. */
static inline uint32_t
job_bulk(uint32_t tasks)
{
	return 1 + tasks / 128;
}

/* The same in history, where each further run is as large as a job. */
static inline uint64_t
job_weight(const struct job *job)
{
	return job_bulk(job->tasks) + (MAX(job->runs, 1) - 1);
}

static inline const char *
job_queue(const struct state *state, const struct job *job)
{
	return queue_name(state, job->queue);
}

/* Whether this is the latest record in its log. */
static inline bool
job_mentioned_by(const struct state *state, const struct job *job, uint64_t record)
{
	return job->last_mention != 0 && state_mention(state, job->last_mention)->record == record;
}

/* An array is running while a task is, and ends as its first failure did. */
enum job_state job_state(const struct state *state, const struct job *job);
/* What creel-wait exits with, once the job or task is final. */
int job_status(const struct state *state, const struct job *job);
int task_status(const struct state *state, const struct job *job, uint32_t position);
/* The job as a spec, for an alter record. Its strings point into the state. */
struct spec job_spec(const struct state *state, const struct job *job);
/* This cannot fail, since apply() takes no job whose request it cannot read. */
struct request job_request(const struct state *state, const struct job *job, struct pool *pool);

/* The value of one of the lines of NAME=VALUE in a job's notes, and the lines after it; or NULL. */
const char *note_find(const char *notes, const char *name);

enum readiness { AFTER_MET, AFTER_WAITING, AFTER_NEVER };

/* Judges the job's dependencies. Unless they are met, says why, if why is not NULL. */
enum readiness job_dependencies(const struct state *state, const struct job *job, struct buf *why);
/* The job that is named next in an after, which it moves along; 0 at the end. */
row_t dependency_row(const struct state *state, const char **at);
/* The last job that must end first, or 0. Sets whether its success would meet them all. */
row_t dependency_last(const struct state *state, const char *after, bool *only);
/* Whether a spec's after names only jobs and tasks that exist, and come before this id. */
bool dependencies_valid(const struct state *state, const char *after, uint32_t id);

/* Whether it runs and has not been told to stop. */
static inline bool
run_going(const struct run *run)
{
	return run->state == JOB_RUNNING && run->stop == JOB_QUEUED;
}

/* The run's request or offer, if pending. */
const struct change *run_request(const struct state *state, const struct run *run);
const struct change *run_offer(const struct state *state, const struct run *run);
/* What the run holds on a node and is not giving back, or NULL. */
const struct share *run_share(const struct state *state, const struct run *run, uint32_t node);

#endif
