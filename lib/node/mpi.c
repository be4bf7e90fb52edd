#include "node/mpi.h"
#include "base/env.h"
#include "base/file.h"

void
mpi_forget(struct words *env)
{
	static const char *const prefixes[] = { "PMI_",
		"PMIX_NAMESPACE=", "PMIX_RANK=", "PMIX_ID=", "PMIX_SERVER_",
		"PMIX_SYSTEM_TMPDIR=", "PMIX_HOSTNAME=", "PMIX_GDS_MODULE=", "PMIX_DSTORE_",
		"PMIX_SECURITY_MODE=", "PMIX_BFROP_BUFFER_TYPE=", "PMIX_VERSION=",
		"OMPI_MCA_schizo=^orte", "OMPI_MCA_btl_vader_backing_directory=", "CREEL_RANK=",
		"CREEL_LOCAL_RANK=", "CREEL_SIZE=" };

	for (size_t i = 0; i < COUNT(prefixes); i++)
		env_remove(env, prefixes[i]);
}

void
mpi_steer(struct words *env, struct pool *pool, const char *host_file, const char *agent)
{
	const char *const forced[][2] = {
		{ "OMPI_MCA_orte_default_hostfile", host_file },
		{ "OMPI_MCA_orte_keep_fqdn_hostnames", "1" },
		{ "OMPI_MCA_plm", "rsh" },
		{ "OMPI_MCA_plm_rsh_agent", agent },
		{ "OMPI_MCA_plm_rsh_no_tree_spawn", "1" },
		{ "PRTE_MCA_prte_default_hostfile", host_file },
		{ "PRTE_MCA_prte_keep_fqdn_hostnames", "1" },
		{ "PRTE_MCA_plm", "ssh" },
		{ "PRTE_MCA_plm_ssh_agent", agent },
		{ "PRTE_MCA_plm_ssh_no_tree_spawn", "1" },
		{ "HYDRA_HOST_FILE", host_file },
		{ "HYDRA_ENV", "none" }, /* creel-rsh brings it along, suited to each node */
		{ "HYDRA_RMK", "user" },
		{ "HYDRA_LAUNCHER", "rsh" },
		{ "HYDRA_LAUNCHER_EXEC", agent },
	};

	for (size_t i = 0; i < COUNT(forced); i++)
		env_assign(env, pool, forced[i][0], forced[i][1]);
	/* Open MPI would bind from the machine's first core, which may be another job's. */
	env_default(env, pool, "OMPI_MCA_hwloc_base_binding_policy", "none");
	env_default(env, pool, "PRTE_MCA_hwloc_default_binding_policy", "none");
}
