/* BASIL, the XML that a batch system speaks to Cray's ALPS: requests and replies. */
#ifndef CREEL_ALPS_BASIL_H
#define CREEL_ALPS_BASIL_H

#include <stdbool.h>

#include "base/buf.h"

/* A protocol version is its minor number: creel speaks 1.0 to 1.4. */
#define BASIL_NEWEST 4

int basil_version_parse(const char *text, unsigned *version, struct error *e);

enum basil_method { BASIL_ENGINE, BASIL_INVENTORY, BASIL_RESERVE, BASIL_CONFIRM, BASIL_RELEASE };

/* Nodes that each get nppn processes of depth CPUs, using nppcu CPUs of a compute unit. */
struct basil_shape {
	uint32_t nppn, depth, nppcu;
	uint32_t *nids; /* rising */
	size_t count;
};

struct basil_request {
	enum basil_method method;
	unsigned version;
	uint32_t reservation;        /* to confirm or release */
	uint32_t session;            /* to confirm it for */
	const char *user, *batch_id; /* to reserve for */
	struct basil_shape *shapes;
	size_t shape_count;
};

void basil_format(struct buf *out, const struct basil_request *request);

enum basil_status {
	BASIL_NO_ANSWER, /* a crash, a hang or garbage: ALPS may or may not have acted */
	BASIL_SUCCESS,
	BASIL_TRANSIENT,
	BASIL_PERMANENT
};

struct basil_node {
	uint32_t nid;
	const char *name, *role, *state; /* "c0-0c0s1n2", "BATCH", "UP" */
	uint32_t sockets, compute_units, processors, gpus;
	uint64_t mem;
	uint32_t reservation; /* one that holds some of it, or 0 */
};

struct basil_reservation {
	uint32_t id;
	const char *batch_id;
};

struct basil_reply {
	enum basil_status status;
	struct error words;   /* ALPS's own, or what went wrong instead */
	bool from_backend;    /* the failure is apsched's, not a fault in the request */
	unsigned versions;    /* a bit for each that the engine lists */
	uint32_t reservation; /* the one that it names, or 0 */
	int64_t claims;       /* applications still in a released reservation; -1 if not said */
	struct basil_node *nodes;
	struct basil_reservation *reservations;
	size_t node_count, reservation_count;
	struct pool pool;
};

/* Reads the reply to a request piece by piece, as it arrives. */
struct basil_reader *basil_reader_new(struct basil_reply *reply, enum basil_method asked);
/* False once it wants no more: the reply is whole, or beyond saving. */
bool basil_read(struct basil_reader *reader, const char *bytes, size_t length);
/* Settles the reply's status and frees the reader. */
void basil_reader_end(struct basil_reader *reader);
void basil_reply_free(struct basil_reply *reply);

/* Whether this is a failure which says that ALPS knows no reservation of exactly this id. */
bool basil_no_entry(const struct basil_reply *reply, uint32_t reservation);

#endif
