/* Answers an ask: starts a trial, and turns its picks into shares. */
#include "model/alps.h"
#include "sched/placer.h"
#include "sched/topology.h"

struct trial
trial_begin(struct placer *placer, const struct ask *ask)
{
	const struct shape *shape = ask->shape;
	const struct request *request = &shape->request;
	uint32_t most = request->max_nodes > request->terms->count ? request->max_nodes : 0;

	if (shape->grouped_terms)
		memset(placer->within, 0, request->term_count * sizeof *placer->within);
	return (struct trial){
		.placer = placer,
		.shape = shape,
		.view = ask->view,
		.until = ask->until,
		.demand = shape->demand,
		.fluid = shape->fluid,
		.scatter = request->arrangement == ARRANGE_SCATTER,
		.pack = request->arrangement == ARRANGE_PACK,
		.most = ask->most > 0 ? MIN(ask->most, most) : most,
		.within = shape->grouped_terms ? placer->within : NULL,
	};
}

/* Leaves only the nodes in the sets that are named. The site's pool may be newer than the run. */
static void
keep_inside(const struct placer *placer, const struct grouping *grouping, const char *names,
	bool *barred)
{
	bool *inside, bound = grouping->own;

	if (grouping->pool == NULL || *grouping->pool->keys == '\0')
		return;
	inside = xcalloc(placer->site.node_count, sizeof *inside);
	for (uint32_t i = 0; i < grouping->pool->count; i++) {
		const struct pset *set = grouping->pool->sets[i];

		if (!list_has(names, set->name))
			continue;
		bound = true;
		for (uint32_t j = 0; j < set->count; j++)
			inside[set->nodes[j]] = true;
	}
	for (uint32_t node = 0; bound && node < placer->site.node_count; node++)
		barred[node] |= !inside[node];
	free(inside);
}

/* Each new node gets one chunk of the last term, as the workers come after their master. */
static struct kind
growth_kind(const struct trial *trial, const struct run *run)
{
	const struct demand *demand = &trial->shape->demand;
	const struct kind *kind = &demand->kinds[demand->count - 1];

	if (trial->shape->fluid && run->first_share != 0)
		return shape_fluid_kind(
			trial->shape, MAX(run_first_node(trial->placer->state, run)->ranks, 1));
	while (kind > demand->kinds && kind[-1].term == kind->term)
		kind--;
	return *kind;
}

uint32_t
trial_begin_growth(struct trial *trial, const struct ask *ask, struct kind *kind)
{
	const struct placer *placer = trial->placer;
	const struct shape *shape = trial->shape;
	const char *sets = state_text(placer->state, ask->run->pset);
	bool *barred = xcalloc(placer->site.node_count, sizeof *barred);
	uint32_t count = 0;

	*kind = growth_kind(trial, ask->run);
	kind->count = MAX(ask->least, 1);
	trial->demand = (struct demand){ .kinds = kind, .count = 1, .units = kind->count };
	trial->fluid = trial->pack = false;
	trial->scatter = true;
	trial->most = ask->most;
	trial->within = NULL;
	EACH_SHARE_OF (share, placer->state, ask->run)
		barred[share->node] |= share->leaving == 0 || trial->view != placer->idle;
	keep_inside(placer, &shape->grouping, sets, barred);
	keep_inside(placer, &shape->clauses[kind->term].grouping, sets, barred);
	for (uint32_t i = 0; i < shape->all->count; i++)
		if (!barred[shape->all->nodes[i]])
			placer->site.nodes[count++] = shape->all->nodes[i];
	free(barred);
	return count;
}

static bool
fits_when_idle(struct placer *placer, struct shape *shape, bool (*way)(struct trial *))
{
	struct trial trial =
		trial_begin(placer, &(struct ask){ .shape = shape, .view = placer->idle });
	bool fits;

	trial.any_set = true;
	fits = way(&trial);
	trial_ungroup(&trial); /* for the sake of the trial that asked */
	return fits;
}

