/* Turns what a description says of nodes, cores and memory into its request. */
#include "base/env.h"
#include "base/units.h"
#include "describe/prepare.h"
#include "model/settings.h"
#include "sched/pset.h"

#define EACH_TERM(term, request) \
	for (struct term * (term) = (request)->terms; \
		(term) < (request)->terms + (request)->term_count; (term)++)

/* Positive if the first option comes from the stronger source, 0 if from the same. */
static int
outranks(const struct description *job, const char *name, const char *other)
{
	int source = description_given(job, name), rival = description_given(job, other);

	return (rival != 0 ? rival : UINT8_MAX) - (source != 0 ? source : UINT8_MAX);
}

/* Whether the option replaces what a chunk says or leaves out; -1 if the two clash. */
static int
overrides(const struct description *job, const char *name, bool chunk_says, struct error *e)
{
	int lead = outranks(job, name, "select");

	if (!description_given(job, name))
		return 0;
	if (chunk_says && lead == 0)
		return error_set(e, "both %s and select say how much: leave one out", name);
	return !chunk_says || lead > 0;
}

static int
lay_terms(struct description *job, struct error *e)
{
	struct request *request = &job->request;
	int nodes = overrides(job, "nodes", true, e);

	if (nodes == -1)
		return -1;
	if (job->select != NULL) {
		if (select_parse(request, &job->pool, job->select, e) == -1)
			return -1;
		request->arrangement = job->scatter ? ARRANGE_SCATTER : ARRANGE_FREE;
		request->max_nodes = nodes ? request->max_nodes : 0;
	} else if (request->term_count == 0) {
		request->terms = pool_alloc(&job->pool, 1, sizeof *request->terms);
		request->term_count = 1;
		request->by_node = true;
	} else if (request->by_node && request->terms->count == 1 && request->max_nodes == 0 &&
		description_given(job, "processes")) {
		/* One node was most likely the default, which must not bind the new number. */
		request->terms->count = 0;
		request->arrangement = ARRANGE_FREE;
	}
	if (nodes) {
		request->terms->count = job->nodes;
		request->by_node = true;
	}
	EACH_TERM (term, request) {
		int cores = overrides(job, "cores", term->cores > 0, e);
		int gpus = overrides(job, "gpus", term->gpus > 0, e);

		if (cores == -1 || gpus == -1)
			return -1;
		if (cores && term->ranks > 0 && term->ranks == term->cores)
			term->ranks = job->cores;
		term->cores = cores ? job->cores : term->cores;
		term->gpus = gpus ? job->gpus : term->gpus;
	}
	return 0;
}

static int
lay_place(struct description *job, struct error *e)
{
	struct request *request = &job->request, before = *request;

	if (job->place == NULL)
		return 0;
	request->exclusive = false;
	request->group = NULL;
	if (place_parse(request, &job->pool, job->place, e) == -1)
		return -1;
	if (description_given(job, "exclusive"))
		request->exclusive |= before.exclusive;
	if (!description_given(job, "group"))
		return 0;
	if (request->group != NULL && outranks(job, "group", "place") == 0 &&
		!same(request->group, before.group))
		return error_set(e, "--group %s contradicts group=%s in --place", before.group,
			request->group);
	if (request->group == NULL || outranks(job, "group", "place") > 0)
		request->group = before.group;
	return 0;
}

static bool
site_defines(const struct state *state, const char *name, struct pool *pool)
{
	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (node_label(state, i, name, pool).count > 0)
			return true;
	return state_resource(state, name) != -1;
}

/* Old scripts name hosts in full, and cluster.yaml mostly does not. */
static const char *
known_host(struct pool *pool, const struct state *state, const char *host)
{
	const char *first_part = pool_strndup(pool, host, strcspn(host, "."));

	if (strchr(host, ',') != NULL || node_find(state, host) != NULL)
		return host;
	return node_find(state, first_part) != NULL ? first_part : host;
}

