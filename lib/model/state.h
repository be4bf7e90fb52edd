/*
 * The state of a cluster: the fold of its journal. Only apply() changes it, and any
 * pointer into it goes stale when that is called. Rows refer to each other by
 * number: nodes, queues, users and cohorts by index from 0, the rest by row_t from 1.
 */
#ifndef CREEL_MODEL_STATE_H
#define CREEL_MODEL_STATE_H

#include "base/coreset.h"
#include "model/record.h"
#include "model/store.h"
#include "model/usage.h"

#define ARRAY_TASKS_MAX 1000000
#define GPUS_MAX 64     /* on one node */
#define RESOURCES_MAX 8 /* kinds of countable resource that a site defines */

typedef uint32_t row_t; /* 0 is none */
/* A string of the state; 0 is "". Equal strings mostly, but not always, get the same text_t. */
typedef uint32_t text_t;

/* What a run holds on one node. */
struct share {
	uint32_t node;
	uint32_t cores;
	uint32_t ranks;                    /* processes to start here */
	uint64_t mem;                      /* 0 for no limit */
	uint64_t gpus;                     /* a bit for each */
	struct coreset chosen;             /* which cores; empty if the node's are not told apart */
	uint64_t resources[RESOURCES_MAX]; /* as in state_resource() */
	bool exclusive;

	/* Set only in the state. */
	row_t run, next_of_run, next_on_node, previous_on_node;
	uint64_t joined;  /* the record that gave it */
	uint64_t leaving; /* the record that took it back, or 0; it is held until reported clean */
	uint32_t reservation; /* ALPS's id, once it is known */
	bool confirmed;
};

struct node {
	text_t name, labels, boot;
	struct hardware declared, detected;
	struct hardware has; /* declared where it is, else detected; no cores until either is */
	uint64_t resources[RESOURCES_MAX];
	bool configured; /* a removed node keeps its index, and its jobs until they end */
	bool declared_again;
	bool alps;        /* it has no daemon: see alps.h */
	uint64_t vacated; /* the last record to free it of a reservation */

	bool up;
	uint64_t hello; /* its daemon's last */
	text_t down_reason;
	bool drained; /* it takes no job that would still run at drain_at */
	usec_t drain_at;
	text_t drain_reason, drain_key;

	struct share used; /* the sum of its shares */
	row_t first_share, same_hash;
};

/* What a job's task has come to: one of these, or else the row of its latest run. */
#define SLOT_WAITING ((row_t)0)
#define SLOT_CANCELLED ((row_t)-1) /* before it ran */

/* A plain job has one task, with index 0. Tasks also have a position, counted from 0. */
struct job {
	uint32_t id, uid;
	uint32_t user, queue;
	text_t name, request, body, array, after, key, notes, groups;
	text_t reason; /* why tasks ended without running */
	uint32_t throttle;
	int32_t priority;
	uint32_t cores, min_nodes, max_nodes; /* of one task, as request_size() has them */
	uint8_t warn_signal, offers;
	bool held, rerun, each_node;
	uint64_t digest;
	uint64_t stamp; /* the last record to change what or whether it should run */
	usec_t submitted, begin, limit, warn_before;
	usec_t queued; /* when it was submitted, or last requeued or released */
	usec_t started, ended;

	uint32_t tasks, waiting, active, failed, runs;
	uint32_t first_waiting; /* a position; no task before it waits */
	uint32_t slots;
	row_t failure; /* the slot of the first task that did not end well; 0 if none */
	row_t last_mention;
	row_t previous_live, next_live, last_run;
};

/* One attempt at one task. */
struct run {
	uint64_t id;
	row_t job;
	uint32_t task, position;
	uint32_t head; /* its first node, where the script runs */
	enum job_state state;
	/* JOB_CANCELLED or JOB_LOST once its processes should be ended; else JOB_QUEUED. */
	enum job_state stop;
	bool claimed;
	uint32_t session; /* of its script, which ALPS's reservations are for */
	/* What it holds, without what is leaving; after its end, what it last held. */
	text_t nodes, pset;
	uint32_t node_count, cores, gpus;
	uint64_t mem;
	text_t reason;
	usec_t started;
	usec_t resized;        /* when cores last changed */
	uint64_t core_seconds; /* held up to then */
	struct result result;
	row_t first_share;
	row_t request, offer; /* the latest of each */
	row_t last_errand;
	row_t previous_live, next_live, previous_of_job;
};

enum change_kind { CHANGE_REQUEST, CHANGE_GROW_OFFER, CHANGE_SHRINK_OFFER };

