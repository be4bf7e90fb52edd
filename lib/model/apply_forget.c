/* Forgetting old jobs: all else is copied to a new state, and its rows numbered anew. */
#include "model/rows.h"
#include "model/rules.h"

struct copy {
	const struct state *old;
	struct state *new;
	row_t *rows[STORES]; /* for each old row, its new one; 0 if it is dropped */
};

static size_t
row_count(const struct state *state, enum store_name store)
{
	for (const struct row_kind *kind = row_kinds; kind->name != NULL; kind++)
		if (kind->store == store)
			return state->stores[store].size / kind->size;
	return 0;
}

static void
texts_copy(const struct copy *copy, const struct field *fields, void *row)
{
	for (const struct field *field = fields; field->name != NULL; field++) {
		text_t *text = (text_t *)((char *)row + field->offset);

		if (field->kind == FIELD_TEXT)
			*text = text_keep(copy->new, state_text(copy->old, *text));
	}
}

/* Whether to keep a row. Jobs are decided first, then runs, then what hangs on those. */
static bool
keeps(const struct copy *copy, enum store_name store, row_t row)
{
	switch (store) {
	case STORE_JOBS:
	case STORE_ERRANDS:
	case STORE_MENTIONS:
		return copy->rows[store][row] != 0;
	case STORE_RUNS:
		return copy->rows[STORE_JOBS][state_run(copy->old, row)->job] != 0;
	case STORE_CHANGES:
		return copy->rows[STORE_RUNS][state_change(copy->old, row)->run] != 0;
	default:
		return true;
	}
}

static void
rows_copy(const struct copy *copy, const struct row_kind *kind)
{
	const struct store *old = &copy->old->stores[kind->store];
	struct store *new = &copy->new->stores[kind->store];

	for (row_t row = 1; row <= old->size / kind->size; row++) {
		if (!keeps(copy, kind->store, row))
			continue;
		texts_copy(copy, kind->fields,
			memcpy(store_extend(new, kind->size), old->bytes + (row - 1) * kind->size,
				kind->size));
		copy->rows[kind->store][row] = new->size / kind->size;
	}
}

static void
choose(const struct copy *copy, usec_t before)
{
	const struct state *old = copy->old;
	bool *needed = xcalloc(state_job_count(old) + 1, sizeof *needed);
	row_t named;

	EACH_LIVE_JOB (job, old)
		for (const char *after = state_text(old, job->after);
			(named = dependency_row(old, &after)) != 0;)
			needed[named] = true;
	for (row_t row = 1; row <= state_job_count(old); row++) {
		const struct job *job = state_job(old, row);

		if (!needed[row] && !job_live(job) && job->ended < before)
			continue;
		copy->rows[STORE_JOBS][row] = true;
		EACH_LINKED (mention, mention, old, job->last_mention, previous)
			copy->rows[STORE_MENTIONS][mention_row(old, mention)] = true;
	}
	EACH_LIVE_RUN (run, old)
		EACH_LINKED (errand, errand, old, run->last_errand, previous)
			copy->rows[STORE_ERRANDS][errand_row(old, errand)] = true;
	free(needed);
}

static void
renumber(const struct copy *copy, enum store_name store, row_t *row)
{
	if (*row != SLOT_CANCELLED)
		*row = copy->rows[store][*row];
}

static void
jobs_renumber(const struct copy *copy)
{
	struct store *slots = &copy->new->stores[STORE_SLOTS];

	for (row_t row = 1; row <= state_job_count(copy->new); row++) {
		struct job *job = edit_job(copy->new, state_job(copy->new, row));
		row_t *slot = store_extend(slots, job->tasks * sizeof *slot);

		for (uint32_t i = 0; i < job->tasks; i++) {
			slot[i] = task_slot(copy->old, job, i);
			renumber(copy, STORE_RUNS, &slot[i]);
		}
		copy->new->root.finished += job_live(job) ? 0 : job_weight(job);
		job->slots = slot - (row_t *)slots->bytes;
		renumber(copy, STORE_RUNS, &job->failure);
		renumber(copy, STORE_MENTIONS, &job->last_mention);
		renumber(copy, STORE_JOBS, &job->previous_live);
		renumber(copy, STORE_JOBS, &job->next_live);
	}
	for (row_t row = 1; row <= state_mention_count(copy->new); row++)
		renumber(copy, STORE_MENTIONS,
			&edit_mention(copy->new, state_mention(copy->new, row))->previous);
	renumber(copy, STORE_JOBS, &copy->new->root.live_jobs.first);
	renumber(copy, STORE_JOBS, &copy->new->root.live_jobs.last);
}

static void
runs_renumber(const struct copy *copy)
{
	struct state *new = copy->new;

	for (row_t row = 1; row <= state_run_count(new); row++) {
		struct run *run = edit_run(new, state_run(new, row));

		renumber(copy, STORE_JOBS, &run->job);
		renumber(copy, STORE_CHANGES, &run->request);
		renumber(copy, STORE_CHANGES, &run->offer);
		renumber(copy, STORE_ERRANDS, &run->last_errand);
		renumber(copy, STORE_RUNS, &run->previous_live);
		renumber(copy, STORE_RUNS, &run->next_live);
	}
	for (row_t row = 1; row <= state_share_count(new); row++)
		renumber(copy, STORE_RUNS, &edit_share(new, state_share(new, row))->run);
	for (row_t row = 1; row <= state_change_count(new); row++)
		renumber(copy, STORE_RUNS, &edit_change(new, state_change(new, row))->run);
	for (row_t row = 1; row <= state_errand_count(new); row++)
		renumber(copy, STORE_ERRANDS, &edit_errand(new, state_errand(new, row))->previous);
	renumber(copy, STORE_RUNS, &new->root.live_runs.first);
	renumber(copy, STORE_RUNS, &new->root.live_runs.last);
}

struct verdict
apply_forget(const struct act *act)
{
	struct state new;
	struct copy copy = { .old = act->state, .new = &new };

	state_init(&new);
	new.root = act->state->root;
	new.root.site_stamp = act->number;
	new.root.forgot_at = act->record->at;
	new.root.finished = 0;
	texts_copy(&copy, root_fields, &new.root);
	for (size_t i = 0; i < STORES; i++)
		copy.rows[i] = xcalloc(row_count(act->state, i) + 1, sizeof(row_t));
	choose(&copy, act->record->when);
	for (const struct row_kind *kind = row_kinds; kind->name != NULL; kind++)
		rows_copy(&copy, kind);
	jobs_renumber(&copy);
	runs_renumber(&copy);
	index_build(&new);
	new.root.remembered = new.root.finished;
	for (size_t i = 0; i < STORES; i++)
		free(copy.rows[i]);
	state_free(act->state);
	*act->state = new;
	return ACCEPT;
}
