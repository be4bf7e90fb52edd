/* A job is turned back into a description, the options are applied, and it is checked anew. */
#include "describe/alter.h"
#include "describe/context.h"
#include "describe/notes.h"
#include "describe/pbs.h"
#include "describe/submit.h"
#include "sched/plan.h"

/* One job on its way to an alter record. */
struct draft {
	struct job_id id;
	bool with_body, finished; /* the body changes too; the job is yet to be requeued */
	struct description job;
	struct token old_body, new_body;
};

static bool
touches_body(struct description *job)
{
	static const char *const private[] = { "output", "error", "input", "chdir", "env", "umask",
		"spmd" };
	static const char *const notes[] = { "join", "keep", "shell" };
	bool touched = false;

	for (size_t i = 0; i < COUNT(private); i++)
		touched |= description_given(job, private[i]) != 0;
	for (size_t i = 0; i < COUNT(notes); i++)
		touched |= note_get(&job->pool, job->spec.notes, notes[i]) != NULL;
	return touched;
}

/* Tries the options on an empty description. Returns whether they change the body, or -1. */
static int
try_options(const struct alteration *change, enum fault *fault, struct error *e)
{
	static const char *const fixed[] = { "each-line", "key", "wait", "file", "directives",
		"dry-run" };
	struct description job = { 0 };
	int rc = change->syntax->apply(&job, &change->options, e);

	for (size_t i = 0; i < COUNT(fixed) && rc == 0; i++)
		if (description_given(&job, fixed[i]))
			rc = error_set(e, "--%s is for submission only", fixed[i]);
	if (rc == 0 && job.spec.array != NULL)
		rc = error_set(e, "an array's indices are fixed: only its %%N can be changed");
	if (rc == 0 && (job.export_all || job.body.arguments.count > 0))
		rc = error_set(e, "-V and -F are for submission only");
	rc = rc == 0 ? touches_body(&job) : -1;
	*fault = job.fault;
	description_free(&job);
	return rc;
}

int
alter_check(const struct alteration *change, enum fault *fault, struct error *e)
{
	return try_options(change, fault, e) == -1 ? -1 : 0;
}

static const struct job *
alterable(const struct state *state, struct draft *draft, struct error *e)
{
	const struct job *job = job_find(state, draft->id.job);

	if (job == NULL) {
		draft->job.fault = FAULT_JOB;
		error_write(e, "", "there is no such job");
	} else if (draft->id.has_task) {
		error_write(e, "", "the tasks of an array are altered together: name the array");
	} else if (job_live(job) && draft->finished) {
		error_write(e, "", "it has not finished");
	} else if (!job_live(job) && !draft->finished) {
		draft->job.fault = FAULT_FINISHED;
		error_write(e, "", "it has already finished: --requeue would run it again");
	} else if (draft->with_body && job->uid != getuid()) {
		draft->job.fault = FAULT_FORBIDDEN;
		error_write(e, "", "only its owner can change its files and environment");
	} else {
		return job;
	}
	return NULL;
}

/* Applies the options. The notes that they make replace the job's own, but for its dialect. */
static int
apply_options(struct description *job, const struct alteration *change, struct error *e)
{
	const char *notes = job->spec.notes, *after = job->spec.after;
	struct words made;

	job->spec.notes = job->spec.after = NULL;
	if (change->syntax->apply(job, &change->options, e) == -1)
		return -1;
	made = words_split(&job->pool, job->spec.notes != NULL ? job->spec.notes : "", "\n");
	for (size_t i = 0; i < made.count; i++) {
		char *value = made.word[i], *name = strsep(&value, "=");

		if (!same(name, "dialect"))
			note_set(&job->pool, &notes, name, value);
	}
	job->spec.notes = notes;
	if (job->spec.after == NULL)
		job->spec.after = after;
	return 0;
}

static int
rewrite_body(
	struct spool *spool, struct draft *draft, const struct alteration *change, struct error *e)
{
	struct description *job = &draft->job;
	const char *shell = note_get(&job->pool, job->spec.notes, "shell");

	if ((job->body.directory = context_path(job, job->body.directory, e)) == NULL)
		return -1;
	if (change->syntax == &pbs_syntax) {
		pbs_name_files(job);
		job->body.interpreter = shell != NULL ? shell : job->body.interpreter;
	}
	if (body_write(spool, &job->body, &draft->new_body, e) == -1)
		return -1;
	memcpy(draft->old_body.text, job->spec.body, sizeof draft->old_body.text);
	job->spec.body = draft->new_body.text;
	return 0;
}

/* Returns the job as it is, or NULL if the options do not suit it. */
static const struct job *
redescribe(
	struct spool *spool, struct draft *draft, const struct alteration *change, struct error *e)
{
	const struct state *state = &spool->state;
	const struct job *old = alterable(state, draft, e);
	struct description *job = &draft->job;

