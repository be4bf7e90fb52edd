/* Cuts a queue's nodes into sets by their labels. */
#include "sched/placer.h"

/* Neighbouring nodes that are in one set. Most are declared many at a time, and alike. */
struct stretch {
	const char *key, *value;
	uint32_t first, end;
	bool has_gpus;
};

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

		for (size_t j = 0; node->configured && j < labels.count; j++)
			list_add(&keys, strsep(&labels.word[j], "="));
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
	int by_set = stretch_compare_sets(a, b);

	ORDER_BY(by_set, 0);
	ORDER_BY(a->has_gpus, b->has_gpus);
	return (int)a->first - (int)b->first;
}

/* Equal sets keep the order of their first nodes. */
static int
set_compare(const void *left, const void *right)
{
	const struct pset *a = *(struct pset *const *)left, *b = *(struct pset *const *)right;

	ORDER_BY(a->cores, b->cores);
	ORDER_BY(a->mem, b->mem);
	ORDER_BY(a->nodes[0], b->nodes[0]);
	return strcmp(a->name, b->name);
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
	struct stretch *open = NULL; /* the last, if its nodes have no other value */

	for (uint32_t first = 0, end = 1; first < placer->site.node_count; first = end++) {
		const struct node *node = state_node(placer->state, first);
		struct words values;

		if (!has[first])
			continue;
		while (end < placer->site.node_count && has[end] && !by_name &&
			nodes_alike(node, state_node(placer->state, end), key))
			end++;
		values = node_label(placer->state, first, key, &placer->site.pool);
		if (values.count == 0)
			words_add(&values, &placer->site.pool, "");
		if (open != NULL && open->end == first && open->has_gpus == (node->has.gpus > 0) &&
			values.count == 1 && same(open->value, values.word[0])) {
			open->end = end;
			continue;
		}
		for (size_t v = 0; v < values.count; v++)
			*PUSH(*stretches, *count) = (struct stretch){ key, values.word[v], first,
				end, node->has.gpus > 0 };
		open = values.count == 1 ? &(*stretches)[*count - 1] : NULL;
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
