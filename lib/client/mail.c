#include "client/mail.h"
#include "client/letter.h"
#include "describe/notes.h"

/* Something that a record will make worth a message, if it is accepted. */
struct news {
	size_t record;
	uint32_t job;
	uint64_t run; /* 0 if the job ends while it waits */
	bool end;
};

/* PBS's letters, and f. A job is aborted if it did not end by its own doing. */
static bool
wanted(const char *points, const struct letter *letter)
{
	enum job_state outcome = letter->outcome;
	bool aborted = outcome > JOB_FAILED ||
		(outcome == JOB_FAILED && letter->run != NULL && !letter->run->result.ran);

	if (outcome == JOB_RUNNING)
		return strchr(points, 'b') != NULL;
	return strchr(points, 'e') != NULL || (aborted && strchr(points, 'a') != NULL) ||
		(outcome != JOB_DONE && strchr(points, 'f') != NULL);
}

/* Whether no task of the array started before this one. */
static bool
starts_array(const struct state *state, const struct job *job, const struct run *run)
{
	for (uint32_t position = 0; position < job->tasks; position++) {
		const struct run *other = task_run(state, job, position);

		if (other != NULL && other->id < run->id)
			return false;
	}
	return true;
}

/* A run that has ended may still be releasing its nodes. JOB_RUNNING if it has not. */
static enum job_state
outcome_of(const struct run *run)
{
	if (!job_state_final(run->result.state))
		return JOB_RUNNING;
	return run->stop != JOB_QUEUED ? run->stop : run->result.state;
}

static enum job_state
job_outcome(const struct state *state, const struct job *job)
{
	enum job_state outcome = job->failed > 0 ? JOB_FAILED : JOB_DONE;

	if (!job_live(job))
		return job_state(state, job);
	if (job->waiting > 0)
		return JOB_RUNNING;
	EACH_LIVE_RUN (run, state) {
		if (run->job != job_row(state, job))
			continue;
		if (outcome_of(run) == JOB_RUNNING)
			return JOB_RUNNING;
		outcome = outcome == JOB_DONE ? outcome_of(run) : outcome;
	}
	return outcome;
}

/* Fits the letter to the news. False if that is about only part of what the letter covers. */
static bool
compose(struct letter *letter, const struct news *news, const char *points, bool last)
{
	const struct state *state = letter->state;
	const struct job *job = letter->job;
	const struct run *run = news->run != 0 ? run_find(state, news->run) : NULL;
	bool of_whole_job = run == NULL || (job->array && strchr(points, 'j') == NULL);

	letter->run = of_whole_job ? NULL : run;
	letter->outcome = JOB_RUNNING;
	if (!news->end)
		return run != NULL && (!of_whole_job || starts_array(state, job, run));
	if (of_whole_job && !last)
		return false;
	letter->outcome = of_whole_job ? job_outcome(state, job) : outcome_of(run);
	return letter->outcome != JOB_RUNNING;
}

/* last is whether no more of the job's tasks end in this append. */
static void
notify(const char *sendmail, const struct state *state, const struct job *job,
	const struct news *news, bool last)
{
	const char *notes = state_text(state, job->notes);
	struct pool pool = { 0 };
	const char *points = note_get(&pool, notes, "mail");
	struct letter letter = { state, job, .recipients = note_get(&pool, notes, "mail_to") };

	if (points != NULL && compose(&letter, news, points, last) && wanted(points, &letter))
		letter_post(sendmail, &letter);
	pool_free(&pool);
}

struct newsroom {
	const struct state *state;
	struct news *news;
	size_t count;
};

bool
job_may_want_mail(const struct state *state, const struct job *job)
{
	return strstr(state_text(state, job->notes), "mail=") != NULL;
}

static void
expect(struct newsroom *all, size_t record, const struct job *job, uint64_t run, bool end)
{
	if (job_may_want_mail(all->state, job))
		*PUSH(all->news, all->count) = (struct news){ record, job->id, run, end };
}

/* The runs that a node leads end with it; the others are reported by their own first nodes. */
static void
expect_losses(struct newsroom *all, size_t record, const struct node *node)
{
	EACH_SHARE_ON (share, all->state, node) {
		const struct run *run = state_run(all->state, share->run);

		if (run->claimed && run->state == JOB_RUNNING && run->head == share->node)
			expect(all, record, state_job(all->state, run->job), run->id, true);
	}
}

/* Whether a cancel can end it here and now, with no node to report that. */
static bool
ends_unseen(const struct state *state, const struct job *job)
{
	const struct run *run = task_run(state, job, 0);

	return job->array || run == NULL || !run->claimed;
}

/* It is given up, or its daemon says hello from a new boot. */
static bool
loses_jobs(const struct state *state, const struct node *node, const struct record *record)
{
	return record->type == RECORD_LOSE || !same(state_text(state, node->boot), record->value);
}

static void
expect_news(struct newsroom *all, size_t index, const struct record *record)
{
	const struct state *state = all->state;
	enum record_type type = record->type;
	const struct node *node;
	const struct job *job;
	const struct run *run;

	if (type == RECORD_CLAIM || type == RECORD_END) {
		if ((run = run_find(state, record->run)) != NULL)
			expect(all, index, state_job(state, run->job), run->id, type == RECORD_END);
	} else if (type == RECORD_CANCEL || type == RECORD_ABORT) {
		if ((job = job_find(state, record->job)) != NULL && ends_unseen(state, job))
			expect(all, index, job, 0, true);
	} else if (type == RECORD_LOSE || type == RECORD_HELLO) {
		if ((node = node_find(state, record->node)) != NULL &&
			loses_jobs(state, node, record))
			expect_losses(all, index, node);
	}
}

static bool
is_last(const struct newsroom *all, const struct news *news, const struct verdict *verdicts)
{
	for (const struct news *later = news + 1; later < all->news + all->count; later++)
		if (later->job == news->job && later->end &&
			verdicts[later->record].ruling == ACCEPTED)
			return false;
	return true;
}

static void
send_news(const char *sendmail, const struct newsroom *all, const struct verdict *verdicts)
{
	for (const struct news *news = all->news; news < all->news + all->count; news++) {
		const struct job *job = job_find(all->state, news->job);

		if (job != NULL && verdicts[news->record].ruling == ACCEPTED)
			notify(sendmail, all->state, job, news,
				!job->array || is_last(all, news, verdicts));
	}
}

int
mail_append(struct spool *spool, const struct record *records, size_t count,
	struct verdict *verdicts, struct error *e)
{
	struct newsroom all = { .state = &spool->state };
	int rc;

	for (size_t i = 0; i < count; i++)
		expect_news(&all, i, &records[i]);
	if ((rc = spool_append(spool, records, count, verdicts, e)) != -1 && all.count > 0)
		send_news(spool->conf.sendmail, &all, verdicts);
	free(all.news);
	return rc;
}
