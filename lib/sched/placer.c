/* What the placer knows of the site, and which nodes each queue has. */
#include "sched/placer.h"
#include "base/hostlist.h"
#include "model/alps.h"
#include "model/settings.h"

/* A watching scheduler meets ever more shapes, so past this many it starts afresh. */
enum { SHAPES_KEPT = 250000 };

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
		.alps = alps_configured(state),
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

struct marking {
	const struct state *state;
	bool *marks, mark;
	uint32_t next; /* nodes are mostly named in the order of their rows */
};

static int
mark_one(void *context, const char *name, struct error *e)
{
	struct marking *m = context;
	const struct node *node =
		m->next < state_node_count(m->state) && same(node_name(m->state, m->next), name)
		? state_node(m->state, m->next)
		: node_find(m->state, name);

	(void)e;
	if (node != NULL) {
		m->next = node_row(m->state, node);
		m->marks[m->next++] = m->mark && node->configured;
	}
	return 0;
}

/* Sets the mark of each node that the queue names. False if it has no list of nodes. */
static bool
mark_named(const struct state *state, const char *queue, bool *marks, bool mark)
{
	const char *list = queue_text(state, queue, "nodes");
	struct error ignored; /* the list was checked when it was loaded */

	if (empty(list))
		return false;
	hostlist_walk(list, mark_one, &(struct marking){ state, marks, mark, 0 }, &ignored);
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
	if (placer->site.alps)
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
