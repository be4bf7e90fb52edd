/* Rules for the site: its settings, and which nodes it has. */
#include "base/hostlist.h"
#include "base/units.h"
#include "model/rules.h"

struct verdict
apply_spool(const struct act *act)
{
	if (act->number != 1)
		return VOID(FORBIDDEN, "the spool has an owner");
	act->state->root.owner = act->record->uid;
	act->state->root.forgot_at = act->record->at;
	act->state->root.shared = act->record->shared;
	return ACCEPT;
}

void
hardware_settle(const struct act *act, struct node *node)
{
	const struct hardware *said = &node->declared, *found = &node->detected;
	struct hardware has = {
		.cores = said->cores ? said->cores : found->cores,
		.sockets = said->sockets ? said->sockets : found->sockets,
		.gpus = MIN(said->gpus || said->no_gpus ? said->gpus : found->gpus, GPUS_MAX),
		.mem = said->mem ? said->mem : found->mem,
	};

	if (has.sockets == 0 || has.cores % has.sockets != 0)
		has.sockets = 1;
	if (has.cores != node->has.cores || has.sockets != node->has.sockets ||
		has.gpus != node->has.gpus || has.mem != node->has.mem)
		act->state->root.site_stamp = act->number;
	node->has = has;
	offers_review(act);
}

/* Reads "name=amount,..." by the site's numbering, giving new names the next numbers. */
static bool
resources_parse(const struct state *state, struct pool *pool, const char *text,
	uint64_t amounts[RESOURCES_MAX], const char *new_names[RESOURCES_MAX])
{
	struct words items = words_split(pool, text, ",");
	int unused = 0;

	while (unused < RESOURCES_MAX && state->root.resources[unused] != 0)
		unused++;
	for (size_t i = 0; i < items.count; i++) {
		const char *name = strsep(&items.word[i], "="), *amount = items.word[i];
		int index = state_resource(state, name);

		if (index == -1 && unused < RESOURCES_MAX)
			new_names[index = unused++] = name;
		if (index == -1 || !name_valid(name) || amount == NULL ||
			!digits_scan(&amount, &amounts[index]) || amounts[index] > INT64_MAX)
			return false;
	}
	return true;
}

struct node *
node_declare(struct state *state, const char *name)
{
	const struct node *known = node_find(state, name);
	struct node *node;

	if (known != NULL)
		return edit_node(state, known);
	node = new_node(state);
	node->name = text_keep(state, name);
	node->same_hash = hash_push(state, HASH_ENTRY(state, nodes, name), state_node_count(state));
	return node;
}

struct verdict
apply_node(const struct act *act)
{
	const char *new_names[RESOURCES_MAX] = { 0 };
	const struct record *record = act->record;
	uint64_t amounts[RESOURCES_MAX] = { 0 };
	struct state *state = act->state;
	struct pool pool = { 0 };
	struct node *node;

	if (!name_valid(record->node))
		return VOID(REFUSED, "not a node name");
	if (!resources_parse(state, &pool, record->resources, amounts, new_names)) {
		pool_free(&pool);
		return VOID(REFUSED, "a resource is malformed, or a spool's ninth kind");
	}
	for (size_t i = 0; i < RESOURCES_MAX; i++)
		if (new_names[i] != NULL)
			state->root.resources[i] = text_keep(state, new_names[i]);
	pool_free(&pool);
	node = node_declare(state, record->node);
	node->labels = text_keep(state, record->labels);
	node->declared = record->hardware;
	node->configured = node->declared_again = true;
	memcpy(node->resources, amounts, sizeof amounts);
	hardware_settle(act, node);
	state->root.site_stamp = act->number;
	return ACCEPT;
}

static struct setting *
setting_declare(const struct act *act)
{
	const struct setting *known = setting_find(act->state, act->record->key);
	struct setting *setting;

	act->state->root.site_stamp = act->number;
	if (known != NULL)
		return edit_setting(act->state, known);
	setting = new_setting(act->state);
	setting->key = text_keep(act->state, act->record->key);
	return setting;
}

/* An edit of a key is later than any set of it; loading the same value again is no edit. */
static void
setting_load(struct state *state, struct setting *setting, const char *value)
{
	if (!same(state_text(state, setting->in_file), value)) {
		setting->in_file = text_keep(state, value);
		setting->set = 0;
	}
}

struct verdict
apply_setting(const struct act *act)
{
	struct setting *setting;

	if (setting_rule(act->record->key) == NULL)
		return VOID(REFUSED, "no such setting");
	setting = setting_declare(act);
	setting_load(act->state, setting, act->record->value);
	setting->declared_again = true;
	return ACCEPT;
}

struct verdict
apply_config(const struct act *act)
{
	struct state *state = act->state;

	for (uint32_t i = 0; i < state_setting_count(state); i++) {
		struct setting *setting = edit_setting(state, state_setting(state, i));

		if (!setting->declared_again)
			setting_load(state, setting, "");
		setting->declared_again = false;
	}
	for (uint32_t i = 0; i < state_node_count(state); i++) {
		struct node *node = edit_node(state, state_node(state, i));

		node->configured = node->alps ? node->configured && alps_configured(state)
					      : node->declared_again;
		node->declared_again = false;
	}
	state->root.config = text_keep(state, act->record->value);
	state->root.config_time = act->record->when;
	state->root.site_stamp = act->number;
	offers_review(act);
	return ACCEPT;
}

struct verdict
apply_set(const struct act *act)
{
	const struct setting_rule *known = setting_rule(act->record->key);
	struct setting *setting;

	if (known == NULL)
		return VOID(REFUSED, "no such setting");
	if (act->role < known->setter)
		return VOID(FORBIDDEN, "only a manager may set that");
	setting = setting_declare(act);
	setting->set = text_keep(act->state, act->record->value);
	setting->set_by = act->record->uid;
	setting->set_at = act->record->at;
	return ACCEPT;
}
