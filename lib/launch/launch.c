#include "launch/launch.h"
#include "base/env.h"
#include "client/resize.h"
#include "client/target.h"
#include "describe/spmd.h"
#include "launch/arrange.h"
#include "launch/conduct.h"
#include "model/alps.h"
#include "spool/output.h"

const char *
user_shell(void)
{
	return empty(getenv("SHELL")) ? "/bin/sh" : getenv("SHELL");
}

int
launch_prepare(struct launch *launch, bool literal, struct error *e)
{
	struct description *job = launch->job;
	uint32_t processes = job->request.topology.processes;

	if (job->body.arguments.count == 0)
		words_add(&job->body.arguments, &job->pool, user_shell());
	if (job->body.spmd == NULL)
		job->body.spmd = launch->flags & STEP_PTY ? "single" : "mpi";
	if (programs_parse(&launch->programs, &job->pool, &job->body.arguments, literal, &processes,
		    e) == -1)
		return -1;
	return processes == job->request.topology.processes
		? 0
		: description_setf(job, "processes", e, "%u", processes);
}

int
launch_find(const struct state *state, const char *id, uint64_t *run, struct error *e)
{
	struct job_id parsed;

	if (id == NULL && empty(getenv("CREEL_JOB_ID")))
		return error_set(e, "this works only inside a job; elsewhere, use creel-run");
	if (id_or_own(id, &parsed, e) == -1 || running_find(state, parsed, run, e) == -1)
		return -1;
	if (run_on_alps(state, run_find(state, *run)))
		return error_set(e, "ALPS runs the job's nodes; start programs there with aprun");
	return 0;
}

/* A job that was made for the step has the right shape already. */
static struct wish
wish_of(const struct launch *launch)
{
	const struct description *job = launch->job;

	if (launch->keeper != NULL)
		return (struct wish){ 0 };
	return (struct wish){ job->request.topology, description_given(job, "order"), job->nodes,
		job->cores, launch->nodes };
}

static void
take_context(struct step *step, const struct launch *launch)
{
	const struct body *body = &launch->job->body;

	step->flags |= launch->flags;
	/* Submission has filled the body in; otherwise it holds only what options set. */
	if (launch->keeper != NULL) {
		step->keeper = launch->keeper;
		step->environment = env_copy(&step->pool, body->environment.word);
	} else {
		for (size_t i = 0; i < body->environment.count; i++)
			env_put(&step->environment, &step->pool, body->environment.word[i]);
	}
	if (body->directory != NULL)
		step->directory = path_from(&step->pool, step->directory, body->directory);
	if (description_given(launch->job, "umask"))
		step->umask = body->umask;
}

static int
redirect(struct launch *launch, const struct step *step, const struct state *state, struct error *e)
{
	const struct run *run = run_find(state, step->run);
	struct body body = launch->job->body;
	struct pool *pool = &launch->job->pool;

	body.directory = step->directory;
	if (body.input != NULL)
		body.input = path_from(pool, body.directory, body.input);
	if (body.input != NULL &&
		console_redirect(&launch->console, STDIN_FILENO, body.input, e) == -1)
		return -1;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if ((body.output != NULL || (fd == STDERR_FILENO && body.error != NULL)) &&
			console_redirect(&launch->console, fd,
				output_path(pool, state, state_job(state, run->job), run->task,
					&body, fd == STDERR_FILENO),
				e) == -1)
			return -1;
	return 0;
}

/* The site's shell command runs once, with the user's words as arguments: never as its text. */
static void
hand_to_launcher(struct step *step, const struct state *state, const char *launcher,
	const struct layout *layout, struct programs *programs)
{
	struct words *command = pool_alloc(&step->pool, 1, sizeof *command);

	words_add(command, &step->pool, "/bin/sh");
	words_add(command, &step->pool, "-c");
	words_printf(
		command, &step->pool, "%s \"$@\"", text_trimmed(&step->pool, launcher, " \t\r\n"));
	words_add(command, &step->pool, "launcher");
	words_append(command, &step->pool, *programs->commands);
	programs->commands = command;
	for (uint32_t i = 0; i < layout->count; i++)
		words_add(&step->slots, &step->pool,
			pool_strdup(&step->pool, node_name(state, layout->ranks[i].node)));
}

