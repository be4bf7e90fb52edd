/* Rules for runs: start, claim, end and clean, in that order and each at most once. */
#include "model/rules.h"

static void
run_claim(struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);

	edit_run(state, run)->claimed = true;
	if (job->started == 0)
		edit_job(state, job)->started = run->started;
}

struct verdict
apply_start(const struct act *act)
{
	const struct record *record = act->record;
	struct state *state = act->state;
	int64_t position = task_position(state, act->job, record->task);
	const char *obstacle;
	struct job *job;
	struct run *run;
	uint32_t count;

	if (position == -1)
		return VOID(REFUSED, "no such task");
	if (record->cites != act->job->stamp)
		return VOID(TOO_LATE, "the job was changed meanwhile");
	if (task_state(state, act->job, position) != JOB_QUEUED)
		return VOID(TOO_LATE, "the job is not queued");
	if (job_dependencies(state, act->job, NULL) != AFTER_MET)
		return VOID(TOO_LATE, "its dependencies are not met");
	if (act->job->throttle != 0 && act->job->active >= act->job->throttle)
		return VOID(TOO_LATE, "as many of its tasks run as it allows");
	if ((obstacle = shares_obstacle(state, NULL, record->shares, record->at, &count)) != NULL)
		return VOID(TOO_LATE, obstacle);

	job = edit_job(state, act->job);
	run = new_run(state);
	run->id = act->number;
	run->job = job_row(state, job);
	run->task = record->task;
	run->position = position;
	run->state = JOB_RUNNING;
	run->pset = text_keep(state, record->pset);
	run->started = run->resized = record->at;
	run_set_live(state, run, true);
	shares_give(act, run, record->shares);
	run->head = state_share(state, run->first_share)->node;
	slot_set(state, job, position, run_row(state, run));
	job->waiting--;
	job->active++;
	job->runs++;
	job->first_waiting = task_next_waiting(state, job, 0);
	edit_user_of(state, job)->runs++;
	history_started(&state->root.history, state, run);
	if (record->claimed)
		run_claim(state, run);
	return ACCEPT;
}

struct verdict
apply_claim(const struct act *act)
{
	if (act->run->state != JOB_RUNNING || act->run->claimed)
		return VOID(TOO_LATE, "the run is claimed or over");
	if (!same(act->record->node, node_name(act->state, act->run->head)))
		return VOID(REFUSED, "only its first node may claim a run");
	run_claim(act->state, act->run);
	return ACCEPT;
}

void
errand_add(const struct act *act, const struct run *run)
{
	const struct record *record = act->record;
	struct errand *errand = new_errand(act->state);

	errand->id = act->number;
	if (record->type == RECORD_SIGNAL) {
		errand->signal = record->signal;
	} else {
		errand->token = text_keep(act->state, record->value);
		errand->nodes = text_keep(act->state, record->nodes);
	}
	errand->previous = run->last_errand;
	edit_run(act->state, run)->last_errand = errand_row(act->state, errand);
}

struct verdict
apply_step(const struct act *act)
{
	struct pool pool = { 0 };
	struct words names;
	size_t held = 0;

	if (act->record->uid != act->job->uid)
		return VOID(FORBIDDEN, "only its owner may start processes in a job");
	if (!run_going(act->run))
		return VOID(TOO_LATE, NOT_GOING);
	if (run_on_alps(act->state, act->run))
		return VOID(REFUSED, "ALPS runs its nodes; start programs there with aprun");
	names = words_split(&pool, act->record->nodes, ",");
	while (held < names.count && share_named(act->state, act->run, names.word[held]) != NULL)
		held++;
	pool_free(&pool);
	if (held == 0 || held < names.count)
		return VOID(REFUSED, "the job does not hold that node");
	errand_add(act, act->run);
	return ACCEPT;
}

static void
changes_retract(const struct act *act, const struct run *run)
{
	const struct change *pending[] = { run_request(act->state, run),
		run_offer(act->state, run) };

	for (size_t i = 0; i < COUNT(pending); i++)
		if (pending[i] != NULL)
			change_settle(act, pending[i], OUTCOME_RETRACTED, "the job ended");
}

