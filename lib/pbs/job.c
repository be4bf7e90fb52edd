#include <inttypes.h>

#include "model/request.h"
#include "node/dialect.h"
#include "pbs/job.h"
#include "spool/output.h"

/* Exit_status, where it is not the script's own. */
enum {
	EXIT_NOT_STARTED = -1,
	EXIT_MEMORY = -27,
	EXIT_CPU_TIME = -28,
	EXIT_WALLTIME = -29,
	EXIT_SIGNAL_BASE = 256
};

void
pbs_exec_host(struct buf *out, const struct state *state, const struct target *target)
{
	const struct run *run = target->run;
	struct pool pool = { 0 };
	struct words names =
		words_split(&pool, run != NULL ? state_text(state, run->nodes) : "", ",");

	for (size_t i = 0; run != NULL && i < names.count; i++) {
		const struct node *node = node_find(state, names.word[i]);
		const struct share *share = run_share(state, run, node_row(state, node));
		/* Of a run that has ended only the total is kept. */
		uint32_t cores = share != NULL ? share->cores : names.count == 1 ? run->cores : 0;

		buf_printf(out, "%s%s/0", i > 0 ? "+" : "", names.word[i]);
		if (cores > 1)
			buf_printf(out, "*%u", cores);
	}
	pool_free(&pool);
}

usec_t
pbs_comment(struct buf *out, struct pbs_view *view, const struct target *target)
{
	const struct state *state = &view->spool->state;
	struct buf why = { 0 };
	usec_t start = target_explain(&view->explainer, state, target, &why);

	if (target_started(target) != 0)
		buf_printf(out, "Job run at %s%s", pbs_time(target_started(target)).text,
			why.length > 0 ? "; " : "");
	else if (why.length > 0)
		buf_puts(out, "Not Running: ");
	buf_puts(out, buf_text(&why));
	buf_free(&why);
	return start;
}

void
pbs_view_free(struct pbs_view *view)
{
	plan_free(&view->explainer.plan);
	people_free(&view->people);
}

static void
add_time(struct attributes *attributes, const char *name, usec_t when)
{
	if (when != 0)
		attribute_text(attributes, name, pbs_time(when).text);
}

static void
add_duration(struct attributes *attributes, const char *name, usec_t span)
{
	attribute_printf(attributes, name, "%s", pbs_duration(span).text);
}

static void
add_use(struct attributes *attributes, const struct pbs_view *view, const struct target *target)
{
	const struct state *state = &view->spool->state;
	struct result use;

	if (target_use(state, target, &use)) {
		add_duration(attributes, "resources_used.cput", use.cpu_time);
		attribute_printf(
			attributes, "resources_used.mem", "%" PRIu64 "kb", use.peak_mem / KIB);
	}
	attribute_printf(attributes, "resources_used.ncpus", "%u", target->run->cores);
	add_duration(
		attributes, "resources_used.walltime", target_elapsed(state, target, view->now));
}

static void
add_placement(struct attributes *attributes, const struct state *state, const struct target *target)
{
	struct buf text = { 0 };

	pbs_exec_host(&text, state, target);
	attribute_buf(attributes, "exec_host", &text);
	EACH_SHARE_OF (share, state, target->run)
		if (share->leaving == 0)
			buf_printf(&text, "%s(%s:ncpus=%u)", text.length > 0 ? "+" : "",
				node_name(state, share->node), share->cores);
	attribute_buf(attributes, "exec_vnode", &text);
}

