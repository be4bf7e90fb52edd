/* Names of nodes and queues are valid names, so as label values they need no escapes. */
#include <inttypes.h>

#include "client/metrics.h"
#include "client/target.h"

static const struct gauge {
	const char *name, *help;
} node_gauges[] = {
	{ "creel_node_cores", "Cores that the node has." },
	{ "creel_node_allocated_cores", "Cores that jobs hold." },
	{ "creel_node_memory_bytes", "Memory that the node has." },
	{ "creel_node_allocated_memory_bytes", "Memory that jobs hold." },
	{ "creel_node_gpus", "GPUs that the node has." },
	{ "creel_node_allocated_gpus", "GPUs that jobs hold." },
};

/* In the order of node_gauges. */
static uint64_t
node_gauge(const struct node *node, size_t gauge)
{
	const uint64_t values[COUNT(node_gauges)] = { node->has.cores, node->used.cores,
		node->has.mem, node->used.mem, node->has.gpus, gpus_held(node) };

	return values[gauge];
}

static void
declare(struct buf *out, const char *name, const char *help)
{
	buf_printf(out, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static void
format_nodes(struct buf *out, const struct state *state, const struct nodes *nodes, usec_t now)
{
	declare(out, "creel_node_state", "1 for the state that the node is in.");
	for (size_t i = 0; i < nodes->count; i++)
		for (enum node_state which = 0; which < NODE_STATES; which++)
			buf_printf(out, "creel_node_state{node=\"%s\",state=\"%s\"} %d\n",
				node_name(state, nodes->index[i]), node_state_names[which],
				node_state(state_node(state, nodes->index[i]), now) == which);
	for (size_t gauge = 0; gauge < COUNT(node_gauges); gauge++) {
		declare(out, node_gauges[gauge].name, node_gauges[gauge].help);
		for (size_t i = 0; i < nodes->count; i++)
			buf_printf(out, "%s{node=\"%s\"} %" PRIu64 "\n", node_gauges[gauge].name,
				node_name(state, nodes->index[i]),
				node_gauge(state_node(state, nodes->index[i]), gauge));
	}
}

static void
format_queues(struct buf *out, const struct state *state)
{
	uint32_t count = state_queue_count(state);
	struct load {
		uint64_t tasks[JOB_DONE];
		usec_t oldest;
	} *loads = xcalloc(count + 1, sizeof *loads);

	EACH_LIVE_JOB (job, state) {
		struct load *load = &loads[job->queue];

		load->tasks[job->held ? JOB_HELD : JOB_QUEUED] += job->waiting;
		if (!job->held && job->waiting > 0 &&
			(load->oldest == 0 || job->queued < load->oldest))
			load->oldest = job->queued;
	}
	EACH_LIVE_RUN (run, state)
		loads[state_job(state, run->job)->queue].tasks[run->state]++;
	declare(out, "creel_queue_tasks", "Live tasks; a plain job is one.");
	for (uint32_t i = 0; i < count; i++)
		for (enum job_state which = 0; which < JOB_DONE; which++)
			buf_printf(out,
				"creel_queue_tasks{queue=\"%s\",state=\"%s\"} %" PRIu64 "\n",
				queue_name(state, i), job_state_name(which), loads[i].tasks[which]);
	declare(out, "creel_queue_oldest_timestamp_seconds", "When the longest-queued job came.");
	for (uint32_t i = 0; i < count; i++)
		if (loads[i].oldest != 0)
			buf_printf(out,
				"creel_queue_oldest_timestamp_seconds{queue=\"%s\"} %" PRId64 "\n",
				queue_name(state, i), loads[i].oldest / SECOND);
	free(loads);
}

void
metrics_format(struct buf *out, const struct state *state, const struct nodes *nodes, usec_t now)
{
	format_nodes(out, state, nodes, now);
	format_queues(out, state);
}
