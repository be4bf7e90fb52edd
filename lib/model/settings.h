/*
 * Everything in cluster.yaml but its nodes is a setting, with a dotted key such as
 * "scheduler.offer_timeout" or "queues.batch.max_time". "queues" lists the queues.
 * Values are canonical: microseconds, bytes, 0 or 1, lists with commas.
 */
#ifndef CREEL_MODEL_SETTINGS_H
#define CREEL_MODEL_SETTINGS_H

#include "model/state.h"

#define DEFAULT_QUEUE "batch"

enum role { ROLE_USER, ROLE_OPERATOR, ROLE_MANAGER, ROLE_SYSTEM };

enum setting_kind {
	SETTING_TEXT,
	SETTING_NUMBER,
	SETTING_DURATION,
	SETTING_SIZE,
	SETTING_BOOL,
	SETTING_LIST,
	SETTING_NODES, /* a host list, not expanded */
	SETTING_PEOPLE /* "u1000,g27": users and groups by number */
};

struct setting_rule {
	const char *pattern; /* with at most one *, for any text */
	enum setting_kind kind;
	const char *fallback; /* canonical; NULL for none */
	enum role setter;     /* who may creel-conf set it */
	int64_t least;        /* of a number or duration */
	bool destroys;        /* a duration that loses data if it is misread as too short */
	const char *choices;  /* of a text, with commas; NULL for any */
};

/* Every setting that exists, ending with a NULL pattern. */
extern const struct setting_rule setting_rules[];

const struct setting_rule *setting_rule(const char *key);
const struct setting *setting_find(const struct state *state, const char *key);

/* The value in force, or else the default, or else NULL (-1 for a number). */
const char *setting_text(const struct state *state, const char *key);
int64_t setting_number(const struct state *state, const char *key);
const char *queue_text(const struct state *state, const char *queue, const char *key);
int64_t queue_number(const struct state *state, const char *queue, const char *key);

/* groups is as in a record. The spool's own account has ROLE_SYSTEM; root manages. */
enum role role_of(const struct state *state, uint32_t uid, const char *groups);

#endif
