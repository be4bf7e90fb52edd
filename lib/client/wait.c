#include "client/wait.h"
#include "base/terminal.h"
#include "client/target.h"

#define REDRAW_INTERVAL (100 * MILLISECOND)
#define REST_MAX SECOND
/* A waiter may be late by this fraction of the time that it has waited. */
enum { PATIENCE = 50 };

static void
draw_progress(FILE *stream, const struct state *state, const struct ids *ids, usec_t waited)
{
	struct tally tally = tally_of(state, ids);
	struct buf note = { 0 };

	buf_printf(&note, "in %s: ", duration_text(waited - waited % SECOND).text);
	tally_describe(&note, &tally);
	if (tally.tasks > 1)
		progress_show(stream, tally.ended, tally.tasks, note.data);
	buf_free(&note);
}

/* Moves *next past the ids that have ended. 1 if the wait is over, else 0. */
static int
advance(const struct state *state, const struct ids *ids, bool any, size_t *next, struct error *e)
{
	for (size_t i = *next; i < ids->count; i++) {
		struct target target;
		bool ended;

		if (target_find(state, ids->id[i], &target, e) == -1)
			return -1;
		ended = job_state_final(target_state(state, &target));
		if (ended == any)
			return ended;
		*next += ended;
	}
	return *next == ids->count;
}

static void
explain(const struct state *state, const struct target *target, struct error *why)
{
	enum job_state end = target_state(state, target);
	const char *reason = target_end_reason(state, target);

	if (end != JOB_DONE && (end != JOB_FAILED || !empty(reason)))
		error_write(why, reason, "job %s %s%s", id_text(target->id).text,
			end == JOB_CANCELLED || end == JOB_LOST ? "was " : "",
			end == JOB_TIMEOUT ? "ran out of time" : job_state_name(end));
}

static int
conclude(const struct state *state, const struct ids *ids, struct waiting *waiting, struct error *e)
{
	struct target target, decisive = { 0 };

	for (size_t i = 0; i < ids->count; i++) {
		if (target_find(state, ids->id[i], &target, e) == -1)
			return -1;
		if (!job_state_final(target_state(state, &target)))
			continue;
		if (waiting->any ? !decisive.job || target_ended(&target) < target_ended(&decisive)
				 : !decisive.job && target_status(state, &target) != 0)
			decisive = target;
	}
	if (decisive.job == NULL)
		return 0;
	waiting->decided_by = decisive.id;
	explain(state, &decisive, &waiting->why);
	return target_status(state, &decisive);
}

int
jobs_wait(struct spool *spool, const struct ids *ids, struct waiting *waiting, struct error *e)
{
	bool drawing = waiting->progress != NULL && terminal_of(waiting->progress).present;
	usec_t begun = clock_steady(), looked = begun, drawn = begun;
	struct target target;
	size_t next = 0;
	int over;

	for (size_t i = 0; i < ids->count; i++)
		if (target_find(&spool->state, ids->id[i], &target, e) == -1)
			return -1;
	while ((over = advance(&spool->state, ids, waiting->any, &next, e)) == 0) {
		usec_t now = clock_steady(), left = begun + waiting->timeout - now;
		usec_t rest = MIN((now - begun) / PATIENCE, REST_MAX);

		if (left <= 0)
			break;
		if (drawing && now - drawn >= REDRAW_INTERVAL)
			draw_progress(waiting->progress, &spool->state, ids, (drawn = now) - begun);
		spool_wait(spool, BELL_JOURNAL, NULL, 0, drawing ? MIN(left, SECOND) : left, NULL);
		clock_sleep(MIN(looked + rest, begun + waiting->timeout) - clock_steady());
		looked = clock_steady();
		if ((over = spool_sync(spool, e)) == -1)
			break;
	}
	if (drawn != begun)
		progress_clear(waiting->progress);
	if (over == 0)
		error_write(&waiting->why, "", "job %s has not ended after %s",
			id_text(ids->id[next]).text, duration_text(waiting->timeout).text);
	return over == 1    ? conclude(&spool->state, ids, waiting, e)
		: over == 0 ? STATUS_TIMED_OUT
			    : -1;
}
