/* Which sets a job goes in: the smallest that fits, one for each term, or the fewest to span. */
#include "sched/placer.h"

/* A set, and how well a job would do there. */
struct option {
	const struct pset *set;
	const struct summary *free;
	bool last_resort;
	uint32_t holds;
};

struct span {
	struct trial *trial;
	struct option *options;
	uint32_t count;
	uint32_t *chosen; /* positions among the options */
	bool *listed;     /* for each node */
	uint64_t steps;
};

/* Among equal sets the fullest is best, since it keeps the others whole. */
static int
best_first(const void *left, const void *right)
{
	const struct option *a = left, *b = right;

	ORDER_BY(a->last_resort, b->last_resort);
	ORDER_BY(b->holds, a->holds);
	ORDER_BY(a->set->cores, b->set->cores);
	ORDER_BY(a->set->mem, b->set->mem);
	ORDER_BY(a->free->total[CORES], b->free->total[CORES]);
	ORDER_BY(a->free->total[MEM], b->free->total[MEM]);
	ORDER_BY(a->set->nodes[0], b->set->nodes[0]);
	return (int)a->set->number - (int)b->set->number;
}

/* Whether the set has the sums for all the terms that have been put in it. */
static bool
may_hold_terms(const struct trial *trial, const struct pset *set)
{
	const struct demand *demand = &trial->demand;
	struct summary floor = { 0 };

	for (const struct kind *kind = demand->kinds; kind < demand->kinds + demand->count; kind++)
		if (trial->within[kind->term] == set) {
			floor_add(&floor, kind);
			floor.nodes += trial->scatter ? kind->count : 0;
		}
	return view_may_hold(trial->view, set, &floor);
}

/* Finds a set for each grouped term from this one on. Those without one yet may go anywhere. */
static bool
group_terms(struct trial *trial, size_t term, const uint32_t *nodes, uint32_t count)
{
	const struct shape *shape = trial->shape;
	const struct grouping *grouping;
	struct option *options;
	uint32_t listed = 0;
	bool found = false;

	if (!trial_fit(trial, nodes, count)) {
		trial->steps += count;
		return false;
	}
	while (term < shape->request.term_count && shape->clauses[term].grouping.pool == NULL)
		term++;
	if (term == shape->request.term_count)
		return true;
	grouping = &shape->clauses[term].grouping;
	options = xcalloc(grouping->pool->count, sizeof *options);
	for (uint32_t i = 0; i < grouping->pool->count; i++) {
		const struct pset *set = trial->within[term] = grouping->pool->sets[i];

		if (grouping_allows(grouping, set) && may_hold_terms(trial, set))
			options[listed++] = (struct option){ .set = set,
				.free = view_summary(trial->view, set) };
	}
	qsort(options, listed, sizeof *options, best_first);
	for (uint32_t i = 0; i < listed && !found && trial->steps <= SEARCH_STEPS_MAX; i++) {
		trial->within[term] = options[i].set;
		found = group_terms(trial, term + 1, nodes, count);
	}
	if (!found) {
		trial->within[term] = NULL;
		trial->gave_up |= trial->steps > SEARCH_STEPS_MAX;
	}
	free(options);
	return found;
}

void
trial_ungroup(struct trial *trial)
{
	if (trial->within != NULL)
		memset(trial->within, 0, trial->shape->request.term_count * sizeof *trial->within);
}

bool
trial_attempt(struct trial *trial, const uint32_t *nodes, uint32_t count)
{
	trial->steps = 0;
	trial_ungroup(trial);
	return trial->within != NULL ? group_terms(trial, 0, nodes, count)
				     : trial_fit(trial, nodes, count);
}

static void
name_term_sets(struct trial *trial)
{
	for (size_t i = 0; trial->within != NULL && i < trial->shape->request.term_count; i++)
		if (trial->within[i] != NULL)
			list_add(&trial->placer->pset, trial->within[i]->name);
}

