#include <ctype.h>
#include <inttypes.h>

#include "base/document.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "site/cluster.h"
#include "site/value.h"

enum { LABELS_LENGTH_MAX = 2048 };

struct reader {
	struct cluster *cluster;
	struct pool *pool;
	struct spot {
		const char *node;
		const struct item *item;
	} * declared; /* cluster->node_count of them */
	struct words resources;
	struct error *e;
};

/* A request means something else by these. */
static const char RESERVED_NAMES[] = "ncpus,ngpus,mem,mpiprocs,ompthreads,host,group";

static int
blame(const struct reader *r, const struct item *item, const char *key)
{
	(void)error_wrap(r->e, "%s", key);
	return item_blame(item, r->e);
}

/* By spelling alone, cpus would be taken for gpus. */
static int
refuse_unknown(const struct reader *r, const struct item *key, struct words keys)
{
	static const char *const habits[][2] = { { "cpus,ncpus,np", "cores" },
		{ "memory,ram", "mem" }, { "partitions", "queues" },
		{ "features,properties", "labels" }, { "hosts", "nodes" } };
	const char *meant = text_nearest(key->text, (const char *const *)keys.word, keys.count);

	for (size_t i = 0; i < COUNT(habits); i++)
		if (list_has(habits[i][0], key->text) && words_has(&keys, habits[i][1]))
			meant = habits[i][1];
	if (meant != NULL)
		return item_error(
			key, r->e, "unknown key '%s'; did you mean '%s'?", key->text, meant);
	return item_error(key, r->e, "unknown key '%.80s'; the keys here are: %s", key->text,
		words_join(r->pool, &keys, ' '));
}

/* One text, or a list's texts with commas between them. */
static const char *
joined(struct reader *r, const struct item *item, const char *key)
{
	struct words words = { 0 };

	if (item_words(item, key, &words, r->pool, r->e) == -1)
		return NULL;
	return words_join(r->pool, &words, ',');
}

