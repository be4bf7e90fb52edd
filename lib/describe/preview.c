/* What --dry-run shows: the description in full, and where its ranks would go. */
#include <stdio.h>

#include "base/units.h"
#include "describe/notes.h"
#include "describe/prepare.h"
#include "describe/submit.h"
#include "sched/plan.h"
#include "sched/topology.h"

enum { VALUE_COLUMN = 14 };

static void
add_text(struct buf *out, const char *name, const char *value)
{
	text_labelled(out, VALUE_COLUMN, name, value);
}

static void
add_number(struct buf *out, const char *name, int64_t number)
{
	struct short_text digits;

	snprintf(digits.text, sizeof digits.text, "%jd", (intmax_t)number);
	add_text(out, name, number != 0 ? digits.text : "");
}

/* Adds the value, and empties it for the next. */
static void
add_built(struct buf *out, const char *name, struct buf *value)
{
	add_text(out, name, value->data);
	buf_free(value);
}

static void
add_command(struct buf *out, const struct body *body)
{
	struct buf value = { 0 };

	if (body->kind != BODY_COMMAND)
		buf_printf(&value, "%zu bytes", body->script_length);
	add_built(out, body->kind == BODY_LINES ? "lines" : "script", &value);
	for (size_t i = 0; i < body->arguments.count; i++) {
		buf_join(&value, ' ', "");
		text_shell_word(&value, body->arguments.word[i]);
	}
	add_built(out, body->kind == BODY_COMMAND ? "command" : "arguments", &value);
	add_text(out, "directory", body->directory);
	add_text(out, "input", body->input);
	add_text(out, "output", body->output);
	add_text(out, "error", body->error);
	add_text(out, "spmd", body->spmd ?: "single");
}

static void
add_request(struct buf *out, const struct request *request)
{
	struct request_size size = request_size(request);
	struct buf value = { 0 };

	if (request->terms->count > 0)
		select_format(&value, request);
	add_built(out, "select", &value);
	place_format(&value, request);
	add_built(out, "place", &value);
	if (request->by_node && request->terms->count > 0)
		buf_printf(&value, size.max_nodes > size.min_nodes ? "%u-%u" : "%u", size.min_nodes,
			size.max_nodes);
	add_built(out, "nodes", &value);
	add_number(out, "total-cores", size.cores);
	if (request->terms->count == 0) {
		add_number(out, "cores", request->terms->cores);
		add_number(out, "gpus", request->terms->gpus);
		add_text(
			out, "mem", request->terms->mem ? size_text(request->terms->mem).text : "");
	}
	add_text(out, "mem-per-core",
		request->mem_per_core ? size_text(request->mem_per_core).text : "");
	add_number(out, "processes", request->topology.processes);
	add_number(out, "per-machine", request->topology.per_machine);
	add_number(out, "per-slot", request->topology.per_slot);
	add_number(out, "per-core", request->topology.per_core);
	add_number(out, "threads", request->topology.threads);
	add_text(out, "order", request->topology.cyclic ? "cyclic" : "");
}

static void
add_flow(struct buf *out, const struct spec *spec)
{
	static const char *const offers[] = { [OFFERS_ASK] = "ask", [OFFERS_ACCEPT] = "accept" };
	struct buf value = { 0 };

	add_text(out, "time", spec->limit ? duration_text(spec->limit).text : "none");
	if (spec->array != NULL)
		buf_printf(&value, spec->throttle ? "%s%%%u" : "%s", spec->array, spec->throttle);
	add_built(out, "array", &value);
	add_text(out, "after", spec->after);
	add_text(out, "begin", spec->begin ? time_text(spec->begin).text : "");
	if (spec->warn_signal != 0)
		buf_printf(&value, "%s@%s", signal_text(spec->warn_signal).text,
			duration_text(spec->warn_before).text);
	add_built(out, "warn", &value);
	add_number(out, "priority", spec->priority);
	add_text(out, "hold", spec->hold ? "true" : "");
	add_text(out, "rerun", spec->rerun ? "true" : "");
	add_text(out, "offers", offers[spec->offers]);
	add_text(out, "each-node", spec->each_node ? "true" : "");
	add_text(out, "key", spec->key);
}

static void
add_notes(struct buf *out, const char *notes)
{
	static const char *const names[] = { "cput", "account", "project", "mail", "mail_to" };
	struct pool pool = { 0 };

	for (size_t i = 0; i < COUNT(names); i++)
		add_text(out, names[i], note_get(&pool, notes, names[i]));
	pool_free(&pool);
}

static void
add_placement(struct buf *out, const struct description *job, const struct state *state,
	struct placer *placer)
{
	struct view *idle = view_new(placer);
	struct placement placement;
	struct pool pool = { 0 };
	struct ask ask = { shape_of(placer, job->spec.request, job->spec.queue), .view = idle };

	view_idle(idle);
	if (place(placer, &ask, &placement)) {
		struct layout layout = topology_layout(
			state, &job->request, placement.shares, placement.count, &pool);

		add_text(out, "pset", placement.pset);
		buf_puts(out, "\nOn an idle cluster:\n");
		topology_draw(out, state, &layout);
	} else {
		buf_puts(out, "\nNo node has said yet what it has, so its place is not known.\n");
	}
	pool_free(&pool);
}

int
submit_preview(struct buf *out, struct description *job, const struct state *state, struct error *e)
{
	struct placer *placer = placer_new(state);
	int rc = description_complete(job, state, e);

	if (rc == 0 && (rc = plan_admit_by(placer, state, &job->spec, e)) == 0) {
		add_text(out, "name", job->spec.name);
		add_text(out, "queue", job->spec.queue);
		add_command(out, &job->body);
		add_request(out, &job->request);
		add_flow(out, &job->spec);
		add_notes(out, job->spec.notes);
		add_placement(out, job, state, placer);
	}
	placer_free(placer);
	return rc;
}
