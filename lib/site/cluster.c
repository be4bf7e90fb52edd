/* The walk through the file, and its settings. */
#include "base/hostlist.h"
#include "site/cluster_reader.h"
#include "site/value.h"

int
reader_blame(const struct reader *r, const struct item *item, const char *key)
{
	(void)error_wrap(r->e, "%s", key);
	return item_blame(item, r->e);
}

/* By spelling alone, cpus would be taken for gpus. */
int
reader_refuse_unknown(const struct reader *r, const struct item *key, struct words keys)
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

const char *
reader_joined(struct reader *r, const struct item *item, const char *key)
{
	struct words words = { 0 };

	if (item_words(item, key, &words, r->pool, r->e) == -1)
		return NULL;
	return words_join(r->pool, &words, ',');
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
		(text = reader_joined(r, item, key)) == NULL)
		return -1;
	rc = value_parse(&value, rule, text, r->e);
	declare_setting(r, key, &value);
	return rc == -1 ? reader_blame(r, item, key) : 0;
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
	return reader_refuse_unknown(r, key, *keys);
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
		return nodes_read(r, entry.value);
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
read_file(struct reader *r, const struct item *root)
{
	if (read_section(r, (struct path){ "", "" }, root) == -1 || nodes_check_once(r) == -1)
		return -1;
	/* A file that a full disk has emptied must not take every node away. */
	if (item_find(root, "nodes") == NULL)
		return item_error(
			root, r->e, "no nodes are declared; to mean that, write 'nodes: []'");
	/* ALPS brings nodes of its own. */
	return item_find(root, "alps") != NULL ? 0
					       : nodes_check_queues(r, item_find(root, "queues"));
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