void
run_stop(const struct act *act, const struct run *run, enum job_state as, const char *reason)
{
	struct run *stopped = edit_run(act->state, run);

	stopped->stop = as;
	stopped->reason = text_keep(act->state, reason);
	changes_retract(act, run);
}

static void
result_add_use(struct result *sum, const struct result *part)
{
	sum->cpu_time = MIN(sum->cpu_time + part->cpu_time, FOREVER);
	sum->peak_mem = MAX(sum->peak_mem, part->peak_mem);
}

void
run_end(const struct act *act, const struct run *run, struct result result, const char *reason)
{
	struct state *state = act->state;
	struct run *ended = edit_run(state, run);

	if (result.ended == 0)
		result.ended = act->record->at;
	result_add_use(&result, &run->result);
	ended->result = result;
	ended->state = JOB_RELEASING;
	if (run->reason == 0)
		ended->reason = text_keep(state, reason);
	run_charge(state, run, MIN(result.ended, act->record->at));
	changes_retract(act, run);
	EACH_SHARE_OF (share, state, run)
		share_take_back(act, share);
	while (!run->claimed && run->first_share != 0)
		share_free(act, state_share(state, run->first_share));
}

/* The journal's order decides: a stop that came before the end is what happened. */
static enum job_state
run_outcome(const struct run *run)
{
	return run->stop != JOB_QUEUED ? run->stop : run->result.state;
}

bool
run_will_repeat(const struct state *state, const struct run *run)
{
	enum job_state outcome = run_outcome(run);

	return outcome == JOB_QUEUED || (outcome == JOB_LOST && state_job(state, run->job)->rerun);
}

void
run_conclude(const struct act *act, const struct run *run)
{
	struct state *state = act->state;
	struct job *job = edit_job(state, state_job(state, run->job));
	struct user *user = edit_user_of(state, job);
	enum job_state outcome = run_outcome(run);

	edit_run(state, run)->state = outcome == JOB_QUEUED ? JOB_LOST : outcome;
	run_set_live(state, run, false);
	job->active--;
	user->runs--;
	if (run->claimed && outcome != JOB_QUEUED)
		history_ended(&state->root.history, &user->usage, state, run);
	if (run_will_repeat(state, run))
		task_wait_again(state, job, run->position);
	else
		task_concluded(state, job, run_row(state, run), run->result.ended);
}

/* Frees what the run had left on the record's nodes by record number seen. */
static bool
nodes_clean(const struct act *act, uint64_t seen)
{
	struct state *state = act->state;
	bool *named = xcalloc(state_node_count(state), sizeof *named), any = false;
	char *names = xstrdup(act->record->nodes), *rest = names, *name;
	const struct node *node;

	while ((name = strsep(&rest, ",")) != NULL)
		if ((node = node_find(state, name)) != NULL)
			named[node_row(state, node)] = !node->alps;
	for (row_t row = act->run->first_share; row != 0;) {
		const struct share *share = state_share(state, row);

		row = share->next_of_run;
		if (named[share->node] && share->leaving != 0 && share->leaving <= seen) {
			share_free(act, share);
			any = true;
		}
	}
	free(names);
	free(named);
	return any;
}

struct verdict
apply_end(const struct act *act)
{
	struct result result = act->record->result;

	if (act->run->state != JOB_RUNNING)
		return VOID(TOO_LATE, "the run has already ended");
	if (!job_state_final(result.state) && (result.state != JOB_QUEUED || result.ran))
		return VOID(REFUSED, "a run cannot end in that state");
	run_end(act, act->run, result, act->record->reason);
	nodes_clean(act, act->number);
	return ACCEPT;
}

struct verdict
apply_clean(const struct act *act)
{
	if (!nodes_clean(act, act->record->cites))
		return VOID(TOO_LATE, "nothing there was leaving");
	result_add_use(&edit_run(act->state, act->run)->result, &act->record->result);
	return ACCEPT;
}
