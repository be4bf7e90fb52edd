/* What the placer knows of the site: each queue's nodes, and the sets cut from them. */
#include "base/hostlist.h"
#include "model/alps.h"
#include "model/settings.h"
#include "sched/placer.h"

/* A watching scheduler meets ever more shapes, so past this many it starts afresh. */
enum { SHAPES_KEPT = 250000 };

/* Neighbouring nodes that are in one set. Most are declared many at a time, and alike. */
struct stretch {
	const char *key, *value;
	uint32_t first, end;
	bool has_gpus;
};

static void
site_forget(struct site_memory *site)
{
	pool_free(&site->pool);
	free(site->sets);
	free(site->shapes);
	free(site->nodes);
}

static void
site_learn(struct placer *placer)
{
	const struct state *state = placer->state;
	struct site_memory *site = &placer->site;
	uint32_t nodes = state_node_count(state);

	*site = (struct site_memory){
		.stamp = state->root.site_stamp,
		.node_count = nodes,
		.amount_count = FIRST_RESOURCE,
		.only_explicit = setting_number(state, "scheduler.only_explicit_psets"),
		.do_not_span = setting_number(state, "scheduler.do_not_span_psets"),
		.nodes = xreallocarray(NULL, nodes, sizeof *site->nodes),
	};
	site->memberships = pool_alloc(&site->pool, nodes, sizeof *site->memberships);
	for (uint32_t i = 0; i < RESOURCES_MAX; i++)
		if (state->root.resources[i] != 0)
			site->amount_count = FIRST_RESOURCE + i + 1;
	view_idle(placer->idle);
}

struct placer *
placer_new(const struct state *state)
{
	struct placer *placer = xcalloc(1, sizeof *placer);

	placer->state = state;
	placer->idle = view_new(placer);
	site_learn(placer);
	return placer;
}

bool
placer_sync(struct placer *placer, const struct state *state)
{
	placer->state = state;
	if (placer->site.stamp == state->root.site_stamp &&
		placer->site.node_count == state_node_count(state) &&
		placer->site.shape_count <= SHAPES_KEPT)
		return false;
	site_forget(&placer->site);
	site_learn(placer);
	return true;
}

void
placer_free(struct placer *placer)
{
	if (placer == NULL)
		return;
	for (struct view *view = placer->views, *next; view != NULL; view = next) {
		next = view->next;
		free(view->change);
		free(view->changed);
		free(view->usable);
		free(view->summaries);
		free(view);
	}
	site_forget(&placer->site);
	buf_free(&placer->pset);
	free(placer->picks);
	free(placer->shares);
	free(placer);
}

/* Sets the mark of each node that the queue names. False if it has no list of nodes. */
static bool
mark_named(const struct state *state, const char *queue, bool *marks, bool mark)
{
	const char *list = queue_text(state, queue, "nodes");
	struct pool pool = { 0 };
	struct words names = { 0 };
	struct error ignored; /* the list was checked when it was loaded */

	if (empty(list))
		return false;
	hostlist_expand(&names, &pool, list, &ignored);
	/* Nodes are mostly named in the order of their rows, which spares looking them up. */
	for (uint32_t i = 0, next = 0; i < names.count; i++) {
		const struct node *node = next < state_node_count(state) &&
				same(node_name(state, next), names.word[i])
			? state_node(state, next)
			: node_find(state, names.word[i]);

		if (node == NULL)
			continue;
		marks[node_row(state, node)] = mark && node->configured;
		next = node_row(state, node) + 1;
	}
	pool_free(&pool);
	return true;
}

static void
mark_configured(const struct state *state, bool *marks)
{
	for (uint32_t i = 0; i < state_node_count(state); i++)
		marks[i] = state_node(state, i)->configured;
}

/* A queue that names no nodes has those that no other names, or all if that leaves none. */
static void
mark_queue(struct placer *placer, const char *queue, bool *marks)
{
	const struct state *state = placer->state;
	struct words queues;

	if (mark_named(state, queue, marks, true))
		return;
	mark_configured(state, marks);
	queues = words_split(&placer->site.pool, setting_text(state, "queues"), ",");
	for (size_t i = 0; i < queues.count; i++)
		mark_named(state, queues.word[i], marks, false);
	if (memchr(marks, true, placer->site.node_count) == NULL)
		mark_configured(state, marks);
}

