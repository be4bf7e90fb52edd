/* What the files of apply() share. Nothing outside this folder may include it. */
#ifndef CREEL_MODEL_RULES_H
#define CREEL_MODEL_RULES_H

#include "base/text.h"
#include "model/alps.h"
#include "model/apply.h"
#include "model/job.h"
#include "model/settings.h"
#include "model/share.h"

/* A record being applied, with whatever it names already found and its author's right checked. */
struct act {
	struct state *state;
	const struct record *record;
	uint64_t number;
	enum role role;
	const struct node *node;
	const struct job *job;
	const struct run *run;
	const struct change *change;
};

/* A rule makes every check before its first change. */
typedef struct verdict rule(const struct act *act);

rule apply_spool, apply_node, apply_setting, apply_config, apply_set, apply_forget;
rule apply_drain, apply_resume, apply_hello, apply_down, apply_lose;
rule apply_submit, apply_alter, apply_hold, apply_cancel, apply_signal, apply_requeue, apply_abort;
rule apply_start, apply_claim, apply_step, apply_end, apply_clean;
rule apply_grow, apply_grant, apply_withdraw, apply_shrink;
rule apply_offer, apply_accept, apply_decline, apply_expire, apply_retract;
rule apply_found, apply_session, apply_reserve, apply_confirm, apply_vacate;

#define ACCEPT ((struct verdict){ .ruling = ACCEPTED })
#define VOID(how, because) ((struct verdict){ .ruling = (how), .why = (because) })
#define NOT_GOING "the job is not running"

/* edit.c. Rows are const everywhere else, so no change can escape the next snapshot. */
#define STATE_EDITS(name, store) \
	static inline struct name *edit_##name(struct state *state, const struct name *row) \
	{ \
		return store_edit(&state->stores[store], row, sizeof *row); \
	} \
	static inline struct name *new_##name(struct state *state) \
	{ \
		return store_extend(&state->stores[store], sizeof(struct name)); \
	}

STATE_EDITS(node, STORE_NODES)
STATE_EDITS(queue, STORE_QUEUES)
STATE_EDITS(user, STORE_USERS)
STATE_EDITS(setting, STORE_SETTINGS)
STATE_EDITS(job, STORE_JOBS)
STATE_EDITS(run, STORE_RUNS)
STATE_EDITS(share, STORE_SHARES)
STATE_EDITS(change, STORE_CHANGES)
STATE_EDITS(errand, STORE_ERRANDS)
STATE_EDITS(mention, STORE_MENTIONS)
STATE_EDITS(cohort, STORE_COHORTS)
STATE_EDITS(tag, STORE_TAGS)
STATE_EDITS(subtotal, STORE_SUBTOTALS)
STATE_EDITS(keyed, STORE_KEYS)

/* The text must not be one of the state's own. */
text_t text_keep(struct state *state, const char *text);
/* Makes row the head of a chain in struct hashes, and returns the old head. */
row_t hash_push(struct state *state, const row_t *entry, row_t row);
void slot_set(struct state *state, const struct job *job, uint32_t position, row_t slot);
void job_set_live(struct state *state, const struct job *row, bool live);
void run_set_live(struct state *state, const struct run *row, bool live);
/* Puts the record in the job's log, once; why is NULL unless it was void. */
void mention_add(const struct act *act, const struct job *job, const char *why);
struct user *edit_user_of(struct state *state, const struct job *job);

/* index.c */
/* After a job or its runs have changed. apply() does it for the job that a record names. */
void index_job(struct state *state, const struct job *job);
void index_run(struct state *state, const struct run *run); /* a new one */
/* Counts a live run and what it holds in its cohort or, with a sign of -1, counts it out. */
void index_holding(struct state *state, const struct run *run, int sign);
/* Makes the index, and the chains of struct hashes, in a state that has neither. */
void index_build(struct state *state);

/* totals.c: adds a job that has finished to the subtotals or, with a sign of -1, takes it out. */
void subtotals_book(struct state *state, const struct job *job, int sign);

/* holding.c: what runs hold. */
/* Why the shares cannot be given to the run (NULL for a new one), or NULL. Counts them. */
const char *shares_obstacle(const struct state *state, const struct run *run, const char *shares,
	usec_t now, uint32_t *count);
void shares_give(const struct act *act, const struct run *run, const char *shares);
/* Gives one, after the share at this row (0 for first), and returns its own row. */
row_t share_give(const struct act *act, const struct run *run, struct share share, row_t after);
void share_take_back(const struct act *act, const struct share *share);
/* Frees a share that was taken back. The last one to go concludes its run. */
void share_free(const struct act *act, const struct share *share);
/* Brings the run's totals up to date with its shares. */
void run_recount(const struct act *act, const struct run *run);
void run_charge(struct state *state, const struct run *run, usec_t until);
/* Like run_share, by name. */
const struct share *share_named(const struct state *state, const struct run *run, const char *name);

/* apply_site.c */
/* Works out what a node has from what is declared and what is detected. */
void hardware_settle(const struct act *act, struct node *node);
struct node *node_declare(struct state *state, const char *name);

/* apply_run.c */
/* Takes every share back. An unclaimed run has no processes, so it concludes at once. */
void run_end(
	const struct act *act, const struct run *run, struct result result, const char *reason);
/* Asks its daemons to end it, as cancelled or lost. */
void run_stop(const struct act *act, const struct run *run, enum job_state as, const char *reason);
bool run_will_repeat(const struct state *state, const struct run *run);
void run_conclude(const struct act *act, const struct run *run);
void errand_add(const struct act *act, const struct run *run);

/* apply_job.c */
void task_wait_again(struct state *state, const struct job *job, uint32_t position);
void task_concluded(struct state *state, const struct job *job, row_t slot, usec_t at);

/* apply_resize.c */
void change_settle(const struct act *act, const struct change *change, enum outcome outcome,
	const char *reason);
/* Retracts an offer to shrink, which was made to a larger run. */
void run_shrank(const struct act *act, const struct run *run);
/* Retracts each offer of nodes that could no longer be taken. */
void offers_review(const struct act *act);

#endif
