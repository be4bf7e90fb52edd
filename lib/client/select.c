#include "client/select.h"
#include "client/prefetch.h"

#include "base/people.h"
#include "base/ranges.h"
#include "client/nodes.h"
#include "client/target.h"
#include "model/index.h"
#include "model/settings.h"

/* Past so many named jobs, the kernel's own reading ahead is the better guess. */
enum { FETCHED_MAX = 16 };

static int
add_state(struct selection *selection, const char *name, struct error *e)
{
	const char *names[JOB_STATES];
	int state;

	for (state = 0; state < JOB_STATES; state++)
		names[state] = job_state_name(state);
	if ((state = choice_parse("state", name, names, JOB_STATES, e)) == -1)
		return -1;
	selection->states |= 1U << state;
	selection->finished |= job_state_final(state);
	return 0;
}

static int
add_user(struct selection *selection, const char *name, struct error *e)
{
	return user_parse(name, PUSH(selection->users, selection->user_count), e);
}

/* An empty item is an error: an unset variable in a script must not select every job. */
static int
add_each(struct selection *selection, const char *list,
	int (*add)(struct selection *, const char *, struct error *), struct error *e)
{
	char *copy = xstrdup(list), *rest = copy;
	int rc = 0;

	while (rc == 0 && rest != NULL)
		rc = add(selection, strsep(&rest, ","), e);
	free(copy);
	return rc == 0 ? 1 : -1;
}

int
selection_option(struct selection *selection, int option, const char *argument, struct error *e)
{
	if (option == SELECT_USER || option == SELECT_STATE)
		return add_each(
			selection, argument, option == SELECT_USER ? add_user : add_state, e);
	if (option == SELECT_NAME)
		selection->name = argument;
	else if (option == SELECT_QUEUE)
		selection->queues = argument;
	else if (option == SELECT_NODE)
		selection->nodes = argument;
	else if (option == SELECT_ALL)
		selection->all = true;
	else
		return 0;
	return 1;
}

int
selection_operands(struct selection *selection, char *const *operands, struct error *e)
{
	for (; *operands != NULL; operands++) {
		selection->named = true;
		if (**operands == '\0')
			return error_set(e, "an empty word is not a job id");
		if (same(*operands, "-") ? ids_read_input(&selection->ids, e) == -1
					 : ids_parse(&selection->ids, *operands, e) == -1)
			return -1;
	}
	return 0;
}

bool
selection_given(const struct selection *selection)
{
	return selection->all || selection->named || selection->user_count > 0 ||
		selection->states != 0 || selection->name != NULL || selection->queues != NULL ||
		selection->nodes != NULL;
}

static bool
cohort_matches(
	const struct selection *selection, const struct state *state, uint32_t uid, uint32_t queue)
{
	bool user_matches = selection->user_count == 0;

	for (size_t i = 0; i < selection->user_count; i++)
		user_matches |= selection->users[i] == uid;
	return user_matches &&
		(selection->queues == NULL ||
			list_has(selection->queues, queue_name(state, queue)));
}

static unsigned
states_wanted(const struct selection *selection)
{
	if (selection->states != 0)
		return selection->states;
	return selection->named || selection->finished ? STATES_ALL : STATES_LIVE;
}

static bool
state_matches(const struct selection *selection, enum job_state state)
{
	return states_wanted(selection) >> state & 1;
}

static void
add_job(const struct selection *selection, const struct state *state, const struct job *job,
	struct ids *found)
{
	const char *indices = state_text(state, job->array);
	uint32_t position = 0;

	if (!selection->tasks || job->array == 0) {
		if (state_matches(selection, job_state(state, job)))
			*PUSH(found->id, found->count) = (struct job_id){ .job = job->id };
		return;
	}
	for (struct range range; ranges_next(&indices, &range);)
		for (uint32_t task = range.first; task <= range.last; task += range.step)
			if (state_matches(selection, task_state(state, job, position++)))
				*PUSH(found->id, found->count) =
					(struct job_id){ job->id, task, true };
}

static bool
job_matches(const struct selection *selection, const struct state *state, const struct job *job)
{
	return cohort_matches(selection, state, job->uid, job->queue) &&
		name_matches(selection->name, state_text(state, job->name));
}

/* Of a range of tasks that do not exist, one is enough to report. */
static void
find_named(const struct selection *selection, const struct state *state, struct ids *found)
{
	uint32_t lacking = 0;

	for (size_t i = 0; i < selection->ids.count; i++) {
		struct job_id id = selection->ids.id[i];
		struct target target;
		struct error unknown;

		if (selection->ids.count <= FETCHED_MAX)
			job_prefetch(state, id.job);
		if (target_find(state, id, &target, &unknown) == -1) {
			if (!id.has_task || id.job != lacking || id.job == 0)
				*PUSH(found->id, found->count) = id;
			lacking = id.job;
		} else if (!job_matches(selection, state, target.job)) {
			continue;
		} else if (!id.has_task) {
			add_job(selection, state, target.job, found);
		} else if (state_matches(selection, target_state(state, &target))) {
			*PUSH(found->id, found->count) = id;
		}
	}
}

