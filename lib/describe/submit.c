#include <errno.h>
#include <xxhash.h>

#include "base/program.h"
#include "describe/prepare.h"
#include "describe/submit.h"
#include "model/job.h"
#include "model/settings.h"
#include "sched/plan.h"
#include "spool/lease.h"

static int
make_spool(struct spool *spool, struct pool *pool, struct error *e)
{
	spool_close(spool);
	if (program_run((char *[]){ program_path(pool, "creel-init"), NULL }, e) == -1)
		return error_wrap(e, "there is no spool, and none could be made");
	return spool_open_writer(spool, e);
}

int
submit_open(struct spool *spool, struct description *job, struct error *e)
{
	if (spool_open_writer(spool, e) == -1 &&
		(errno != ENOENT || make_spool(spool, &job->pool, e) == -1))
		return -1;
	job->ignored = pool_strdup(&job->pool, setting_text(&spool->state, IGNORE_SETTING) ?: "");
	return 0;
}

static uint64_t
hash_text(const char *text, uint64_t hash)
{
	return XXH64(text, text != NULL ? strlen(text) + 1 : 0, hash);
}

static uint64_t
command_digest(const struct description *job)
{
	uint64_t hash = XXH64(job->body.script, job->body.script_length, job->body.kind);

	for (size_t i = 0; i < job->body.arguments.count; i++)
		hash = hash_text(job->body.arguments.word[i], hash);
	return hash_text(job->spec.array, hash);
}

static void
warn_of_lost_mail(struct description *job, const char *sendmail)
{
	if (strpbrk(description_noted(job, "mail"), "abef") != NULL && access(sendmail, X_OK) == -1)
		description_warn(job, "this host has no %s, so mail may not be sent", sendmail);
}

int
submit(struct spool *spool, struct description *job, uint32_t *id, struct error *e)
{
	struct record record = { .type = RECORD_SUBMIT };
	const char *key = job->spec.key;
	const struct job *earlier = key != NULL ? job_find_key(&spool->state, getuid(), key) : NULL;
	struct token token = { 0 };
	struct verdict verdict;

	/* A repeat is appended too: the first try may have died before its record was durable. */
	if (earlier != NULL) {
		record.spec = job_spec(&spool->state, earlier);
	} else {
		if (description_complete(job, &spool->state, e) == -1 ||
			plan_admit(&spool->state, &job->spec, e) == -1 ||
			body_write(spool, &job->body, &token, e) == -1)
			return -1;
		warn_of_lost_mail(job, spool->conf.sendmail);
		record.spec = job->spec;
		record.spec.body = token.text;
	}
	record.spec.digest = key != NULL ? command_digest(job) : 0;
	if (spool_append(spool, &record, 1, &verdict, e) == -1)
		return -1;
	*id = verdict.id;
	if (verdict.ruling != ACCEPTED)
		body_remove(spool->dir, token.text);
	if (verdict.ruling == ACCEPTED || verdict.ruling == REPEATED)
		return 0;
	if (key != NULL && (earlier = job_find_key(&spool->state, getuid(), key)) != NULL)
		return error_set(e,
			"the key '%s' is that of job %u, whose command differs: use another", key,
			earlier->id);
	return error_set(e, "the job is refused: %s", verdict.why);
}

bool
submit_stranded(const struct spool *spool, uint32_t id, struct error *advice)
{
	if (cluster_running(spool))
		return false;
	error_write(advice,
		spool->shared ? "ask its operators to start creel-noded"
			      : "start one with 'creel-local start'",
		"job %u is queued, but no cluster is running", id);
	return true;
}
