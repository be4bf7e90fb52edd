#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "model/settings.h"

#define OPERATOR(key, type) .pattern = (key), .kind = SETTING_##type, .setter = ROLE_OPERATOR
#define MANAGER(key, type) .pattern = (key), .kind = SETTING_##type, .setter = ROLE_MANAGER

/* cluster.yaml(5) describes each. */
const struct setting_rule setting_rules[] = {
	{ OPERATOR("scheduler.node_group_key", LIST) },
	{ OPERATOR("scheduler.only_explicit_psets", BOOL) },
	{ OPERATOR("scheduler.do_not_span_psets", BOOL) },
	{ OPERATOR("scheduler.offer_timeout", DURATION), .fallback = "10000000", .least = 1 },
	{ OPERATOR("scheduler.node_timeout", DURATION), .fallback = "60000000",
		.least = 100 * MILLISECOND },
	{ OPERATOR("scheduler.lost_timeout", DURATION), .fallback = "1800000000",
		.least = 100 * MILLISECOND },
	{ OPERATOR("scheduler.kill_grace", DURATION), .fallback = "10000000" },
	{ OPERATOR("scheduler.default_mem_per_core", SIZE) },
	{ OPERATOR("scheduler.policy", TEXT), .fallback = "default", .choices = "default,easy" },
	{ OPERATOR("scheduler.fair_share_half_life", DURATION), .fallback = "604800000000",
		.least = SECOND },
	{ OPERATOR("scheduler.max_age", DURATION), .fallback = "604800000000", .least = 1 },
	{ MANAGER("queues", LIST), .fallback = DEFAULT_QUEUE },
	{ MANAGER("queues.*.nodes", NODES) },
	{ OPERATOR("queues.*.max_time", DURATION), .least = 1 },
	{ OPERATOR("queues.*.default_time", DURATION), .least = 1 },
	{ OPERATOR("queues.*.node_group_key", LIST) },
	{ OPERATOR("queues.*.spmd", TEXT) },
	{ OPERATOR("queues.*.priority", NUMBER), .fallback = "0", .least = -INT32_MAX },
	{ OPERATOR("queues.*.max_nodes", NUMBER) },
	{ OPERATOR("queues.*.max_job_cores", NUMBER) },
	{ OPERATOR("queues.*.max_running", NUMBER) },
	{ OPERATOR("queues.*.max_cores", NUMBER) },
	{ OPERATOR("queues.*.max_running_per_user", NUMBER) },
	{ OPERATOR("queues.*.max_cores_per_user", NUMBER) },
	{ OPERATOR("limits.max_running_per_user", NUMBER) },
	{ OPERATOR("limits.max_cores_per_user", NUMBER) },
	{ OPERATOR("limits.max_gpus_per_user", NUMBER) },
	{ OPERATOR("limits.max_waiting", NUMBER) },
	{ MANAGER("limits.allow_root", BOOL), .fallback = "0" },
	{ OPERATOR("submit.ignore_resources", LIST) },
	{ MANAGER("launchers.*", TEXT) },
	{ MANAGER("history.keep", DURATION), .fallback = "7776000000000", .destroys = true },
	{ MANAGER("history.max_jobs", NUMBER), .fallback = "1000000" },
	{ MANAGER("alps.login_nodes", NODES) },
	{ MANAGER("roles.operators", PEOPLE) },
	{ MANAGER("roles.managers", PEOPLE) },
	{ 0 },
};

/* Every fold asks this, and fnmatch would take a third of a submit's instructions. */
static bool
matches(const char *pattern, const char *key)
{
	while (*pattern == *key && *pattern != '*' && *key != '\0')
		pattern++, key++;
	if (*pattern != '*')
		return *pattern == *key;
	return strlen(key) >= strlen(++pattern) &&
		same(key + strlen(key) - strlen(pattern), pattern);
}

const struct setting_rule *
setting_rule(const char *key)
{
	for (const struct setting_rule *rule = setting_rules; rule->pattern != NULL; rule++)
		if (matches(rule->pattern, key))
			return rule;
	return NULL;
}

const struct setting *
setting_find(const struct state *state, const char *key)
{
	for (uint32_t i = 0; i < state_setting_count(state); i++)
		if (same(state_text(state, state_setting(state, i)->key), key))
			return state_setting(state, i);
	return NULL;
}

const char *
setting_text(const struct state *state, const char *key)
{
	const struct setting *setting = setting_find(state, key);
	const struct setting_rule *rule;

	if (setting != NULL && (setting->set || setting->in_file))
		return state_text(state, setting->set ? setting->set : setting->in_file);
	return (rule = setting_rule(key)) != NULL ? rule->fallback : NULL;
}

static int64_t
number_of(const char *value)
{
	return value != NULL ? strtoll(value, NULL, 10) : -1;
}

int64_t
setting_number(const struct state *state, const char *key)
{
	return number_of(setting_text(state, key));
}

const char *
queue_text(const struct state *state, const char *queue, const char *key)
{
	char whole[256];

	snprintf(whole, sizeof whole, "queues.%s.%s", queue, key);
	return setting_text(state, whole);
}

int64_t
queue_number(const struct state *state, const char *queue, const char *key)
{
	return number_of(queue_text(state, queue, key));
}

static bool
people_include(const char *people, uint32_t uid, const char *groups)
{
	char name[32];
	uint64_t gid;

	snprintf(name, sizeof name, "u%u", uid);
	while (!list_has(people, name)) {
		if (groups == NULL || !digits_scan(&groups, &gid))
			return false;
		groups += *groups == ',';
		snprintf(name, sizeof name, "g%u", (unsigned)gid);
	}
	return true;
}

enum role
role_of(const struct state *state, uint32_t uid, const char *groups)
{
	if (uid == state->root.owner)
		return ROLE_SYSTEM;
	if (uid == 0 || people_include(setting_text(state, "roles.managers"), uid, groups))
		return ROLE_MANAGER;
	if (people_include(setting_text(state, "roles.operators"), uid, groups))
		return ROLE_OPERATOR;
	return ROLE_USER;
}