/* Tries only the sets that would beat the best so far, so the pool need not be sorted. */
bool
trial_choose(struct trial *trial)
{
	const struct grouping *grouping = &trial->shape->grouping;
	const struct pset *tried = NULL;
	struct option best = { 0 };

	for (uint32_t i = 0; i < grouping->pool->count; i++) {
		const struct pset *set = grouping->pool->sets[i];
		struct option next;

		if (!grouping_allows(grouping, set) ||
			!view_may_hold(trial->view, set, &trial->demand.floor))
			continue;
		next = (struct option){ set, view_summary(trial->view, set), false, 0 };
		next.holds = MIN(trial->most, next.free->nodes);
		if (best.set != NULL && best_first(&next, &best) > 0)
			continue;
		tried = set;
		if (!trial_attempt(trial, set->nodes, set->count)) {
			view_tighten(trial->view, set);
			continue;
		}
		if (trial->any_set)
			return true;
		next.holds = MIN(trial->most, trial->picked);
		next.last_resort = set->unlabelled && grouping->unlabelled == UNLABELLED_LAST &&
			trial->picked > 1;
		if (best.set == NULL || best_first(&next, &best) < 0)
			best = next;
	}
	if (best.set == NULL)
		return false;
	if (tried != best.set)
		trial_attempt(trial, best.set->nodes, best.set->count);
	list_add(&trial->placer->pset, best.set->name);
	name_term_sets(trial);
	return true;
}

static bool
span_attempt(struct span *span, uint32_t sets)
{
	uint32_t *nodes = span->trial->placer->site.nodes, count = 0;
	bool found;

	for (uint32_t i = 0; i < sets; i++) {
		const struct pset *set = span->options[span->chosen[i]].set;

		for (uint32_t j = 0; j < set->count; j++) {
			if (!span->listed[set->nodes[j]])
				nodes[count++] = set->nodes[j];
			span->listed[set->nodes[j]] = true;
		}
	}
	for (uint32_t i = 0; i < count; i++)
		span->listed[nodes[i]] = false;
	found = trial_attempt(span->trial, nodes, count);
	span->steps += span->trial->steps + count;
	return found;
}

/* Tries each way to bring the chosen sets up to so many. Out of steps, it tries the roomiest. */
static bool
span_extend(struct span *span, uint32_t chosen, uint32_t sets, int64_t lacking)
{
	if (chosen == sets)
		return span_attempt(span, sets);
	for (uint32_t i = chosen > 0 ? span->chosen[chosen - 1] + 1 : 0;
		i + sets - chosen <= span->count; i++) {
		int64_t most = 0;

		for (uint32_t j = 0; j < sets - chosen; j++)
			most += span->options[i + j].holds;
		if (most < lacking && sets < span->count)
			break;
		span->chosen[chosen] = i;
		if (span_extend(span, chosen + 1, sets, lacking - span->options[i].holds))
			return true;
		if ((span->steps += sets) > SEARCH_STEPS_MAX)
			break;
	}
	return false;
}

static bool
span_over(struct span *span, bool unlabelled_too)
{
	struct trial *trial = span->trial;
	const struct pset_pool *pool = trial->shape->grouping.pool;
	uint32_t sets = 1;

	trial_ungroup(trial);
	span->count = 0;
	for (uint32_t i = 0; i < pool->count; i++) {
		const struct pset *set = pool->sets[i];
		struct option next = { set, view_summary(trial->view, set), false, 0 };

		if ((unlabelled_too || !set->unlabelled) &&
			(next.holds = trial_capacity(trial, set->nodes, set->count)) > 0) {
			span->chosen[span->count] = span->count;
			span->options[span->count++] = next;
		}
	}
	qsort(span->options, span->count, sizeof *span->options, best_first);
	if (!span_attempt(span, span->count))
		return false;
	if (trial->any_set)
		return true;
	while (!span_extend(span, 0, sets, trial->demand.units))
		sets++;
	for (uint32_t i = 0; i < sets; i++)
		list_add(&trial->placer->pset, span->options[span->chosen[i]].set->name);
	name_term_sets(trial);
	return true;
}

/* Nodes that lack the label may be far from each other too, so they come in only if need be. */
bool
trial_span(struct trial *trial)
{
	const struct grouping *grouping = &trial->shape->grouping;
	struct span span = { .trial = trial };
	bool found;

	if (!view_may_hold(trial->view, trial->shape->all, &trial->demand.floor))
		return false;
	span.options = xcalloc(grouping->pool->count, sizeof *span.options);
	span.chosen = xcalloc(grouping->pool->count, sizeof *span.chosen);
	span.listed = xcalloc(trial->placer->site.node_count, sizeof *span.listed);
	found = (grouping->unlabelled != UNLABELLED_EQUAL && span_over(&span, false)) ||
		(grouping->unlabelled != UNLABELLED_NEVER && span_over(&span, true));
	free(span.options);
	free(span.chosen);
	free(span.listed);
	return found;
}
