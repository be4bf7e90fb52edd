#include <xxhash.h>

#include "base/ranges.h"
#include "base/text.h"
#include "model/state.h"

void
state_init(struct state *state)
{
	*state = (struct state){ 0 };
	store_extend(&state->stores[STORE_TEXT], sizeof "");
	store_extend(&state->stores[STORE_HASHES], sizeof(struct hashes));
}

void
state_free(struct state *state)
{
	for (size_t i = 0; i < STORES; i++)
		store_free(&state->stores[i]);
}

uint32_t
text_hash(const char *text)
{
	return XXH32(text, strlen(text), 0);
}

int
compare_u64(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
		(*(const uint64_t *)a < *(const uint64_t *)b);
}

/*
 * For rows that start with a rising 64-bit id. Widens from the newest: most lookups are recent,
 * and each page touched is a fault.
 */
static const void *
find_by_id(const struct store *store, size_t row_size, uint64_t id)
{
	size_t count = store->size / row_size, span = 1;

	if (count == 0)
		return NULL;
	while (span < count && compare_u64(&id, store->bytes + (count - span) * row_size) < 0)
		span = MIN(span * 4, count);
	return bsearch(&id, store->bytes + (count - span) * row_size, span, row_size, compare_u64);
}

const struct run *
run_find(const struct state *state, uint64_t id)
{
	return find_by_id(&state->stores[STORE_RUNS], sizeof(struct run), id);
}

const struct change *
change_find(const struct state *state, uint64_t id)
{
	return find_by_id(&state->stores[STORE_CHANGES], sizeof(struct change), id);
}

/* Ids have gaps only where jobs were forgotten, and few jobs are older than a gap. */
row_t
job_row_least(const struct state *state, uint32_t id)
{
	uint32_t count = state_job_count(state), age = state->root.last_job - id;

	return id > state->root.last_job || count == 0 ? 0 : age < count ? count - age : 1;
}

const struct job *
job_find(const struct state *state, uint32_t id)
{
	row_t first = job_row_least(state, id);
	size_t most = state_job_count(state) + 1 - first, span = 1;

	if (first == 0)
		return NULL;
	while (span < most && state_job(state, first + span - 1)->id < id)
		span = MIN(span * 4, most);
	return bsearch(&id, state_job(state, first), span, sizeof(struct job), compare_u32);
}

static bool
job_has_key(const struct state *state, row_t job, uint32_t uid, const char *key)
{
	return state_job(state, job)->uid == uid &&
		same(state_text(state, state_job(state, job)->key), key);
}

const struct job *
job_find_key(const struct state *state, uint32_t uid, const char *key)
{
	const struct recent_keys *recent = &state_hashes(state)->keys;
	uint32_t hash = text_hash(key), places = state_keyed_count(state);
	const struct keyed *at;

	for (at = recent->keys; at < recent->keys + recent->count % COUNT(recent->keys); at++)
		if (at->hash == hash && job_has_key(state, at->job, uid, key))
			return state_job(state, at->job);
	for (uint32_t i = hash; places > 0 && (at = state_keyed(state, i % places))->job != 0; i++)
		if (at->hash == hash && job_has_key(state, at->job, uid, key))
			return state_job(state, at->job);
	return NULL;
}

const struct node *
node_find(const struct state *state, const char *name)
{
	for (row_t row = *HASH_ENTRY(state, nodes, name); row != 0;
		row = state_node(state, row - 1)->same_hash)
		if (same(node_name(state, row - 1), name))
			return state_node(state, row - 1);
	return NULL;
}

const struct user *
user_find(const struct state *state, uint32_t uid)
{
	for (uint32_t i = 0; i < state_user_count(state); i++)
		if (state_user(state, i)->uid == uid)
			return state_user(state, i);
	return NULL;
}

int
state_resource(const struct state *state, const char *name)
{
	for (int i = 0; i < RESOURCES_MAX && state->root.resources[i] != 0; i++)
		if (same(state_text(state, state->root.resources[i]), name))
			return i;
	return -1;
}
