/* Finds what a record names, checks its author's right to it, and calls its rule. */
#include "model/rules.h"

enum subject { OF_SITE, OF_NODE, OF_JOB, OF_RUN, OF_CHANGE };

/* With ROLE_USER, a job and its runs are for their owner and for operators. */
static const struct {
	rule *apply;
	enum subject subject;
	enum role role;
} rules[RECORD_TYPES] = {
	[RECORD_SPOOL] = { apply_spool, OF_SITE, ROLE_USER },
	[RECORD_NODE] = { apply_node, OF_SITE, ROLE_MANAGER },
	[RECORD_SETTING] = { apply_setting, OF_SITE, ROLE_MANAGER },
	[RECORD_CONFIG] = { apply_config, OF_SITE, ROLE_MANAGER },
	[RECORD_SET] = { apply_set, OF_SITE, ROLE_OPERATOR },
	[RECORD_FORGET] = { apply_forget, OF_SITE, ROLE_SYSTEM },
	[RECORD_DRAIN] = { apply_drain, OF_NODE, ROLE_OPERATOR },
	[RECORD_RESUME] = { apply_resume, OF_NODE, ROLE_OPERATOR },
	[RECORD_HELLO] = { apply_hello, OF_NODE, ROLE_SYSTEM },
	[RECORD_DOWN] = { apply_down, OF_NODE, ROLE_SYSTEM },
	[RECORD_LOSE] = { apply_lose, OF_NODE, ROLE_OPERATOR },
	[RECORD_SUBMIT] = { apply_submit, OF_SITE, ROLE_USER },
	[RECORD_ALTER] = { apply_alter, OF_JOB, ROLE_USER },
	[RECORD_HOLD] = { apply_hold, OF_JOB, ROLE_USER },
	[RECORD_RELEASE] = { apply_hold, OF_JOB, ROLE_USER },
	[RECORD_CANCEL] = { apply_cancel, OF_JOB, ROLE_USER },
	[RECORD_SIGNAL] = { apply_signal, OF_JOB, ROLE_USER },
	[RECORD_REQUEUE] = { apply_requeue, OF_JOB, ROLE_USER },
	[RECORD_ABORT] = { apply_abort, OF_JOB, ROLE_SYSTEM },
	[RECORD_START] = { apply_start, OF_JOB, ROLE_SYSTEM },
	[RECORD_CLAIM] = { apply_claim, OF_RUN, ROLE_SYSTEM },
	[RECORD_STEP] = { apply_step, OF_RUN, ROLE_USER },
	[RECORD_END] = { apply_end, OF_RUN, ROLE_SYSTEM },
	[RECORD_CLEAN] = { apply_clean, OF_RUN, ROLE_SYSTEM },
	[RECORD_GROW] = { apply_grow, OF_RUN, ROLE_USER },
	[RECORD_GRANT] = { apply_grant, OF_CHANGE, ROLE_SYSTEM },
	[RECORD_WITHDRAW] = { apply_withdraw, OF_RUN, ROLE_USER },
	[RECORD_SHRINK] = { apply_shrink, OF_RUN, ROLE_USER },
	[RECORD_OFFER] = { apply_offer, OF_RUN, ROLE_SYSTEM },
	[RECORD_ACCEPT] = { apply_accept, OF_CHANGE, ROLE_USER },
	[RECORD_DECLINE] = { apply_decline, OF_CHANGE, ROLE_USER },
	[RECORD_EXPIRE] = { apply_expire, OF_CHANGE, ROLE_SYSTEM },
	[RECORD_RETRACT] = { apply_retract, OF_CHANGE, ROLE_SYSTEM },
	[RECORD_FOUND] = { apply_found, OF_SITE, ROLE_SYSTEM },
	[RECORD_SESSION] = { apply_session, OF_RUN, ROLE_SYSTEM },
	[RECORD_RESERVE] = { apply_reserve, OF_RUN, ROLE_SYSTEM },
	[RECORD_CONFIRM] = { apply_confirm, OF_RUN, ROLE_SYSTEM },
	[RECORD_VACATE] = { apply_vacate, OF_RUN, ROLE_OPERATOR },
};

