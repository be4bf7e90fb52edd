/* SAGA and JSDL say sizes in ways that mean something only together. */
#include "describe/jobfile.h"

/* Sets a number that the file implies but does not say. */
static int
imply(struct jobfile *file, const char *option, uint32_t number)
{
	if (description_given(file->job, option))
		return 0;
	return description_setf(file->job, option, file->e, "%u", number);
}

/* A total of CPUs becomes whichever of nodes, cores, processes and threads is still open. */
static int
settle_total(struct jobfile *file)
{
	const struct description *job = file->job;
	const struct topology *topology = &job->request.topology;
	uint32_t total = file->total_cpus, threads = MAX(topology->threads, 1);
	uint64_t used = topology_cores(topology, topology->processes);

	if (job->nodes > 0 && job->cores > 0 && (uint64_t)job->nodes * job->cores < total)
		return error_set(file->e, "%u hosts of %u CPUs are fewer than the total of %u",
			job->nodes, job->cores, total);
	if (used > total || threads > total)
		return error_set(file->e, "%u processes of %u threads need more than %u CPUs",
			MAX(topology->processes, 1), threads, total);
	if (job->cores > 0)
		return imply(file, "nodes", howmany(total, job->cores));
	if (used == total)
		return 0;
	if (job->nodes > 0 && (used > 0 || !file->process_per_cpu))
		return imply(file, "cores", howmany(total, job->nodes));
	if (used == 0)
		return imply(file, "processes", total / threads * MAX(topology->per_core, 1));
	if (topology->threads == 0 && topology->per_core <= 1 && total % used == 0)
		return imply(file, "threads", total / used);
	return error_set(file->e,
		"%u processes of %u threads do not fill %u CPUs: say how many each host gives",
		topology->processes, threads, total);
}

static int
settle_hosts(struct jobfile *file)
{
	const struct description *job = file->job;
	const struct topology *topology = &job->request.topology;

	if (!file->full_hosts || topology->processes == 0 || job->select != NULL ||
		(file->total_cpus > 0 && job->cores > 0))
		return 0;
	return imply(file, "nodes", howmany(topology->processes, topology->per_machine));
}

/* Several processes on a host then share its CPUs, rather than each being given as many. */
static int
settle_threads(struct jobfile *file)
{
	const struct description *job = file->job;
	const struct topology *topology = &job->request.topology;
	uint32_t each = topology->per_machine;

	if (!file->thread_per_cpu || topology->threads > 0)
		return 0;
	if (each == 0 && job->nodes > 0)
		each = howmany(topology->processes, job->nodes);
	if (job->cores > 0 && each <= 1)
		return imply(file, "threads", job->cores);
	return description_setf(file->job, "env", file->e, "OMP_NUM_THREADS=%u",
		job->cores > 0 ? job->cores : MAX(each, 1));
}

int
jobfile_settle_sizes(struct jobfile *file)
{
	static const char *const sizes[] = { "nodes", "cores", "processes", "select" };

	/* The command line knows better than a total that was meant for the file's own numbers. */
	for (size_t i = 0; i < COUNT(sizes); i++)
		if (description_settled(file->job, sizes[i]))
			file->total_cpus = 0;
	/* The hosts may settle what the total means, and the total how many hosts there are. */
	if (settle_hosts(file) == -1 || (file->total_cpus > 0 && settle_total(file) == -1) ||
		settle_hosts(file) == -1 || settle_threads(file) == -1)
		return -1;
	if (file->process_per_cpu && !topology_said(&file->job->request.topology))
		return imply(file, "per-core", 1);
	return 0;
}
