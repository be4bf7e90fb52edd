/* The queues and the server, as qstat -Q, -q and -B show them. */
#ifndef CREEL_PBS_QUEUES_H
#define CREEL_PBS_QUEUES_H

#include "pbs/attributes.h"
#include "pbs/pbs.h"

/* Reads QUEUE, QUEUE@SERVER or @SERVER, in place. The last gives NULL, for every queue. */
enum pbs_code pbs_destination(
	const struct state *state, char *text, const char **queue, struct error *e);

/* Each is about these queues, which exist. */
void pbs_queues_brief(FILE *stream, const struct state *state, const struct words *queues);
void pbs_queues_limits(FILE *stream, const struct state *state, const struct words *queues);
void pbs_queues_report(
	struct pbs_report *report, const struct state *state, const struct words *queues);

void pbs_server_brief(FILE *stream, const struct state *state);
void pbs_server_report(struct pbs_report *report, const struct state *state);

#endif
