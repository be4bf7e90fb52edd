#include "pbs/dsh.h"
#include "node/dialect.h"

/* Numbers a task as PBS does. $0 is the first task's line, and $1 how many lines there are. */
static const char numbering[] =
	"export PBS_VNODENUM=$((($0 + CREEL_RANK) % $1)) PBS_TASKNUM=$(($0 + CREEL_RANK + 2));"
	"shift; exec \"$@\"";

static struct words
lines_of(const struct state *state, const struct run *run, const struct dsh *dsh, struct pool *pool)
{
	struct words lines = { 0 };

	if (dsh->node != NULL) {
		words_add(&lines, pool, dsh->node);
		return lines;
	}
	EACH_SHARE_OF (share, state, run) {
		uint32_t count = dsh->unique
			? share->leaving == 0
			: dialect_lines(state, state_job(state, run->job), share);

		while (count-- > 0)
			words_add(&lines, pool, pool_strdup(pool, node_name(state, share->node)));
	}
	return lines;
}

static struct words
numbered(char **program, size_t task, size_t lines, struct pool *pool)
{
	const char *prefix[] = { "/bin/sh", "-c", numbering, pool_printf(pool, "%zu", task),
		pool_printf(pool, "%zu", lines) };
	struct words command = { 0 };

	for (size_t i = 0; i < COUNT(prefix); i++)
		words_add(&command, pool, prefix[i]);
	while (*program != NULL)
		words_add(&command, pool, *program++);
	return command;
}

int
dsh_run(struct spool *spool, uint64_t run, const struct dsh *dsh, struct console *console,
	struct error *e)
{
	struct pool pool = { 0 };
	struct words lines = lines_of(&spool->state, run_find(&spool->state, run), dsh, &pool);
	size_t end = dsh->first + (dsh->copies != 0 ? (size_t)dsh->copies : lines.count);
	int status = lines.count > 0
		? 0
		: error_set(e, "the job has no processes: choose nodes with -u or -h");

	for (size_t task = dsh->first; status != -1 && task < end && console->ended_by == 0;) {
		struct words nodes = { 0 },
			     command = numbered(dsh->program, task, lines.count, &pool);

		do {
			words_add(&nodes, &pool, lines.word[task % lines.count]);
			if (dsh->verbose)
				console_say(console, "task %zu starts on %s", task,
					nodes.word[nodes.count - 1]);
		} while (++task < end && !dsh->serial);
		status = launch_on(spool, run, &nodes, &command, STEP_KEEP_GOING, console, e);
	}
	pool_free(&pool);
	return status == -1 ? -1 : 0;
}
