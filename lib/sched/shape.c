/* Readies a request for placing: its pool, the nodes that each term allows, and its chunks. */
#include <fnmatch.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "model/job.h"
#include "model/settings.h"
#include "sched/placer.h"
#include "sched/topology.h"

/* A node that lacks a label has it false. */
static bool
label_matches(struct words values, const char *wanted)
{
	struct error ignored;
	bool truth, has;

	for (size_t i = 0; i < values.count; i++)
		if (same(values.word[i], wanted))
			return true;
	if (strchr("tTfF", *wanted) == NULL || bool_parse(wanted, &truth, &ignored) == -1)
		return false;
	if (values.count == 0)
		return !truth;
	return bool_parse(values.word[0], &has, &ignored) == 0 && has == truth;
}

static int
allow_hosts(const struct state *state, const char *list, bool *allowed, struct pool *pool,
	struct error *e)
{
	struct words hosts = { 0 };

	if (strpbrk(list, "*?") != NULL)
		hosts = words_split(pool, list, ", ");
	else if (hostlist_expand(&hosts, pool, list, e) == -1)
		return error_wrap(e, "host");
	for (size_t i = 0; i < hosts.count; i++) {
		const struct node *node = node_find(state, hosts.word[i]);

		if (node != NULL)
			allowed[node_row(state, node)] = true;
		else if (hosts.count <= TERMS_MAX)
			for (uint32_t n = 0; n < state_node_count(state); n++)
				if (fnmatch(hosts.word[i], node_name(state, n), FNM_CASEFOLD) == 0)
					allowed[n] = true;
	}
	return 0;
}

static int
filter_fill(const struct state *state, const struct term *term, bool *allowed, struct error *e)
{
	struct pool pool = { 0 };
	int status = 0;

	if (term->host != NULL)
		status = allow_hosts(state, term->host, allowed, &pool, e);
	else
		memset(allowed, true, state_node_count(state));
	for (size_t i = 0; i < term->need_count; i++) {
		const struct need *need = &term->needs[i];

		if (state_resource(state, need->name) != -1)
			continue;
		for (uint32_t n = 0; n < state_node_count(state); n++)
			allowed[n] = allowed[n] &&
				label_matches(node_label(state, n, need->name, &pool), need->value);
	}
	pool_free(&pool);
	return status;
}

void
term_conditions(struct buf *out, const struct state *state, const struct term *term)
{
	if (term->host != NULL)
		buf_printf(out, "host=%s", term->host);
	for (size_t i = 0, said = term->host != NULL; i < term->need_count; i++)
		if (state_resource(state, term->needs[i].name) == -1)
			buf_printf(out, "%s%s=%s", said++ > 0 ? " and " : "", term->needs[i].name,
				term->needs[i].value);
}

/* Many shapes differ only in their amounts, so they share what their labels allow. */
static int
filter_find(struct placer *placer, const struct term *term, struct clause *clause, struct error *e)
{
	struct site_memory *site = &placer->site;
	struct filter *filter = site->filters;
	struct buf text = { 0 };

	term_conditions(&text, placer->state, term);
	if (text.length == 0)
		return 0;
	while (filter != NULL && !same(filter->text, text.data))
		filter = filter->next;
	if (filter == NULL) {
		filter = pool_alloc(&site->pool, 1, sizeof *filter);
		*filter = (struct filter){ buf_keep(&text, &site->pool),
			pool_alloc(&site->pool, site->node_count, sizeof(bool)), site->filters };
		if (filter_fill(placer->state, term, filter->allowed, e) == -1)
			return -1;
		site->filters = filter;
	} else {
		buf_free(&text);
	}
	clause->allowed = filter->allowed;
	return 0;
}

/* Unset, each of the two settings is true for a job's own group, and false for the site's. */
static struct grouping
grouping_of(struct placer *placer, const char *queue, const char *group)
{
	const struct site_memory *site = &placer->site;
	bool own = group != NULL;
	struct grouping grouping = {
		.pool = pset_pool(placer, queue, own ? group : queue_site(placer, queue)->keys),
		.unlabelled = site->only_explicit ? UNLABELLED_NOT_A_SET : UNLABELLED_EQUAL,
		.may_span = site->do_not_span == -1 ? !own : !site->do_not_span,
		.own = own,
	};

	if (site->only_explicit == -1)
		grouping.unlabelled = own ? UNLABELLED_NEVER : UNLABELLED_LAST;
	return grouping;
}

