#include "describe/pbs.h"
#include "launch/attach.h"
#include "pbs.h"
#include "submit.h"

static const char help[] =
	"usage: qsub [OPTION...] [SCRIPT | - | -- COMMAND [ARGUMENT...]]\n"
	"       qsub [OPTION...] -I\n"
	"Queues a job as PBS does, and prints its id. qsub(1) has the rest of the options.\n"
	"  -l RESOURCE,...    such as select=2:ncpus=4, nodes=2:ppn=4, walltime=1:00:00, mem=4gb\n"
	"  -q QUEUE           instead of the site's first\n"
	"  -N NAME            instead of the script's\n"
	"  -o PATH, -e PATH   where output and errors go\n"
	"  -j oe              send errors to the output\n"
	"  -J, -t INDICES     an array, such as 1-100%10\n"
	"  -V, -v NAME,...    pass on the whole environment, or these variables\n"
	"  -W depend=afterok:ID\n"
	"  -W block=true      wait for it, and exit with its status\n"
	"  -h                 hold it\n"
	"  -I                 give me a shell in it\n";

struct invocation {
	struct directives options;
	const char *script;
	bool interactive, quiet;
};

static _Noreturn void
refuse(const struct description *job, const struct error *e)
{
	struct error whole;
	int code = pbs_fault(&whole, job->fault, e);

	errx(code, "%s", whole.text);
}

static void
read_command_line(struct invocation *call, struct description *job, int argc, char *argv[])
{
	int option;

	/* With the leading '-', operands come back as option 1, and what follows "--" is left. */
	while ((option = getopt_long(argc, argv, "-" PBS_LETTERS, pbs_options, NULL)) != -1) {
		if (option == '?' || option >= OPTION_HELP)
			common_option(option, help);
		else if (option == 1 && call->script != NULL)
			misused("'%s' is one script too many: pass arguments with -F or -v",
				optarg);
		else if (option == 1)
			call->script = optarg;
		else if (option == 'C')
			job->pbs_prefix = optarg;
		else if (option == 'I')
			call->interactive = true;
		else if (option == 'z')
			call->quiet = true;
		else
			directives_add(&call->options, &job->pool,
				pool_printf(&job->pool, "%c", option), optarg);
	}
	if (call->script != NULL && optind < argc)
		misused("give a script or a command, not both");
	if (call->interactive && optind < argc)
		misused("-I gives a shell: to run a command and stay attached, use creel-run");
	job->directives = job->pbs_prefix != NULL && *job->pbs_prefix == '\0' ? "none" : "pbs";
}

/* Of an interactive job's script, only the directives count. */
static int
describe(struct description *job, const struct invocation *call, struct words command,
	struct error *e)
{
	const char *path = call->script ?: "-";

	if (pbs_syntax.apply(job, &call->options, e) == -1)
		return -1;
	description_next_source(job);
	if (command.count > 0 && job->body.arguments.count > 0)
		misused("-F is for a script: a command's arguments follow it");
	if (command.count > 0)
		description_command(job, command);
	else if (!same(path, "-") || !call->interactive)
		return description_script(job, path, (struct words){ 0 }, e);
	return 0;
}

static int
interact(struct spool *spool, struct description *job)
{
	struct error e;
	int status;

	description_name(job, "STDIN");
	if (description_set(job, "env", "PBS_ENVIRONMENT=PBS_INTERACTIVE", &e) == -1 ||
		(getenv("TERM") != NULL && description_set(job, "env", "TERM", &e) == -1) ||
		(status = attach_shell(spool, job, warnx, &e)) == -1)
		refuse(job, &e);
	return status;
}

int
main(int argc, char *argv[])
{
	struct description job = { .qsub = true };
	struct invocation call = { 0 };
	struct spool spool;
	struct error e;
	uint32_t id;
	int status;

	read_command_line(&call, &job, argc, argv);
	if (submit_open(&spool, &job, &e) == -1)
		errx(EXIT_FAILED, "cannot connect to server " PBS_SERVER ": %s", e.text);
	if (describe(&job, &call, (struct words){ argv + optind, argc - optind }, &e) == -1)
		refuse(&job, &e);
	if (job.dry_run)
		errx(EXIT_FAILED, "#CREEL --dry-run is for creel-submit");
	if (call.interactive) {
		status = interact(&spool, &job);
	} else {
		if (submit(&spool, &job, &id, &e) == -1)
			refuse(&job, &e);
		if (!call.quiet)
			puts(pbs_id(&spool.state, (struct job_id){ .job = id }).text);
		status = see_off(&spool, &job, id);
	}
	spool_close(&spool);
	description_free(&job);
	return finish(status);
}
