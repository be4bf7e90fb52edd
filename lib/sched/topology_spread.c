/* How many of a step's processes go on each of its run's nodes. */
#include "base/text.h"
#include "sched/topology.h"

static int
step_too_large(const struct topology *topology, const struct share *shares, size_t count,
	uint32_t room, struct error *e)
{
	struct buf bounds = { 0 };
	uint32_t cores = 0;

	for (size_t i = 0; i < count; i++)
		cores += shares[i].cores;
	topology_bounds_format(&bounds, topology);
	error_write(e, "",
		"%u processes do not fit: there is room for %u (%u core%s on %zu node%s%s)",
		MAX(topology->processes, 1), room, cores, plural(cores), count, plural(count),
		buf_text(&bounds));
	buf_free(&bounds);
	return -1;
}

/* Each starts with ranks at what the share holds, and lowers them to so many in all. */
static void
lower_evenly(struct share *shares, size_t count, uint32_t processes, uint64_t total)
{
	uint32_t level = 0;

	for (size_t i = 0; i < count; i++)
		level = MAX(level, shares[i].ranks);
	for (; total > processes; level--)
		for (size_t i = count; i-- > 0 && total > processes;)
			if (shares[i].ranks == level) {
				shares[i].ranks--;
				total--;
			}
}

static void
lower_to_fewest(struct share *shares, size_t count, uint32_t left)
{
	uint32_t *given = xcalloc(count, sizeof *given);

	while (left > 0) {
		size_t best = 0;

		for (size_t i = 1; i < count && shares[best].ranks < left; i++)
			if (shares[i].ranks > shares[best].ranks)
				best = i;
		given[best] = MIN(shares[best].ranks, left);
		left -= given[best];
		shares[best].ranks = 0;
	}
	for (size_t i = 0; i < count; i++)
		shares[i].ranks = given[i];
	free(given);
}

int
topology_spread(const struct state *state, const struct topology *topology, struct share *shares,
	size_t count, bool evenly, struct error *e)
{
	uint32_t processes = topology->processes;
	uint64_t room = 0;

	for (struct share *share = shares; share < shares + count; share++) {
		share->ranks = topology_room(topology, &state_node(state, share->node)->has,
			&share->chosen, share->cores);
		if (processes > 0)
			share->ranks = MIN(share->ranks, processes);
		room += share->ranks;
	}
	if ((processes > 0 ? processes : room) > PROCESSES_MAX)
		return error_set(e, "more than the limit of %d processes", PROCESSES_MAX);
	if (room < MAX(processes, 1))
		return step_too_large(topology, shares, count, room, e);
	if (processes > 0 && evenly)
		lower_evenly(shares, count, processes, room);
	else if (processes > 0)
		lower_to_fewest(shares, count, processes);
	return 0;
}
