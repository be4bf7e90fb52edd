/* A refused description, in PBS's words. */
#ifndef CREEL_PBS_FAULT_H
#define CREEL_PBS_FAULT_H

#include "describe/description.h"
#include "pbs/pbs.h"

/* Writes PBS's words for the fault and then creel's, and returns the code to exit with. */
enum pbs_code pbs_fault(struct error *e, enum fault fault, const struct error *why);

#endif
