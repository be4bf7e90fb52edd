#include <hwloc.h>

#include "launch/pmix_library.h"

static int
check(pmix_status_t status, const char *what, struct error *e)
{
	if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
		return 0;
	return error_set(e, "libpmix could not %s: %s", what, PMIx_Error_string(status));
}

pmix_data_array_t
info_array(void *list)
{
	pmix_data_array_t array = { 0 };

	PMIx_Info_list_convert(list, &array);
	PMIx_Info_list_release(list);
	return array;
}

static void
add_number(void *list, const char *key, uint32_t number)
{
	PMIx_Info_list_add(list, key, &number, PMIX_UINT32);
}

static void
add_array(void *list, const char *key, void *members)
{
	pmix_data_array_t array = info_array(members);

	PMIx_Info_list_add(list, key, &array, PMIX_DATA_ARRAY);
	PMIx_Data_array_destruct(&array);
}

static void
add_maps(void *list, const struct step *step)
{
	struct buf *each = xcalloc(step->nodes.count, sizeof *each), ranks = { 0 };
	char *node_map = NULL, *rank_map = NULL;
	struct pool pool = { 0 };

	for (uint32_t rank = 0; rank < step->size; rank++) {
		struct buf *its = &each[step->ranks[rank].node];

		buf_printf(its, "%s%u", its->length > 0 ? "," : "", rank);
	}
	for (size_t i = 0; i < step->nodes.count; i++) {
		buf_join(&ranks, ';', buf_text(&each[i]));
		buf_free(&each[i]);
	}
	PMIx_generate_regex(words_join(&pool, &step->nodes, ','), &node_map);
	PMIx_generate_ppn(buf_text(&ranks), &rank_map);
	PMIx_Info_list_add(list, PMIX_NODE_MAP, node_map, PMIX_REGEX);
	PMIx_Info_list_add(list, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
	free(node_map);
	free(rank_map);
	pool_free(&pool);
	buf_free(&ranks);
	free(each);
}

static void
add_rank(void *list, const struct step *step, uint32_t rank, uint32_t leader, uint16_t local)
{
	const struct step_rank *place = &step->ranks[rank];
	void *process = PMIx_Info_list_start();

	PMIx_Info_list_add(process, PMIX_RANK, &rank, PMIX_PROC_RANK);
	PMIx_Info_list_add(process, PMIX_GLOBAL_RANK, &rank, PMIX_PROC_RANK);
	PMIx_Info_list_add(process, PMIX_APP_RANK, &(uint32_t){ rank - leader }, PMIX_PROC_RANK);
	PMIx_Info_list_add(process, PMIX_LOCAL_RANK, &local, PMIX_UINT16);
	PMIx_Info_list_add(process, PMIX_NODE_RANK, &local, PMIX_UINT16);
	PMIx_Info_list_add(process, PMIX_HOSTNAME, step->nodes.word[place->node], PMIX_STRING);
	add_number(process, PMIX_NODEID, place->node);
	add_number(process, PMIX_APPNUM, place->command);
	add_array(list, PMIX_PROC_INFO_ARRAY, process);
}

static void
add_commands(void *list, const struct step *step)
{
	uint16_t *seated = xcalloc(step->nodes.count, sizeof *seated);

	for (uint32_t command = 0, rank = 0; command < step->command_count; command++) {
		void *application = PMIx_Info_list_start();
		uint32_t leader = rank;

		for (; rank < step->size && step->ranks[rank].command == command; rank++)
			add_rank(list, step, rank, leader, seated[step->ranks[rank].node]++);
		add_number(application, PMIX_APPNUM, command);
		add_number(application, PMIX_APP_SIZE, rank - leader);
		PMIx_Info_list_add(application, PMIX_APPLDR, &leader, PMIX_PROC_RANK);
		add_array(list, PMIX_APP_INFO_ARRAY, application);
	}
	free(seated);
}

static int
register_step(const struct step *step, uint32_t node, const pmix_proc_t *clients,
	const char *directory, struct error *e)
{
	void *list = PMIx_Info_list_start();
	pmix_proc_t client = *clients;
	pmix_data_array_t info;
	int local = 0, rc;

	for (uint32_t rank = 0; rank < step->size; rank++)
		local += step->ranks[rank].node == node;
	add_number(list, PMIX_JOB_SIZE, step->size);
	add_number(list, PMIX_UNIV_SIZE, step->size);
	add_number(list, PMIX_MAX_PROCS, step->size);
	add_number(list, PMIX_JOB_NUM_APPS, step->command_count);
	PMIx_Info_list_add(list, PMIX_JOBID, getenv("CREEL_JOB_ID"), PMIX_STRING);
	PMIx_Info_list_add(list, PMIX_TMPDIR, directory, PMIX_STRING);
	PMIx_Info_list_add(list, PMIX_NSDIR, directory, PMIX_STRING);
	add_maps(list, step);
	/* With one command, the library works all that out from the maps. */
	if (step->command_count > 1)
		add_commands(list, step);
	info = info_array(list);
	rc = check(PMIx_server_register_nspace(
			   clients->nspace, local, info.array, info.size, NULL, NULL),
		"take in the step", e);
	PMIx_Data_array_destruct(&info);
	for (client.rank = 0; rc == 0 && client.rank < step->size; client.rank++)
		if (step->ranks[client.rank].node == node)
			rc = check(PMIx_server_register_client(
					   &client, getuid(), getgid(), NULL, NULL, NULL),
				"take in a rank", e);
	return rc;
}

int
library_start(pmix_server_module_t *module, const struct step *step, const pmix_proc_t *self,
	const pmix_proc_t *clients, const char *directory, struct error *e)
{
	void *list = PMIx_Info_list_start();
	hwloc_topology_t topology;
	pmix_data_array_t info;
	int rc;

	/*
	 * Given no topology, the library would survey the hardware, at many times the cost of
	 * all else. It shares none with the ranks, so the least will do.
	 */
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	hwloc_topology_init(&topology);
	hwloc_topology_set_synthetic(topology, "pu:1");
	hwloc_topology_load(topology);
	PMIx_Info_list_add(
		list, PMIX_TOPOLOGY2, &(pmix_topology_t){ "hwloc", topology }, PMIX_TOPO);
	/* The shared-memory stores fail a rank's second MPI program, and are slower to start. */
	setenv("PMIX_MCA_gds", "hash", 1);
	PMIx_Info_list_add(list, PMIX_SERVER_TMPDIR, directory, PMIX_STRING);
	PMIx_Info_list_add(list, PMIX_HOSTNAME, step->nodes.word[self->rank], PMIX_STRING);
	PMIx_Info_list_add(list, PMIX_SERVER_NSPACE, self->nspace, PMIX_STRING);
	PMIx_Info_list_add(list, PMIX_SERVER_RANK, &self->rank, PMIX_PROC_RANK);
	/* The library goes on using the copy of the topology in this, so it is never freed. */
	info = info_array(list);
	rc = check(PMIx_server_init(module, info.array, info.size), "start", e);
	hwloc_topology_destroy(topology);
	return rc == -1 ? -1 : register_step(step, self->rank, clients, directory, e);
}