static void
add_resources(struct attributes *attributes, const struct state *state, const struct target *target)
{
	const struct job *job = target->job;
	struct amounts amounts = target_amounts(state, target);
	struct request request = job_request(state, job, &attributes->pool);
	struct buf text = { 0 };
	usec_t cpu_limit = dialect_cpu_limit(state, job);
	uint32_t ranks = 0;

	for (size_t i = 0; i < request.term_count; i++)
		ranks += request.terms[i].count * request.terms[i].ranks;
	if (cpu_limit > 0)
		add_duration(attributes, "Resource_List.cput", cpu_limit);
	if (amounts.mem > 0)
		attribute_printf(
			attributes, "Resource_List.mem", "%s", size_text(amounts.mem).text);
	if ((ranks = MAX(ranks, request.topology.processes)) > 0)
		attribute_printf(attributes, "Resource_List.mpiprocs", "%u", ranks);
	attribute_printf(attributes, "Resource_List.ncpus", "%u", amounts.cores);
	if (amounts.gpus > 0)
		attribute_printf(attributes, "Resource_List.ngpus", "%u", amounts.gpus);
	attribute_printf(attributes, "Resource_List.nodect", "%u", amounts.nodes);
	place_format(&text, &request);
	attribute_buf(attributes, "Resource_List.place", &text);
	select_format(&text, &request);
	attribute_printf(attributes, "Resource_List.select", "%s", buf_text(&text));
	buf_free(&text);
	if (job->limit > 0)
		add_duration(attributes, "Resource_List.walltime", job->limit);
}

/* Only what qsub itself set: the rest of an environment does not belong in a status report. */
static void
add_variables(struct attributes *attributes, const struct spool *spool, const struct job *job)
{
	struct words variables = { 0 };
	struct buf text = { 0 };
	struct error ignored;
	struct body body;

	if (job->uid != getuid() ||
		body_read(spool->dir, state_text(&spool->state, job->body), job->uid, 1, &body,
			&attributes->pool, &ignored) == -1)
		return;
	for (size_t i = 0; i < body.environment.count; i++) {
		if (text_after(body.environment.word[i], "PBS_O_") != NULL) {
			words_add(&variables, &attributes->pool, body.environment.word[i]);
			buf_join(&text, ',', body.environment.word[i]);
		}
	}
	attribute_items(attributes, "Variable_List", ATTRIBUTE_MAP, text.data, variables);
	buf_free(&text);
}

static void
add_notes(struct attributes *attributes, const struct state *state, const struct target *target)
{
	static const struct {
		const char *attribute, *note, *fallback;
		bool path;
	} list[] = {
		{ "Account_Name", "account", NULL, false },
		{ "Error_Path", "error", NULL, true },
		{ "Join_Path", "join", "n", false },
		{ "Keep_Files", "keep", "n", false },
		{ "Mail_Points", "mail", "n", false },
		{ "Mail_Users", "mail_to", NULL, false },
		{ "Output_Path", "output", NULL, true },
		{ "Shell_Path_List", "shell", NULL, false },
		{ "project", "project", "_pbs_project_default", false },
	};
	const struct job *job = target->job;
	const char *notes = state_text(state, job->notes);
	struct pool *pool = &attributes->pool;
	const char *host = note_get(pool, notes, "host");

	for (size_t i = 0; i < COUNT(list); i++) {
		const char *value = note_get(pool, notes, list[i].note);
		const char *task = value != NULL && target->array ? strstr(value, "%a") : NULL;

		if (task != NULL && list[i].path)
			value = pool_printf(
				pool, "%.*s^array_index^%s", (int)(task - value), value, task + 2);
		if (value != NULL && list[i].path)
			value = pool_printf(pool, "%s:%s", host ?: PBS_SERVER,
				output_expand(pool, value, job->id, target->id.task,
					state_text(state, job->name)));
		attribute_text(attributes, list[i].attribute, value ?: list[i].fallback);
	}
}

static void
add_dependencies(struct attributes *attributes, const struct state *state, const struct job *job)
{
	static const char *const kinds[][2] = { { "any:", "afterany" }, { "ok:", "afterok" },
		{ "fail:", "afternotok" }, { "start:", "after" } };
	const char *after = state_text(state, job->after);
	struct words items = words_split(&attributes->pool, after, ",");
	struct buf text = { 0 };
	struct job_id id;

	for (size_t i = 0; i < items.count; i++) {
		const char *started = text_after(items.word[i], "start:");

		/* qsub makes afterany of two conditions. */
		if (started != NULL &&
			list_has(after, pool_printf(&attributes->pool, "any:%s", started)))
			continue;
		for (size_t kind = 0; kind < COUNT(kinds); kind++) {
			const char *at = text_after(items.word[i], kinds[kind][0]);

			if (at != NULL && job_id_scan(&at, &id))
				buf_printf(&text, "%s%s:%s", text.length > 0 ? "," : "",
					kinds[kind][1], pbs_id(state, id).text);
		}
	}
	attribute_buf(attributes, "depend", &text);
}

