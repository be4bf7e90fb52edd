#include "model/record.h"
#include "base/text.h"
#include "model/field.h"

static const char *const type_names[RECORD_TYPES] = {
	[RECORD_SPOOL] = "spool",
	[RECORD_NODE] = "node",
	[RECORD_SETTING] = "setting",
	[RECORD_CONFIG] = "config",
	[RECORD_SET] = "set",
	[RECORD_FORGET] = "forget",
	[RECORD_DRAIN] = "drain",
	[RECORD_RESUME] = "resume",
	[RECORD_HELLO] = "hello",
	[RECORD_DOWN] = "down",
	[RECORD_LOSE] = "lose",
	[RECORD_SUBMIT] = "submit",
	[RECORD_ALTER] = "alter",
	[RECORD_HOLD] = "hold",
	[RECORD_RELEASE] = "release",
	[RECORD_CANCEL] = "cancel",
	[RECORD_SIGNAL] = "signal",
	[RECORD_REQUEUE] = "requeue",
	[RECORD_ABORT] = "abort",
	[RECORD_START] = "start",
	[RECORD_CLAIM] = "claim",
	[RECORD_STEP] = "step",
	[RECORD_END] = "end",
	[RECORD_CLEAN] = "clean",
	[RECORD_GROW] = "grow",
	[RECORD_GRANT] = "grant",
	[RECORD_WITHDRAW] = "withdraw",
	[RECORD_SHRINK] = "shrink",
	[RECORD_OFFER] = "offer",
	[RECORD_ACCEPT] = "accept",
	[RECORD_DECLINE] = "decline",
	[RECORD_EXPIRE] = "expire",
	[RECORD_RETRACT] = "retract",
	[RECORD_FOUND] = "found",
	[RECORD_SESSION] = "session",
	[RECORD_RESERVE] = "reserve",
	[RECORD_CONFIRM] = "confirm",
	[RECORD_VACATE] = "vacate",
};

static const char *const state_names[] = { "queued", "held", "running", "releasing", "done",
	"failed", "cancelled", "timeout", "lost", NULL };
static const char *const offers_names[] = { "none", "ask", "accept", NULL };

/* The names and their order are part of the spool's format. */
static const struct field fields[] = {
	FIELD("job", struct record, job, FIELD_NUMBER),
	FIELD("task", struct record, task, FIELD_NUMBER),
	FIELD("tasks", struct record, tasks, FIELD_STRING),
	FIELD("run", struct record, run, FIELD_NUMBER),
	FIELD("cites", struct record, cites, FIELD_NUMBER),
	FIELD("node", struct record, node, FIELD_STRING),
	FIELD("nodes", struct record, nodes, FIELD_STRING),
	FIELD("count", struct record, count, FIELD_NUMBER),
	FIELD("shares", struct record, shares, FIELD_STRING),
	FIELD("pset", struct record, pset, FIELD_STRING),
	FIELD("claimed", struct record, claimed, FIELD_FLAG),
	FIELD("send", struct record, signal, FIELD_NUMBER),
	FIELD("key", struct record, key, FIELD_STRING),
	FIELD("value", struct record, value, FIELD_STRING),
	FIELD("when", struct record, when, FIELD_NUMBER),
	FIELD("shared", struct record, shared, FIELD_FLAG),
	FIELD("name", struct record, spec.name, FIELD_STRING),
	FIELD("queue", struct record, spec.queue, FIELD_STRING),
	FIELD("request", struct record, spec.request, FIELD_STRING),
	FIELD("body", struct record, spec.body, FIELD_STRING),
	FIELD("array", struct record, spec.array, FIELD_STRING),
	FIELD("throttle", struct record, spec.throttle, FIELD_NUMBER),
	FIELD("after", struct record, spec.after, FIELD_STRING),
	FIELD("once", struct record, spec.key, FIELD_STRING),
	FIELD("digest", struct record, spec.digest, FIELD_NUMBER),
	FIELD("priority", struct record, spec.priority, FIELD_NUMBER),
	FIELD("limit", struct record, spec.limit, FIELD_NUMBER),
	FIELD("begin", struct record, spec.begin, FIELD_NUMBER),
	FIELD("warn", struct record, spec.warn_signal, FIELD_NUMBER),
	FIELD("warn_before", struct record, spec.warn_before, FIELD_NUMBER),
	FIELD("offers", struct record, spec.offers, FIELD_NAMED, offers_names),
	FIELD("hold", struct record, spec.hold, FIELD_FLAG),
	FIELD("rerun", struct record, spec.rerun, FIELD_FLAG),
	FIELD("each_node", struct record, spec.each_node, FIELD_FLAG),
	FIELD("notes", struct record, spec.notes, FIELD_STRING),
	FIELD("cores", struct record, hardware.cores, FIELD_NUMBER),
	FIELD("sockets", struct record, hardware.sockets, FIELD_NUMBER),
	FIELD("mem", struct record, hardware.mem, FIELD_NUMBER),
	FIELD("gpus", struct record, hardware.gpus, FIELD_NUMBER),
	FIELD("no_gpus", struct record, hardware.no_gpus, FIELD_FLAG),
	FIELD("labels", struct record, labels, FIELD_STRING),
	FIELD("resources", struct record, resources, FIELD_STRING),
	FIELD("state", struct record, result.state, FIELD_NAMED, state_names),
	FIELD("ran", struct record, result.ran, FIELD_FLAG),
	FIELD("exit", struct record, result.exit, FIELD_NUMBER),
	FIELD("signal", struct record, result.signal, FIELD_NUMBER),
	FIELD("started", struct record, result.started, FIELD_NUMBER),
	FIELD("ended", struct record, result.ended, FIELD_NUMBER),
	FIELD("cpu_time", struct record, result.cpu_time, FIELD_NUMBER),
	FIELD("peak_mem", struct record, result.peak_mem, FIELD_NUMBER),
	FIELD("reason", struct record, reason, FIELD_STRING),
	{ 0 },
};

const char *
record_type_name(enum record_type type)
{
	return type_names[type];
}

const char *
job_state_name(enum job_state state)
{
	return state_names[state];
}

void
record_fill(struct record *record)
{
	fields_fill(fields, record);
	if (record->groups == NULL)
		record->groups = "";
}

void
record_format(struct buf *out, const struct record *record)
{
	buf_puts(out, type_names[record->type]);
	fields_format(out, fields, record, NULL);
}

int
record_parse(struct record *record, char *text, struct error *e)
{
	const char *type = strsep(&text, " ");

	*record = (struct record){ 0 };
	while (!same(type_names[record->type], type))
		if (++record->type == RECORD_TYPES)
			return error_set(e, "unknown record '%s'", type);
	record_fill(record);
	return fields_parse(fields, record, text, NULL, e);
}