static int
read_label(struct reader *r, const char *name, const struct item *item, struct buf *labels)
{
	const char *text = joined(r, item, name);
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
	const char *end = item->text;
	uint64_t amount;

	if (item_expect(item, ITEM_TEXT, name, r->e) == -1)
		return -1;
	if ((!digits_scan(&end, &amount) || *end != '\0') &&
		size_parse(item->text, &amount, r->e) == -1)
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
		return refuse_unknown(r, entry.key,
			words_split(r->pool, "names cores sockets mem gpus labels resources", " "));
	if (item_expect(entry.value, ITEM_TEXT, key, r->e) == -1)
		return -1;
	if (read_hardware(key, entry.value->text, &node->hardware, r->e) == -1)
		return blame(r, entry.value, key);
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
	const char *list = joined(r, item, "names");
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

static int
read_nodes(struct reader *r, const struct item *nodes)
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

static void
declare_setting(struct reader *r, const char *key, struct buf *value)
{
	*PUSH(r->cluster->records, r->cluster->count) = (struct record){
		.type = RECORD_SETTING, .key = key, .value = buf_keep(value, r->pool)
	};
}

static int
read_setting(struct reader *r, const char *key, const struct item *item)
{
	const struct setting_rule *rule = setting_rule(key);
	bool list = rule->kind == SETTING_LIST || rule->kind == SETTING_NODES ||
		rule->kind == SETTING_PEOPLE;
	struct buf value = { 0 };
	const char *text;
	int rc;

	if (item->kind == ITEM_NOTHING)
		return 0;
	if ((!list && item_expect(item, ITEM_TEXT, key, r->e) == -1) ||
		(text = joined(r, item, key)) == NULL)
		return -1;
	rc = value_parse(&value, rule, text, r->e);
	declare_setting(r, key, &value);
	return rc == -1 ? blame(r, item, key) : 0;
}

/* A place in the schema. Each is empty or ends in a dot: "queues.batch." and "queues.*.". */
struct path {
	const char *key, *pattern;
};

/* The keys that the schema has at a place; "*" stands for a name of the site's choosing. */
static struct words
keys_at(struct reader *r, struct path path)
{
	struct words keys = { 0 };

	if (empty(path.pattern))
		words_add(&keys, r->pool, "nodes");
	if (same(path.pattern, "queues.*."))
		words_add(&keys, r->pool, "name");
	for (const struct setting_rule *rule = setting_rules; rule->pattern != NULL; rule++) {
		const char *rest = text_after(rule->pattern, path.pattern);

		if (rest == NULL)
			continue;
		rest = pool_strndup(r->pool, rest, strcspn(rest, "."));
		if (!words_has(&keys, rest))
			words_add(&keys, r->pool, rest);
	}
	return keys;
}

static int read_section(struct reader *r, struct path path, const struct item *map);

static int
read_queue(struct reader *r, struct entry entry, struct buf *names)
{
	const struct item *queue = entry.value, *name = entry.key;

	if (name == NULL &&
		(name = queue->kind == ITEM_TEXT ? queue : item_find(queue, "name")) == NULL)
		return item_error(queue, r->e, "this queue has no name; add 'name: batch'");
	if (name_check(name->text, "queue", r->e) == -1)
		return item_blame(name, r->e);
	if (list_has(buf_text(names), name->text))
		return item_error(name, r->e, "queue %s is declared twice", name->text);
	buf_join(names, ',', name->text);
	if (name == queue)
		return 0;
	return read_section(r,
		(struct path){ pool_printf(r->pool, "queues.%s.", name->text), "queues.*." },
		queue);
}

static int
read_queues(struct reader *r, const struct item *queues)
{
	enum { QUEUES_MAX = 200 };
	struct buf names = { 0 };
	int rc = queues->kind == ITEM_MAP ? 0 : item_expect(queues, ITEM_LIST, "queues", r->e);

	if (queues->count > QUEUES_MAX)
		return item_error(queues, r->e, "more than the limit of %d queues", QUEUES_MAX);
	if (item_find(queues, "name") != NULL)
		return item_error(
			queues, r->e, "queues takes a list, whose items start '- name: '");
	for (size_t i = 0; rc == 0 && i < queues->count; i++)
		rc = read_queue(r, queues->entries[i], &names);
	if (names.length > 0)
		declare_setting(r, "queues", &names);
	return rc;
}

/* A key that is known elsewhere has most likely lost its indentation. */
static int
refuse_key(struct reader *r, const struct item *key, const struct words *keys)
{
	for (const struct setting_rule *rule = setting_rules; rule->pattern != NULL; rule++) {
		const char *dot = strrchr(rule->pattern, '.');

		if (dot != NULL && same(dot + 1, key->text))
			return item_error(key, r->e, "'%s' belongs under %.*s", key->text,
				(int)strcspn(rule->pattern, "."), rule->pattern);
	}
	return refuse_unknown(r, key, *keys);
}

static int
read_entry(struct reader *r, struct path path, const struct words *keys, struct entry entry)
{
	const char *name = entry.key->text, *key = pool_printf(r->pool, "%s%s", path.key, name);
	bool any = words_has(keys, "*");
	struct path below = { pool_printf(r->pool, "%s.", key),
		pool_printf(r->pool, "%s%s.", path.pattern, any ? "*" : name) };

	if (any && name_check(name, "setting", r->e) == -1)
		return item_blame(entry.key, r->e);
	if (!any && !words_has(keys, name))
		return refuse_key(r, entry.key, keys);
	if (same(key, "nodes"))
		return read_nodes(r, entry.value);
	if (same(key, "queues"))
		return read_queues(r, entry.value);
	if (same(below.pattern, "queues.*.name."))
		return 0;
	if (keys_at(r, below).count > 0)
		return read_section(r, below, entry.value);
	return read_setting(r, key, entry.value);
}

static int
read_section(struct reader *r, struct path path, const struct item *map)
{
	const char *what = empty(path.key) ? "the file"
					   : pool_strndup(r->pool, path.key, strlen(path.key) - 1);
	struct words keys = keys_at(r, path);
	int rc = item_expect(map, ITEM_MAP, what, r->e);

	for (size_t i = 0; rc == 0 && i < map->count; i++)
		rc = read_entry(r, path, &keys, map->entries[i]);
	return rc;
}

static int
check_declared_once(struct reader *r)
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

/* Needs the declared nodes in order. */
static int
check_queue_nodes(struct reader *r, const struct item *queues)
{
	for (size_t i = 0; queues != NULL && i < queues->count; i++) {
		const struct item *item = item_find(queues->entries[i].value, "nodes");
		struct words names = { 0 };

		if (item != NULL)
			hostlist_expand(&names, r->pool, joined(r, item, "nodes"), r->e);
		for (size_t j = 0; j < names.count; j++)
			if (r->declared == NULL ||
				!bsearch(&(struct spot){ .node = names.word[j] }, r->declared,
					r->cluster->node_count, sizeof *r->declared, compare_spots))
				return item_error(item, r->e, "node %s is not declared under nodes",
					names.word[j]);
	}
	return 0;
}

static int
read_file(struct reader *r, const struct item *root)
{
	if (read_section(r, (struct path){ "", "" }, root) == -1 || check_declared_once(r) == -1)
		return -1;
	/* A file that a full disk has emptied must not take every node away. */
	if (item_find(root, "nodes") == NULL)
		return item_error(
			root, r->e, "no nodes are declared; to mean that, write 'nodes: []'");
	/* ALPS brings nodes of its own. */
	return item_find(root, "alps") != NULL ? 0
					       : check_queue_nodes(r, item_find(root, "queues"));
}

int
cluster_parse(struct cluster *cluster, const char *file, const struct buf *text, struct error *e)
{
	struct reader r = { .cluster = cluster, .pool = &cluster->pool, .e = e };
	const struct item *root = document_parse(r.pool, file, text, e);
	int rc = root == NULL ? -1 : read_file(&r, root);

	free(r.declared);
	return rc;
}

void
cluster_free(struct cluster *cluster)
{
	free(cluster->records);
	pool_free(&cluster->pool);
	*cluster = (struct cluster){ 0 };
}