static bool
caller_means(const struct selection *selection, struct job_id id, uint32_t uid)
{
	for (size_t i = 0; i < selection->ids.count; i++) {
		const struct job_id *named = &selection->ids.id[i];

		if (named->job == id.job && (!named->has_task || named->task == id.task))
			return true;
	}
	return !selection->named && id.job != selection->but &&
		(!selection->own || selection->user_count > 0 || uid == getuid());
}

static int
compare_ids(const void *a, const void *b)
{
	const struct job_id *x = a, *y = b;

	return compare_u32(&x->job, &y->job) ?: compare_u32(&x->task, &y->task);
}

static int
find_on_nodes(const struct selection *selection, const struct state *state, struct ids *found,
	struct error *e)
{
	struct nodes nodes = { 0 };
	struct ids there = { 0 };
	int rc = nodes_find(state, (char *[]){ (char *)selection->nodes, NULL }, &nodes, e);

	for (size_t i = 0; i < nodes.count; i++)
		EACH_SHARE_ON (share, state, state_node(state, nodes.index[i])) {
			const struct run *run = state_run(state, share->run);
			const struct job *job = state_job(state, run->job);

			if (job_matches(selection, state, job) &&
				state_matches(selection, run->state) &&
				caller_means(selection, run_job_id(state, run), job->uid))
				*PUSH(there.id, there.count) = run_job_id(state, run);
		}
	if (there.count > 0)
		qsort(there.id, there.count, sizeof *there.id, compare_ids);
	for (size_t i = 0; rc == 0 && i < there.count; i++)
		if (i == 0 || compare_ids(&there.id[i - 1], &there.id[i]) != 0)
			*PUSH(found->id, found->count) = there.id[i];
	free(there.id);
	free(nodes.index);
	return rc;
}

static void
find_unnamed(const struct selection *selection, const struct state *state, struct ids *found)
{
	bool anyones = !selection->own || selection->user_count > 0;
	bool *cohorts = xcalloc(state_cohort_count(state) + 1, sizeof *cohorts);
	struct sieve sieve = { KINDS_OF(states_wanted(selection)), cohorts, selection->name };
	uint32_t caller = getuid();
	const struct job **jobs;
	size_t count;

	/* An array's tasks may be in other states than it is. */
	if (selection->tasks)
		sieve.kinds |= KINDS_SPECIAL(selection->finished ? STATES_ALL : STATES_LIVE);
	sieve.kinds &= ~selection->kinds_ruled_out;
	for (uint32_t i = 0; i < state_cohort_count(state); i++) {
		const struct cohort *cohort = state_cohort(state, i);
		uint32_t uid = state_user(state, cohort->user)->uid;

		cohorts[i] = (anyones || uid == caller) &&
			cohort_matches(selection, state, uid, cohort->queue);
	}
	jobs = jobs_sift(state, &sieve, &count);
	for (size_t i = 0; i < count; i++)
		if (jobs[i]->id != selection->but)
			add_job(selection, state, jobs[i], found);
	free(jobs);
	free(cohorts);
}

int
queues_check(const struct state *state, const char *list, struct error *e)
{
	struct pool pool = { 0 };
	struct words known = words_split(&pool, setting_text(state, "queues"), ",");
	struct words asked = words_split(&pool, list, ",");
	int rc = 0;

	/* A queue that has left the configuration may still have jobs. */
	for (uint32_t i = 0; i < state_queue_count(state); i++)
		if (!words_has(&known, queue_name(state, i)))
			words_add(&known, &pool, queue_name(state, i));
	if (asked.count == 0)
		words_add(&asked, &pool, list);
	for (size_t i = 0; i < asked.count && rc != -1; i++) {
		rc = choice_parse(
			"queue", asked.word[i], (const char *const *)known.word, known.count, e);
		if (rc != -1 && !same(asked.word[i], known.word[rc]))
			rc = error_set(e, "the queue is spelt '%s'", known.word[rc]);
	}
	pool_free(&pool);
	return MIN(rc, 0);
}

int
selection_find(const struct selection *selection, const struct state *state, struct ids *found,
	struct error *e)
{
	if (selection->queues != NULL && queues_check(state, selection->queues, e) == -1)
		return -1;
	if (selection->nodes != NULL)
		return find_on_nodes(selection, state, found, e);
	(selection->named ? find_named : find_unnamed)(selection, state, found);
	return 0;
}

void
selection_free(struct selection *selection)
{
	free(selection->ids.id);
	free(selection->users);
}
