/* The section of cluster.yaml that declares nodes. */
#include <ctype.h>
#include <inttypes.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "model/state.h"
#include "site/cluster_reader.h"

enum { LABELS_LENGTH_MAX = 2048 };

/* A request means something else by these. */
static const char RESERVED_NAMES[] = "ncpus,ngpus,mem,mpiprocs,ompthreads,host,group";

static int
read_label(struct reader *r, const char *name, const struct item *item, struct buf *labels)
{
	const char *text = reader_joined(r, item, name);
	struct words values;

	if (text == NULL)
		return -1;
	values = words_split(r->pool, text, ",");
	if (values.count == 0)
		return item_error(item, r->e, "the label has no value; write '%s: true'", name);
	for (size_t i = 0; i < values.count; i++) {
		const char *value = values.word[i] + strspn(values.word[i], " ");

		for (const char *at = value; *at != '\0'; at++)
			if (iscntrl((unsigned char)*at) || strchr(" =:+", *at) != NULL)
				return item_error(item, r->e,
					"no job could ask for '%.80s': a label's value holds no "
					"blank, '=', ':' or '+'",
					value);
		buf_join(labels, ',', name);
		buf_printf(labels, "=%s", value);
	}
	return 0;
}

static int
read_resource(struct reader *r, const char *name, const struct item *item, struct buf *resources)
{
	uint64_t amount;

	if (item_expect(item, ITEM_TEXT, name, r->e) == -1)
		return -1;
	if (!quantity_parse(item->text, &amount))
		return item_error(item, r->e,
			"%s: '%.80s' is not a count or a size, such as 4 or 2gb", name, item->text);
	if (!words_has(&r->resources, name))
		words_add(&r->resources, r->pool, name);
	if (r->resources.count > RESOURCES_MAX)
		return item_error(
			item, r->e, "more than the limit of %d kinds of resource", RESOURCES_MAX);
	buf_join(resources, ',', name);
	buf_printf(resources, "=%" PRIu64, amount);
	return 0;
}

/* Reads a node's labels or resources into "name=value,...". */
static int
read_pairs(struct reader *r, struct entry entry, const char **pairs)
{
	const struct item *map = entry.value;
	bool labels = same(entry.key->text, "labels");
	struct buf text = { 0 };
	int rc = item_expect(map, ITEM_MAP, entry.key->text, r->e);

	if (rc == -1)
		return error_set(r->e, "%s, as in %s", r->e->text,
			labels ? "{ib: true, switch: s1}" : "{scratch: 100gb}");
	for (size_t i = 0; rc == 0 && i < map->count; i++) {
		const struct item *key = map->entries[i].key, *value = map->entries[i].value;

		if (name_check(key->text, labels ? "label" : "resource", r->e) == -1)
			rc = item_blame(key, r->e);
		else if (list_has(RESERVED_NAMES, key->text))
			rc = item_error(key, r->e,
				"'%s' has a meaning of its own in a job's request; choose another name",
				key->text);
		else
			rc = (labels ? read_label : read_resource)(r, key->text, value, &text);
		if (rc == 0 && text.length > LABELS_LENGTH_MAX)
			rc = item_error(value, r->e, "more than the limit of %d bytes of %s",
				LABELS_LENGTH_MAX, entry.key->text);
	}
	*pairs = buf_keep(&text, r->pool);
	return rc;
}

static int
read_hardware(const char *key, const char *text, struct hardware *has, struct error *e)
{
	int64_t count = 0;
	int rc;

	if (same(key, "mem"))
		return size_parse(text, &has->mem, e);
	if (same(key, "gpus")) {
		rc = number_parse(text, 0, GPUS_MAX, &count, e);
		has->gpus = count;
		has->no_gpus = count == 0;
		return rc;
	}
	rc = number_parse(text, 1, CORES_MAX, &count, e);
	*(same(key, "cores") ? &has->cores : &has->sockets) = count;
	return rc;
}