static int
arrange(struct step *step, const struct spool *spool, const struct launch *launch, int *claims,
	struct error *e)
{
	const struct state *state = &spool->state;
	struct programs programs = launch->programs;
	struct wish wish = wish_of(launch);
	struct layout layout;
	struct spmd spmd;

	if (spmd_resolve(state, launch->job->body.spmd, &spmd, e) == -1 ||
		layout_choose(spool, run_find(state, step->run), &wish, &layout, claims,
			&step->pool, e) == -1)
		return -1;
	if (spmd.kind == SPMD_MULTI || spmd.kind == SPMD_MPI) {
		step->flags |= spmd.kind == SPMD_MPI ? STEP_WIRED : 0;
		return step_populate(step, spool, &layout, &programs, e);
	}
	if (programs.count > 1)
		return error_set(e,
			"--spmd %s runs one command; if ':' is an argument, use --literal",
			launch->job->body.spmd);
	if (spmd.kind == SPMD_LAUNCHER) {
		hand_to_launcher(step, state, spmd.launcher, &layout, &programs);
	} else {
		close_quietly(*claims);
		*claims = -1;
	}
	/* Whatever this one process starts may use all that the job has on its node. */
	layout.count = 1;
	layout.ranks[0].cores = (struct coreset){ 0 };
	if (step_populate(step, spool, &layout, &programs, e) == -1)
		return -1;
	/* An mpirun would hand this node's setting on to the others. */
	step->flags &= ~STEP_TWINS;
	return 0;
}

int
launch_step(struct spool *spool, uint64_t run, struct launch *launch, struct error *e)
{
	int claims = -1, status = -1;
	struct step step;

	if (step_begin(&step, &spool->state, run, e) == 0) {
		take_context(&step, launch);
		if (arrange(&step, spool, launch, &claims, e) == 0 &&
			redirect(launch, &step, &spool->state, e) == 0)
			status = step_conduct(spool, &step, &launch->console, e);
	}
	close_quietly(claims);
	step_free(&step);
	return status;
}

int
launch_preview(struct buf *out, const struct spool *spool, uint64_t run,
	const struct launch *launch, struct error *e)
{
	struct pool pool = { 0 };
	struct wish wish = wish_of(launch);
	struct layout layout;
	int claims = -1;
	int rc = layout_choose(
		spool, run_find(&spool->state, run), &wish, &layout, &claims, &pool, e);

	if (rc == 0)
		topology_draw(out, &spool->state, &layout);
	close_quietly(claims);
	pool_free(&pool);
	return rc;
}

int
launch_on(struct spool *spool, uint64_t run, const struct words *nodes, struct words *command,
	uint32_t flags, struct console *console, struct error *e)
{
	const struct state *state = &spool->state;
	struct layout layout = { .count = nodes->count };
	struct step step;
	int status = step_begin(&step, state, run, e);

	step.flags |= flags;
	layout.ranks = pool_alloc(&step.pool, layout.count, sizeof *layout.ranks);
	for (size_t i = 0; status == 0 && i < nodes->count; i++) {
		const struct share *share =
			share_on_node(state, run_find(state, run), nodes->word[i], e);

		if (share == NULL)
			status = -1;
		else
			layout.ranks[i].node = share->node;
	}
	if (status == 0)
		status = step_populate(&step, spool, &layout,
			&(struct programs){ .commands = command, .count = 1 }, e);
	if (status == 0)
		status = step_conduct(spool, &step, console, e);
	step_free(&step);
	return status;
}