enum outcome {
	OUTCOME_PENDING,
	OUTCOME_MADE, /* granted, accepted or enforced */
	OUTCOME_WITHDRAWN,
	OUTCOME_DECLINED,
	OUTCOME_EXPIRED,
	OUTCOME_RETRACTED /* by the scheduler or by events: see its reason */
};

/* A request for nodes, or an offer. A pending one holds nothing. */
struct change {
	uint64_t id;
	row_t run;
	enum change_kind kind;
	enum outcome outcome;
	uint32_t count;
	text_t nodes; /* on offer, or granted */
	text_t shares, reason;
	usec_t made, deadline, settled;
	uint64_t settled_by; /* a record */
};

/* Something for a run's node daemons to do once: send a signal, or else start a step. */
struct errand {
	uint64_t id;
	uint32_t signal;
	text_t token, nodes;
	row_t previous;
};

/* Where the journal speaks of a job, so that its log can be read without a replay. */
struct mention {
	uint64_t record, append;
	uint32_t line;
	text_t why; /* if the record was void */
	row_t previous;
};

struct user {
	uint32_t uid;
	uint32_t live_jobs; /* as job_bulk counts them */
	uint32_t runs, cores;
	row_t first_cohort; /* its index + 1 */
	struct usage usage;
};

struct setting {
	text_t key;
	text_t in_file, set; /* set wins; either may be 0 */
	uint32_t set_by;
	usec_t set_at;
	bool declared_again;
};

/* One user's jobs in one queue. Cohorts, tags and subtotals are the index: see index.h. */
struct cohort {
	uint32_t user, queue;
	row_t next;                    /* of that user: its index + 1 */
	row_t subtotals;               /* a chain, from the latest sheaf back */
	uint32_t jobs[3 * JOB_STATES]; /* of each kind */
	uint32_t runs, cores, gpus;    /* its live runs, and what they hold */
};

/* Enough of the job in the same row to choose it or count it. */
struct tag {
	uint32_t cohort;
	text_t name;
	row_t awaits; /* a job that must end before this one, which is queued, first runs; or 0 */
	uint16_t name_hash;
	uint8_t kind;
	bool awaits_only; /* if that one succeeds, nothing else keeps it back */
};

/* What runs have used, in microseconds. */
struct totals {
	uint64_t runs, failed; /* of those that were claimed */
	uint64_t core_time, gpu_time, cpu_time, waits;
	usec_t max_wait;
};

/* How many runs there are of some set, and between which times they ran. */
struct bounds {
	uint32_t runs;
	bool reduced; /* one has left the set, so these and max_wait may be too wide */
	usec_t first_start, last_start, last_end;
};

/* Of the runs in one sheaf that are of one cohort's finished jobs, under one account. */
struct subtotal {
	uint32_t sheaf, cohort;
	text_t account; /* part of a job's notes, so it ends with its line */
	row_t previous;
	struct bounds bounds;
	struct totals totals;
};

/* A place in the table of jobs that have keys, which is at most half full. */
struct keyed {
	uint32_t hash;
	row_t job;
};

/* Keys join that table many at a time, or each would add a page to every snapshot's head. */
struct recent_keys {
	uint32_t count; /* of those in the table too */
	struct keyed keys[256];
};

/* Those that stay small come together, so that a snapshot can map them as one. */
enum store_name {
	STORE_TEXT,
	STORE_HASHES,
	STORE_QUEUES,
	STORE_SETTINGS,
	STORE_USERS,
	STORE_COHORTS,
	STORE_NODES,
	STORE_CHANGES,
	STORE_ERRANDS,
	STORE_JOBS,
	STORE_SLOTS,
	STORE_SUBTOTALS,
	STORE_RUNS,
	STORE_SHARES,
	STORE_MENTIONS,
	STORE_TAGS,
	STORE_KEYS,
	STORES
};

/* STORE_HASHES. Its size is fixed, so that a snapshot never has much of it to write. */
struct hashes {
	text_t recent_texts[1024];
	row_t nodes[1024]; /* chains of index + 1 */
	struct recent_keys keys;
	uint64_t edits[2048]; /* see bundle_edited() */
};

struct row_list {
	row_t first, last;
	uint32_t count;
};

/* What is not in a store. */
struct root {
	uint64_t records;     /* folded so far, void ones too */
	uint64_t site_stamp;  /* the last record to change settings, nodes or rows' numbers */
	uint64_t queue_stamp; /* the last to change what waits; only checkpoints still show it */
	uint32_t owner;
	bool shared;
	uint32_t last_job;
	struct row_list live_jobs, live_runs; /* in order of arrival and of start */
	row_t free_shares;
	uint32_t pending_offers;
	struct history history;
	text_t resources[RESOURCES_MAX];
	text_t config; /* value and time of the last config record */
	usec_t config_time;
	usec_t forgot_at;              /* of the last forget record, or else of the first record */
	uint64_t finished, remembered; /* by job_weight: now, and just after that record */
};

