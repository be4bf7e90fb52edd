/* Rules for jobs: what their owners and operators can ask. */
#include <signal.h>

#include "base/ranges.h"
#include "model/request.h"
#include "model/rules.h"

enum { NAME_MAX_BYTES = 1024, SHARED_MAX_WAITING = 100000 };

static const char FINISHED[] = "it has already finished";
static const char HIGH_PRIORITY[] = "only an operator may raise a priority above 0";

/* Checks what both submit and alter set. Returns what is wrong, or NULL. */
static const char *
spec_fault(
	const struct state *state, const struct spec *spec, uint32_t id, struct request_size *size)
{
	struct request request = { 0 };
	struct pool pool = { 0 };
	struct error e;
	int parsed = request_parse(&request, &pool, spec->request, &e);

	if (parsed == 0)
		*size = request_size(&request);
	pool_free(&pool);
	if (parsed == -1)
		return "its request is malformed";
	if (strlen(spec->name) > NAME_MAX_BYTES || strlen(spec->key) > NAME_MAX_BYTES)
		return "a name or key may have at most 1024 bytes";
	if (spec->warn_signal >= NSIG)
		return "no such signal";
	if (!empty(spec->queue) && !list_has(setting_text(state, "queues"), spec->queue))
		return "no such queue";
	if (!dependencies_valid(state, spec->after, id))
		return "it depends on a job that does not exist, or is not an earlier one";
	return NULL;
}

static uint32_t
queue_index(struct state *state, const char *wanted)
{
	const char *list = empty(wanted) ? setting_text(state, "queues") : wanted;
	struct buf name = { 0 };
	uint32_t i = 0;

	buf_add(&name, list, strcspn(list, ","));
	while (i < state_queue_count(state) && !same(queue_name(state, i), name.data))
		i++;
	if (i == state_queue_count(state))
		new_queue(state)->name = text_keep(state, name.data);
	buf_free(&name);
	return i;
}

static void
job_hold(const struct act *act, struct job *job, bool held)
{
	if (job->held && !held)
		job->queued = act->record->at;
	job->held = held;
	job->stamp = act->number;
}

static void
job_describe(const struct act *act, struct job *job, struct request_size size)
{
	const struct spec *spec = &act->record->spec;
	struct state *state = act->state;

	job->queue = queue_index(state, spec->queue);
	job->name = text_keep(state, spec->name);
	job->request = text_keep(state, spec->request);
	job->body = text_keep(state, spec->body);
	job->after = text_keep(state, spec->after);
	job->notes = text_keep(state, spec->notes);
	job->throttle = spec->throttle;
	job->priority = spec->priority;
	job->cores = size.cores;
	job->min_nodes = size.min_nodes;
	job->max_nodes = size.max_nodes;
	job->warn_signal = spec->warn_signal;
	job->warn_before = spec->warn_before;
	job->offers = spec->offers;
	job_hold(act, job, spec->hold);
	job->rerun = spec->rerun;
	job->each_node = spec->each_node;
	job->begin = spec->begin;
	job->limit = spec->limit;
}

static void
job_enqueue(const struct act *act, struct job *job)
{
	job->queued = act->record->at;
	job->started = job->ended = 0;
	job_set_live(act->state, job, true);
	edit_user_of(act->state, job)->live_jobs += job_bulk(job->tasks);
}

static struct job *
job_create(const struct act *act, uint32_t tasks)
{
	const struct record *record = act->record;
	struct state *state = act->state;
	const struct user *user = user_find(state, record->uid);
	struct job *job = new_job(state);

	if (user == NULL) {
		user = new_user(state);
		edit_user(state, user)->uid = record->uid;
	}
	job->id = ++state->root.last_job;
	job->uid = record->uid;
	job->user = user_row(state, user);
	job->groups = text_keep(state, record->groups);
	job->array = text_keep(state, record->spec.array);
	job->key = text_keep(state, record->spec.key);
	job->digest = record->spec.digest;
	job->submitted = record->at;
	job->tasks = job->waiting = tasks;
	job->slots = state->stores[STORE_SLOTS].size / sizeof(row_t);
	store_extend(&state->stores[STORE_SLOTS], tasks * sizeof(row_t));
	job_enqueue(act, job);
	return job;
}

static bool
user_is_full(const struct state *state, uint32_t uid, uint32_t tasks)
{
	int64_t most = setting_number(state, "limits.max_waiting");
	const struct user *user = user_find(state, uid);

	if (most == -1 && state->root.shared)
		most = SHARED_MAX_WAITING;
	return most != -1 && (user != NULL ? user->live_jobs : 0) + job_bulk(tasks) > most;
}