static int
clause_make(struct placer *placer, const char *queue, const struct term *term,
	struct clause *clause, struct error *e)
{
	if (term->group != NULL)
		clause->grouping = grouping_of(placer, queue, term->group);
	for (size_t i = 0; i < term->need_count; i++) {
		const struct need *need = &term->needs[i];
		int resource = state_resource(placer->state, need->name);
		uint64_t size;

		if (resource == -1 ||
			number_parse(need->value, 0, AMOUNT_BEYOND, &clause->resources[resource],
				e) == 0)
			continue;
		if (size_parse(need->value, &size, e) == -1)
			return error_set(e,
				"%s is counted, but '%s' is neither a number nor a size",
				need->name, need->value);
		clause->resources[resource] = size;
	}
	return filter_find(placer, term, clause, e);
}

static struct kind
shape_kind(const struct shape *shape, const struct batch *batch)
{
	const struct request *request = &shape->request;
	struct kind kind = { .count = batch->count, .term = batch->term - request->terms };
	int64_t *each = kind.each.of;

	each[CORES] = batch->cores;
	each[MEM] = batch_mem(request, batch);
	each[GPUS] = batch->term->gpus;
	each[RANKS] = batch->ranks;
	each[CHUNKS] = 1;
	memcpy(&each[FIRST_RESOURCE], shape->clauses[kind.term].resources,
		sizeof shape->clauses->resources);
	return kind;
}

struct kind
shape_fluid_kind(const struct shape *shape, uint32_t ranks)
{
	struct request request = shape->request;
	struct batch batch;

	request.topology.processes = ranks;
	request_batches(&request, 1, 0, &batch);
	return shape_kind(shape, &batch);
}

void
floor_add(struct summary *floor, const struct kind *kind)
{
	for (int i = 0; i < SUMMED; i++) {
		floor->total[i] += (double)kind->each.of[i] * kind->count;
		floor->most[i] = MAX(floor->most[i], kind->each.of[i]);
	}
}

struct demand
shape_demand(const struct shape *shape, uint32_t nodes, struct kind *kinds)
{
	struct batch batches[BATCHES_MAX];
	struct demand demand = { .kinds = kinds };

	demand.count = request_batches(&shape->request, nodes, shape->node_ranks, batches);
	for (uint32_t i = 0; i < demand.count; i++) {
		kinds[i] = shape_kind(shape, &batches[i]);
		floor_add(&demand.floor, &kinds[i]);
		demand.units += kinds[i].count;
	}
	demand.floor.nodes = shape->request.arrangement == ARRANGE_SCATTER ? demand.units : 1;
	return demand;
}

/* The one kind is the least that a node can give. */
static struct demand
fluid_demand(const struct shape *shape, struct kind *kind)
{
	const struct topology *topology = &shape->request.topology;
	struct demand demand = { .kinds = kind, .count = 1, .units = topology->processes };

	*kind = shape_fluid_kind(shape, 1);
	kind->count = demand.floor.nodes = request_size(&shape->request).min_nodes;
	floor_add(&demand.floor, kind);
	demand.floor.total[CORES] =
		MAX(demand.floor.total[CORES], topology_cores(topology, topology->processes));
	return demand;
}

/*
 * What --per-slot lets a chunk hold depends on the node. So many processes as were asked for
 * need the roomiest; with no number, every node should be able to take what a chunk holds.
 */
static uint32_t
node_ranks(const struct placer *placer, const struct shape *shape)
{
	const struct topology *topology = &shape->request.topology;
	uint32_t ranks = 0;

	for (uint32_t i = 0; topology->per_slot > 0 && i < shape->all->count; i++) {
		uint32_t node = shape->all->nodes[i];
		struct vacancy vacancy = view_vacancy(placer->idle, node);
		uint32_t room = topology_room(topology, &state_node(placer->state, node)->has,
			&vacancy.cores, placer->idle->usable[node]);

		if (room > 0 && (ranks == 0 || (topology->processes > 0) == (room > ranks)))
			ranks = room;
	}
	return ranks;
}