static int
read_node_key(struct reader *r, struct entry entry, struct record *node)
{
	const char *key = entry.key->text;

	if (same(key, "names"))
		return 0;
	if (same(key, "labels"))
		return read_pairs(r, entry, &node->labels);
	if (same(key, "resources"))
		return read_pairs(r, entry, &node->resources);
	if (!list_has("cores,sockets,mem,gpus", key))
		return reader_refuse_unknown(r, entry.key,
			words_split(r->pool, "names cores sockets mem gpus labels resources", " "));
	if (item_expect(entry.value, ITEM_TEXT, key, r->e) == -1)
		return -1;
	if (read_hardware(key, entry.value->text, &node->hardware, r->e) == -1)
		return reader_blame(r, entry.value, key);
	return 0;
}

static int
compare_spots(const void *a, const void *b)
{
	return strcmp(((const struct spot *)a)->node, ((const struct spot *)b)->node);
}

static int
declare_nodes(struct reader *r, const struct item *item, struct record node)
{
	const char *list = reader_joined(r, item, "names");
	struct cluster *cluster = r->cluster;
	struct words names = { 0 };

	if (list == NULL)
		return -1;
	if (hostlist_expand(&names, r->pool, list, r->e) == -1)
		return item_blame(item, r->e);
	if (names.count == 0)
		return item_error(item, r->e, "no node is named here");
	if (cluster->node_count + names.count > HOSTLIST_MAX)
		return item_error(item, r->e, "more than the limit of %d nodes", HOSTLIST_MAX);
	for (size_t i = 0; i < names.count; i++) {
		node.node = names.word[i];
		*PUSH(r->declared, cluster->node_count) = (struct spot){ node.node, item };
		*PUSH(cluster->records, cluster->count) = node;
	}
	return 0;
}

static int
read_node_group(struct reader *r, const struct item *group)
{
	const struct item *names = item_find(group, "names");
	struct record node = { .type = RECORD_NODE };
	const struct hardware *has = &node.hardware;

	if (text_after(group->text, "names:") != NULL)
		return item_error(group, r->e, "put a blank after 'names:'");
	if (group->kind == ITEM_TEXT)
		return declare_nodes(r, group, node);
	if (item_expect(group, ITEM_MAP, "each item of nodes", r->e) == -1)
		return -1;
	for (size_t i = 0; i < group->count; i++)
		if (read_node_key(r, group->entries[i], &node) == -1)
			return -1;
	if (names == NULL)
		return item_error(group, r->e, "these nodes have no names; add 'names: n[1-4]'");
	if (has->sockets != 0 && has->cores % has->sockets != 0)
		return item_error(item_find(group, "cores"), r->e,
			"%u cores do not divide among %u sockets; cores counts the whole node's",
			has->cores, has->sockets);
	return declare_nodes(r, names, node);
}

int
nodes_read(struct reader *r, const struct item *nodes)
{
	if (nodes->kind == ITEM_TEXT || item_find(nodes, "names") != NULL)
		return read_node_group(r, nodes);
	if (nodes->kind == ITEM_MAP)
		return item_error(nodes, r->e, "nodes takes a list, whose items start '- names: '");
	for (size_t i = 0; i < nodes->count; i++)
		if (read_node_group(r, nodes->entries[i].value) == -1)
			return -1;
	return 0;
}

int
nodes_check_once(struct reader *r)
{
	if (r->declared == NULL)
		return 0;
	qsort(r->declared, r->cluster->node_count, sizeof *r->declared, compare_spots);
	for (size_t i = 1; i < r->cluster->node_count; i++) {
		const struct item *one = r->declared[i - 1].item, *other = r->declared[i].item;

		if (same(r->declared[i - 1].node, r->declared[i].node))
			return item_error(one->line > other->line ? one : other, r->e,
				"node %s was already declared on line %u", r->declared[i].node,
				MIN(one->line, other->line));
	}
	return 0;
}

int
nodes_check_queues(struct reader *r, const struct item *queues)
{
	for (size_t i = 0; queues != NULL && i < queues->count; i++) {
		const struct item *item = item_find(queues->entries[i].value, "nodes");
		struct words names = { 0 };

		if (item != NULL)
			hostlist_expand(&names, r->pool, reader_joined(r, item, "nodes"), r->e);
		for (size_t j = 0; j < names.count; j++)
			if (r->declared == NULL ||
				!bsearch(&(struct spot){ .node = names.word[j] }, r->declared,
					r->cluster->node_count, sizeof *r->declared, compare_spots))
				return item_error(item, r->e, "node %s is not declared under nodes",
					names.word[j]);
	}
	return 0;
}