struct verdict
apply_submit(const struct act *act)
{
	const struct spec *spec = &act->record->spec;
	int64_t tasks = empty(spec->array) ? 1 : ranges_count(spec->array);
	uint32_t uid = act->record->uid;
	struct state *state = act->state;
	const struct job *earlier = empty(spec->key) ? NULL : job_find_key(state, uid, spec->key);
	struct request_size size;
	const char *fault;

	if (earlier != NULL && earlier->digest == spec->digest)
		return (struct verdict){ REPEATED, "its key is that of an earlier job",
			.id = earlier->id };
	if (earlier != NULL)
		return (struct verdict){ REFUSED, "its key was used for a different command",
			.id = earlier->id };
	if (state->root.shared && uid == 0 && setting_number(state, "limits.allow_root") != 1)
		return VOID(FORBIDDEN, "root's jobs are refused unless limits.allow_root is set");
	if (spec->priority > 0 && act->role < ROLE_OPERATOR)
		return VOID(FORBIDDEN, HIGH_PRIORITY);
	if (tasks < 1 || tasks > ARRAY_TASKS_MAX)
		return VOID(REFUSED, "an array needs rising indices, and at most a million");
	if (user_is_full(state, uid, tasks))
		return VOID(
			REFUSED, "you have as many unfinished jobs as limits.max_waiting allows");
	if (state->root.last_job == RANGES_NUMBER_MAX)
		return VOID(REFUSED, "the spool has run out of job ids");
	if ((fault = spec_fault(state, spec, UINT32_MAX, &size)) != NULL)
		return VOID(REFUSED, fault);
	job_describe(act, job_create(act, tasks), size);
	return (struct verdict){ ACCEPTED, NULL, .id = state->root.last_job };
}

static usec_t
or_forever(usec_t limit)
{
	return limit != 0 ? limit : FOREVER;
}

struct verdict
apply_alter(const struct act *act)
{
	const struct spec *spec = &act->record->spec, old = job_spec(act->state, act->job);
	struct request_size size;
	const char *fault;

	if (!job_live(act->job))
		return VOID(REFUSED, FINISHED);
	if (act->record->cites != act->job->stamp)
		return VOID(TOO_LATE, "it was changed meanwhile");
	if (!same(spec->array, old.array) || !same(spec->key, old.key))
		return VOID(REFUSED, "its array and key cannot be changed");
	if (spec->priority > MAX(old.priority, 0) && act->role < ROLE_OPERATOR)
		return VOID(FORBIDDEN, HIGH_PRIORITY);
	if (act->job->active > 0) {
		if (!same(spec->request, old.request) || !same(spec->queue, old.queue) ||
			!same(spec->body, old.body) || spec->each_node != old.each_node ||
			spec->offers != old.offers)
			return VOID(REFUSED,
				"it is running, so what and where it runs cannot be changed");
		if (or_forever(spec->limit) > or_forever(old.limit) && act->role < ROLE_OPERATOR)
			return VOID(FORBIDDEN, "only an operator may give a running job more time");
	}
	if ((fault = spec_fault(act->state, spec, act->job->id, &size)) != NULL)
		return VOID(REFUSED, fault);
	job_describe(act, edit_job(act->state, act->job), size);
	return ACCEPT;
}

struct verdict
apply_hold(const struct act *act)
{
	if (!job_live(act->job))
		return VOID(TOO_LATE, FINISHED);
	job_hold(act, edit_job(act->state, act->job), act->record->type == RECORD_HOLD);
	return ACCEPT;
}

void
task_wait_again(struct state *state, const struct job *job, uint32_t position)
{
	struct job *edited = edit_job(state, job);

	slot_set(state, job, position, SLOT_WAITING);
	state->root.queue_stamp = state->root.records;
	edited->waiting++;
	edited->first_waiting = MIN(job->first_waiting, position);
}

/* The task is already counted out of waiting or active. */
void
task_concluded(struct state *state, const struct job *job, row_t slot, usec_t at)
{
	struct job *edited = edit_job(state, job);

	if (slot == SLOT_CANCELLED || state_run(state, slot)->state != JOB_DONE) {
		edited->failed++;
		if (job->failure == 0)
			edited->failure = slot;
	}
	edited->ended = MAX(job->ended, at);
	if (!job_live(job)) {
		job_set_live(state, job, false);
		edit_user_of(state, job)->live_jobs -= job_bulk(job->tasks);
		state->root.finished += job_weight(job);
	}
}

/* Acts on each task that the record means. True if any of them was affected. */
static bool
each_task(const struct act *act, bool (*affect)(const struct act *, uint32_t position))
{
	const char *tasks = act->record->tasks;
	struct range wanted = { 0, RANGES_NUMBER_MAX, 1 }, own = { 0, 0, 1 };
	char *array = xstrdup(act->job->array ? state_text(act->state, act->job->array) : "0");
	bool all = empty(tasks), more = all || ranges_next(&tasks, &wanted), any = false;
	const char *indices = array;

	/* Both lists rise, so they are walked side by side. */
	for (uint32_t position = 0; more && ranges_next(&indices, &own);)
		for (uint32_t index = own.first; more && index <= own.last;
			index += own.step, position++) {
			while (more && wanted.last < index)
				more = ranges_next(&tasks, &wanted);
			if (more && index >= wanted.first &&
				(index - wanted.first) % wanted.step == 0)
				any |= affect(act, position);
		}
	free(array);
	return any;
}

