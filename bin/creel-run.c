#include "describe/spmd.h"
#include "jobs.h"
#include "launch/attach.h"
#include "submit.h"

static const char usage[] =
	"usage: creel-run [OPTION...] [--] COMMAND [ARGUMENT...] [: [-n N] COMMAND...]...\n"
	"Starts processes on a job's nodes. Outside a job, it submits one and stays attached.\n"
	"\n"
	"      --job ID            in this running job of yours\n"
	"      --node NODE,...     only on these of its nodes\n"
	"      --pty               on a terminal; with no command, your shell\n"
	"  -l, --label             start each line of output with its rank\n"
	"      --keep-going        let the others run on when a rank fails\n"
	"      --literal           take ':' as an argument like any other\n";

/* The job options that mean something for a step, and those that no attached job can have. */
static const char step_options[] = "nodes,cores,processes,per-machine,per-slot,per-core,threads,"
				   "order,spmd,output,error,input,chdir,env,umask,wait,dry-run";
static const char batch_options[] =
	"array,max-running,each-line,each-node,key,rerun,file,directives";

struct invocation {
	const char *job;
	const char *job_option; /* one that only a new job could honour */
	bool literal;
};

enum { OPTION_JOB = OPTION_FIRST, OPTION_NODE, OPTION_PTY, OPTION_KEEP_GOING, OPTION_LITERAL };

static void
take_job_option(struct invocation *call, struct description *job, int option)
{
	const char *name = description_option_name(option);
	struct error e;

	if (name == NULL)
		common_job_option(option, usage);
	if (list_has(batch_options, name))
		misused("--%s is for jobs that nobody attends: use creel-submit", name);
	if (!list_has(step_options, name))
		call->job_option = name;
	well_used(description_take(job, option, optarg, &e), &e);
}

static void
read_options(struct invocation *call, struct launch *launch, int argc, char *argv[])
{
	static const struct option own[] = { { "job", required_argument, NULL, OPTION_JOB },
		{ "node", required_argument, NULL, OPTION_NODE },
		{ "pty", no_argument, NULL, OPTION_PTY }, { "label", no_argument, NULL, 'l' },
		{ "keep-going", no_argument, NULL, OPTION_KEEP_GOING },
		{ "literal", no_argument, NULL, OPTION_LITERAL }, COMMON_OPTIONS };
	struct getopt_tables tables = description_getopt(&launch->job->pool, "+l", own);
	int option;

	while ((option = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1)
		if (option == OPTION_JOB)
			call->job = optarg;
		else if (option == OPTION_NODE)
			launch->wish.nodes = optarg;
		else if (option == OPTION_PTY)
			launch->flags |= STEP_PTY;
		else if (option == 'l')
			launch->flags |= STEP_LABEL;
		else if (option == OPTION_KEEP_GOING)
			launch->flags |= STEP_KEEP_GOING;
		else if (option == OPTION_LITERAL)
			call->literal = true;
		else
			take_job_option(call, launch->job, option);
}

static void
read_command(const struct invocation *call, struct launch *launch, char **operands, size_t count)
{
	struct description *job = launch->job;
	uint32_t processes = job->request.topology.processes;
	struct error e;

	if (count == 0 && !(launch->flags & STEP_PTY))
		misused("name a command to run");
	description_command(job, operands, count);
	if (count == 0)
		shell_command(&job->body.arguments, &job->pool);
	well_used(programs_parse(&launch->programs, &job->pool, &job->body.arguments, call->literal,
			  &processes, &e),
		&e);
	if (processes != job->request.topology.processes)
		well_used(description_setf(job, "processes", &e, "%u", processes), &e);
	if (job->body.spmd == NULL)
		job->body.spmd = launch->flags & STEP_PTY ? "single" : "mpi";
	launch->spmd = job->body.spmd;
}

static int
inside(struct spool *spool, const struct invocation *call, struct launch *launch,
	struct buf *preview, struct error *e)
{
	const struct description *job = launch->job;
	uint64_t run;

	if (call->job_option != NULL)
		misused("--%s describes a new job, but this step is to run inside one",
			call->job_option);
	if (job->request.max_nodes != 0)
		misused("inside a job, --nodes takes one number");
	launch->wish = (struct wish){ job->request.topology, description_given(job, "order"),
		job->nodes, job->cores, launch->wish.nodes };
	if (spool_open(spool, e) == -1 || launch_find(&spool->state, call->job, &run, e) == -1)
		return -1;
	return job->dry_run ? launch_preview(preview, spool, run, launch, e)
			    : launch_step(spool, run, launch, e);
}

static int
outside(struct spool *spool, struct launch *launch, struct buf *preview, struct error *e)
{
	struct description *job = launch->job;
	bool shaped = job->request.topology.processes || job->nodes || job->select ||
		job->request.topology.per_machine;
	struct spmd spmd;

	if (launch->wish.nodes != NULL)
		misused("--node chooses among a job's nodes: give --job, or use --select host=NODE");
	if (launch->programs.count > 1 && !shaped)
		well_used(description_setf(job, "processes", e, "%u", launch->programs.least), e);
	if (submit_open(spool, e) == -1 ||
		spmd_resolve(&spool->state, launch->spmd, &spmd, e) == -1)
		return -1;
	if (!job->dry_run)
		return launch_attached(spool, launch, e);
	if (submit_prepare(job, &spool->state, e) == -1)
		return -1;
	submit_preview(preview, job, &spool->state);
	return EXIT_DONE;
}

int
main(int argc, char *argv[])
{
	struct description job = { 0 };
	struct launch launch = { .job = &job };
	struct invocation call = { 0 };
	struct buf preview = { 0 };
	struct spool spool;
	struct error e;
	int status;

	read_options(&call, &launch, argc, argv);
	read_command(&call, &launch, argv + optind, argc - optind);
	if (console_open(&launch.console, warnx, &e) == -1)
		fail(&e);
	status = call.job != NULL || !empty(getenv("CREEL_JOB_ID"))
		? inside(&spool, &call, &launch, &preview, &e)
		: outside(&spool, &launch, &preview, &e);
	if (status == -1)
		fail(&e);
	fputs(buf_text(&preview), stdout);
	buf_free(&preview);
	spool_close(&spool);
	console_close(&launch.console);
	description_free(&job);
	return finish(status);
}
