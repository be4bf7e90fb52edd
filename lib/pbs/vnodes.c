#include <inttypes.h>

#include "pbs/pbs.h"
#include "pbs/vnodes.h"

static const char *
vnode_state(const struct node *node, usec_t now)
{
	enum node_state state = node_state(node, now);
	bool offline = state == NODE_DRAINING || state == NODE_DRAINED;

	if (!node->up)
		return offline ? "down,offline" : "down";
	if (offline)
		return "offline";
	return node->used.exclusive               ? "job-exclusive"
		: node_free_cores(node, now) == 0 ? "job-busy"
						  : "free";
}

static struct short_text
holder_id(const struct state *state, const struct share *share)
{
	return pbs_id(state, run_job_id(state, state_run(state, share->run)));
}

/* A job is named once for each of its cores, or in JSON just once. */
static void
add_jobs(struct attributes *attributes, const struct state *state, const struct node *node)
{
	struct words jobs = { 0 };
	struct buf slots = { 0 };
	uint32_t slot = 0;

	EACH_SHARE_ON (share, state, node) {
		struct short_text id = holder_id(state, share);

		words_add(&jobs, &attributes->pool, pool_strdup(&attributes->pool, id.text));
		for (uint32_t i = 0; i < share->cores; i++, slot++)
			buf_printf(&slots, "%s%s/%u", slot > 0 ? ", " : "", id.text, slot);
	}
	attribute_items(attributes, "jobs", ATTRIBUTE_LIST, slots.data, jobs);
	buf_free(&slots);
}

/* A label with several values is one resource, with commas. */
static void
add_site_resources(
	struct attributes *attributes, const struct state *state, const struct node *node)
{
	struct pool *pool = &attributes->pool;
	struct words labels = words_split(pool, state_text(state, node->labels), ",");

	for (size_t i = 0; i < labels.count; i++) {
		char *value = labels.word[i];
		const char *name = pool_printf(pool, "resources_available.%s", strsep(&value, "="));
		struct attribute *known = attribute_find(attributes, name);

		if (known != NULL && value != NULL)
			known->value = pool_printf(pool, "%s,%s", known->value, value);
		else
			attribute_text(attributes, name, value);
	}
	for (size_t i = 0; i < RESOURCES_MAX; i++) {
		const char *name = state_text(state, state->root.resources[i]);

		if (node->resources[i] == 0)
			continue;
		attribute_printf(attributes, pool_printf(pool, "resources_available.%s", name),
			"%" PRIu64, node->resources[i]);
		attribute_printf(attributes, pool_printf(pool, "resources_assigned.%s", name),
			"%" PRIu64, node->used.resources[i]);
	}
}

static void
add_vnode(struct attributes *attributes, const struct state *state, const struct node *node,
	usec_t now)
{
	const char *name = state_text(state, node->name);
	struct buf reason = { 0 };

	attribute_text(attributes, "Mom", name);
	attribute_text(attributes, "pbs_version", VERSION);
	attribute_text(attributes, "ntype", "PBS");
	attribute_text(attributes, "state", vnode_state(node, now));
	attribute_printf(attributes, "pcpus", "%u", node->has.cores);
	add_jobs(attributes, state, node);
	attribute_text(attributes, "resources_available.host", name);
	attribute_printf(
		attributes, "resources_available.mem", "%" PRIu64 "kb", node->has.mem / KIB);
	attribute_printf(attributes, "resources_available.ncpus", "%u", node->has.cores);
	attribute_printf(attributes, "resources_available.ngpus", "%u", node->has.gpus);
	attribute_text(attributes, "resources_available.vnode", name);
	add_site_resources(attributes, state, node);
	attribute_printf(
		attributes, "resources_assigned.mem", "%" PRIu64 "kb", node->used.mem / KIB);
	attribute_printf(attributes, "resources_assigned.ncpus", "%u", node->used.cores);
	attribute_printf(attributes, "resources_assigned.ngpus", "%u", gpus_held(node));
	node_reason(&reason, state, node, now);
	attribute_buf(attributes, "comment", &reason);
	attribute_text(attributes, "sharing", "default_shared");
}

void
vnodes_report(struct pbs_report *report, const struct state *state, const struct nodes *nodes)
{
	usec_t now = clock_now();

	for (size_t i = 0; i < nodes->count; i++) {
		struct attributes attributes = { 0 };

		add_vnode(&attributes, state, state_node(state, nodes->index[i]), now);
		pbs_report_add(report, node_name(state, nodes->index[i]), &attributes);
	}
}

static void
add_job_row(struct buf *row, const struct state *state, const struct node *node)
{
	const struct hardware *has = &node->has;
	struct pool pool = { 0 };
	struct buf jobs = { 0 };
	unsigned count = 0;

	EACH_SHARE_ON (share, state, node) {
		struct short_text id = holder_id(state, share);

		*strchr(id.text, '.') = '\0';
		buf_join(&jobs, ',', id.text);
		count++;
	}
	buf_printf(row, "%6u %5u %6u %12s %7s %7s %7s %s", count, count, 0,
		pool_printf(&pool, "%s/%s", pbs_size(has->mem - MIN(node->used.mem, has->mem)).text,
			pbs_size(has->mem).text),
		pool_printf(
			&pool, "%u/%u", has->cores - MIN(node->used.cores, has->cores), has->cores),
		"0/0",
		pool_printf(&pool, "%u/%u", has->gpus - MIN(gpus_held(node), has->gpus), has->gpus),
		count > 0 ? jobs.data : "--");
	buf_free(&jobs);
	pool_free(&pool);
}

void
vnodes_brief(FILE *stream, enum vnode_layout layout, const struct state *state,
	const struct nodes *nodes)
{
	static const char *const headers[] = {
		[VNODES_UNUSABLE] = "",
		[VNODES_SUMMARY] =
			"vnode           state           OS       hardware host            queue      "
			"  mem     ncpus   nmics   ngpus  comment\n"
			"--------------- --------------- -------- -------- --------------- ---------- "
			"-------- ------- ------- ------- ---------\n",
		[VNODES_JOBS] =
			"                                                        mem       ncpus   "
			"nmics   ngpus\n"
			"vnode           state           njobs   run   susp      f/t        f/t     "
			"f/t     f/t   jobs\n"
			"--------------- --------------- ------ ----- ------ ------------ ------- "
			"------- ------- -------\n",
	};
	int width = layout == VNODES_UNUSABLE ? 20 : 15;
	usec_t now = clock_now();

	fputs(headers[layout], stream);
	for (size_t i = 0; i < nodes->count; i++) {
		const struct node *node = state_node(state, nodes->index[i]);
		const char *name = state_text(state, node->name);
		struct buf row = { 0 }, reason = { 0 };

		if (layout == VNODES_UNUSABLE && node->up && node_state(node, now) <= NODE_BUSY)
			continue;
		buf_printf(&row, "%-*s %-*s ", width, name, width, vnode_state(node, now));
		if (layout == VNODES_SUMMARY)
			buf_printf(&row, "%-8s %-8s %-15s %-10s %8s %7u %7u %7u ", "--", "--", name,
				"--", pbs_size(node->has.mem).text, node->has.cores, 0,
				node->has.gpus);
		if (layout == VNODES_JOBS) {
			add_job_row(&row, state, node);
		} else {
			node_reason(&reason, state, node, now);
			text_printable(&row, reason.length > 0 ? reason.data : "--");
		}
		fprintf(stream, "%s\n", row.data);
		buf_free(&row);
		buf_free(&reason);
	}
}