static bool
drop_waiting(const struct act *act, uint32_t position)
{
	struct state *state = act->state;
	struct job *job;

	if (task_slot(state, act->job, position) != SLOT_WAITING)
		return false;
	job = edit_job(state, act->job);
	slot_set(state, job, position, SLOT_CANCELLED);
	job->waiting--;
	job->first_waiting += job->first_waiting == position;
	job->reason = text_keep(state, act->record->reason);
	task_concluded(state, job, SLOT_CANCELLED, act->record->at);
	return true;
}

static bool
cancel_task(const struct act *act, uint32_t position)
{
	const struct run *run = task_run(act->state, act->job, position);

	if (run == NULL)
		return drop_waiting(act, position);
	/* One that is releasing has had its outcome, unless that is to run again. */
	if (run->state != JOB_RUNNING &&
		!(run->state == JOB_RELEASING && run_will_repeat(act->state, run)))
		return false;
	run_stop(act, run, JOB_CANCELLED, act->record->reason);
	if (!run->claimed)
		run_end(act, run, (struct result){ .state = JOB_CANCELLED }, "");
	return true;
}

struct verdict
apply_cancel(const struct act *act)
{
	return job_live(act->job) && each_task(act, cancel_task) ? ACCEPT
								 : VOID(TOO_LATE, FINISHED);
}

struct verdict
apply_abort(const struct act *act)
{
	const struct job *job = act->job;

	/* What it depends on may have been requeued since the pass looked. */
	if (act->record->cites != job->stamp ||
		job_dependencies(act->state, job, NULL) == AFTER_WAITING)
		return VOID(TOO_LATE, "it was changed meanwhile");
	return each_task(act, drop_waiting) ? ACCEPT : VOID(TOO_LATE, "it is not waiting");
}

static bool
signal_task(const struct act *act, uint32_t position)
{
	const struct run *run = task_run(act->state, act->job, position);

	if (run == NULL || run->state != JOB_RUNNING)
		return false;
	errand_add(act, run);
	return true;
}

struct verdict
apply_signal(const struct act *act)
{
	if (act->record->signal == 0 || act->record->signal >= NSIG)
		return VOID(REFUSED, "no such signal");
	return each_task(act, signal_task) ? ACCEPT : VOID(REFUSED, "it is not running");
}

static bool
requeue_task(const struct act *act, uint32_t position)
{
	struct state *state = act->state;
	enum job_state was = task_state(state, act->job, position);

	if (!job_state_final(was))
		return false;
	if (!job_live(act->job)) {
		subtotals_book(state, act->job, -1);
		state->root.finished -= job_weight(act->job);
		job_enqueue(act, edit_job(state, act->job));
	}
	edit_job(state, act->job)->failed -= was != JOB_DONE;
	task_wait_again(state, act->job, position);
	return true;
}

static bool
requeue_failed_task(const struct act *act, uint32_t position)
{
	enum job_state was = task_state(act->state, act->job, position);

	return was != JOB_DONE && was != JOB_CANCELLED && requeue_task(act, position);
}

/* As an array is that never got to run, such as for a dependency. */
static bool
wholly_cancelled(const struct state *state, const struct job *job)
{
	for (uint32_t i = 0; i < job->tasks; i++)
		if (task_state(state, job, i) != JOB_CANCELLED)
			return false;
	return true;
}

struct verdict
apply_requeue(const struct act *act)
{
	struct state *state = act->state;
	bool failed_only = act->job->array != 0 && empty(act->record->tasks) &&
		!wholly_cancelled(state, act->job);
	struct job *job;

	if (!job_live(act->job) && user_is_full(state, act->job->uid, act->job->tasks))
		return VOID(REFUSED,
			"its owner has as many unfinished jobs as limits.max_waiting allows");
	if (!dependencies_valid(state, state_text(state, act->job->after), act->job->id))
		return VOID(REFUSED, "a job that it depends on has been forgotten");
	if (!each_task(act, failed_only ? requeue_failed_task : requeue_task))
		return VOID(REFUSED,
			failed_only ? "none of its tasks has failed; name others to run them again"
				    : "it has not finished");
	job = edit_job(state, act->job);
	job->stamp = act->number;
	job->failure = 0;
	if (job->failed == 0)
		job->reason = 0;
	for (uint32_t i = 0; job->failed > 0 && job->failure == 0; i++)
		if (task_state(state, job, i) > JOB_DONE)
			job->failure = task_slot(state, job, i);
	return ACCEPT;
}
