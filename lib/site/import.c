#include <ctype.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "site/cluster.h"
#include "site/import.h"
#include "site/value.h"

#define AVAILABLE "resources_available."
#define EACH_USER "[u:PBS_GENERIC="
#define ALL_USERS "[o:PBS_ALL="

/* Those of a section stand together. With a limit, only that item of the value is meant. */
static const struct counterpart {
	const char *attribute, *limit, *key;
} counterparts[] = {
	{ "resources_max.walltime", NULL, "queues.*.max_time" },
	{ "resources_default.walltime", NULL, "queues.*.default_time" },
	{ "resources_max.nodect", NULL, "queues.*.max_nodes" },
	{ "resources_max.ncpus", NULL, "queues.*.max_job_cores" },
	{ "Priority", NULL, "queues.*.priority" },
	{ "node_group_key", NULL, "queues.*.node_group_key" },
	{ "max_run", ALL_USERS, "queues.*.max_running" },
	{ "max_running", NULL, "queues.*.max_running" },
	{ "max_run", EACH_USER, "queues.*.max_running_per_user" },
	{ "max_user_run", NULL, "queues.*.max_running_per_user" },
	{ "max_run_res.ncpus", ALL_USERS, "queues.*.max_cores" },
	{ "max_run_res.ncpus", EACH_USER, "queues.*.max_cores_per_user" },
	{ "node_group_key", NULL, "scheduler.node_group_key" },
	{ "only_explicit_psets", NULL, "scheduler.only_explicit_psets" },
	{ "do_not_span_psets", NULL, "scheduler.do_not_span_psets" },
	{ "max_run", EACH_USER, "limits.max_running_per_user" },
	{ "max_user_run", NULL, "limits.max_running_per_user" },
	{ "max_run_res.ncpus", EACH_USER, "limits.max_cores_per_user" },
	{ "max_run_res.ngpus", EACH_USER, "limits.max_gpus_per_user" },
	{ "operators", NULL, "roles.operators" },
	{ "managers", NULL, "roles.managers" },
};

/* These say what PBS is doing or how its daemons talk, not what the site wants. */
static const char INCIDENTAL[] =
	"Mom,Port,pbs_version,ntype,state,power_state,pcpus,jobs,resv,resv_enable,license,comment,"
	"note,last_state_change_time,last_used_time,mom_service_port,mom_manager_port,status,"
	"gpu_status,total_cores,total_threads,total_numa_nodes,dedicated_sockets,dedicated_cores,"
	"dedicated_threads,dedicated_numa_nodes,resources_available.host,resources_available.vnode,"
	"log_events,scheduler_iteration,next_job_number,pbs_license_min,pbs_license_max,"
	"pbs_license_linger_time,node_check_rate,tcp_timeout";

/* These say what creel does anyway. */
static const char IMPLIED[] = "queue_type=execution,enabled=true,started=true,scheduling=true,"
			      "sharing=default_shared,query_other_jobs=true,"
			      "resources_default.ncpus=1,default_chunk.ncpus=1";

struct import {
	struct dump *dump;
	struct pool *pool;
	const struct object *server;
	struct buf *yaml;
	struct words *left;
};

/* Notes something that is not carried over. */
#define LEAVE_OUT(import, ...) words_printf((import)->left, (import)->pool, __VA_ARGS__)

static bool
needs_no_quotes(const char *text)
{
	while (isalnum((unsigned char)*text) || (*text != '\0' && strchr("_./,-", *text)))
		text++;
	return *text == '\0';
}

/* PBS heeds a node_group_key only with node_group_enable. */
static bool
switched_off(const struct import *import, const char *setting)
{
	bool enabled = false;
	struct error e;

	if (!same(setting, "node_group_key"))
		return false;
	return bool_parse(object_take(import->server, "node_group_enable") ?: "", &enabled, &e) ==
		-1 ||
		!enabled;
}

