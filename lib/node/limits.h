/* What ends a run that neither exits nor is ordered to stop. */
#ifndef CREEL_NODE_LIMITS_H
#define CREEL_NODE_LIMITS_H

#include "node/shepherd.h"

/* Warns, kills or logs a stop, as is due. Returns when to call again. */
usec_t limits_enforce(struct shepherd *shepherd);
/* Once its processes are gone: logs it if the kernel killed any for lack of memory. */
void limits_explain_kill(struct shepherd *shepherd);

#endif
