#include <ctype.h>
#include <inttypes.h>

#include "client/act.h"
#include "pbs/pbs.h"

enum pbs_code
pbs_error(struct error *e, enum pbs_code code, const char *subject)
{
	static const char *const words[] = {
		[PBS_FAILED] = "illegally formed job identifier:",
		[PBS_FINISHED] = "Job has finished",
		[PBS_UNKNOWN_JOB] = "Unknown Job Id",
		[PBS_FORBIDDEN] = "Unauthorized Request",
		[PBS_BAD_VALUE] = "Illegal attribute or resource value",
		[PBS_RUNNING] = "Cannot modify attribute while job running",
		[PBS_BAD_STATE] = "Request invalid for state of job",
		[PBS_UNKNOWN_QUEUE] = "Unknown queue",
		[PBS_UNKNOWN_RESOURCE] = "Unknown resource",
	};

	error_write(e, "", "%s %s", words[code], subject);
	return code;
}

enum pbs_code
pbs_fault(struct error *e, enum fault fault, const struct error *why)
{
	static const enum pbs_code codes[] = {
		[FAULT_VALUE] = PBS_BAD_VALUE,
		[FAULT_RESOURCE] = PBS_UNKNOWN_RESOURCE,
		[FAULT_QUEUE] = PBS_UNKNOWN_QUEUE,
		[FAULT_JOB] = PBS_UNKNOWN_JOB,
		[FAULT_FINISHED] = PBS_FINISHED,
		[FAULT_RUNNING] = PBS_RUNNING,
		[FAULT_FORBIDDEN] = PBS_FORBIDDEN,
	};
	char *subject;

	if (fault == FAULT_OTHER) {
		*e = *why;
		return PBS_FAILED;
	}
	subject = xasprintf("(%s)", why->text);
	pbs_error(e, codes[fault], subject);
	free(subject);
	return codes[fault];
}

struct short_text
pbs_id(const struct state *state, struct job_id id)
{
	const struct job *job = job_find(state, id.job);
	struct short_text out;

	if (id.has_task)
		snprintf(out.text, sizeof out.text, "%u[%u]." PBS_SERVER, id.job, id.task);
	else
		snprintf(out.text, sizeof out.text, "%u%s." PBS_SERVER, id.job,
			job != NULL && job->array != 0 ? "[]" : "");
	return out;
}

enum pbs_code
pbs_ids_parse(struct ids *ids, const char *text, struct error *e)
{
	char *bare = xstrdup(text), *server = bare + strcspn(bare, ".@");
	int rc;

	/* 7.3 is a task to creel, and must not be taken for all of array 7. */
	if (*server != '.' || server[1 + strspn(server + 1, DIGITS)] != '\0')
		*server = '\0';
	rc = isdigit((unsigned char)*bare) ? ids_parse(ids, bare, e) : -1;
	free(bare);
	return rc == 0 ? PBS_OK : pbs_error(e, PBS_FAILED, text);
}

enum pbs_code
pbs_find(const struct state *state, struct job_id id, struct target *target, struct error *e)
{
	if (target_find(state, id, target, e) == 0)
		return PBS_OK;
	return pbs_error(e, PBS_UNKNOWN_JOB, pbs_id(state, id).text);
}

char
pbs_plain_state(enum job_state state)
{
	return "QHREF"[MIN(state, JOB_DONE)];
}

char
pbs_state(const struct state *state, const struct target *target, usec_t now)
{
	const struct job *job = target->job;
	enum job_state current = target_state(state, target);

	if (job_state_final(current))
		return target->id.has_task ? 'X' : 'F';
	if (target->array && (job->active > 0 || (job->started != 0 && !job->held)))
		return 'B';
	if (target->run != NULL)
		return run_going(target->run) ? 'R' : 'E';
	if (job->held || (job->after != 0 && job_dependencies(state, job, NULL) != AFTER_MET))
		return 'H';
	return job->begin > now ? 'W' : 'Q';
}

struct short_text
pbs_duration(usec_t span)
{
	struct short_text out;

	snprintf(out.text, sizeof out.text, "%02" PRId64 ":%02d:%02d", span / HOUR,
		(int)(span % HOUR / MINUTE), (int)(span % MINUTE / SECOND));
	return out;
}

struct short_text
pbs_size(uint64_t bytes)
{
	uint64_t unit = KIB;

	while (bytes / unit >= 10000)
		unit *= KIB;
	return size_text(bytes - bytes % unit);
}

struct short_text
pbs_time(usec_t when)
{
	return time_in_form(when, "%a %b %e %T %Y");
}

struct acting {
	const struct state *state;
	enum pbs_code ignored, last;
	teller *complain;
};

static void
refused(void *context, struct job_id id, enum ruling ruling, const struct error *native)
{
	struct acting *acting = context;
	const struct state *state = acting->state;
	struct target target;
	struct error why;
	enum pbs_code code = pbs_find(state, id, &target, &why);

	(void)native;
	if (code == PBS_OK && ruling == FORBIDDEN)
		code = PBS_FORBIDDEN;
	else if (code == PBS_OK && job_state_final(target_state(state, &target)))
		code = PBS_FINISHED;
	else if (code == PBS_OK && ruling != TOO_LATE)
		code = PBS_BAD_STATE;
	/* What is left is a job that is just ending by itself. */
	if (code == PBS_OK || code == acting->ignored)
		return;
	acting->last = pbs_error(&why, code, pbs_id(state, id).text);
	acting->complain("%s", why.text);
}

enum pbs_code
pbs_act(struct spool *spool, const struct record *model, const struct ids *ids,
	enum pbs_code ignored, teller *complain)
{
	struct acting acting = { &spool->state, ignored, PBS_OK, complain };
	struct error e;

	if (jobs_act(spool, model, ids, refused, &acting, &e) == 0)
		return acting.last;
	complain("%s", e.text);
	return PBS_FAILED;
}
