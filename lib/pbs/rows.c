#include <inttypes.h>

#include "pbs/rows.h"

enum { COLUMNS_MAX = 11 };

/* Alternative or not, then wide or not. Widths are as in printf: negative for the left. */
static const struct layout {
	const char *header;
	int widths[COLUMNS_MAX];
} layouts[2][2] = {
	{
		{ "Job id            Name             User              Time Use S Queue\n"
		  "----------------  ---------------- ----------------  -------- - -----\n",
			{ -17, -16, -16, 9, 1, -16 } },
		{ "Job id                         Name            User            Time Use S Queue\n"
		  "-----------------------------  --------------- --------------- -------- - -----\n",
			{ -30, -15, -15, 8, 1, -15 } },
	},
	{
		{ "\n" PBS_SERVER ": \n"
		  "                                                            Req'd  Req'd   Elap\n"
		  "Job ID          Username Queue    Jobname    SessID NDS TSK Memory Time  S Time\n"
		  "--------------- -------- -------- ---------- ------ --- --- ------ ----- - -----\n",
			{ -15, -8, -8, -10, 6, 3, 3, 6, 5, 1, 5 } },
		{ "\n" PBS_SERVER ": \n"
		  "                                                                               "
		  "                    Req'd  Req'd   Elap\n"
		  "Job ID                         Username        Queue           Jobname         "
		  "SessID   NDS  TSK   Memory Time  S Time\n"
		  "------------------------------ --------------- --------------- --------------- "
		  "-------- ---- ----- ------ ----- - -----\n",
			{ -30, -15, -15, -15, 8, 4, 5, 6, 5, 1, 5 } },
	},
};

struct row {
	struct buf *out;
	const int *width;
	size_t start;
};

static void
pad(struct buf *out, int count)
{
	if (count > 0) {
		memset(buf_reserve(out, count), ' ', count);
		buf_resize(out, out->length + count);
	}
}

/* A value that is too wide, such as a long id, is still shown whole. */
static void
add_value(struct row *row, const char *text)
{
	int width = *row->width++, room = abs(width) - (int)strlen(text);

	pad(row->out, (row->out->length > row->start) + (width > 0 ? MAX(room, 0) : 0));
	buf_puts(row->out, text);
	pad(row->out, width < 0 ? room : 0);
}

/* Clients split a row at blanks, so a name is one word, and in ASCII so that it can be cut. */
static void
add_name(struct row *row, const char *name)
{
	struct short_text word = { "--" };
	size_t width = abs(*row->width), length = strnlen(name, width + 1);

	for (size_t i = 0; i < MIN(length, width); i++) {
		word.text[i] = name[i] > ' ' && name[i] < 0x7f ? name[i] : '_';
		word.text[i + 1] = '\0';
	}
	if (length > width)
		word.text[width - 1] = '*';
	add_value(row, word.text);
}

static void
add_number(struct row *row, uint32_t number)
{
	struct short_text text;

	snprintf(text.text, sizeof text.text, "%u", number);
	add_value(row, text.text);
}

static void
add_hours(struct row *row, bool known, usec_t span)
{
	struct short_text text = pbs_duration(span);

	*strrchr(text.text, ':') = '\0';
	add_value(row, known ? text.text : "--");
}

static void
add_plain(struct row *row, const struct rows *rows, struct pbs_view *view,
	const struct target *target)
{
	const struct state *state = &view->spool->state;
	const struct job *job = target->job;
	struct result use;

	add_name(row, state_text(state, job->name));
	add_name(row, people_name(&view->people, job->uid));
	if (rows->percent && target->array)
		add_number(row, 100 * (job->tasks - job->waiting - job->active) / job->tasks);
	else if (rows->percent)
		add_value(row, "--");
	else if (!target->array && target_use(state, target, &use))
		add_value(row, pbs_duration(use.cpu_time).text);
	else
		add_value(row, "0");
	add_value(row, (char[]){ pbs_state(state, target, view->now), '\0' });
	add_name(row, job_queue(state, job));
}

static void
add_alternative(struct row *row, const struct rows *rows, struct pbs_view *view,
	const struct target *target)
{
	const struct state *state = &view->spool->state;
	const struct job *job = target->job;
	struct amounts amounts = target_amounts(state, target);
	struct buf comment = { 0 };
	usec_t start = rows->comment || rows->estimate ? pbs_comment(&comment, view, target) : 0;

	add_name(row, people_name(&view->people, job->uid));
	add_name(row, job_queue(state, job));
	add_name(row, state_text(state, job->name));
	add_value(row, "--");
	add_number(row, amounts.nodes);
	add_number(row, amounts.cores);
	add_value(row, amounts.mem > 0 ? pbs_size(amounts.mem).text : "--");
	add_hours(row, job->limit > 0, job->limit);
	add_value(row, (char[]){ pbs_state(state, target, view->now), '\0' });
	if (rows->estimate)
		add_value(row, start != 0 ? time_text(start).text : "--");
	else
		add_hours(row, target->run != NULL, target_elapsed(state, target, view->now));
	if (rows->hosts) {
		buf_puts(row->out, rows->one_line ? " " : "\n   ");
		pbs_exec_host(row->out, state, target);
		buf_puts(row->out, target->run == NULL ? "--" : "");
	}
	if (rows->comment) {
		buf_puts(row->out, rows->one_line ? " " : "\n   ");
		text_printable(row->out, comment.length > 0 ? comment.data : "--");
	}
	buf_free(&comment);
}

/* -p and -T each put something else in one column. */
static void
retitle(char *header, const char *title, const char *other)
{
	char *at = strstr(header, title);

	for (; at != NULL && *other != '\0'; other++)
		*at++ = *other;
}

void
rows_add(struct buf *out, struct rows *rows, struct pbs_view *view, const struct target *target)
{
	const struct layout *layout = &layouts[rows->alternative][rows->wide];
	struct row row = { out, layout->widths, out->length };

	if (rows->count++ == 0) {
		buf_puts(out, layout->header);
		retitle(out->data + row.start, "Time Use", rows->percent ? "  % done" : "");
		retitle(out->data + row.start, "Elap", rows->estimate ? "Est." : "");
		row.start = out->length;
	}
	add_value(&row, pbs_id(&view->spool->state, target->id).text);
	(rows->alternative ? add_alternative : add_plain)(&row, rows, view, target);
	buf_putc(out, '\n');
}
