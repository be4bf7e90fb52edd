#include <sys/stat.h>

#include "base/env.h"
#include "launch/arrange.h"
#include "model/settings.h"
#include "spool/status.h"

enum { STATUS_ATTEMPTS = 50 };

struct host_name {
	char text[HOST_NAME_MAX + 1];
};

int
step_begin(struct step *step, const struct state *state, uint64_t run, struct error *e)
{
	const struct job *job = state_job(state, run_find(state, run)->job);

	*step = (struct step){ .run = run,
		.keeper = "",
		.flags = job->offers != OFFERS_NONE ? STEP_OFFERS : 0,
		.grace = setting_number(state, "scheduler.kill_grace"),
		.umask = umask(0) };
	umask(step->umask);
	for (size_t i = 0; i < COUNT(step_limits); i++) {
		struct rlimit limit;

		getrlimit(step_limits[i], &limit);
		step->limits[i] = MIN(limit.rlim_cur, INT64_MAX);
	}
	if ((step->directory = path_here(&step->pool, e)) == NULL)
		return -1;
	step->environment = env_copy(&step->pool, environ);
	if (job->uid != getuid())
		return error_set(e, "job %u is another user's", job->id);
	return 0;
}

static int
host_of(const struct spool *spool, uint32_t node, struct host_name *host, struct error *e)
{
	const char *name = node_name(&spool->state, node);
	struct node_status status = { 0 };
	int rc, attempts = 0;

	while ((rc = status_read(spool, name, &status, e)) == -1 && ++attempts < STATUS_ATTEMPTS)
		clock_sleep(MILLISECOND * attempts);
	memcpy(host->text, status.host, sizeof host->text);
	status_free(&status);
	return rc == -1 ? error_wrap(e, "find node %s", name) : 0;
}

/* Sets the flags for nodes that are one machine. It stops at the first that is another. */
static int
find_twins(struct step *step, const struct spool *spool, struct host_name *first, bool *alike,
	struct error *e)
{
	const struct state *state = &spool->state;
	const struct share *head = state_share(state, run_find(state, step->run)->first_share);
	struct host_name host;

	*alike = true;
	if (host_of(spool, head->node, first, e) == -1)
		return -1;
	EACH_LINKED (share, share, state, head->next_of_run, next_of_run) {
		if (host_of(spool, share->node, &host, e) == -1)
			return -1;
		if (!(*alike = same(host.text, first->text)))
			return 0;
		step->flags |= STEP_TWINS;
	}
	if (step->flags & STEP_TWINS)
		step->flags |= STEP_ONE_MACHINE;
	return 0;
}

static int
find_address(struct step *step, const struct spool *spool, struct error *e)
{
	const struct state *state = &spool->state;
	struct host_name here = { "" }, host = { "" };
	bool alike;

	if (find_twins(step, spool, &host, &alike, e) == -1)
		return -1;
	gethostname(here.text, sizeof here.text - 1);
	for (size_t i = 0; i < step->nodes.count; i++) {
		if (!alike &&
			host_of(spool, node_row(state, node_find(state, step->nodes.word[i])),
				&host, e) == -1)
			return -1;
		if (!same(host.text, here.text)) {
			step->address = pool_strdup(&step->pool,
				empty(getenv("CREEL_ADDRESS")) ? here.text
							       : getenv("CREEL_ADDRESS"));
			break;
		}
	}
	return 0;
}

int
step_populate(struct step *step, const struct spool *spool, const struct layout *layout,
	const struct programs *programs, struct error *e)
{
	const struct state *state = &spool->state;
	/* For each of the cluster's nodes, its place among the step's, from 1. */
	uint32_t *places = pool_alloc(&step->pool, state_node_count(state), sizeof *places);
	uint32_t command = 0, its_ranks = 0;

	step->size = layout->count;
	step->ranks = pool_alloc(&step->pool, step->size, sizeof *step->ranks);
	step->commands = programs->commands;
	step->command_count = programs->count;
	for (uint32_t i = 0; i < step->size; i++, its_ranks++) {
		const struct rank *rank = &layout->ranks[i];
		struct buf cores = { 0 };

		if (places[rank->node] == 0) {
			words_add(&step->nodes, &step->pool,
				pool_strdup(&step->pool, node_name(state, rank->node)));
			places[rank->node] = step->nodes.count;
		}
		if (command + 1 < programs->count && its_ranks == programs->counts[command]) {
			command++;
			its_ranks = 0;
		}
		coreset_format(&cores, &rank->cores);
		step->ranks[i] = (struct step_rank){ places[rank->node] - 1, command, rank->threads,
			buf_keep(&cores, &step->pool) };
	}
	if (command + 1 < programs->count)
		return error_set(e, "%u processes leave none for %s: ask for more with -n",
			step->size, programs->commands[programs->count - 1].word[0]);
	return find_address(step, spool, e);
}