/* PBS allows a size with no unit. */
static uint64_t
quantity_or_zero(const char *text)
{
	uint64_t quantity;

	return text != NULL && quantity_parse(text, &quantity) ? quantity : 0;
}

static void
add_hardware(struct hardware *sum, const struct object *node, struct pool *pool)
{
	const struct attribute *status = object_find(node, "status");
	const char *torque_mem = status != NULL ? strstr(status->value, "physmem=") : NULL;

	if (torque_mem != NULL)
		torque_mem = words_split(pool, torque_mem, "=,").word[1];
	sum->cores +=
		quantity_or_zero(object_take(node, AVAILABLE "ncpus") ?: object_take(node, "np"));
	sum->gpus +=
		quantity_or_zero(object_take(node, AVAILABLE "ngpus") ?: object_take(node, "gpus"));
	sum->sockets += quantity_or_zero(object_take(node, "total_sockets"));
	sum->mem += quantity_or_zero(object_take(node, AVAILABLE "mem") ?: torque_mem);
}

static bool
consumable(const struct import *import, const struct object *node, const char *name)
{
	const struct object *resource = dump_find(import->dump, OBJECT_RESOURCE, name);
	const struct attribute *flag = object_find(resource, "flag");

	if (flag != NULL)
		return strpbrk(flag->value, "nf") != NULL;
	return object_find(node, pool_printf(import->pool, "resources_assigned.%s", name)) != NULL;
}

static void
add_site_resources(struct import *import, const struct object *node, struct buf *body)
{
	struct words properties = words_split(import->pool, object_take(node, "properties"), ", ");
	struct buf labels = { 0 }, resources = { 0 };

	for (size_t i = 0; i < properties.count; i++) {
		if (name_valid(properties.word[i]))
			buf_printf(&labels, ", %s: true", properties.word[i]);
		else
			object_find(node, "properties")->taken = false;
	}
	for (size_t i = 0; i < node->count; i++) {
		struct attribute *attribute = &node->attributes[i];
		const char *name = text_after(attribute->name, AVAILABLE);
		const char *value = attribute->value;

		if (attribute->taken || name == NULL || !name_valid(name) || empty(value) ||
			list_has("host,vnode,vmem,hpmem", name) || !needs_no_quotes(value))
			continue;
		attribute->taken = true;
		if (consumable(import, node, name))
			buf_printf(&resources, ", %s: %s", name, value);
		else if (list_has("true,false", text_lower(import->pool, value)))
			buf_printf(&labels, ", %s: %s", name, text_lower(import->pool, value));
		else
			buf_printf(&labels, strchr(value, ',') ? ", %s: [%s]" : ", %s: %s", name,
				value);
	}
	if (labels.length > 0)
		buf_printf(body, "    labels: {%s}\n", labels.data + 2);
	if (resources.length > 0)
		buf_printf(body, "    resources: {%s}\n", resources.data + 2);
	buf_free(&labels);
	buf_free(&resources);
}

/* A host's vnodes, such as n1[0] and n1[1], become one node with their sum. */
static const char *
node_body(struct import *import, const struct object *node)
{
	const char *prefix = pool_printf(import->pool, "%s[", node->name);
	const struct attribute *state = object_find(node, "state");
	struct hardware has = { 0 };
	struct buf body = { 0 };

	add_hardware(&has, node, import->pool);
	for (const struct object *part = NULL; dump_next(import->dump, OBJECT_NODE, &part);)
		if (text_after(part->name, prefix) != NULL)
			add_hardware(&has, part, import->pool);
	if (has.cores > 0)
		buf_printf(&body, "    cores: %u\n", has.cores);
	if (has.sockets > 0 && has.cores % has.sockets == 0)
		buf_printf(&body, "    sockets: %u\n", has.sockets);
	if (has.mem >= MIB)
		buf_printf(&body, "    mem: %s\n", size_text(has.mem - has.mem % MIB).text);
	if (has.gpus > 0)
		buf_printf(&body, "    gpus: %u\n", has.gpus);
	add_site_resources(import, node, &body);
	if (state != NULL && strstr(state->value, "offline") != NULL)
		LEAVE_OUT(import, "node %s is offline: drain it", node->name);
	return buf_keep(&body, import->pool);
}

