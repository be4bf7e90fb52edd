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
take_job_option(
	struct invocation *call, struct description *job, const char *name, const char *value)
{
	struct error e;

	if (list_has(batch_options, name))
		misused("--%s is for jobs that nobody attends: use creel-submit", name);
	if (!list_has(step_options, name))
		call->job_option = name;
	well_used(description_take(job, name, value, &e), &e);
}

static void
read_options(struct invocation *call, struct launch *launch, int argc, char *argv[])
{
	static const struct option own[] = { { "job", required_argument, NULL, OPTION_JOB },
		{ "node", required_argument, NULL, OPTION_NODE },
		{ "pty", no_argument, NULL, OPTION_PTY }, { "label", no_argument, NULL, 'l' },
		{ "keep-going", no_argument, NULL, OPTION_KEEP_GOING },
		{ "literal", no_argument, NULL, OPTION_LITERAL }, COMMON_OPTIONS };
	struct getopt_tables tables = options_getopt(&launch->job->pool, "+l", own);
	int option;

	while ((option = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1)
		if (option == OPTION_JOB)
			call->job = optarg;
		else if (option == OPTION_NODE)
			launch->nodes = optarg;
		else if (option == OPTION_PTY)
			launch->flags |= STEP_PTY;
		else if (option == 'l')
			launch->flags |= STEP_LABEL;
		else if (option == OPTION_KEEP_GOING)
			launch->flags |= STEP_KEEP_GOING;
		else if (option == OPTION_LITERAL)
			call->literal = true;
		else if (option == 'n' && same(optarg, "p") && optind < argc) /* mpirun's -np */
			take_job_option(call, launch->job, "processes", argv[optind++]);
		else if (option_returned(option) != NULL)
			take_job_option(call, launch->job, option_returned(option), optarg);
		else
			common_job_option(option, argv, usage, batch_options);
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
	if (spool_open(spool, e) == -1 || launch_find(&spool->state, call->job, &run, e) == -1)
		return -1;
	return job->dry_run ? launch_preview(preview, spool, run, launch, e)
			    : launch_step(spool, run, launch, e);
}

static int
outside(struct spool *spool, struct launch *launch, struct buf *preview, struct error *e)
{
	if (launch->nodes != NULL)
		misused("--node chooses among a job's nodes: give --job, or use --select host=NODE");
	if (submit_open(spool, launch->job, e) == -1)
		return -1;
	return launch->job->dry_run ? attach_preview(preview, &spool->state, launch, e)
				    : attach_run(spool, launch, e);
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
	if (optind == argc && !(launch.flags & STEP_PTY))
		misused("name a command to run");
	description_command(&job, (struct words){ argv + optind, argc - optind });
	well_used(launch_prepare(&launch, call.literal, &e), &e);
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
