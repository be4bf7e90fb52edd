/* What is allowed in a job, but is more likely a slip. */
#ifndef CREEL_DESCRIBE_DOUBTS_H
#define CREEL_DESCRIBE_DOUBTS_H

#include "describe/description.h"

/* Adds warnings to a complete description. */
void description_doubt(struct description *job);

#endif
