/* Finding out what this host has. Only creel-hardware does, so that no daemon carries hwloc. */
#ifndef CREEL_NODE_PROBE_H
#define CREEL_NODE_PROBE_H

#include "node/hardware.h"

int machine_probe(struct machine *machine, struct error *e);

#endif
