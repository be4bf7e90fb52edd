/* Nodes as pbsnodes shows them. */
#ifndef CREEL_PBS_VNODES_H
#define CREEL_PBS_VNODES_H

#include "client/nodes.h"
#include "pbs/attributes.h"

enum vnode_layout {
	VNODES_UNUSABLE, /* -l */
	VNODES_SUMMARY,  /* -S */
	VNODES_JOBS      /* -Sj */
};

void vnodes_report(struct pbs_report *report, const struct state *state, const struct nodes *nodes);
void vnodes_brief(FILE *stream, enum vnode_layout layout, const struct state *state,
	const struct nodes *nodes);

#endif