static const char *const role_needed[] = {
	[ROLE_OPERATOR] = "only an operator or a manager may do that",
	[ROLE_MANAGER] = "only a manager may do that",
	[ROLE_SYSTEM] = "only the scheduler and the node daemons may do that",
};

/* Returns what is missing, or NULL. */
static const char *
find_subject(struct act *act, enum subject subject)
{
	const struct record *record = act->record;
	const struct state *state = act->state;

	switch (subject) {
	case OF_SITE:
		return NULL;
	case OF_NODE:
		return (act->node = node_find(state, record->node)) ? NULL : "no such node";
	case OF_JOB:
		return (act->job = job_find(state, record->job)) ? NULL : "no such job";
	case OF_RUN:
		if ((act->run = run_find(state, record->run)) == NULL)
			return "no such run";
		break;
	case OF_CHANGE:
		if ((act->change = change_find(state, record->cites)) == NULL)
			return "no such request or offer";
		act->run = state_run(state, act->change->run);
		if (record->run != 0 && record->run != act->run->id)
			return "that offer was made to another job";
	}
	act->job = state_job(state, act->run->job);
	return NULL;
}

/* Nobody can mean a time beyond these, and sums of them stay in range. */
static bool
times_sane(const struct record *record)
{
	const usec_t times[] = { record->at, record->when, record->spec.limit, record->spec.begin,
		record->spec.warn_before, record->result.started, record->result.ended,
		record->result.cpu_time };

	for (size_t i = 0; i < COUNT(times); i++)
		if (times[i] < 0 || times[i] > FOREVER)
			return false;
	return true;
}

/* Texts and slots are found by 32-bit numbers. What is left is for jobs to end in. */
static bool
overflows(const struct state *state, const struct record *record)
{
	return state->stores[STORE_SLOTS].size + state->stores[STORE_TEXT].size > INT32_MAX &&
		rules[record->type].role == ROLE_USER &&
		(record->type != RECORD_CANCEL || !empty(record->reason));
}

static struct verdict
judge(struct act *act)
{
	const struct record *record = act->record;
	const char *missing = find_subject(act, rules[record->type].subject);

	if (missing != NULL)
		return VOID(REFUSED, missing);
	if (!times_sane(record))
		return VOID(REFUSED, "a time is out of range");
	if (overflows(act->state, record))
		return VOID(REFUSED, "the spool is full: shorten its history");
	if (act->role < rules[record->type].role)
		return VOID(FORBIDDEN, role_needed[rules[record->type].role]);
	if (act->job != NULL && act->job->uid != record->uid && act->role < ROLE_OPERATOR)
		return VOID(FORBIDDEN, "it belongs to another user");
	return rules[record->type].apply(act);
}

struct verdict
apply(struct state *state, const struct record *record)
{
	struct record filled = *record;
	struct act act = { state, &filled, ++state->root.records,
		.role = role_of(state, record->uid, record->groups) };
	struct verdict verdict;

	record_fill(&filled);
	verdict = judge(&act);
	if (verdict.ruling == ACCEPTED && rules[record->type].subject == OF_JOB &&
		record->type != RECORD_START)
		state->root.queue_stamp = act.number;
	verdict.job = record->type == RECORD_SUBMIT ? verdict.id
		: act.job != NULL                   ? act.job->id
						    : 0;
	if (verdict.ruling == ACCEPTED && record->type == RECORD_START)
		index_run(state, state_run(state, state_run_count(state)));
	if (verdict.ruling == ACCEPTED && verdict.job != 0)
		index_job(state, job_find(state, verdict.job));
	if (verdict.job != 0)
		mention_add(&act, job_find(state, verdict.job), verdict.why);
	if (verdict.id == 0)
		verdict.id = act.number;
	return verdict;
}