static void
write_names(struct buf *yaml, const char *lead, const struct words *names, const char *rest)
{
	if (names->count == 0)
		return;
	buf_printf(yaml, "%s: \"", lead);
	hostlist_compress(yaml, names);
	buf_printf(yaml, "\"\n%s", rest);
}

static bool
vnode_of_known_host(struct import *import, const char *name)
{
	const char *host = pool_strndup(import->pool, name, strcspn(name, "["));

	return name_valid(host) && dump_find(import->dump, OBJECT_NODE, host) != NULL;
}

static void
write_nodes(struct import *import)
{
	const char *group_body = "", *body;
	struct words group = { 0 };

	buf_puts(import->yaml, "nodes:\n");
	for (const struct object *node = NULL; dump_next(import->dump, OBJECT_NODE, &node);) {
		if (!name_valid(node->name)) {
			if (!vnode_of_known_host(import, node->name))
				LEAVE_OUT(import, "node %s: its name", node->name);
			continue;
		}
		if (!same(body = node_body(import, node), group_body)) {
			write_names(import->yaml, "  - names", &group, group_body);
			group = (struct words){ 0 };
			group_body = body;
		}
		words_add(&group, import->pool, node->name);
	}
	write_names(import->yaml, "  - names", &group, group_body);
}

/* The items of an attribute that a setting can stand for; the others go to rest. */
static const char *
usable_items(
	struct import *import, const struct counterpart *to, const char *value, struct buf *rest)
{
	struct words items = words_split(import->pool, value, ", ");
	const struct setting_rule *rule = setting_rule(to->key);
	struct buf usable = { 0 }, scratch = { 0 };
	struct error unusable;

	for (size_t i = 0; i < items.count; i++) {
		const char *item = text_after(items.word[i], to->limit ?: "");

		/* A limit ends with a bracket, and a person with the host that they come from. */
		if (item != NULL)
			item = pool_strndup(import->pool, item, strcspn(item, "]@"));
		if (item != NULL && value_parse(&scratch, rule, item, &unusable) == 0)
			buf_join(&usable, ',', item);
		else
			buf_join(rest, ',', items.word[i]);
	}
	buf_free(&scratch);
	return buf_keep(&usable, import->pool);
}

/* Adds the settings of one section that the object's attributes amount to. */
static void
add_settings(
	struct import *import, const struct object *object, const char *section, struct buf *out)
{
	const char *written = "";

	for (const struct counterpart *to = counterparts; to < counterparts + COUNT(counterparts);
		to++) {
		struct attribute *attribute = object_find(object, to->attribute);
		const char *name = text_after(to->key, section), *value;
		bool inherited =
			attribute == NULL && text_after(to->attribute, "resources_") != NULL;
		struct buf rest = { 0 };

		if (inherited)
			attribute = object_find(import->server, to->attribute);
		if (name == NULL || attribute == NULL || same(written, name) ||
			switched_off(import, name))
			continue;
		if (!empty(value = usable_items(import, to, attribute->value, &rest))) {
			buf_printf(out, "%*s%s: %s\n", object->kind == OBJECT_QUEUE ? 4 : 2, "",
				name, value);
			written = name;
			attribute->taken = rest.length == 0;
			if (!attribute->taken)
				attribute->value = buf_keep(&rest, import->pool);
		}
		buf_free(&rest);
	}
}

