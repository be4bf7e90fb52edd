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
view_reset(struct view *view)
{
	uint32_t count = view->placer->site.node_count;

	if (view->nodes == NULL || view->node_count != count) {
		view->nodes = xreallocarray(view->nodes, count, sizeof *view->nodes);
		view->usable = xreallocarray(view->usable, count, sizeof *view->usable);
		view->node_count = count;
	}
	view->free_cores = 0;
	view->summary_count = 0;
}

/* A job is not refused for lack of what a node's daemon has yet to detect. */
static struct amounts
node_amounts(const struct node *node)
{
	struct amounts has = { { node->has.cores, node->has.mem, MIN(node->has.gpus, GPUS_MAX) } };

	if (node->has.cores == 0)
		has.of[CORES] = CORESET_MAX;
	if (node->has.mem == 0 && node->hello == 0)
		has.of[MEM] = MEM_UNKNOWN;
	for (size_t i = 0; i < RESOURCES_MAX; i++)
		has.of[FIRST_RESOURCE + i] = node->resources[i];
	return has;
}

static uint64_t
low_bits(int64_t count)
{
	return count >= 64 ? UINT64_MAX : count <= 0 ? 0 : ((uint64_t)1 << count) - 1;
}

static void
vacancy_empty(struct vacancy *vacancy, const struct node *node, bool open)
{
	*vacancy = (struct vacancy){ .free = node_amounts(node), .locks = !open };
	vacancy->gpus = low_bits(vacancy->free.of[GPUS]);
	if (vacancy->free.of[CORES] <= CORESET_MAX)
		for (int64_t core = 0; core < vacancy->free.of[CORES]; core += 64)
			vacancy->cores.words[core / 64] = low_bits(vacancy->free.of[CORES] - core);
}

static void
vacancy_change(struct vacancy *vacancy, const struct share *share, int sign)
{
	vacancy->free.of[CORES] += sign * (int64_t)share->cores;
	vacancy->free.of[MEM] += sign * (int64_t)share->mem;
	vacancy->locks -= sign * share->exclusive;
	for (size_t i = 0; i < RESOURCES_MAX; i++)
		vacancy->free.of[FIRST_RESOURCE + i] += sign * (int64_t)share->resources[i];
	if (share->gpus != 0)
		vacancy->free.of[GPUS] += sign * __builtin_popcountll(share->gpus);
	if (sign > 0) {
		vacancy->gpus |= share->gpus;
		coreset_join(&vacancy->cores, &share->chosen);
	} else {
		vacancy->gpus &= ~share->gpus;
		coreset_remove(&vacancy->cores, &share->chosen);
	}
}

static uint32_t
vacancy_usable(const struct vacancy *vacancy)
{
	return vacancy->locks > 0 ? 0 : MAX(vacancy->free.of[CORES], 0);
}

/* What a node has beside cores is of no use once these are gone. */
static void
summary_change(struct summary *summary, const struct view *view, uint32_t node, int sign)
{
	if (view->usable[node] == 0)
		return;
	summary->nodes += sign;
	for (int i = 0; i < SUMMED; i++) {
		int64_t amount = MAX(view->nodes[node].free.of[i], 0);

		summary->total[i] += sign * amount;
		summary->most[i] = MAX(summary->most[i], amount);
	}
	summary->loose |= sign < 0;
}

/* Adds a node to the view's sums, or takes it out of them. */
static void
view_count(struct view *view, uint32_t node, int sign)
{
	view->usable[node] = vacancy_usable(&view->nodes[node]);
	view->free_cores += sign * (int64_t)view->usable[node];
	if (view->summary_count == 0)
		return;
	for (const struct membership *in = view->placer->site.memberships[node]; in != NULL;
		in = in->next)
		if (in->set->number < view->summary_count)
			summary_change(&view->summaries[in->set->number], view, node, sign);
}

void
view_now(struct view *view, usec_t now)
{
	view_reset(view);
	for (uint32_t i = 0; i < view->node_count; i++) {
		const struct node *node = state_node(view->placer->state, i);

		vacancy_empty(&view->nodes[i], node, node_open(node, now) && node->has.cores > 0);
		vacancy_change(&view->nodes[i], &node->used, -1);
		view_count(view, i, 1);
	}
}

void
view_idle(struct view *view)
{
	view_reset(view);
	for (uint32_t i = 0; i < view->node_count; i++) {
		const struct node *node = state_node(view->placer->state, i);

		vacancy_empty(&view->nodes[i], node, node->configured);
		view_count(view, i, 1);
	}
}

void
view_copy(struct view *view, const struct view *from)
{
	view_reset(view);
	memcpy(view->nodes, from->nodes, view->node_count * sizeof *view->nodes);
	memcpy(view->usable, from->usable, view->node_count * sizeof *view->usable);
	view->free_cores = from->free_cores;
}

static void
view_change(struct view *view, const struct share *share, int sign)
{
	view_count(view, share->node, -1);
	vacancy_change(&view->nodes[share->node], share, sign);
	view_count(view, share->node, 1);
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
view_limit(struct view *view, const struct view *other)
{
	view_reset(view);
	for (uint32_t node = 0; node < view->node_count; node++) {
		struct vacancy *vacancy = &view->nodes[node];

		for (uint32_t i = 0; i < view->placer->site.amount_count; i++)
			vacancy->free.of[i] =
				MIN(vacancy->free.of[i], other->nodes[node].free.of[i]);
		vacancy->locks = MAX(vacancy->locks, other->nodes[node].locks);
		view_count(view, node, 1);
	}
}

uint64_t
view_free_cores(const struct view *view)
{
	return view->free_cores;
}

static void
summary_make(const struct view *view, const struct pset *set)
{
	struct summary summary = { 0 };

	for (uint32_t i = 0; i < set->count; i++)
		summary_change(&summary, view, set->nodes[i], 1);
	view->summaries[set->number] = summary;
}

const struct summary *
view_summary(const struct view *view, const struct pset *set)
{
	if (set->number >= view->summary_count) {
		const struct site_memory *site = &view->placer->site;
		struct view *cache = (struct view *)view;

		cache->summaries =
			xreallocarray(cache->summaries, site->set_count, sizeof *cache->summaries);
		while (cache->summary_count < site->set_count)
			summary_make(view, site->sets[cache->summary_count++]);
	}
	return &view->summaries[set->number];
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
