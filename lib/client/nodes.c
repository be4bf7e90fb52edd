#include "client/nodes.h"
#include "base/hostlist.h"
#include "client/mail.h"
#include "client/target.h"
#include "model/share.h"

#define DEFAULT_FIELDS "name,state,cores,free,mem,gpus,labels,jobs,reason"
#define TERMINAL_FIELDS "name,state,use,cores,free,mem,gpus,labels,jobs,reason"

enum {
	NAME,
	STATE,
	USE,
	CORES,
	FREE,
	SOCKETS,
	MEM,
	FREE_MEM,
	GPUS,
	FREE_GPUS,
	LABELS,
	JOBS,
	REASON
};

static const char *const field_names[] = { "name", "state", "use", "cores", "free", "sockets",
	"mem", "free_mem", "gpus", "free_gpus", "labels", "jobs", "reason" };

const char *const node_state_names[NODE_STATES] = { "idle", "busy", "draining", "drained", "down" };

enum node_state
node_state(const struct node *node, usec_t now)
{
	bool drained = !node->configured || node_drained(node, now);

	/* One drained for repair is expected to be off; one that ALPS still holds runs no job. */
	if (drained && (node->first_share == 0 || (node->alps && node->drain_key != 0)))
		return NODE_DRAINED;
	if (!node->up)
		return NODE_DOWN;
	return drained ? NODE_DRAINING : node->first_share != 0 ? NODE_BUSY : NODE_IDLE;
}

static uint64_t
available(const struct node *node, usec_t now, uint64_t has, uint64_t used)
{
	return node_open(node, now) && !node->used.exclusive && has > used ? has - used : 0;
}

uint32_t
node_free_cores(const struct node *node, usec_t now)
{
	return available(node, now, node->has.cores, node->used.cores);
}

void
node_reason(struct buf *out, const struct state *state, const struct node *node, usec_t now)
{
	const char *drain = node->drained ? state_text(state, node->drain_reason) : "";

	if (!node->configured)
		buf_puts(out, "removed from the configuration");
	else if (node->drained && node->drain_at > now)
		buf_printf(out, "drains at %s%s%s", time_text(node->drain_at).text,
			empty(drain) ? "" : ": ", drain);
	else
		buf_puts(out, drain);
	if (node_state(node, now) == NODE_DOWN || (!node->up && node->configured && !node->alps))
		buf_printf(out, "%s%s", out->length > 0 ? "; " : "",
			node->hello == 0 && !node->alps ? "its daemon has never run"
							: state_text(state, node->down_reason));
}

static bool
node_listed(const struct node *node)
{
	return node != NULL && (node->configured || node->first_share != 0);
}

int
nodes_find(const struct state *state, char *const *lists, struct nodes *found, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	int rc = 0;

	for (uint32_t i = 0; *lists == NULL && i < state_node_count(state); i++)
		if (node_listed(state_node(state, i)))
			*PUSH(found->index, found->count) = i;
	for (; rc == 0 && *lists != NULL; lists++)
		rc = hostlist_expand(&names, &pool, *lists, e);
	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		const struct node *node = node_find(state, names.word[i]);

		if (node_listed(node))
			*PUSH(found->index, found->count) = node_row(state, node);
		else
			rc = error_set(e, "there is no node '%s': %s", names.word[i],
				list_has("drain,resume", names.word[i])
					? "the options are --drain and --resume"
					: "creel-nodes lists them");
	}
	pool_free(&pool);
	return rc;
}

int
nodes_act(
	struct spool *spool, const struct record *model, const struct nodes *nodes, struct error *e)
{
	struct pool pool = { 0 };
	struct record *records = pool_alloc(&pool, nodes->count, sizeof *records);
	struct verdict *verdicts = pool_alloc(&pool, nodes->count, sizeof *verdicts);
	int rc;

