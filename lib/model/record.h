/*
 * Everything that happens is a record. All types draw on one set of fields; a type
 * leaves those that it does not use zero or NULL. Records are numbered from 1 in
 * journal order, and a run, request or offer is known by the number of the record
 * that made it. creel-internals(7) gives each type's rule.
 */
#ifndef CREEL_MODEL_RECORD_H
#define CREEL_MODEL_RECORD_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/clock.h"

enum record_type {
	/* The site */
	RECORD_SPOOL,   /* the first record: its author owns the spool; shared */
	RECORD_NODE,    /* node, hardware, labels, resources: declared in cluster.yaml */
	RECORD_SETTING, /* key, value: declared in cluster.yaml */
	RECORD_CONFIG,  /* value, when: ends a load, dropping what was not declared again */
	RECORD_SET,     /* key, value: overrides the file; no value undoes that */
	RECORD_FORGET,  /* when: drops the jobs that had finished before then */
	RECORD_DRAIN,   /* node, reason, when; key marks a drain that creel will undo itself */
	RECORD_RESUME,  /* node; with key, only a drain so marked */
	RECORD_HELLO,   /* node, hardware, value (its boot id): the daemon takes work */
	RECORD_DOWN,    /* node, cites (its hello), reason: nothing more is placed there */
	RECORD_LOSE,    /* node, cites (its hello): gives up on the jobs of a down node */

	/* Jobs. Where tasks (ranges of indices) is empty, all are meant. */
	RECORD_SUBMIT,  /* spec */
	RECORD_ALTER,   /* job, cites (its stamp), spec in full */
	RECORD_HOLD,    /* job */
	RECORD_RELEASE, /* job */
	RECORD_CANCEL,  /* job, tasks, reason */
	RECORD_SIGNAL,  /* job, tasks, signal */
	RECORD_REQUEUE, /* job, tasks */
	RECORD_ABORT,   /* job, cites (its stamp), reason: its waiting tasks can never run */

	/* Runs */
	RECORD_START, /* job, task, cites (the job's stamp), shares, pset, claimed */
	RECORD_CLAIM, /* run, node (its first) */
	RECORD_STEP,  /* run, value (a token), nodes: start a step's processes there */
	RECORD_END,   /* run, result, reason; nodes, if any, as in clean */
	RECORD_CLEAN, /* run, nodes, result, cites: what had left them by that record is gone */

	/* Resizing */
	RECORD_GROW,     /* run, count */
	RECORD_GRANT,    /* cites (the request), shares */
	RECORD_WITHDRAW, /* run; cites, if only that request is meant */
	RECORD_SHRINK,   /* run, and count or nodes; or node and count, to give back cores */
	RECORD_OFFER,    /* run, when (the deadline), and shares to gain or nodes to give up */
	RECORD_ACCEPT,   /* run, cites (the offer) */
	RECORD_DECLINE,  /* run, cites (the offer) */
	RECORD_EXPIRE,   /* cites (the offer): enforced if the job must take it */
	RECORD_RETRACT,  /* cites (a request or offer), reason: the scheduler ends it */

	/* Cray's ALPS. cites is the record that gave the run a reservation's nodes. */
	RECORD_FOUND,   /* node, hardware, labels, reason (if down): from the inventory */
	RECORD_SESSION, /* run, count (the session of its script): its nodes may be reserved */
	RECORD_RESERVE, /* run, cites, count (ALPS's id) */
	RECORD_CONFIRM, /* run, cites */
	RECORD_VACATE,  /* run, cites: ALPS has let go, or an operator says so */

	RECORD_TYPES
};

enum job_state {
	JOB_QUEUED,
	JOB_HELD,
	JOB_RUNNING,
	JOB_RELEASING,
	JOB_DONE, /* this and those after it are final */
	JOB_FAILED,
	JOB_CANCELLED,
	JOB_TIMEOUT,
	JOB_LOST,
	JOB_STATES
};

enum offers { OFFERS_NONE, OFFERS_ASK, OFFERS_ACCEPT };

/* What any user may know of a job. The rest is in its body. */
struct spec {
	const char *name, *queue;
	const char *request; /* as request_format writes it */
	const char *body;    /* the token of its private file */
	const char *array;   /* ranges of indices; empty for a plain job */
	const char *after;   /* "any:1,ok:2,fail:3.7,start:4": earlier jobs, or their tasks */
	const char *key;     /* the same user and key give the same job... */
	uint64_t digest;     /* ...if this hash of its command is the same too */
	const char *notes;   /* for front ends; the core does not read it */
	uint32_t throttle;   /* the most tasks to run at once; 0 for any number */
	int32_t priority;
	usec_t limit, begin; /* 0 for none */
	usec_t warn_before;
	uint32_t warn_signal;
	enum offers offers;
	bool hold, rerun, each_node;
};

/* Where a node declares or detects nothing, the amount is 0; so "no GPUs" needs a flag. */
struct hardware {
	uint32_t cores, sockets, gpus;
	bool no_gpus;
	uint64_t mem;
};

/* How a run ended. */
struct result {
	enum job_state state; /* final, or JOB_QUEUED for "did not start here, try again" */
	uint32_t exit, signal;
	bool ran; /* false if its program was never started, or nobody knows its status */
	usec_t started, ended, cpu_time;
	uint64_t peak_mem;
};

struct record {
	enum record_type type;

	/* The journal fills these in. */
	usec_t at;
	uint32_t uid;
	const char *groups;      /* "1000,27", the primary one first; only on a shared spool */
	uint64_t number, append; /* append is 0 if it comes from no journal */
	uint32_t line;

	uint32_t job, task, count, signal;
	uint64_t run, cites;
	usec_t when;
	bool shared, claimed;
	const char *tasks, *node;
	const char *nodes;  /* comma-separated names */
	const char *shares; /* as share_format writes them */
	const char *pset;   /* "switch=s1", several with commas */
	const char *reason, *key, *value;
	const char *labels;    /* "ib=A,scratch=x,scratch=y" */
	const char *resources; /* "licences=4,disk=1073741824" */
	struct spec spec;
	struct hardware hardware;
	struct result result;
};

const char *record_type_name(enum record_type type);
const char *job_state_name(enum job_state state);

static inline bool
job_state_final(enum job_state state)
{
	return state >= JOB_DONE;
}

/* Turns NULL strings into empty ones. */
void record_fill(struct record *record);
/* Adds "type field=value ...", in printable ASCII. */
void record_format(struct buf *out, const struct record *record);
/* Reads that back in place: the record's strings, none of them NULL, point into text. */
int record_parse(struct record *record, char *text, struct error *e);

#endif