static int
keep_need(struct description *job, const struct state *state, struct term *term, struct need need,
	struct error *e)
{
	if (list_has(job->ignored, need.name))
		return 0;
	if (same(need.name, "host")) {
		term->host = need.value;
	} else if (site_defines(state, need.name, &job->pool)) {
		term->needs[term->need_count++] = need;
	} else {
		job->fault = FAULT_RESOURCE;
		return error_set(e,
			"no node has a label or resource '%s': leave it out, or have the site list it in %s",
			need.name, IGNORE_SETTING);
	}
	return 0;
}

/* Adds the job's own resources to each chunk's, and drops what the site ignores. */
static int
lay_needs(struct description *job, const struct state *state, struct term *term, struct error *e)
{
	const struct words *resources = &job->resources;
	struct term asked = *term;
	bool one_chunk = job->request.term_count == 1 && term->count <= 1;

	term->needs =
		pool_alloc(&job->pool, asked.need_count + resources->count, sizeof *term->needs);
	term->need_count = 0;
	for (size_t i = 0; i < asked.need_count; i++)
		if (env_get(resources, asked.needs[i].name) == NULL &&
			keep_need(job, state, term, asked.needs[i], e) == -1)
			return -1;
	for (size_t i = 0; i < resources->count; i++) {
		char *value = pool_strdup(&job->pool, resources->word[i]),
		     *name = strsep(&value, "=");

		if (!one_chunk && state_resource(state, name) != -1 &&
			!list_has(job->ignored, name))
			return error_set(
				e, "%s is counted node by node: ask for it within select", name);
		if (keep_need(job, state, term, (struct need){ name, value }, e) == -1)
			return -1;
	}
	if (term->host != NULL)
		term->host = known_host(&job->pool, state, term->host);
	return 0;
}

/* Shares the whole job's memory among its chunks, as their cores are shared. */
static void
spread_memory(struct request *request, uint64_t total)
{
	uint64_t cores = MAX(request_size(request).cores, 1);

	request->mem_per_core = 0;
	if (request->terms->count == 0 || topology_said(&request->topology)) {
		request->mem_per_core = total / cores;
		return;
	}
	EACH_TERM (term, request) {
		uint64_t own =
			term->cores ? term->cores : MAX(term->ranks, 1) * MAX(term->threads, 1);

		term->mem = total / cores * own + total % cores * own / cores;
	}
}

static int
lay_memory(struct description *job, const struct state *state, struct error *e)
{
	enum { PER_NODE, TOTAL, PER_CORE };
	static const char *const ways[] = { "mem", "total-mem", "mem-per-core" };
	int64_t usual = setting_number(state, "scheduler.default_mem_per_core");
	struct request *request = &job->request;
	const char *way = ways[PER_NODE];
	bool chunk_says = false;
	int wins;

	for (size_t i = 1; i < COUNT(ways); i++) {
		if (description_given(job, ways[i]) && outranks(job, ways[i], way) == 0)
			return error_set(
				e, "both %s and %s say how much: leave one out", way, ways[i]);
		way = outranks(job, ways[i], way) > 0 ? ways[i] : way;
	}
	EACH_TERM (term, request)
		chunk_says |= term->mem > 0;
	if ((wins = overrides(job, way, chunk_says, e)) == -1)
		return -1;
	if (!wins) {
		/* A job that is being altered keeps what it had. */
		if (job->spec.request == NULL)
			request->mem_per_core = MAX(usual, 0);
		return 0;
	}
	EACH_TERM (term, request)
		term->mem = way == ways[PER_NODE] ? job->mem : 0;
	request->mem_per_core = way == ways[PER_CORE] ? job->mem_per_core : 0;
	if (way == ways[TOTAL])
		spread_memory(request, job->total_mem);
	return 0;
}

int
description_request(struct description *job, const struct state *state, struct error *e)
{
	struct request *request = &job->request;
	struct buf text = { 0 };

	if (lay_terms(job, e) == -1 || lay_place(job, e) == -1)
		return -1;
	EACH_TERM (term, request)
		if (lay_needs(job, state, term, e) == -1)
			return -1;
	if (request_settle(request, e) == -1 || lay_memory(job, state, e) == -1)
		return -1;
	request_format(&text, request);
	job->spec.request = buf_keep(&text, &job->pool);
	return 0;
}