	for (size_t i = 0; i < nodes->count; i++) {
		const struct node *node = state_node(&spool->state, nodes->index[i]);

		records[i] = *model;
		records[i].node = node_name(&spool->state, nodes->index[i]);
		if (model->type == RECORD_LOSE)
			records[i].cites = node->hello;
		if (model->type == RECORD_DRAIN && model->reason == NULL)
			records[i].reason = state_text(&spool->state, node->drain_reason);
	}
	rc = nodes->count > 0 ? mail_append(spool, records, nodes->count, verdicts, e) : 0;
	/* To resume a node that is not drained is too late, but leaves it as it was wanted. */
	for (size_t i = 0; rc == 0 && i < nodes->count; i++)
		if (verdicts[i].ruling != ACCEPTED &&
			(verdicts[i].ruling != TOO_LATE || model->type == RECORD_LOSE))
			rc = error_set(e, "%s: %s", node_name(&spool->state, nodes->index[i]),
				verdicts[i].why);
	pool_free(&pool);
	return rc;
}

int
nodes_await_drained(struct spool *spool, const struct nodes *nodes, struct error *e)
{
	for (size_t i = 0; i < nodes->count;) {
		const struct node *node = state_node(&spool->state, nodes->index[i]);
		usec_t now = clock_now();

		if (node_state(node, now) == NODE_DRAINED) {
			i++;
			continue;
		}
		if (!node->drained && node->configured)
			return error_set(e, "%s has been resumed",
				node_name(&spool->state, nodes->index[i]));
		if (spool_await(spool, node->drain_at > now ? node->drain_at - now : FOREVER, e) ==
			-1)
			return -1;
	}
	return spool_make_durable(spool, e);
}

struct node_line {
	const struct state *state;
	const struct node *node;
	usec_t now;
};

static void
write_text(struct table *table, int field, const struct node_line *row)
{
	const struct state *state = row->state;
	struct buf text = { 0 };

	if (field == REASON) {
		node_reason(&text, state, row->node, row->now);
	} else if (field == LABELS) {
		/* On a terminal, a label that is true is just its name. */
		for (const char *at = state_text(state, row->node->labels); *at != '\0'; at++) {
			if (table->terminal.present &&
				(same(at, "=true") || text_after(at, "=true,")))
				at += strlen("true");
			else
				buf_putc(&text, *at);
		}
	} else {
		EACH_SHARE_ON (share, state, row->node) {
			const struct run *run = state_run(state, share->run);

			/* Cores that are being handed back are a second share of the same run. */
			if (share->leaving == 0 || run_share(state, run, share->node) == NULL)
				buf_join(&text, ',', id_text(run_job_id(state, run)).text);
		}
	}
	cell_text(table, text.data);
	buf_free(&text);
}

static void
write_field(struct table *table, int field, void *context)
{
	static const enum colour colours[NODE_STATES] = { GREEN, CYAN, YELLOW, YELLOW, RED };
	const struct node_line *row = context;
	const struct node *node = row->node;
	const struct hardware *has = &node->has;
	enum node_state state = node_state(node, row->now);

	if (field == NAME)
		cell_text(table, state_text(row->state, node->name));
	else if (field == STATE)
		cell_coloured(table, colours[state], node_state_names[state]);
	else if (field == USE)
		cell_bar(table, node->used.exclusive ? has->cores : node->used.cores, has->cores);
	else if (field == CORES)
		cell_number(table, has->cores);
	else if (field == FREE)
		cell_number(table, node_free_cores(node, row->now));
	else if (field == SOCKETS)
		cell_number(table, has->sockets);
	else if (field == MEM)
		cell_size(table, has->mem);
	else if (field == FREE_MEM)
		cell_size(table, available(node, row->now, has->mem, node->used.mem));
	else if (field == GPUS)
		cell_number(table, has->gpus);
	else if (field == FREE_GPUS)
		cell_number(table, available(node, row->now, has->gpus, gpus_held(node)));
	else
		write_text(table, field, row);
}

int
nodes_list(FILE *stream, const struct state *state, const struct nodes *nodes,
	const struct table_options *options, struct error *e)
{
	const char *fields = terminal_of(stream).present ? TERMINAL_FIELDS : DEFAULT_FIELDS;
	struct node_line row = { .state = state, .now = clock_now() };
	struct table table;

	if (table_open(&table, stream, field_names, COUNT(field_names), fields, options, e) == -1)
		return -1;
	for (size_t i = 0; i < nodes->count; i++) {
		row.node = state_node(state, nodes->index[i]);
		table_row(&table, write_field, &row);
	}
	table_close(&table);
	return 0;
}
