#include "client/wait.h"
#include "base/directory.h"
#include "base/terminal.h"
#include "client/target.h"

#define REDRAW_INTERVAL (200 * MILLISECOND)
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
	progress_show(stream, tally.ended, tally.tasks, note.data);
	buf_free(&note);
}

/*
 * Drops ended ids from the back: the last job tends to end last, so it is the one to listen
 * for. Returns 1 if the wait is over, else 0.
 */
static int
advance(const struct state *state, const struct ids *ids, bool any, size_t *left, struct error *e)
{
	for (size_t i = *left; i > 0; i--) {
		struct target target;
		bool ended;

		if (target_find(state, ids->id[i - 1], &target, e) == -1)
			return -1;
		ended = job_state_final(target_state(state, &target));
		if (any && ended)
			return 1;
		if (!any && !ended)
			return 0;
		*left -= ended;
	}
	return *left == 0;
}

static void
explain(const struct state *state, const struct target *target, struct error *why)
{
	enum job_state end = target_state(state, target);
	struct buf reason = { 0 };

	target_outcome(&reason, state, target);
	if (end != JOB_DONE && (end != JOB_FAILED || reason.length > 0))
		error_write(why, buf_text(&reason), "job %s %s%s", id_text(target->id).text,
			end == JOB_CANCELLED || end == JOB_LOST ? "was " : "",
			end == JOB_TIMEOUT ? "ran out of time" : job_state_name(end));
	buf_free(&reason);
}

/* With any, the first to end decides; otherwise the first in the list that failed. */
static bool
decides(const struct state *state, const struct target *target, const struct target *so_far,
	bool any)
{
	if (!job_state_final(target_state(state, target)))
		return false;
	if (any)
		return so_far->job == NULL || target_ended(target) < target_ended(so_far);
	return so_far->job == NULL && target_status(state, target) != 0;
}

static int
conclude(const struct state *state, const struct ids *ids, struct waiting *waiting, struct error *e)
{
	struct target target, decisive = { 0 };

	for (size_t i = 0; i < ids->count; i++) {
		if (target_find(state, ids->id[i], &target, e) == -1)
			return -1;
		if (decides(state, &target, &decisive, waiting->any))
			decisive = target;
	}
	if (decisive.job == NULL)
		return 0;
	waiting->decided_by = decisive.id;
	explain(state, &decisive, &waiting->why);
	return target_status(state, &decisive);
}

/* Sleeps until there may be news of the ids that are left, or for at most so long. */
static void
doze(struct spool *spool, const struct ids *ids, size_t left, bool any, usec_t waited, usec_t most)
{
	bool several = any && left > 1;
	usec_t before = clock_steady();

	spool->awaited = ids->id[left - 1].job;
	spool_wait(spool, several ? BELL_JOURNAL : BELL_END, NULL, 0, most, NULL);
	/* These bells ring for much that ends no wait, so the news is let pile up a little. */
	if (several || job_find(&spool->state, spool->awaited)->waiting > 1)
		clock_sleep(before + MIN(MIN(waited / PATIENCE, REST_MAX), most) - clock_steady());
}

int
jobs_wait(struct spool *spool, const struct ids *ids, struct waiting *waiting, struct error *e)
{
	bool drawing = waiting->progress != NULL && terminal_of(waiting->progress).present;
	usec_t begun = clock_steady(), drawn = 0, waited;
	size_t left = ids->count;
	struct target target;
	int over;

	for (size_t i = 0; i < ids->count; i++)
		if (target_find(&spool->state, ids->id[i], &target, e) == -1)
			return -1;
	drawing = drawing && tally_of(&spool->state, ids).tasks > 1;
	while ((over = advance(&spool->state, ids, waiting->any, &left, e)) == 0 &&
		(waited = clock_steady() - begun) < waiting->timeout) {
		if (drawing && waited - drawn >= REDRAW_INTERVAL) {
			draw_progress(waiting->progress, &spool->state, ids, waited);
			drawn = waited;
		}
		doze(spool, ids, left, waiting->any, waited,
			MIN(waiting->timeout - waited, drawing ? REDRAW_INTERVAL : FOREVER));
		if ((over = spool_sync(spool, e)) == -1)
			break;
	}
	if (drawn != 0)
		progress_clear(waiting->progress);
	if (over == -1 || (over == 1 && spool_make_durable(spool, e) == -1))
		return -1;
	path_refresh("."); /* the caller's next step is to look for what the jobs have made */
	if (over == 1)
		return conclude(&spool->state, ids, waiting, e);
	error_write(&waiting->why, "", "job %s has not ended after %s",
		id_text(ids->id[left - 1]).text, duration_text(waiting->timeout).text);
	return STATUS_TIMED_OUT;
}
