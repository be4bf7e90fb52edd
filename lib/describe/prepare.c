#include "describe/prepare.h"
#include "base/units.h"
#include "describe/context.h"
#include "describe/doubts.h"
#include "describe/options.h"
#include "describe/pbs.h"
#include "describe/spmd.h"
#include "model/alps.h"
#include "model/job.h"
#include "model/settings.h"

/* Gives the first complaint in full, and names the rest, so that one try shows them all. */
static int
check_unmet(struct description *job, struct error *e)
{
	if (job->unmet.count == 0)
		return 0;
	job->fault = FAULT_RESOURCE;
	return error_set(e, "%s; leave out %s, or have the site list that in %s", job->complaint,
		words_join(&job->pool, &job->unmet, ','), IGNORE_SETTING);
}

static int
settle_queue(struct description *job, const struct state *state, struct error *e)
{
	struct words queues = words_split(&job->pool, setting_text(state, "queues"), ",");
	const char *asked = job->spec.queue ?: queues.word[0];
	int index;

	if (words_has(&queues, asked)) {
		job->spec.queue = asked;
		return 0;
	}
	index = choice_parse("queue", asked, (const char *const *)queues.word, queues.count, e);
	if (index == -1 && !list_has(job->ignored, "queue")) {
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
	struct words each = words_split(&job->pool, job->spec.after, ",");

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
description_check(struct description *job, const struct state *state, struct error *e)
{
	if (check_unmet(job, e) == -1 || settle_queue(job, state, e) == -1 ||
		settle_spmd(job, state, e) == -1 || description_request(job, state, e) == -1 ||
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
description_complete(struct description *job, const struct state *state, struct error *e)
{
	if (job->body.kind == BODY_COMMAND && job->body.arguments.count == 0)
		return error_set(e, "the job has no command to run");
	if (settle_queue(job, state, e) == -1)
		return -1;
	take_queue_defaults(job, state);
	if (description_check(job, state, e) == -1 || context_capture(job, e) == -1 ||
		pbs_complete(job, e) == -1)
		return -1;
	description_doubt(job);
	return 0;
}
