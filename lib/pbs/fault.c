#include "pbs/fault.h"

enum pbs_code
pbs_fault(struct error *e, enum fault fault, const struct error *why)
{
	static const enum pbs_code codes[] = {
		[FAULT_VALUE] = PBS_BAD_VALUE,
		[FAULT_RESOURCE] = PBS_UNKNOWN_RESOURCE,
		[FAULT_QUEUE] = PBS_UNKNOWN_QUEUE,
		[FAULT_JOB] = PBS_UNKNOWN_JOB,
		[FAULT_FINISHED] = PBS_FINISHED,
		[FAULT_RUNNING] = PBS_RUNNING,
		[FAULT_FORBIDDEN] = PBS_FORBIDDEN,
	};
	char *subject;

	if (fault == FAULT_OTHER) {
		*e = *why;
		return PBS_FAILED;
	}
	subject = xasprintf("(%s)", why->text);
	pbs_error(e, codes[fault], subject);
	free(subject);
	return codes[fault];
}
