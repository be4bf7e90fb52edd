#include "model/index.h"
#include "model/rules.h"

static uint8_t
kind_of(const struct state *state, const struct job *job)
{
	enum job_state now = job_state(state, job);
	bool special = (job->array != 0 && job->waiting < job->tasks) ||
		(job->waiting > 0 && job->runs > 0) ||
		(now == JOB_QUEUED && (job->after != 0 || job->begin != 0)) ||
		(now == JOB_RUNNING && !run_going(task_run(state, job, 0)));

	return (special ? 2 : job->array != 0) * JOB_STATES + now;
}

static uint32_t
cohort_of(struct state *state, const struct job *job)
{
	const struct user *user = state_user(state, job->user);
	struct cohort *new;

	for (row_t row = user->first_cohort; row != 0; row = state_cohort(state, row - 1)->next)
		if (state_cohort(state, row - 1)->queue == job->queue)
			return row - 1;
	new = new_cohort(state);
	new->user = job->user;
	new->queue = job->queue;
	new->next = user->first_cohort;
	edit_user(state, user)->first_cohort = cohort_row(state, new) + 1;
	return cohort_row(state, new);
}

static struct tag
tag_of(struct state *state, const struct job *job)
{
	struct tag tag = { cohort_of(state, job), job->name,
		.name_hash = text_hash(state_text(state, job->name)), .kind = kind_of(state, job) };

	if (job->after != 0 && job->runs == 0 && tag.kind % JOB_STATES == JOB_QUEUED)
		tag.awaits =
			dependency_last(state, state_text(state, job->after), &tag.awaits_only);
	tag.awaits_only &= job->begin == 0;
	return tag;
}

static void
tally(struct state *state, const struct tag *tag, int sign)
{
	edit_cohort(state, state_cohort(state, tag->cohort))->jobs[tag->kind] += sign;
}

static void
key_place(struct state *state, struct keyed key)
{
	uint32_t i = key.hash, places = state_keyed_count(state);

	while (state_keyed(state, i % places)->job != 0)
		i++;
	*edit_keyed(state, state_keyed(state, i % places)) = key;
}

static void
keys_double(struct state *state)
{
	struct store *keys = &state->stores[STORE_KEYS];
	size_t size = keys->size;
	struct keyed *old = xcalloc(size + 1, 1);

	store_extend(keys, MAX(size, STORE_PAGE));
	memcpy(old, keys->bytes, size);
	memset(store_edit(keys, keys->bytes, size), 0, size);
	for (size_t i = 0; i < size / sizeof *old; i++)
		if (old[i].job != 0)
			key_place(state, old[i]);
	free(old);
}

static void
key_add(struct state *state, const struct job *job)
{
	struct recent_keys *recent = store_edit(
		&state->stores[STORE_HASHES], &state_hashes(state)->keys, sizeof *recent);

	recent->keys[recent->count++ % COUNT(recent->keys)] =
		(struct keyed){ text_hash(state_text(state, job->key)), job_row(state, job) };
	if (recent->count % COUNT(recent->keys) != 0)
		return;
	if (recent->count > state_keyed_count(state) / 2)
		keys_double(state);
	for (size_t i = 0; i < COUNT(recent->keys); i++)
		key_place(state, recent->keys[i]);
}

void
index_job(struct state *state, const struct job *job)
{
	struct tag tag = tag_of(state, job);
	const uint64_t *edited = bundle_edited(state, job_row(state, job));
	const struct tag *old;
	bool was_live;

	*(uint64_t *)store_edit(&state->stores[STORE_HASHES], edited, sizeof *edited) =
		state->root.records;
	if (job_row(state, job) > state_tag_count(state)) {
		old = new_tag(state);
		if (job->key != 0)
			key_add(state, job);
	} else if (memcmp(old = state_tag(state, job_row(state, job)), &tag, sizeof tag) != 0) {
		tally(state, old, -1);
	} else {
		return;
	}
	was_live = !job_state_final(tag_state(state, job_row(state, job)));
	*edit_tag(state, old) = tag;
	tally(state, &tag, 1);
	if (was_live && !job_live(job))
		subtotals_book(state, job, 1);
}

void
index_run(struct state *state, const struct run *run)
{
	struct job *job = edit_job(state, state_job(state, run->job));

	edit_run(state, run)->previous_of_job = job->last_run;
	job->last_run = run_row(state, run);
}

void
index_holding(struct state *state, const struct run *run, int sign)
{
	struct cohort *cohort = edit_cohort(state, tag_cohort(state, run->job));

	cohort->runs += sign;
	cohort->cores += sign * run->cores;
	cohort->gpus += sign * run->gpus;
}

void
index_build(struct state *state)
{
	for (uint32_t i = 0; i < state_node_count(state); i++)
		edit_node(state, state_node(state, i))->same_hash =
			hash_push(state, HASH_ENTRY(state, nodes, node_name(state, i)), i + 1);
	for (uint32_t i = 0; i < state_user_count(state); i++)
		edit_user(state, state_user(state, i))->first_cohort = 0;
	for (row_t row = 1; row <= state_job_count(state); row++)
		edit_job(state, state_job(state, row))->last_run = 0;
	for (row_t row = 1; row <= state_run_count(state); row++)
		index_run(state, state_run(state, row));
	for (row_t row = 1; row <= state_job_count(state); row++)
		index_job(state, state_job(state, row));
	EACH_LIVE_RUN (run, state)
		index_holding(state, run, 1);
}

uint32_t
cohort_size(const struct cohort *cohort, unsigned kinds)
{
	uint32_t size = 0;

	for (size_t kind = 0; kind < COUNT(cohort->jobs); kind++)
		size += kinds >> kind & 1 ? cohort->jobs[kind] : 0;
	return size;
}