static int
demand_make(struct placer *placer, struct shape *shape, struct error *e)
{
	const struct request *request = &shape->request;
	const struct topology *topology = &request->topology;
	struct kind *kinds = pool_alloc(&placer->site.pool,
		request->term_count + (topology->processes > 0 ? 2 : 0), sizeof *kinds);
	uint64_t dealt = 0;

	shape->fluid = request->by_node && topology->processes > 0 &&
		(request->terms->count == 0 || request->max_nodes > request->terms->count);
	if (shape->fluid) {
		shape->demand = fluid_demand(shape, kinds);
		return 0;
	}
	shape->node_ranks = node_ranks(placer, shape);
	shape->demand = shape_demand(shape, request->terms->count, kinds);
	for (uint32_t i = 0; i < shape->demand.count; i++)
		dealt += kinds[i].count * kinds[i].each.of[RANKS];
	if (dealt < topology->processes)
		return error_set(e,
			"%u processes do not fit: at %u per slot, the chunks have room for %u",
			topology->processes, topology->per_slot, (uint32_t)dealt);
	return 0;
}

static int
shape_fill(struct placer *placer, struct shape *shape, const char *queue, struct error *e)
{
	const struct request *request = &shape->request;
	const struct pset_pool *whole = pset_pool(placer, queue, "");

	/* ALPS reserves whole nodes. */
	shape->request.exclusive |= placer->site.alps;
	shape->grouping = grouping_of(placer, queue, request->group);
	if (!list_has(setting_text(placer->state, "queues"), queue))
		return error_set(
			e, "queue %s no longer exists; move the job with creel-alter -q", queue);
	if (whole->count == 0)
		return error_set(e, "queue %s has no nodes%s", queue,
			placer->site.alps ? " from ALPS; see creel-check" : "");
	shape->all = whole->sets[0];
	shape->clauses =
		pool_alloc(&placer->site.pool, request->term_count, sizeof *shape->clauses);
	for (size_t i = 0; i < request->term_count; i++) {
		if (clause_make(placer, queue, &request->terms[i], &shape->clauses[i], e) == -1)
			return -1;
		shape->grouped_terms |= request->terms[i].group != NULL;
	}
	return demand_make(placer, shape, e);
}

static struct shape *
shape_make(struct placer *placer, const char *text, const char *queue)
{
	struct pool *pool = &placer->site.pool;
	struct shape *shape = pool_alloc(pool, 1, sizeof *shape);
	struct error e;

	shape->number = placer->site.shape_count++;
	shape->text = pool_strdup(pool, text);
	shape->queue = queue_site(placer, queue)->name;
	if (request_parse(&shape->request, pool, text, &e) == -1 ||
		shape_fill(placer, shape, queue, &e) == -1)
		shape->fault = pool_strdup(pool, e.text);
	return shape;
}

static struct shape **
slot_of(const struct site_memory *site, const char *text, const char *queue)
{
	for (uint32_t slot = text_hash(text);; slot++) {
		struct shape **known = &site->shapes[slot & (site->shape_slots - 1)];

		if (*known == NULL || (same((*known)->text, text) && same((*known)->queue, queue)))
			return known;
	}
}

static void
table_widen(struct site_memory *site)
{
	struct shape **old = site->shapes;
	uint32_t slots = site->shape_slots;

	site->shape_slots = MAX(64, slots * 4);
	site->shapes = xcalloc(site->shape_slots, sizeof *site->shapes);
	for (uint32_t i = 0; i < slots; i++)
		if (old[i] != NULL)
			*slot_of(site, old[i]->text, old[i]->queue) = old[i];
	free(old);
}

struct shape *
shape_of(struct placer *placer, const char *request, const char *queue)
{
	struct shape **known;

	if (placer->site.shape_count >= placer->site.shape_slots / 2)
		table_widen(&placer->site);
	known = slot_of(&placer->site, request, queue);
	if (*known == NULL)
		*known = shape_make(placer, request, queue);
	return *known;
}

struct shape *
shape_of_job(struct placer *placer, const struct job *job)
{
	const struct state *state = placer->state;

	return shape_of(placer, state_text(state, job->request), queue_name(state, job->queue));
}

const struct request *
shape_request(const struct shape *shape)
{
	return &shape->request;
}

uint32_t
shape_number(const struct shape *shape)
{
	return shape->number;
}

void
term_groups(struct buf *list, const struct request *request)
{
	for (size_t i = 0; i < request->term_count; i++)
		list_add(list, request->terms[i].group);
}

const char *
shape_labels(struct placer *placer, const struct shape *shape)
{
	struct buf keys = { 0 };

	if (shape->grouping.pool != NULL)
		buf_puts(&keys, shape->grouping.pool->keys);
	term_groups(&keys, &shape->request);
	return buf_keep(&keys, &placer->site.pool);
}
