#include "model/share.h"
#include "base/text.h"
#include "base/units.h"

static void
amount_format(struct buf *list, const char *name, uint64_t amount)
{
	if (amount == 0)
		return;
	buf_putc(list, ':');
	buf_puts(list, name);
	buf_putc(list, '=');
	buf_number(list, amount);
}

void
share_format(struct buf *list, const struct state *state, const struct share *share)
{
	struct coreset gpus = { { share->gpus } };

	buf_join(list, '+', node_name(state, share->node));
	amount_format(list, "cores", share->cores);
	if (coreset_end(&share->chosen) > 0) {
		buf_puts(list, ":chosen=");
		coreset_format(list, &share->chosen);
	}
	amount_format(list, "mem", share->mem);
	if (share->gpus != 0) {
		buf_puts(list, ":gpus=");
		coreset_format(list, &gpus);
	}
	amount_format(list, "ranks", share->ranks);
	amount_format(list, "excl", share->exclusive);
	for (size_t i = 0; i < RESOURCES_MAX; i++)
		amount_format(
			list, state_text(state, state->root.resources[i]), share->resources[i]);
}

static bool
part_parse(const struct state *state, struct share *share, const char *name, const char *value)
{
	struct coreset gpus;
	uint64_t amount;
	int resource;

	if (same(name, "chosen"))
		return coreset_parse(value, &share->chosen);
	if (same(name, "gpus")) {
		if (!coreset_parse(value, &gpus))
			return false;
		share->gpus = gpus.words[0];
		return coreset_end(&gpus) <= GPUS_MAX;
	}
	if (!digits_scan(&value, &amount) || *value != '\0' || amount > INT64_MAX)
		return false;
	if (same(name, "cores"))
		return (share->cores = amount) == amount;
	if (same(name, "ranks"))
		return (share->ranks = amount) == amount;
	if (same(name, "mem"))
		share->mem = amount;
	else if (same(name, "excl"))
		share->exclusive = amount != 0;
	else if ((resource = state_resource(state, name)) != -1)
		share->resources[resource] = amount;
	else
		return false;
	return true;
}

bool
share_next(const char **at, const struct state *state, struct share *share)
{
	char text[CORESET_MAX * 4], *rest = text, *value;
	size_t length = strcspn(*at, "+");
	const struct node *node;

	if (length == 0 || length >= sizeof text)
		return false;
	*(char *)mempcpy(text, *at, length) = '\0';
	if ((node = node_find(state, strsep(&rest, ":"))) == NULL)
		return false;
	*share = (struct share){ .node = node_row(state, node) };
	while ((value = strsep(&rest, ":")) != NULL) {
		const char *name = strsep(&value, "=");

		if (value == NULL || !part_parse(state, share, name, value))
			return false;
	}
	*at += length + ((*at)[length] == '+');
	return true;
}

bool
share_fits(const struct node *node, const struct share *used, const struct share *share)
{
	uint32_t chosen = coreset_count(&share->chosen);

	if (used->exclusive || (share->exclusive && used->cores > 0) ||
		(uint64_t)used->cores + share->cores > node->has.cores ||
		(share->mem > 0 && used->mem + share->mem > node->has.mem))
		return false;
	if (chosen > 0 &&
		(chosen != share->cores || coreset_end(&share->chosen) > node->has.cores ||
			coreset_overlaps(&share->chosen, &used->chosen)))
		return false;
	if (share->gpus & used->gpus ||
		(node->has.gpus < GPUS_MAX && share->gpus >> node->has.gpus))
		return false;
	for (size_t i = 0; i < RESOURCES_MAX; i++)
		if (share->resources[i] > 0 &&
			used->resources[i] + share->resources[i] > node->resources[i])
			return false;
	return true;
}

void
share_add(struct share *sum, const struct share *share)
{
	sum->cores += share->cores;
	sum->mem += share->mem;
	sum->gpus |= share->gpus;
	sum->exclusive |= share->exclusive;
	coreset_join(&sum->chosen, &share->chosen);
	for (size_t i = 0; i < RESOURCES_MAX; i++)
		sum->resources[i] += share->resources[i];
}

void
share_subtract(struct share *sum, const struct share *share)
{
	sum->cores -= share->cores;
	sum->mem -= share->mem;
	sum->gpus &= ~share->gpus;
	sum->exclusive &= !share->exclusive;
	coreset_remove(&sum->chosen, &share->chosen);
	for (size_t i = 0; i < RESOURCES_MAX; i++)
		sum->resources[i] -= share->resources[i];
}
