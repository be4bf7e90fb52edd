#include <errno.h>
#include <xxhash.h>

#include "base/program.h"
#include "base/units.h"
#include "describe/context.h"
#include "describe/notes.h"
#include "describe/pbs.h"
#include "describe/resources.h"
#include "describe/spmd.h"
#include "describe/submit.h"
#include "model/alps.h"
#include "model/job.h"
#include "model/settings.h"
#include "sched/plan.h"
#include "spool/lease.h"

int
submit_open(struct spool *spool, struct error *e)
{
	if (spool_open(spool, e) == 0)
		return 0;
	if (errno != ENOENT)
		return -1;
	if (program_run((char *[]){ program_path(&spool->conf.pool, "creel-init"), NULL }, e) == -1)
		return error_wrap(e, "there is no spool, and none could be made");
	spool_close(spool);
	return spool_open(spool, e);
}

void
submit_heed(struct description *job, const struct state *state)
{
	const char *list = setting_text(state, IGNORE_SETTING);

	job->ignored = list != NULL ? pool_strdup(&job->pool, list) : NULL;
}

/* Gives the first complaint in full, and names the rest, so that one try shows them all. */
static int
check_unmet(struct description *job, const struct state *state, struct error *e)
{
	const char *first = NULL;
	struct buf names = { 0 };

	for (size_t i = 0; i < job->unmet_count && names.length < sizeof e->text; i++) {
		const struct unmet *unmet = &job->unmet[i];

		if (site_ignores(state, unmet->name) || list_has(names.data, unmet->name))
			continue;
		first = first != NULL ? first : unmet->complaint;
		buf_join(&names, ',', unmet->name);
	}
	if (first == NULL)
		return 0;
	job->fault = FAULT_RESOURCE;
	return error_set(e, "%s; leave out %s, or have the site list that in %s", first,
		buf_keep(&names, &job->pool), IGNORE_SETTING);
}

static int
settle_queue(struct description *job, const struct state *state, struct error *e)
{
	struct words queues = words_split(&job->pool, setting_text(state, "queues"), ",");
	const char *asked = job->spec.queue;
	int index = 0;

	if (asked != NULL && list_has(setting_text(state, "queues"), asked))
		return 0;
	if (asked != NULL)
		index = choice_parse(
			"queue", asked, (const char *const *)queues.word, queues.count, e);
	if (index == -1 && !site_ignores(state, "queue")) {
		job->fault = FAULT_QUEUE;
		return -1;
	}
	job->spec.queue = queues.word[MAX(index, 0)];
	return 0;
}

static int
settle_spmd(struct description *job, const struct state *state, struct error *e)
{
	struct spmd spmd;

	if (job->body.spmd == NULL)
		return 0;
	if (spmd_resolve(state, job->body.spmd, &spmd, e) == -1)
		return -1;
	if (spmd.kind == SPMD_SINGLE)
		job->body.spmd = NULL;
	else if (alps_configured(state))
		return error_set(e, "--spmd %s cannot reach nodes that ALPS runs; use aprun",
			job->body.spmd);
	if (job->spec.each_node && spmd.kind != SPMD_SINGLE)
		return error_set(e,
			"--each-node and --spmd %s are two ways to start a job: choose one",
			job->body.spmd);
	return 0;
}

static int
check_dependencies(struct description *job, const struct state *state, struct error *e)
{
	struct words each = words_split(&job->pool, job->spec.after ? job->spec.after : "", ",");

	for (size_t i = 0; i < each.count; i++) {
		if (dependencies_valid(state, each.word[i], UINT32_MAX))
			continue;
		job->fault = FAULT_JOB;
		return error_set(
			e, "there is no job %s to wait for", strchr(each.word[i], ':') + 1);
	}
	return 0;
}

static int
check_flow(const struct description *job, struct error *e)
{
	const struct spec *spec = &job->spec;

	if (description_given(job, "array") && empty(spec->array))
		return error_set(e, "--array names no tasks: give indices too, such as 1-100%%10");
	if (description_given(job, "warn") && spec->limit == 0)
		return error_set(e, "--warn counts back from the time limit: give --time too");
	if (description_given(job, "warn") && spec->warn_before > spec->limit)
		return error_set(e, "--warn %s before a limit of %s would come before the start",
			duration_text(spec->warn_before).text, duration_text(spec->limit).text);
	if (spec->offers != OFFERS_NONE && job->request.max_nodes == 0)
		return error_set(e, "--offers needs a range to move in, such as --nodes 1-4");
	return 0;
}

int
submit_check(struct description *job, const struct state *state, struct error *e)
{
	if (check_unmet(job, state, e) == -1 || settle_queue(job, state, e) == -1 ||
		settle_spmd(job, state, e) == -1 || resources_settle(job, state, e) == -1 ||
		check_flow(job, e) == -1)
		return -1;
	return check_dependencies(job, state, e);
}

static void
take_queue_defaults(struct description *job, const struct state *state)
{
	const char *queue = job->spec.queue;
	int64_t usual = queue_number(state, queue, "default_time");

	if (!description_given(job, "time"))
		job->spec.limit =
			MAX(usual != -1 ? usual : queue_number(state, queue, "max_time"), 0);
	if (job->body.spmd == NULL && !job->spec.each_node)
		job->body.spmd = queue_text(state, queue, "spmd");
	if (job->body.spmd != NULL)
		job->body.spmd = pool_strdup(&job->pool, job->body.spmd);
}

int
submit_prepare(struct description *job, const struct state *state, struct error *e)
{
	if (job->body.kind == BODY_COMMAND && job->body.arguments.count == 0)
		return error_set(e, "the job has no command to run");
	if (settle_queue(job, state, e) == -1)
		return -1;
	take_queue_defaults(job, state);
	if (submit_check(job, state, e) == -1 || context_capture(job, e) == -1 ||
		pbs_complete(job, e) == -1)
		return -1;
	return plan_admit(state, &job->spec, e);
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
warn_of_lost_mail(struct description *job, const struct conf *conf)
{
	const char *points = note_get(&job->pool, job->spec.notes, "mail");
	const char *program = conf->sendmail;

	if (points != NULL && strpbrk(points, "abef") != NULL && access(program, X_OK) == -1)
		words_add(&job->warnings, &job->pool,
			pool_printf(&job->pool, "this host has no %s, so mail may not be sent",
				program));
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
		if (submit_prepare(job, &spool->state, e) == -1 ||
			body_write(spool, &job->body, &token, e) == -1)
			return -1;
		warn_of_lost_mail(job, &spool->conf);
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