struct queue_site *
queue_site(struct placer *placer, const char *queue)
{
	struct site_memory *site = &placer->site;
	struct queue_site *known;
	const char *keys;

	queue = queue != NULL ? queue : "*";
	for (known = site->queues; known != NULL; known = known->next)
		if (same(known->name, queue))
			return known;
	if (empty(keys = queue_text(placer->state, queue, "node_group_key")))
		keys = setting_text(placer->state, "scheduler.node_group_key");
	known = pool_alloc(&site->pool, 1, sizeof *known);
	known->name = pool_strdup(&site->pool, queue);
	known->keys = pool_strdup(&site->pool, keys != NULL ? keys : "");
	known->has = pool_alloc(&site->pool, site->node_count, sizeof *known->has);
	known->next = site->queues;
	if (same(queue, "*"))
		mark_configured(placer->state, known->has);
	else
		mark_queue(placer, queue, known->has);
	if (alps_configured(placer->state))
		for (uint32_t i = 0; i < site->node_count; i++)
			known->has[i] &= state_node(placer->state, i)->alps;
	return site->queues = known;
}

const bool *
queue_nodes(struct placer *placer, const char *queue)
{
	return queue_site(placer, queue)->has;
}

bool
queues_overlap(struct placer *placer, const char *queue, const char *other)
{
	const bool *a = queue_nodes(placer, queue), *b = queue_nodes(placer, other);

	for (uint32_t i = 0; i < placer->site.node_count; i++)
		if (a[i] && b[i])
			return true;
	return false;
}

struct words
node_label(const struct state *state, uint32_t node, const char *key, struct pool *pool)
{
	const char *at = state_text(state, state_node(state, node)->labels), *value;
	struct words values = { 0 };

	for (const char *end; *at != '\0'; at = end + (*end == ',')) {
		end = strchrnul(at, ',');
		if ((value = text_after(at, key)) != NULL && *value++ == '=' && value < end)
			words_add(&values, pool, pool_strndup(pool, value, end - value));
	}
	if (values.count == 0 && same(key, "host"))
		words_add(&values, pool, pool_strdup(pool, node_name(state, node)));
	return values;
}

const char *
site_labels(struct placer *placer)
{
	struct pool *pool = &placer->site.pool;
	struct buf keys = { 0 };

	for (uint32_t i = 0; i < placer->site.node_count; i++) {
		const struct node *node = state_node(placer->state, i);
		struct words labels =
			words_split(pool, state_text(placer->state, node->labels), ",");

		for (size_t j = 0; node->configured && j < labels.count; j++) {
			const char *key = strsep(&labels.word[j], "=");

			if (!list_has(buf_text(&keys), key))
				buf_join(&keys, ',', key);
		}
	}
	return buf_keep(&keys, pool);
}

static int
stretch_compare_sets(const struct stretch *a, const struct stretch *b)
{
	return strcmp(a->key, b->key) ?: strcmp(a->value, b->value);
}

static int
stretch_compare(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return stretch_compare_sets(a, b) ?: a->has_gpus - b->has_gpus ?: (int)a->first - (int)b->first;
}

/* Equal sets keep the order of their first nodes. */
static int
set_compare(const void *left, const void *right)
{
	const struct pset *a = *(struct pset *const *)left, *b = *(struct pset *const *)right;

	if (a->cores != b->cores)
		return a->cores < b->cores ? -1 : 1;
	if (a->mem != b->mem)
		return a->mem < b->mem ? -1 : 1;
	return a->nodes[0] != b->nodes[0] ? (int)a->nodes[0] - (int)b->nodes[0]
					  : strcmp(a->name, b->name);
}

