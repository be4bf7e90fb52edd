#include "node/dialect.h"
#include "base/env.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "describe/notes.h"
#include "model/alps.h"
#include "model/job.h"

/* A run, and where its variables go. */
struct start {
	const struct state *state;
	const struct run *run;
	const struct job *job;
	struct words *variables;
	struct pool *pool;
};

static bool
noted(const struct state *state, const struct job *job, const char *name, const char *value)
{
	return note_is(state_text(state, job->notes), name, value);
}

uint32_t
dialect_lines(const struct state *state, const struct job *job, const struct share *share)
{
	if (share->leaving != 0 || share_is_login(state, share))
		return 0;
	if (noted(state, job, "ppn", "all"))
		return state_node(state, share->node)->has.cores;
	return share->ranks;
}

static uint32_t
process_count(const struct start *start)
{
	uint32_t count = 0;

	EACH_SHARE_OF (share, start->state, start->run)
		count += dialect_lines(start->state, start->job, share);
	return count;
}

bool
dialect_nodefile(struct buf *out, const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);

	if (!noted(state, job, "dialect", "pbs"))
		return false;
	EACH_SHARE_OF (share, state, run)
		for (uint32_t left = dialect_lines(state, job, share); left > 0; left--)
			buf_printf(out, "%s\n", node_name(state, share->node));
	return true;
}

bool
dialect_gpufile(struct buf *out, const struct state *state, const struct run *run)
{
	if (run->gpus == 0 || !noted(state, state_job(state, run->job), "dialect", "pbs"))
		return false;
	EACH_SHARE_OF (share, state, run)
		for (int gpu = 0; gpu < GPUS_MAX && share->leaving == 0; gpu++)
			if (share->gpus >> gpu & 1)
				buf_printf(out, "%s-gpu%d\n", node_name(state, share->node), gpu);
	return true;
}

usec_t
dialect_cpu_limit(const struct state *state, const struct job *job)
{
	struct pool pool = { 0 };
	const char *note = note_get(&pool, state_text(state, job->notes), "cput");
	struct error unread;
	usec_t limit;

	if (note == NULL || duration_parse(note, &limit, &unread) == -1)
		limit = 0;
	pool_free(&pool);
	return limit;
}

static void
add_text(const struct start *start, const char *name, const char *value)
{
	if (value != NULL)
		env_assign(start->variables, start->pool, name, value);
}

static void
add_number(const struct start *start, const char *name, uint64_t value)
{
	env_set(start->variables, start->pool, name, "%llu", (unsigned long long)value);
}

/* The threads of the first chunk, where the script runs. */
static uint32_t
pbs_threads(const struct start *start, const struct share *first)
{
	struct request request = job_request(start->state, start->job, start->pool);

	if (noted(start->state, start->job, "ppn", "all"))
		return state_node(start->state, first->node)->has.cores;
	if (topology_said(&request.topology))
		return MAX(request.topology.threads, 1);
	return request.terms->threads ? request.terms->threads : MAX(request.terms->cores, 1);
}

static void
add_pbs(const struct start *start, const char *nodefile, const char *gpufile)
{
	const struct job *job = start->job;
	const struct share *first = run_first_node(start->state, start->run);
	uint32_t task = start->run->task, threads = pbs_threads(start, first);

	env_set(start->variables, start->pool, "PBS_JOBID",
		job->array ? "%u[%u]." PBS_SERVER : "%u." PBS_SERVER, job->id, task);
	add_text(start, "PBS_JOBNAME", state_text(start->state, job->name));
	add_text(start, "PBS_QUEUE", job_queue(start->state, job));
	add_text(start, "PBS_ENVIRONMENT", "PBS_BATCH");
	add_text(start, "PBS_NODEFILE", nodefile);
	add_text(start, "PBS_GPUFILE", start->run->gpus > 0 ? gpufile : NULL);
	add_text(start, "PBS_ACCOUNT",
		note_get(start->pool, state_text(start->state, job->notes), "account"));
	add_number(start, "PBS_NODENUM", 0);
	add_number(start, "PBS_TASKNUM", 1);
	add_number(start, "PBS_NP", process_count(start));
	add_number(start, "PBS_NCPUS", start->run->cores);
	add_number(start, "PBS_NUM_NODES", start->run->node_count);
	add_number(start, "PBS_NUM_PPN", dialect_lines(start->state, job, first));
	add_number(start, "NCPUS", threads);
	add_number(start, "OMP_NUM_THREADS", threads);
	if (job->limit != 0)
		add_number(start, "PBS_WALLTIME", job->limit / SECOND);
	if (job->array) {
		add_number(start, "PBS_ARRAY_INDEX", task);
		add_number(start, "PBS_ARRAYID", task);
		env_set(start->variables, start->pool, "PBS_ARRAY_ID", "%u[]." PBS_SERVER, job->id);
	}
}

/*
 * SLURM_JOBID and SLURM_NODELIST are left out: they would send mpirun looking for srun.
 * describe/doubts.c has these names too, to warn of a script that uses others.
 */
static void
add_slurm(const struct start *start)
{
	const struct job *job = start->job;
	struct words nodes =
		words_split(start->pool, state_text(start->state, start->run->nodes), ",");
	struct buf list = { 0 };

	hostlist_compress(&list, &nodes);
	add_text(start, "SLURM_JOB_NODELIST", buf_keep(&list, start->pool));
	add_text(start, "SLURM_JOB_NAME", state_text(start->state, job->name));
	add_text(start, "SLURM_JOB_PARTITION", job_queue(start->state, job));
	env_set(start->variables, start->pool, "SLURM_JOB_ID", job->array ? "%u_%u" : "%u", job->id,
		start->run->task);
	add_number(start, "SLURM_JOB_NUM_NODES", start->run->node_count);
	add_number(start, "SLURM_NNODES", start->run->node_count);
	add_number(start, "SLURM_NTASKS", process_count(start));
	add_number(start, "SLURM_NPROCS", process_count(start));
	add_number(start, "SLURM_CPUS_ON_NODE", run_first_node(start->state, start->run)->cores);
	if (job->array) {
		add_number(start, "SLURM_ARRAY_JOB_ID", job->id);
		add_number(start, "SLURM_ARRAY_TASK_ID", start->run->task);
		add_number(start, "SLURM_ARRAY_TASK_COUNT", job->tasks);
		add_number(start, "SLURM_ARRAY_TASK_MIN", task_index(start->state, job, 0));
		add_number(start, "SLURM_ARRAY_TASK_MAX",
			task_index(start->state, job, job->tasks - 1));
	}
}

void
dialect_variables(struct words *variables, struct pool *pool, const struct state *state,
	const struct run *run, const char *nodefile, const char *gpufile)
{
	struct start start = { state, run, state_job(state, run->job), variables, pool };

	if (run->first_share == 0)
		return;
	if (noted(state, start.job, "dialect", "pbs"))
		add_pbs(&start, nodefile, gpufile);
	else if (noted(state, start.job, "dialect", "slurm"))
		add_slurm(&start);
}
