/* A job is turned back into a description, the options are applied, and it is checked anew. */
#include "describe/alter.h"
#include "describe/context.h"
#include "describe/notes.h"
#include "describe/options.h"
#include "describe/pbs.h"
#include "describe/prepare.h"
#include "model/settings.h"
#include "sched/plan.h"

/* One call of alter_jobs. */
struct altering {
	struct spool *spool;
	const struct alteration *change;
	bool with_body;       /* the options change it too */
	struct job_id *queue; /* the jobs to alter, and then those to try again */
	size_t queued;
};

/* One job on its way to an alter record. */
struct draft {
	struct job_id id;
	struct description job;
	struct token old_body, new_body;
	struct error why; /* it is refused */
};

/* Tries the options on an empty description. Returns whether they change the body, or -1. */
static int
try_options(const struct alteration *change, enum fault *fault, struct error *e)
{
	struct description job = { 0 };
	int rc = change->syntax->apply(&job, &change->options, e);
	bool with_body = *description_noted(&job, "join") || *description_noted(&job, "keep") ||
		*description_noted(&job, "shell");

	for (const struct job_option *option = job_options; option->name != NULL && rc == 0;
		option++) {
		if (!description_given(&job, option->name))
			continue;
		with_body |= list_has("output,error,input,chdir,env,umask,spmd", option->name);
		if (list_has(SUBMISSION_ONLY, option->name))
			rc = error_set(e, "--%s is for submission only", option->name);
	}
	if (rc == 0 && job.spec.array != NULL)
		rc = error_set(e, "an array's indices are fixed: only its %%N can be changed");
	if (rc == 0 && (job.export_all || job.body.arguments.count > 0))
		rc = error_set(e, "-V and -F are for submission only");
	*fault = job.fault;
	description_free(&job);
	return rc == 0 ? with_body : -1;
}

int
alter_check(const struct alteration *change, enum fault *fault, struct error *e)
{
	return try_options(change, fault, e) == -1 ? -1 : 0;
}

static int
refuse(struct draft *draft, enum fault fault, const char *why)
{
	draft->job.fault = fault;
	return error_set(&draft->why, "%s", why);
}