	if (old == NULL)
		return NULL;
	job->spec = job_spec(state, old);
	job->spec.hold &= !change->requeue;
	submit_heed(job, state);
	if (request_parse(&job->request, &job->pool, job->spec.request, e) == -1 ||
		(draft->with_body &&
			body_read(spool->dir, job->spec.body, old->uid, 0, &job->body, &job->pool,
				e) == -1) ||
		apply_options(job, change, e) == -1 || submit_check(job, state, e) == -1)
		return NULL;
	/* What runs has been admitted, and an operator may take it past its queue's limit. */
	return old->active > 0 || plan_admit(state, &job->spec, e) == 0 ? old : NULL;
}

static int
compose(struct spool *spool, struct draft *draft, const struct alteration *change,
	struct record *record, struct error *e)
{
	const struct job *old = redescribe(spool, draft, change, e);

	if (old == NULL || (draft->with_body && rewrite_body(spool, draft, change, e) == -1))
		return -1;
	draft->job.fault = old->active > 0 ? FAULT_RUNNING : FAULT_OTHER;
	*record = (struct record){ RECORD_ALTER, .job = old->id, .cites = old->stamp,
		.spec = draft->job.spec };
	return 0;
}

static void
report(const struct alteration *change, const struct draft *draft, struct error *why)
{
	error_write(why, why->text, draft->id.has_task ? "job %u.%u" : "job %u", draft->id.job,
		draft->id.task);
	change->refused(change->context, draft->id, draft->job.fault, why);
}

/* Returns whether it must be tried again, since the job was changed meanwhile. */
static bool
conclude(struct spool *spool, const struct alteration *change, struct draft *draft,
	const struct verdict *verdict)
{
	struct error why;

	body_remove(
		spool->dir, (verdict->ruling == ACCEPTED ? draft->old_body : draft->new_body).text);
	if (verdict->ruling == ACCEPTED || verdict->ruling == TOO_LATE)
		return verdict->ruling == TOO_LATE;
	if (verdict->ruling == FORBIDDEN)
		draft->job.fault = FAULT_FORBIDDEN;
	error_write(&why, "", "%s", verdict->why);
	report(change, draft, &why);
	return false;
}

/* Alters these jobs with one append, and adds those to try again to the queue. */
static int
alter_batch(struct spool *spool, const struct alteration *change, bool with_body,
	struct job_id **queue, size_t *queued, size_t first, size_t count, struct error *e)
{
	struct draft *drafts = xcalloc(count, sizeof *drafts);
	struct record *records = xcalloc(count, sizeof *records);
	struct verdict *verdicts = xcalloc(count, sizeof *verdicts);
	struct error why;
	size_t made = 0;
	int rc;

	for (size_t i = 0; i < count; i++) {
		drafts[made] = (struct draft){ (*queue)[first + i], .with_body = with_body };
		if (compose(spool, &drafts[made], change, &records[made], &why) == 0) {
			made++;
			continue;
		}
		report(change, &drafts[made], &why);
		description_free(&drafts[made].job);
	}
	rc = made > 0 ? spool_append(spool, records, made, verdicts, e) : 0;
	for (size_t i = 0; i < made; i++) {
		if (rc == 0 && conclude(spool, change, &drafts[i], &verdicts[i]))
			*PUSH(*queue, *queued) = drafts[i].id;
		description_free(&drafts[i].job);
	}
	free(drafts);
	free(records);
	free(verdicts);
	return rc;
}

/*
 * Requeues a job that the options suit, and holds it in the same append, so that it cannot
 * start before it is altered. Returns whether it now waits for that.
 */
static int
revive(struct spool *spool, const struct alteration *change, bool with_body, struct job_id id,
	struct error *e)
{
	struct record records[] = { { RECORD_REQUEUE, .job = id.job },
		{ RECORD_HOLD, .job = id.job } };
	struct draft draft = { id, .with_body = with_body, .finished = true };
	struct verdict verdicts[COUNT(records)];
	struct error why;
	int rc = redescribe(spool, &draft, change, &why) != NULL;

	if (rc == 1 && spool_append(spool, records, COUNT(records), verdicts, e) == -1)
		rc = -1;
	if (rc == 1 && (rc = verdicts->ruling == ACCEPTED) == 0)
		error_write(&why, "", "%s", verdicts->why);
	if (rc == 0)
		report(change, &draft, &why);
	description_free(&draft.job);
	return rc;
}

int
alter_jobs(struct spool *spool, const struct alteration *change, const struct job_id *ids,
	size_t count, struct error *e)
{
	enum { BATCH_MAX = 1000 };
	struct job_id *queue = NULL;
	size_t queued = 0;
	enum fault fault;
	int with_body = try_options(change, &fault, e), rc = MIN(with_body, 0);

	for (size_t i = 0; i < count && rc == 0; i++) {
		int ready = change->requeue ? revive(spool, change, with_body, ids[i], e) : 1;

		if (ready == 1)
			*PUSH(queue, queued) = ids[i];
		rc = MIN(ready, 0);
	}
	/* An append can wait for only so many files, so each new body gets its own. */
	for (size_t first = 0, batch; first < queued && rc == 0; first += batch) {
		batch = with_body ? 1 : MIN(queued - first, BATCH_MAX);
		rc = alter_batch(spool, change, with_body, &queue, &queued, first, batch, e);
	}
	free(queue);
	return rc;
}
