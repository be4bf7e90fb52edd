/* What is free on each node and in each set, at one real or imagined moment. */
#include "model/share.h"
#include "sched/placer.h"

/* Stands in for memory that is neither declared nor yet detected. */
#define MEM_UNKNOWN ((int64_t)1 << 46)

struct view *
view_new(struct placer *placer)
{
	struct view *view = xcalloc(1, sizeof *view);

	view->placer = placer;
	view->next = placer->views;
	return placer->views = view;
}

static void
view_reset(struct view *view, bool idle, usec_t now)
{
	uint32_t count = view->placer->site.node_count;

	if (view->usable == NULL || view->node_count != count) {
		view->usable = xreallocarray(view->usable, count, sizeof *view->usable);
		view->change = xreallocarray(view->change, count, sizeof *view->change);
		view->node_count = count;
	}
	view->idle = idle;
	view->now = now;
	view->free_cores = view->changed_count = view->summary_count = 0;
}

/* A job is not refused for lack of what a node's daemon has yet to detect. */
static int64_t
node_cores(const struct node *node)
{
	return node->has.cores > 0 ? node->has.cores : CORESET_MAX;
}

static int64_t
node_mem(const struct node *node)
{
	return node->has.mem == 0 && node->hello == 0 ? MEM_UNKNOWN : (int64_t)node->has.mem;
}

static int32_t
node_locks(const struct view *view, const struct node *node)
{
	if (view->idle)
		return !node->configured;
	return !(node_open(node, view->now) && node->has.cores > 0) + node->used.exclusive;
}

static inline void
amounts_change(const struct view *view, struct amounts *free, const struct share *share, int sign)
{
	free->of[CORES] += sign * (int64_t)share->cores;
	free->of[MEM] += sign * (int64_t)share->mem;
	if (share->gpus != 0)
		free->of[GPUS] += sign * __builtin_popcountll(share->gpus);
	for (uint32_t i = FIRST_RESOURCE; i < view->placer->site.amount_count; i++)
		free->of[i] += sign * (int64_t)share->resources[i - FIRST_RESOURCE];
}

/* NULL if the node is as its row has it. */
static struct vacancy *
change_of(const struct view *view, uint32_t node)
{
	return view->changed_count > 0 && view->change[node] != 0
		? &view->changed[view->change[node] - 1]
		: NULL;
}

void
view_amounts(const struct view *view, uint32_t node, struct amounts *free)
{
	const struct node *row = state_node(view->placer->state, node);

	if (change_of(view, node) != NULL) {
		*free = change_of(view, node)->free;
		return;
	}
	free->of[CORES] = node_cores(row);
	free->of[MEM] = node_mem(row);
	free->of[GPUS] = row->has.gpus;
	free->of[RANKS] = free->of[CHUNKS] = 0;
	memcpy(&free->of[FIRST_RESOURCE], row->resources, sizeof row->resources);
	if (!view->idle)
		amounts_change(view, free, &row->used, -1);
}

static uint64_t
low_bits(int64_t count)
{
	return count >= 64 ? UINT64_MAX : count <= 0 ? 0 : ((uint64_t)1 << count) - 1;
}

struct vacancy
view_vacancy(const struct view *view, uint32_t node)
{
	const struct node *row = state_node(view->placer->state, node);
	int64_t cores = node_cores(row);
	struct vacancy vacancy;

	if (change_of(view, node) != NULL)
		return *change_of(view, node);
	vacancy =
		(struct vacancy){ .locks = node_locks(view, row), .gpus = low_bits(row->has.gpus) };
	view_amounts(view, node, &vacancy.free);
	for (int64_t core = 0; cores <= CORESET_MAX && core < cores; core += 64)
		vacancy.cores.words[vacancy.core_words++] = low_bits(cores - core);
	if (!view->idle) {
		vacancy.gpus &= ~row->used.gpus;
		coreset_remove(&vacancy.cores, &row->used.chosen);
	}
	return vacancy;
}

static void
summary_change(struct summary *summary, const struct amounts *free, int sign)
{
	summary->nodes += sign;
	for (int i = 0; i < SUMMED; i++) {
		summary->total[i] += sign * MAX(free->of[i], 0);
		summary->most[i] = MAX(summary->most[i], free->of[i]);
	}
	summary->loose |= sign < 0;
}

/* Adds a node to its sets' sums, or takes it out. Without cores, the rest of it is of no use. */
static void
summaries_change(struct view *view, uint32_t node, const struct vacancy *vacancy, int sign)
{
	for (const struct membership *in = view->placer->site.memberships[node];
		in != NULL && view->usable[node] > 0; in = in->next)
		if (in->set->number < view->summary_count && view->summaries[in->set->number].known)
			summary_change(&view->summaries[in->set->number], &vacancy->free, sign);
}

static struct vacancy *
change_add(struct view *view, uint32_t node)
{
	if (view->changed_count == 0)
		memset(view->change, 0, view->node_count * sizeof *view->change);
	RESERVE(view->changed, view->changed_capacity, view->changed_count + 1);
	view->changed[view->changed_count] = view_vacancy(view, node);
	view->change[node] = ++view->changed_count;
	return &view->changed[view->changed_count - 1];
}

