/* What MPI's own launchers, and its libraries, read from the environment. */
#ifndef CREEL_NODE_MPI_H
#define CREEL_NODE_MPI_H

#include "base/text.h"

/* Removes what tied the process that had this environment to some earlier launch. */
void mpi_forget(struct words *env);
/*
 * Makes Open MPI's mpirun and MPICH's mpiexec take their nodes from a file, which
 * names one for each process, and reach them with the agent, which is creel-rsh.
 */
void mpi_steer(struct words *env, struct pool *pool, const char *host_file, const char *agent);

#endif