static void
add_array(struct attributes *attributes, const struct state *state, const struct target *target)
{
	const struct job *job = target->job;

	if (target->id.has_task) {
		attribute_text(attributes, "array_id",
			pbs_id(state, (struct job_id){ .job = job->id }).text);
		attribute_printf(attributes, "array_index", "%u", target->id.task);
	} else if (target->array) {
		attribute_text(attributes, "array", "True");
		attribute_printf(attributes, "array_state_count",
			"Queued:%u Running:%u Exiting:0 Expired:%u", job->waiting, job->active,
			job->tasks - job->waiting - job->active);
		attribute_text(
			attributes, "array_indices_submitted", state_text(state, job->array));
	}
}

static void
add_end(struct attributes *attributes, const struct state *state, const struct target *target)
{
	const struct run *run = target->run;
	enum job_state end = target_state(state, target);
	const char *reason = target_end_reason(state, target);
	int status = target_status(state, target);

	add_time(attributes, "obittime", target_ended(target));
	if (target_started(target) == 0)
		return;
	if (target->array)
		status = end != JOB_DONE;
	else if (end == JOB_TIMEOUT)
		status = EXIT_WALLTIME;
	else if (!run->result.ran || end == JOB_LOST)
		status = EXIT_NOT_STARTED;
	else if (end == JOB_FAILED && strstr(reason, OVER_MEMORY) != NULL)
		status = EXIT_MEMORY;
	else if (end == JOB_FAILED && strstr(reason, OVER_CPU_TIME) != NULL)
		status = EXIT_CPU_TIME;
	else if (run->result.signal != 0 || end == JOB_CANCELLED)
		status = EXIT_SIGNAL_BASE + status % 128;
	attribute_printf(attributes, "Exit_status", "%d", status);
}

const char *
pbs_hold_type(const struct pbs_view *view, const struct target *target)
{
	if (target->job->held)
		return "u";
	return pbs_state(&view->spool->state, target, view->now) == 'H' ? "s" : "n";
}

void
pbs_job_wishes(
	struct attributes *attributes, const struct pbs_view *view, const struct target *target)
{
	const struct state *state = &view->spool->state;
	const struct job *job = target->job;

	attribute_text(attributes, "Hold_Types", pbs_hold_type(view, target));
	add_notes(attributes, state, target);
	attribute_printf(attributes, "Priority", "%d", job->priority);
	attribute_text(attributes, "Rerunable", job->rerun ? "True" : "False");
	add_resources(attributes, state, target);
}

void
pbs_job_attributes(
	struct attributes *attributes, struct pbs_view *view, const struct target *target)
{
	const struct state *state = &view->spool->state;
	const struct job *job = target->job;
	const char *host = note_get(&attributes->pool, state_text(state, job->notes), "host");
	char letter = pbs_state(state, target, view->now);
	bool ended = letter == 'F' || letter == 'X';
	struct buf comment = { 0 };

	attribute_text(attributes, "Job_Name", state_text(state, job->name));
	attribute_printf(attributes, "Job_Owner", "%s@%s", people_name(&view->people, job->uid),
		host ?: PBS_SERVER);
	if (target->run != NULL)
		add_use(attributes, view, target);
	attribute_printf(attributes, "job_state", "%c", letter);
	attribute_text(attributes, "queue", job_queue(state, job));
	attribute_text(attributes, "server", PBS_SERVER);
	add_time(attributes, "ctime", job->submitted);
	add_dependencies(attributes, state, job);
	if (target->run != NULL)
		add_placement(attributes, state, target);
	add_time(attributes, "Execution_Time", job->begin);
	add_time(attributes, "mtime",
		ended ? target_ended(target) : MAX(job->queued, target_started(target)));
	add_time(attributes, "qtime", job->queued);
	pbs_job_wishes(attributes, view, target);
	add_time(attributes, "stime", target_started(target));
	if (view->variables)
		add_variables(attributes, view->spool, job);
	add_time(attributes, "estimated.start_time", pbs_comment(&comment, view, target));
	attribute_buf(attributes, "comment", &comment);
	if (ended)
		add_end(attributes, state, target);
	add_array(attributes, state, target);
}