/* A change to a node's vacancy goes between these two. */
static inline struct vacancy *
change_begin(struct view *view, uint32_t node)
{
	struct vacancy *vacancy = change_of(view, node) ?: change_add(view, node);

	if (view->summary_count > 0)
		summaries_change(view, node, vacancy, -1);
	return vacancy;
}

static inline void
change_end(struct view *view, uint32_t node, const struct vacancy *vacancy)
{
	int64_t usable = vacancy->locks > 0 ? 0 : MAX(vacancy->free.of[CORES], 0);

	view->free_cores += usable - view->usable[node];
	view->usable[node] = usable;
	if (view->summary_count > 0)
		summaries_change(view, node, vacancy, 1);
}

static void
view_survey(struct view *view, bool idle, usec_t now)
{
	view_reset(view, idle, now);
	for (uint32_t i = 0; i < view->node_count; i++) {
		const struct node *node = state_node(view->placer->state, i);
		int64_t cores = node_cores(node) - (idle ? 0 : node->used.cores);

		view->usable[i] = cores <= 0 || node_locks(view, node) > 0 ? 0 : cores;
		view->free_cores += view->usable[i];
	}
}

void
view_now(struct view *view, usec_t now)
{
	view_survey(view, false, now);
}

void
view_idle(struct view *view)
{
	view_survey(view, true, 0);
}

void
view_copy(struct view *view, const struct view *from)
{
	view_reset(view, from->idle, from->now);
	memcpy(view->usable, from->usable, view->node_count * sizeof *view->usable);
	view->free_cores = from->free_cores;
	if ((view->changed_count = from->changed_count) == 0)
		return;
	RESERVE(view->changed, view->changed_capacity, view->changed_count);
	memcpy(view->changed, from->changed, view->changed_count * sizeof *view->changed);
	memcpy(view->change, from->change, view->node_count * sizeof *view->change);
}

/* A reservation may make thousands of these, and with a known sign they are quicker. */
__attribute__((always_inline)) static inline void
view_change(struct view *view, const struct share *share, int sign)
{
	struct vacancy *vacancy = change_begin(view, share->node);

	amounts_change(view, &vacancy->free, share, sign);
	vacancy->locks -= sign * share->exclusive;
	vacancy->gpus = sign > 0 ? vacancy->gpus | share->gpus : vacancy->gpus & ~share->gpus;
	for (uint32_t i = 0; i < vacancy->core_words; i++)
		vacancy->cores.words[i] = sign > 0
			? vacancy->cores.words[i] | share->chosen.words[i]
			: vacancy->cores.words[i] & ~share->chosen.words[i];
	change_end(view, share->node, vacancy);
}

void
view_take(struct view *view, const struct share *share)
{
	view_change(view, share, -1);
}

void
view_give(struct view *view, const struct share *share)
{
	view_change(view, share, 1);
}

void
view_close(struct view *view, uint32_t node)
{
	view_take(view, &(struct share){ .node = node, .exclusive = true });
}

void
view_limit(struct view *view, const struct view *other, uint32_t node)
{
	struct vacancy *vacancy = change_begin(view, node), bound = view_vacancy(other, node);

	for (uint32_t i = 0; i < view->placer->site.amount_count; i++)
		vacancy->free.of[i] = MIN(vacancy->free.of[i], bound.free.of[i]);
	vacancy->locks = MAX(vacancy->locks, bound.locks);
	change_end(view, node, vacancy);
}

uint64_t
view_free_cores(const struct view *view)
{
	return view->free_cores;
}

/* The sums are a cache, so they are made even in a view that may not be changed. */
static const struct summary *
summary_make(const struct view *view, const struct pset *set)
{
	struct view *cache = (struct view *)view;
	struct summary summary = { .known = true };
	struct amounts free;

	/* Room for all at once, since callers hold on to several. */
	RESERVE(cache->summaries, cache->summary_capacity, view->placer->site.set_count);
	while (cache->summary_count <= set->number)
		cache->summaries[cache->summary_count++].known = false;
	for (uint32_t i = 0; i < set->count; i++)
		if (view->usable[set->nodes[i]] > 0) {
			view_amounts(view, set->nodes[i], &free);
			summary_change(&summary, &free, 1);
		}
	cache->summaries[set->number] = summary;
	return &view->summaries[set->number];
}

const struct summary *
view_summary(const struct view *view, const struct pset *set)
{
	return set->number < view->summary_count && view->summaries[set->number].known
		? &view->summaries[set->number]
		: summary_make(view, set);
}

bool
view_may_hold(const struct view *view, const struct pset *set, const struct summary *floor)
{
	const struct summary *summary = view_summary(view, set);

	if (summary->nodes < floor->nodes)
		return false;
	for (int i = 0; i < SUMMED; i++)
		if (summary->total[i] < floor->total[i] || summary->most[i] < floor->most[i])
			return false;
	return true;
}

void
view_tighten(const struct view *view, const struct pset *set)
{
	if (view_summary(view, set)->loose)
		summary_make(view, set);
}

uint64_t
pset_free_cores(const struct view *view, const struct pset *set)
{
	return view_summary(view, set)->total[CORES];
}