/* Spanning is for jobs that are too big for every set, not for sets that are busy. */
bool
shape_spans(struct placer *placer, struct shape *shape)
{
	if (!shape->grouping.may_span || *shape->grouping.pool->keys == '\0')
		return false;
	if (shape->fits_a_set == UNKNOWN)
		shape->fits_a_set = fits_when_idle(placer, shape, trial_choose) ? YES : NO;
	return shape->fits_a_set == NO;
}

bool
place_possible(struct placer *placer, struct shape *shape)
{
	if (shape->possible == UNKNOWN) {
		bool possible = shape->fault == NULL &&
			fits_when_idle(placer, shape,
				shape_spans(placer, shape) ? trial_span : trial_choose);

		shape->possible = possible ? YES : NO;
	}
	return shape->possible == YES;
}

static void
share_make(const struct trial *trial, const struct pick *pick, struct share *share)
{
	const struct request *request = &trial->shape->request;
	struct vacancy vacancy = view_vacancy(trial->view, pick->node);
	const int64_t *taken = pick->taken.of;
	uint64_t gpus = vacancy.gpus;

	*share = (struct share){ .node = pick->node,
		.cores = request->exclusive ? vacancy.free.of[CORES] : taken[CORES],
		.ranks = taken[RANKS],
		.mem = taken[MEM],
		.exclusive = request->exclusive };
	for (uint32_t i = FIRST_RESOURCE; i < trial->placer->site.amount_count; i++)
		share->resources[i - FIRST_RESOURCE] = taken[i];
	for (int64_t left = request->exclusive ? GPUS_MAX : taken[GPUS]; left > 0; left--)
		gpus &= gpus - 1;
	share->gpus = vacancy.gpus & ~gpus;
	topology_choose(&request->topology, &state_node(trial->placer->state, pick->node)->has,
		&vacancy.cores, share);
}

/* Shares follow the order of the terms, so that ranks do, and the script runs on the first. */
static void
placement_make(const struct trial *trial, struct placement *placement)
{
	struct placer *placer = trial->placer;

	RESERVE(placer->shares, placer->share_capacity, trial->picked);
	*placement =
		(struct placement){ .shares = placer->shares, .pset = buf_text(&placer->pset) };
	for (uint32_t order = 0; placement->count < trial->picked; order++)
		for (uint32_t i = 0; i < trial->picked; i++)
			if (placer->picks[i].order == order) {
				share_make(trial, &placer->picks[i],
					&placer->shares[placement->count]);
				placement->cores += placer->shares[placement->count++].cores;
			}
}

bool
place(struct placer *placer, const struct ask *ask, struct placement *placement)
{
	struct shape *shape = ask->shape;
	struct trial trial;
	struct kind kind;
	bool found;

	if (shape->fault != NULL ||
		ask->view->free_cores < (ask->run != NULL ? 1 : shape->demand.floor.total[CORES]))
		return false;
	trial = trial_begin(placer, ask);
	trial.any_set = placement == NULL;
	if (placer->pset.length > 0)
		buf_resize(&placer->pset, 0);
	if (ask->run != NULL)
		found = trial_fit(
			&trial, placer->site.nodes, trial_begin_growth(&trial, ask, &kind));
	else
		found = trial_choose(&trial) || (shape_spans(placer, shape) && trial_span(&trial));
	if (found && placement != NULL)
		placement_make(&trial, placement);
	if (found && placement != NULL && ask->run != NULL)
		placement->pset = state_text(placer->state, ask->run->pset);
	return found;
}

const bool *
place_suitable(struct placer *placer, const struct ask *ask, struct pool *pool)
{
	bool *suitable = pool_alloc(pool, placer->site.node_count, sizeof *suitable);
	struct trial trial =
		trial_begin(placer, &(struct ask){ .shape = ask->shape, .view = placer->idle });
	const uint32_t *nodes = ask->shape->all->nodes;
	uint32_t count = ask->shape->all->count;
	struct kind kind;

	if (ask->run != NULL) {
		trial.view = ask->view;
		count = trial_begin_growth(&trial, ask, &kind);
		nodes = placer->site.nodes;
		trial.view = placer->idle;
	}
	for (uint32_t i = 0; i < count; i++)
		suitable[nodes[i]] = trial_capacity(&trial, &nodes[i], 1) > 0;
	return suitable;
}
