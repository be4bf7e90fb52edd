/* For the tests of placement: small clusters, made by records. */
#ifndef CREEL_T_CLUSTER_H
#define CREEL_T_CLUSTER_H

#include "check.h"
#include "model/apply.h"

/* The record goes through its text, as it would in a journal. */
static inline void
cluster_apply(struct state *state, struct record record)
{
	struct buf text = { 0 };
	struct verdict verdict;
	struct error e;

	record_format(&text, &record);
	CHECK(record_parse(&record, text.data, &e) == 0);
	if ((verdict = apply(state, &record)).ruling != ACCEPTED)
		errx(1, "%s: %s", record_type_name(record.type), verdict.why);
	buf_free(&text);
}

static inline void
cluster_begin(struct state *state)
{
	state_init(state);
	cluster_apply(state, (struct record){ .type = RECORD_SPOOL });
}

/* Adds a node that is up, and named after its number. */
static inline void
cluster_add(struct state *state, struct hardware has, const char *labels, const char *resources)
{
	char *name = xasprintf("n%u", state_node_count(state));

	cluster_apply(state,
		(struct record){ .type = RECORD_NODE,
			.node = name,
			.hardware = has,
			.labels = labels,
			.resources = resources });
	cluster_apply(
		state, (struct record){ .type = RECORD_HELLO, .node = name, .value = "boot" });
	free(name);
}

static inline void
cluster_set(struct state *state, const char *key, const char *value)
{
	cluster_apply(state, (struct record){ .type = RECORD_SET, .key = key, .value = value });
}

#endif
