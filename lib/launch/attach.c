#include "launch/attach.h"
#include "base/program.h"
#include "client/wait.h"
#include "describe/spmd.h"
#include "describe/submit.h"
#include "launch/conduct.h"
#include "model/alps.h"

/* A wait that is any longer deserves a word. */
#define QUIET_WAIT SECOND

static int
submit_keeper(struct spool *spool, struct launch *launch, uint32_t *id, struct error *e)
{
	struct description *job = launch->job;
	struct body *body = &job->body, said = *body;
	int rc;

	if (alps_configured(&spool->state))
		return error_set(e, "ALPS runs the nodes; submit a script that calls aprun");
	launch->keeper = pool_strdup(&job->pool, token_new().text);
	if (job->spec.name == NULL)
		job->spec.name = basename(launch->programs.commands->word[0]);
	body->kind = BODY_COMMAND;
	body->arguments = (struct words){ 0 };
	words_add(&body->arguments, &job->pool, program_path(&job->pool, "creel-step"));
	words_add(&body->arguments, &job->pool, "--keep");
	words_add(&body->arguments, &job->pool, launch->keeper);
	body->spmd = "single";
	body->input = NULL;
	body->output = body->error = "/dev/null";
	job->spec.rerun = false;
	rc = submit(spool, job, id, e);
	body->spmd = said.spmd;
	body->input = said.input;
	body->output = job->qsub ? NULL : said.output;
	body->error = job->qsub ? NULL : said.error;
	for (size_t i = 0; i < job->warnings.count; i++)
		console_say(&launch->console, "%s", job->warnings.word[i]);
	return rc;
}

static void
say_queued(struct spool *spool, struct console *console, uint32_t id)
{
	struct error advice;

	if (submit_stranded(spool, id, &advice))
		console_say(console, "%s", advice.text);
	else
		console_say(console, "job %u is waiting; 'creel-stat %u' says why", id, id);
}

enum milestone { JOB_START, JOB_END };

static bool
reached(const struct state *state, uint32_t id, enum milestone milestone)
{
	const struct job *job = job_find(state, id);
	const struct run *run = job != NULL ? task_run(state, job, 0) : NULL;

	return job == NULL || !job_live(job) ||
		(milestone == JOB_START && run != NULL && run_going(run) && run->claimed);
}

/* Returns 0, or a signal that ended the wait, or -1. */
static int
await(struct spool *spool, struct console *console, uint32_t id, enum milestone milestone,
	struct error *e)
{
	usec_t speak_at = milestone == JOB_END ? FOREVER : clock_steady() + QUIET_WAIT;
	struct pollfd signals = { console->signals, POLLIN, 0 };

	while (!reached(&spool->state, id, milestone)) {
		int signal = console_signal(console);

		if (signal_ends(signal))
			return signal;
		if (signal == SIGTSTP)
			raise(SIGSTOP);
		if (clock_steady() >= speak_at) {
			say_queued(spool, console, id);
			speak_at = FOREVER;
		}
		spool_wait(spool, BELL_JOURNAL, &signals, 1, speak_at - clock_steady(), NULL);
		if (spool_sync(spool, e) == -1)
			return -1;
	}
	return 0;
}

/* Says what ended the job, where that was not its ranks. */
static int
conclude(struct spool *spool, struct console *console, uint32_t id, int status, struct error *e)
{
	struct waiting waiting = { .timeout = FOREVER };
	int ended =
		jobs_wait(spool, &(struct ids){ &(struct job_id){ .job = id }, 1 }, &waiting, e);

	if (ended != -1 && *waiting.why.text != '\0')
		console_say(console, "%s", waiting.why.text);
	return ended > 0 || status == -1 ? ended : status;
}

/* Several commands need a process each, unless the options say how many there are. */
static int
complete(struct launch *launch, const struct state *state, struct error *e)
{
	struct description *job = launch->job;
	bool shaped = job->request.topology.processes || job->nodes || job->select ||
		job->request.topology.per_machine;
	struct spmd spmd;

	if (launch->programs.count > 1 && !shaped &&
		description_setf(job, "processes", e, "%u", launch->programs.least) == -1)
		return -1;
	return spmd_resolve(state, job->body.spmd, &spmd, e);
}

int
attach_preview(struct buf *out, const struct state *state, struct launch *launch, struct error *e)
{
	return complete(launch, state, e) == -1 ? -1 : submit_preview(out, launch->job, state, e);
}

int
attach_run(struct spool *spool, struct launch *launch, struct error *e)
{
	struct console *console = &launch->console;
	int status = -1, signal;
	const struct job *job;
	uint32_t id;

	if (complete(launch, &spool->state, e) == -1 || submit_keeper(spool, launch, &id, e) == -1)
		return -1;
	if ((signal = await(spool, console, id, JOB_START, e)) != 0) {
		abandon_job(spool, id, "its submitter gave up waiting", console->tell);
		return signal == -1 ? -1 : 128 + signal;
	}
	if ((job = job_find(&spool->state, id)) != NULL && job_live(job)) {
		uint64_t run_id = task_run(&spool->state, job, 0)->id;
		const struct run *run;

		status = launch_step(spool, run_id, launch, e);
		/* If the job's end came first, its own reason says more than the step's. */
		if (status == -1 && (run = run_find(&spool->state, run_id)) != NULL &&
			run_going(run)) {
			abandon_job(spool, id, "its step could not be started", console->tell);
			return -1;
		}
		if (await(spool, console, id, JOB_END, e) != 0)
			return status;
	}
	return conclude(spool, console, id, status, e);
}

int
attach_shell(struct spool *spool, struct description *job, teller *tell, struct error *e)
{
	struct words command = { 0 };
	struct launch launch = { job, .programs = { .commands = &command, .count = 1 },
		.flags = isatty(STDIN_FILENO) ? STEP_PTY : 0 };
	int status;

	job->body.spmd = "single";
	words_add(&command, &job->pool, user_shell());
	words_add(&command, &job->pool, "-l");
	if (console_open(&launch.console, tell, e) == -1)
		return -1;
	status = attach_run(spool, &launch, e);
	console_close(&launch.console);
	return status;
}
