/* Starting libpmix's server, and bringing the ranks to it. */
#ifndef CREEL_LAUNCH_PMIX_LIBRARY_H
#define CREEL_LAUNCH_PMIX_LIBRARY_H

#include <pmix.h>
#include <pmix_server.h>

#include "launch/step.h"

/* Turns a list of PMIx_Info_list_start into an array, and frees it. */
pmix_data_array_t info_array(void *list);
/* Tells it of the step, and keeps its files in a directory. The rank of self is its node. */
int library_start(pmix_server_module_t *module, const struct step *step, const pmix_proc_t *self,
	const pmix_proc_t *clients, const char *directory, struct error *e);
/* From now on, forwards the calls that come to STANDBY_LISTENER to the library's own port. */
int library_forward(const pmix_proc_t *self, struct error *e);

#endif
