/*
 * Steps that run side by side keep off each other's cores with advisory locks, a byte for
 * each core, on a directory of this host. They vanish with the process, and nothing but
 * speed rests on them.
 */
#include <sys/file.h>

#include "base/hostlist.h"
#include "launch/layout.h"
#include "model/job.h"

enum { TURN_TRIES = 200 };

struct shares {
	struct share *share;
	size_t count;
};

static struct flock
claim_of(short type, uint32_t node, uint32_t core)
{
	return (struct flock){
		.l_type = type, .l_start = (off_t)node * CORESET_MAX + core, .l_len = 1
	};
}

static bool
claimed(int claims, uint32_t node, uint32_t core)
{
	struct flock lock = claim_of(F_WRLCK, node, core);

	return fcntl(claims, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Steps that start together choose in turn, but none waits long for a stopped one. */
static void
take_turn(int claims)
{
	for (int tries = 0; tries < TURN_TRIES && flock(claims, LOCK_EX | LOCK_NB) == -1; tries++)
		clock_sleep(MILLISECOND);
}

static void
claim(int claims, const struct layout *layout)
{
	for (const struct rank *rank = layout->ranks; rank < layout->ranks + layout->count; rank++)
		for (uint32_t core = coreset_end(&rank->cores); core-- > 0;)
			if (coreset_has(&rank->cores, core)) {
				struct flock lock = claim_of(F_RDLCK, rank->node, core);

				fcntl(claims, F_OFD_SETLK, &lock);
			}
}

/* Leaves a share with at most so many cores, if that is not 0, and none that are claimed. */
static void
narrow(struct share *share, uint32_t most, int claims)
{
	uint32_t end = coreset_end(&share->chosen), kept = 0;
	struct coreset cores = { 0 };

	for (uint32_t core = 0; core < end && (most == 0 || kept < most); core++)
		if (coreset_has(&share->chosen, core) && !claimed(claims, share->node, core)) {
			coreset_add(&cores, core);
			kept++;
		}
	share->chosen = cores;
	if (end > 0)
		share->cores = kept;
	else if (most > 0) /* its cores are not told apart */
		share->cores = MIN(most, share->cores);
}

const struct share *
share_on_node(const struct state *state, const struct run *run, const char *name, struct error *e)
{
	const struct node *node = node_find(state, name);
	const struct share *share =
		node != NULL ? run_share(state, run, node_row(state, node)) : NULL;

	if (share == NULL)
		error_write(e, "", "%s is not one of the job's nodes, which are %s", name,
			state_text(state, run->nodes));
	return share;
}

static int
candidates(const struct state *state, const struct run *run, const char *list, struct shares *found,
	struct pool *pool, struct error *e)
{
	struct words names = { 0 };

	if (list != NULL && hostlist_expand(&names, pool, list, e) == -1)
		return -1;
	*found = (struct shares){ pool_alloc(pool, run->node_count, sizeof *found->share), 0 };
	if (list == NULL)
		EACH_SHARE_OF (share, state, run)
			if (share->leaving == 0)
				found->share[found->count++] = *share;
	for (size_t i = 0; i < names.count; i++) {
		const struct share *share = share_on_node(state, run, names.word[i], e);

		if (share == NULL)
			return -1;
		for (size_t j = 0; j < found->count; j++)
			if (found->share[j].node == share->node)
				return error_set(e, "node %s is named twice", names.word[i]);
		found->share[found->count++] = *share;
	}
	return 0;
}

static bool
has_own_shape(const struct wish *wish)
{
	return topology_said(&wish->topology) || wish->cores != 0;
}

/* Chooses among the candidates, and sets how many ranks each gets. */
static int
choose(const struct state *state, const struct wish *wish, const struct request *request,
	int claims, struct shares *shares, struct pool *pool, struct error *e)
{
	struct shares kept = { pool_alloc(pool, shares->count, sizeof *kept.share), 0 };
	bool counted = wish->topology.processes != 0, named = wish->node_count || wish->nodes;
	size_t wanted = wish->node_count != 0 ? wish->node_count : shares->count;

	for (size_t i = 0; i < shares->count && kept.count < wanted; i++) {
		struct share share = shares->share[i];
		/* Without a count of processes, fewer cores would mean fewer of them. */
		uint32_t least = wish->cores != 0 ? wish->cores : counted ? 1 : share.cores;

		narrow(&share, wish->cores, claims);
		if (share.cores >= least)
			kept.share[kept.count++] = share;
	}
	if (kept.count < (counted && !named ? 1 : wanted))
		return wish->cores != 0
			? error_set(e, "%zu of the job's nodes have %u cores, and %zu are needed",
				  kept.count, wish->cores, wanted)
			: error_set(e, "--nodes is %zu, but the job has only %zu to choose from",
				  wanted, kept.count);
	if (counted && wish->topology.processes < wish->node_count)
		return error_set(e, "%u processes cannot use %u nodes", wish->topology.processes,
			wish->node_count);
	if (has_own_shape(wish) &&
		topology_spread(state, &request->topology, kept.share, kept.count,
			named || request->arrangement == ARRANGE_SCATTER, e) == -1)
		return -1;
	*shares = kept;
	return 0;
}

/* What the step does not say is as the job declared it, but for the count. */
static void
inherit(struct topology *topology, const struct wish *wish)
{
	const struct topology *said = &wish->topology;

	if (has_own_shape(wish) || wish->node_count != 0 || wish->nodes != NULL)
		topology->processes = said->processes;
	if (said->per_core != 0 || said->threads != 0) {
		topology->per_core = said->per_core;
		topology->threads = said->threads;
	}
	if (said->per_machine != 0)
		topology->per_machine = said->per_machine;
	if (said->per_slot != 0)
		topology->per_slot = said->per_slot;
	if (wish->ordered)
		topology->cyclic = said->cyclic;
}

int
layout_choose(const struct spool *spool, const struct run *run, const struct wish *wish,
	struct layout *layout, int *claims, struct pool *pool, struct error *e)
{
	const struct state *state = &spool->state;
	struct request request = job_request(state, state_job(state, run->job), pool);
	struct buf path = { 0 };
	struct shares shares;
	int rc;

	if (candidates(state, run, wish->nodes, &shares, pool, e) == -1)
		return -1;
	inherit(&request.topology, wish);
	*claims = spool_host_dir(spool, &path, e);
	buf_free(&path);
	if (*claims != -1)
		take_turn(*claims);
	/* If the free cores will not do, it shares those of other steps. */
	if ((rc = choose(state, wish, &request, *claims, &shares, pool, e)) == -1)
		rc = choose(state, wish, &request, -1, &shares, pool, e);
	if (rc == 0) {
		*layout = topology_layout(state, &request, shares.share, shares.count, pool);
		claim(*claims, layout);
	}
	flock(*claims, LOCK_UN);
	return rc == 0 && layout->count == 0 ? error_set(e, "the job has no process there: give -n")
					     : rc;
}