static void
report(const struct altering *a, struct draft *draft)
{
	error_write(&draft->why, draft->why.text, draft->id.has_task ? "job %u.%u" : "job %u",
		draft->id.job, draft->id.task);
	a->change->refused(a->change->context, draft->id, draft->job.fault, &draft->why);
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
	made = words_split(&job->pool, job->spec.notes, "\n");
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

/* Describes the job as it would be. finished is whether it is yet to be requeued. */
static int
redescribe(const struct altering *a, struct draft *draft, bool finished)
{
	const struct state *state = &a->spool->state;
	const struct job *old = job_find(state, draft->id.job);
	struct description *job = &draft->job;
	struct error *e = &draft->why;

	if (old == NULL)
		return refuse(draft, FAULT_JOB, "there is no such job");
	if (draft->id.has_task)
		return refuse(draft, FAULT_OTHER,
			"the tasks of an array are altered together: name the array");
	if (job_live(old) && finished)
		return refuse(draft, FAULT_OTHER, "it has not finished");
	if (!job_live(old) && !finished)
		return refuse(draft, FAULT_FINISHED,
			"it has already finished: --requeue would run it again");
	if (a->with_body && old->uid != getuid())
		return refuse(draft, FAULT_FORBIDDEN,
			"only its owner can change its files and environment");
	job->spec = job_spec(state, old);
	job->request = job_request(state, old, &job->pool);
	job->spec.hold &= !a->change->requeue;
	job->ignored = setting_text(state, IGNORE_SETTING);
	if (a->with_body &&
		body_read(a->spool->dir, job->spec.body, old->uid, 0, &job->body, &job->pool, e) ==
			-1)
		return -1;
	if (apply_options(job, a->change, e) == -1 || description_check(job, state, e) == -1)
		return -1;
	if (!dependencies_valid(state, job->spec.after, old->id))
		return refuse(
			draft, FAULT_OTHER, "a job can wait only for earlier jobs, with lower ids");
	/* What runs has been admitted, and an operator may take it past its queue's limit. */
	return old->active > 0 ? 0 : plan_admit(state, &job->spec, e);
}

static int
rewrite_body(const struct altering *a, struct draft *draft)
{
	struct description *job = &draft->job;

	if ((job->body.directory = context_path(job, job->body.directory, &draft->why)) == NULL)
		return -1;
	if (a->change->syntax == &pbs_syntax)
		pbs_settle_body(job);
	if (body_write(a->spool, &job->body, &draft->new_body, &draft->why) == -1)
		return -1;
	memcpy(draft->old_body.text, job->spec.body, sizeof draft->old_body.text);
	job->spec.body = draft->new_body.text;
	return 0;
}

static int
compose(const struct altering *a, struct draft *draft, struct record *record)
{
	const struct job *old = job_find(&a->spool->state, draft->id.job);

	if (redescribe(a, draft, false) == -1 || (a->with_body && rewrite_body(a, draft) == -1))
		return -1;
	/* If the record is refused all the same, this is the likely cause. */
	draft->job.fault = old->active > 0 ? FAULT_RUNNING : FAULT_OTHER;
	*record = (struct record){ RECORD_ALTER, .job = old->id, .cites = old->stamp,
		.spec = draft->job.spec };
	return 0;
}

/* Too late means that the job was changed meanwhile, so it is tried again. */
static void
conclude(struct altering *a, struct draft *draft, const struct verdict *verdict)
{
	body_remove(a->spool->dir,
		(verdict->ruling == ACCEPTED ? draft->old_body : draft->new_body).text);
	if (verdict->ruling == TOO_LATE) {
		*PUSH(a->queue, a->queued) = draft->id;
	} else if (verdict->ruling != ACCEPTED) {
		refuse(draft, verdict->ruling == FORBIDDEN ? FAULT_FORBIDDEN : draft->job.fault,
			verdict->why);
		report(a, draft);
	}
}

/* Alters these jobs of the queue with one append. */
static int
alter_batch(struct altering *a, size_t first, size_t count, struct error *e)
{
	struct pool pool = { 0 };
	struct draft *drafts = pool_alloc(&pool, count, sizeof *drafts);
	struct record *records = pool_alloc(&pool, count, sizeof *records);
	struct verdict *verdicts = pool_alloc(&pool, count, sizeof *verdicts);
	size_t made = 0;
	int rc;

	for (size_t i = 0; i < count; i++) {
		drafts[made] = (struct draft){ .id = a->queue[first + i] };
		if (compose(a, &drafts[made], &records[made]) == 0) {
			made++;
			continue;
		}
		report(a, &drafts[made]);
		description_free(&drafts[made].job);
	}
	rc = made > 0 ? spool_append(a->spool, records, made, verdicts, e) : 0;
	for (size_t i = 0; i < made; i++) {
		if (rc == 0)
			conclude(a, &drafts[i], &verdicts[i]);
		description_free(&drafts[i].job);
	}
	pool_free(&pool);
	return rc;
}

/*
 * Requeues a job that the options suit, and holds it in the same append, so that it cannot
 * start before it is altered. It then joins the queue.
 */
static int
revive(struct altering *a, struct job_id id, struct error *e)
{
	struct record records[] = { { RECORD_REQUEUE, .job = id.job },
		{ RECORD_HOLD, .job = id.job } };
	struct verdict verdicts[COUNT(records)];
	struct draft draft = { .id = id };
	int suited = redescribe(a, &draft, true);

	description_free(&draft.job);
	if (suited == 0 && spool_append(a->spool, records, COUNT(records), verdicts, e) == -1)
		return -1;
	if (suited == 0 && verdicts->ruling != ACCEPTED)
		suited = refuse(&draft, FAULT_OTHER, verdicts->why);
	if (suited == 0)
		*PUSH(a->queue, a->queued) = id;
	else
		report(a, &draft);
	return 0;
}

int
alter_jobs(struct spool *spool, const struct alteration *change, const struct job_id *ids,
	size_t count, struct error *e)
{
	enum { BATCH_MAX = 1000 };
	enum fault fault;
	int with_body = try_options(change, &fault, e), rc = MIN(with_body, 0);
	struct altering a = { spool, change, .with_body = with_body };

	for (size_t i = 0; i < count && rc == 0; i++)
		if (change->requeue)
			rc = revive(&a, ids[i], e);
		else
			*PUSH(a.queue, a.queued) = ids[i];
	/* An append can wait for only so many files, so each new body gets its own. */
	for (size_t first = 0, batch; first < a.queued && rc == 0; first += batch) {
		batch = a.with_body ? 1 : MIN(a.queued - first, BATCH_MAX);
		rc = alter_batch(&a, first, batch, e);
	}
	free(a.queue);
	return rc;
}