static void
add_queue(struct import *import, const struct object *queue, struct buf *out)
{
	const struct attribute *type = object_find(queue, "queue_type"), *tie;
	bool routes = type != NULL && tolower((unsigned char)*type->value) == 'r';
	struct words nodes = { 0 };

	if (!name_valid(queue->name) || routes) {
		LEAVE_OUT(import, "queue %s, as a whole", queue->name);
		return;
	}
	buf_printf(out, "  - name: \"%s\"\n", queue->name);
	for (const struct object *node = NULL; dump_next(import->dump, OBJECT_NODE, &node);)
		if (name_valid(node->name) && (tie = object_find(node, "queue")) != NULL &&
			same(tie->value, queue->name) && object_take(node, "queue") != NULL)
			words_add(&nodes, import->pool, node->name);
	write_names(out, "    nodes", &nodes, "");
	add_settings(import, queue, "queues.*.", out);
}

/* The default goes first. */
static void
add_queues(struct import *import, struct buf *out)
{
	const char *name = object_take(import->server, "default_queue");
	const struct object *first = dump_find(import->dump, OBJECT_QUEUE, name ?: "");

	if (first != NULL)
		add_queue(import, first, out);
	for (const struct object *queue = NULL; dump_next(import->dump, OBJECT_QUEUE, &queue);)
		if (queue != first)
			add_queue(import, queue, out);
}

/* One that would be empty is left out. */
static void
write_section(struct import *import, const char *name)
{
	struct buf body = { 0 };

	if (same(name, "queues"))
		add_queues(import, &body);
	else if (import->server != NULL)
		add_settings(import, import->server, pool_printf(import->pool, "%s.", name), &body);
	if (body.length > 0)
		buf_printf(import->yaml, "%s:\n%s", name, body.data);
	buf_free(&body);
}

static bool
matters(struct import *import, const struct attribute *attribute)
{
	const char *pair = text_lower(import->pool,
		pool_printf(import->pool, "%s=%s", attribute->name, attribute->value));

	return !attribute->taken && !list_has(INCIDENTAL, attribute->name) &&
		!list_has(IMPLIED, pair) && text_after(pair, "resources_assigned.") == NULL;
}

/* Nodes are alike, so each of their attributes is named once. */
static void
leave_out_the_rest(struct import *import)
{
	static const char *const kinds[] = { [OBJECT_NODE] = "node ",
		[OBJECT_QUEUE] = "queue ",
		[OBJECT_SERVER] = "server",
		[OBJECT_OTHER] = "" };
	struct buf named = { 0 };

	for (size_t i = 0; i < import->dump->count; i++) {
		const struct object *object = &import->dump->objects[i];
		bool node = object->kind == OBJECT_NODE;

		for (size_t j = 0; object->kind != OBJECT_RESOURCE && j < object->count; j++) {
			const struct attribute *attribute = &object->attributes[j];

			if (!matters(import, attribute) ||
				(node && list_has(named.data, attribute->name)))
				continue;
			if (node)
				buf_join(&named, ',', attribute->name);
			LEAVE_OUT(import, "%s%s%s: %s = %.200s", kinds[object->kind], object->name,
				node ? " and any like it" : "", attribute->name, attribute->value);
		}
	}
	buf_free(&named);
}

int
import_site(struct dump *dump, struct buf *yaml, struct words *left, struct error *e)
{
	struct import import = { dump, &dump->pool, dump_find(dump, OBJECT_SERVER, ""), yaml,
		left };
	struct cluster cluster = { 0 };
	int rc;

	write_nodes(&import);
	write_section(&import, "queues");
	write_section(&import, "scheduler");
	write_section(&import, "limits");
	write_section(&import, "roles");
	leave_out_the_rest(&import);
	if (left->count > 0)
		buf_puts(yaml, "\n# Not carried over from PBS:\n");
	for (size_t i = 0; i < left->count; i++) {
		buf_puts(yaml, "#   ");
		text_printable(yaml, left->word[i]);
		buf_putc(yaml, '\n');
	}
	if ((rc = cluster_parse(&cluster, "the result", yaml, e)) == 0 && cluster.node_count == 0)
		rc = error_set(e, "no node was found; add the saved output of 'pbsnodes -a'");
	cluster_free(&cluster);
	return rc;
}
