#include <glob.h>
#include <hwloc.h>

#include "base/units.h"
#include "node/probe.h"

/* By the names of their device files: asking a vendor's library takes seconds. */
static uint32_t
count_gpus(void)
{
	static const char *const patterns[] = { "/dev/nvidia[0-9]*",
		"/sys/bus/pci/drivers/amdgpu/*/drm/renderD*" };
	size_t count = 0;

	for (size_t i = 0; i < COUNT(patterns) && count == 0; i++) {
		glob_t found = { 0 };

		if (glob(patterns[i], GLOB_NOSORT, NULL, &found) == 0)
			count = found.gl_pathc;
		globfree(&found);
	}
	return MIN(count, GPUS_MAX);
}

static void
keep_usable(hwloc_topology_t topology)
{
	hwloc_cpuset_t usable = hwloc_bitmap_alloc();

	if (hwloc_get_cpubind(topology, usable, 0) == 0)
		hwloc_topology_restrict(topology, usable, HWLOC_RESTRICT_FLAG_ADAPT_MISC);
	hwloc_bitmap_free(usable);
}

int
machine_probe(struct machine *machine, struct error *e)
{
	struct hardware *has = &machine->hardware;
	hwloc_obj_t thread = NULL, socket = NULL;
	hwloc_topology_t topology;

	*machine = (struct machine){ 0 };
	/* hwloc's plug-ins find only devices, and loading them takes longer than all the rest. */
	setenv("HWLOC_PLUGINS_PATH", "", false);
	if (hwloc_topology_init(&topology) == -1)
		return error_sys(e, "detect the hardware");
	hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
	if (hwloc_topology_load(topology) == -1) {
		hwloc_topology_destroy(topology);
		return error_sys(e, "detect the hardware");
	}
	keep_usable(topology);
	while ((thread = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, thread)) != NULL) {
		hwloc_obj_t package =
			hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, thread);

		has->sockets += has->sockets == 0 || package != socket;
		socket = package;
		has->cores += thread->parent->type != HWLOC_OBJ_CORE || thread->sibling_rank == 0;
		if (hwloc_topology_is_thissystem(topology))
			*PUSH(machine->processors, machine->processor_count) =
				(struct processor){ thread->os_index, has->cores - 1 };
	}
	has->mem = hwloc_get_root_obj(topology)->total_memory / MIB * MIB;
	has->gpus = count_gpus();
	hwloc_topology_destroy(topology);
	return 0;
}