struct state {
	struct root root;
	struct store stores[STORES];
};

void state_init(struct state *state);
void state_free(struct state *state);

/* state_NAME(state, i) is a row, and state_NAME_count(state) says how many there are. */
#define STATE_TABLE(name, store, first) \
	static inline const struct name *state_##name(const struct state *state, uint32_t i) \
	{ \
		return (const struct name *)state->stores[store].bytes + (i - (first)); \
	} \
	static inline uint32_t state_##name##_count(const struct state *state) \
	{ \
		return state->stores[store].size / sizeof(struct name); \
	} \
	static inline uint32_t name##_row(const struct state *state, const struct name *row) \
	{ \
		return row - (const struct name *)state->stores[store].bytes + (first); \
	}

struct queue {
	text_t name;
};

STATE_TABLE(node, STORE_NODES, 0)
STATE_TABLE(queue, STORE_QUEUES, 0)
STATE_TABLE(user, STORE_USERS, 0)
STATE_TABLE(setting, STORE_SETTINGS, 0)
STATE_TABLE(job, STORE_JOBS, 1) /* in order of id, live and finished */
STATE_TABLE(run, STORE_RUNS, 1) /* likewise */
STATE_TABLE(share, STORE_SHARES, 1)
STATE_TABLE(change, STORE_CHANGES, 1)
STATE_TABLE(errand, STORE_ERRANDS, 1)
STATE_TABLE(mention, STORE_MENTIONS, 1)
STATE_TABLE(cohort, STORE_COHORTS, 0)
STATE_TABLE(tag, STORE_TAGS, 1)
STATE_TABLE(subtotal, STORE_SUBTOTALS, 1)
STATE_TABLE(keyed, STORE_KEYS, 0)

#define EACH_LINKED(type, row, state, first, link) \
	for (const struct type *(row) = (first) ? state_##type(state, first) : NULL; \
		(row) != NULL; (row) = (row)->link ? state_##type(state, (row)->link) : NULL)
#define EACH_LIVE_JOB(row, state) \
	EACH_LINKED (job, row, state, (state)->root.live_jobs.first, next_live)
#define EACH_LIVE_RUN(row, state) \
	EACH_LINKED (run, row, state, (state)->root.live_runs.first, next_live)
#define EACH_SHARE_OF(row, state, run) \
	EACH_LINKED (share, row, state, (run)->first_share, next_of_run)
#define EACH_SHARE_ON(row, state, node) \
	EACH_LINKED (share, row, state, (node)->first_share, next_on_node)

static inline const char *
state_text(const struct state *state, text_t text)
{
	return state->stores[STORE_TEXT].bytes + text;
}

static inline const struct hashes *
state_hashes(const struct state *state)
{
	return (const struct hashes *)state->stores[STORE_HASHES].bytes;
}

/* Jobs' rows come in bundles, so that a reader can tell cheaply where something has changed. */
#define BUNDLE_JOBS 64

/* No job in this row's bundle, nor any of their runs, has changed after this record. */
static inline const uint64_t *
bundle_edited(const struct state *state, row_t row)
{
	return &state_hashes(state)->edits[row / BUNDLE_JOBS % COUNT(state_hashes(state)->edits)];
}

/* The entry for some text in one of the arrays of struct hashes. */
#define HASH_ENTRY(state, array, text) \
	(&state_hashes(state)->array[text_hash(text) % COUNT(state_hashes(state)->array)])
uint32_t text_hash(const char *text);
int compare_u64(const void *a, const void *b);

/* Each is NULL if there is no such thing. */
const struct job *job_find(const struct state *state, uint32_t id);
const struct job *job_find_key(const struct state *state, uint32_t uid, const char *key);
const struct run *run_find(const struct state *state, uint64_t id);
const struct change *change_find(const struct state *state, uint64_t id);
const struct node *node_find(const struct state *state, const char *name);
const struct user *user_find(const struct state *state, uint32_t uid);

/* Where job_find looks first; 0 if it need not look. */
row_t job_row_least(const struct state *state, uint32_t id);

/* The index of a site-defined resource, or -1. */
int state_resource(const struct state *state, const char *name);

static inline const char *
node_name(const struct state *state, uint32_t node)
{
	return state_text(state, state_node(state, node)->name);
}

static inline const char *
queue_name(const struct state *state, uint32_t queue)
{
	return state_text(state, state_queue(state, queue)->name);
}

#endif