/* Neighbours that are in the same sets share one list of them. */
static void
set_add(struct placer *placer, struct pset *set, const struct stretch *stretch)
{
	struct site_memory *site = &placer->site;
	struct membership *shared = NULL;

	for (uint32_t i = stretch->first; i < stretch->end; i++) {
		const struct node *node = state_node(placer->state, i);

		if (shared == NULL || shared->next != site->memberships[i]) {
			shared = pool_alloc(&site->pool, 1, sizeof *shared);
			*shared = (struct membership){ set, site->memberships[i] };
		}
		site->memberships[i] = shared;
		set->nodes[set->count++] = i;
		set->gpus += node->has.gpus;
		set->mem += node->has.mem;
		set->cores += node->has.cores;
	}
}

static struct pset *
set_make(struct placer *placer, const struct stretch *first, const struct stretch *end)
{
	struct site_memory *site = &placer->site;
	struct pset *set = pool_alloc(&site->pool, 1, sizeof *set);
	size_t count = 0;

	set->number = site->set_count;
	*PUSH(site->sets, site->set_count) = set;
	set->key = first->key;
	set->value = first->value;
	set->unlabelled = *set->key != '\0' && *set->value == '\0';
	set->name = *set->key == '\0' ? ""
				      : pool_printf(&site->pool, "%s=%s", set->key,
						set->unlabelled ? "\"\"" : set->value);
	for (const struct stretch *stretch = first; stretch < end; stretch++)
		count += stretch->end - stretch->first;
	set->nodes = pool_alloc(&site->pool, count, sizeof *set->nodes);
	/* A node may have the same value twice. */
	for (const struct stretch *stretch = first; stretch < end; stretch++)
		if (stretch == first || stretch->first != stretch[-1].first)
			set_add(placer, set, stretch);
	return set;
}

static bool
nodes_alike(const struct node *a, const struct node *b, const char *key)
{
	return (*key == '\0' || a->labels == b->labels) && (a->has.gpus > 0) == (b->has.gpus > 0);
}

static void
stretches_add(struct placer *placer, const char *key, const bool *has, struct stretch **stretches,
	size_t *count)
{
	bool by_name = same(key, "host");

	for (uint32_t first = 0, end = 1; first < placer->site.node_count; first = end++) {
		const struct node *node = state_node(placer->state, first);
		struct words values;

		if (!has[first])
			continue;
		while (end < placer->site.node_count && has[end] && !by_name &&
			nodes_alike(node, state_node(placer->state, end), key))
			end++;
		values = node_label(placer->state, first, key, &placer->site.pool);
		for (size_t v = 0; v < MAX(values.count, 1); v++)
			*PUSH(*stretches, *count) =
				(struct stretch){ key, v < values.count ? values.word[v] : "",
					first, end, node->has.gpus > 0 };
	}
}

static void
pool_fill(struct placer *placer, struct pset_pool *pool, const bool *has)
{
	struct pool *memory = &placer->site.pool;
	struct words keys = words_split(memory, pool->keys, ",");
	struct stretch *stretches = NULL;
	size_t count = 0;

	for (size_t k = 0; k < MAX(keys.count, 1); k++)
		stretches_add(placer, k < keys.count ? keys.word[k] : "", has, &stretches, &count);
	if (count == 0)
		return;
	qsort(stretches, count, sizeof *stretches, stretch_compare);
	pool->sets = pool_alloc(memory, count, sizeof *pool->sets);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && stretch_compare_sets(&stretches[first], &stretches[end]) == 0)
			end++;
		pool->sets[pool->count++] = set_make(placer, &stretches[first], &stretches[end]);
	}
	qsort(pool->sets, pool->count, sizeof *pool->sets, set_compare);
	free(stretches);
}

const struct pset_pool *
pset_pool(struct placer *placer, const char *queue, const char *keys)
{
	struct queue_site *site = queue_site(placer, queue);
	struct pset_pool *pool;

	for (pool = site->pools; pool != NULL; pool = pool->next)
		if (same(pool->keys, keys))
			return pool;
	pool = pool_alloc(&placer->site.pool, 1, sizeof *pool);
	pool->keys = pool_strdup(&placer->site.pool, keys);
	pool->next = site->pools;
	pool_fill(placer, pool, site->has);
	return site->pools = pool;
}

bool
pset_has(const struct placer *placer, const struct pset *set, uint32_t node)
{
	const struct membership *membership = placer->site.memberships[node];

	while (membership != NULL && membership->set != set)
		membership = membership->next;
	return membership != NULL;
}
