/* The small changes to the state that every rule is made of. */
#include "model/rules.h"

row_t
hash_push(struct state *state, const row_t *entry, row_t row)
{
	row_t *head = store_edit(&state->stores[STORE_HASHES], entry, sizeof *entry), old = *head;

	*head = row;
	return old;
}

text_t
text_keep(struct state *state, const char *text)
{
	struct store *texts = &state->stores[STORE_TEXT];
	size_t size = strlen(text) + 1;
	const text_t *recent;

	if (*text == '\0')
		return 0;
	recent = HASH_ENTRY(state, recent_texts, text);
	if (!same(state_text(state, *recent), text)) {
		hash_push(state, recent, texts->size);
		memcpy(store_extend(texts, size), text, size);
	}
	return *recent;
}

void
slot_set(struct state *state, const struct job *job, uint32_t position, row_t slot)
{
	struct store *slots = &state->stores[STORE_SLOTS];
	const row_t *at = (const row_t *)slots->bytes + job->slots + position;

	*(row_t *)store_edit(slots, at, sizeof *at) = slot;
}

/* Jobs and runs have their live ones on a list each, linked in the same way. */
#define SET_LIVE(type, list) \
	void type##_set_live(struct state *state, const struct type *(row), bool live) \
	{ \
		row_t self = type##_row(state, row); \
		row_t previous = live ? (list).last : (row)->previous_live; \
		row_t next = live ? 0 : (row)->next_live; \
		*(previous ? &edit_##type(state, state_##type(state, previous))->next_live \
			   : &(list).first) = live ? self : next; \
		*(next ? &edit_##type(state, state_##type(state, next))->previous_live \
		       : &(list).last) = live ? self : previous; \
		edit_##type(state, row)->previous_live = live ? previous : 0; \
		edit_##type(state, row)->next_live = 0; \
		(list).count += live ? 1 : -1; \
	}

SET_LIVE(job, state->root.live_jobs)
SET_LIVE(run, state->root.live_runs)

struct user *
edit_user_of(struct state *state, const struct job *job)
{
	return edit_user(state, state_user(state, job->user));
}

void
mention_add(const struct act *act, const struct job *job, const char *why)
{
	const struct record *record = act->record;
	struct state *state = act->state;
	struct mention *new;

	if (record->append == 0 || job_mentioned_by(state, job, act->number))
		return;
	new = new_mention(state);
	*new = (struct mention){ act->number, record->append, record->line,
		text_keep(state, why != NULL ? why : ""), job->last_mention };
	edit_job(state, job)->last_mention = mention_row(state, new);
}
