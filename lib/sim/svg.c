/* Draws a timeline: a band for each node, in which each core has its own height. */
#include <math.h>

#include "base/people.h"
#include "base/units.h"
#include "sim/timeline.h"

/* In pixels. */
enum { PLOT = 1000, TALLEST = 720, BAND_MOST = 96, TOP = 60, RIGHT = 44, LETTER = 7, LINE = 14 };
enum { LEGEND_WIDTH = 125, TICKS_MOST = 9 };

/* Dark text can be read on each. The last is for the users who get none of their own. */
static const char *const colours[] = { "#8ab8e6", "#f5b971", "#8fd19e", "#ee9a9a", "#c3a6e0",
	"#7fd3d0", "#e8d77a", "#c4c4c4" };
#define OTHERS (COUNT(colours) - 1)

struct picture {
	FILE *out;
	const struct timeline *timeline;
	const struct state *state;
	usec_t from, to;
	double left, band, height;
	uint32_t users[OTHERS]; /* the first to appear */
	size_t user_count;
	bool others;
	struct people people;
};

static void
put_text(FILE *out, const char *text)
{
	struct buf printable = { 0 }, escaped = { 0 };

	text_printable(&printable, text);
	text_xml(&escaped, buf_text(&printable));
	fputs(buf_text(&escaped), out);
	buf_free(&printable);
	buf_free(&escaped);
}

static void
put_label(const struct picture *p, double x, double y, const char *anchor, const char *text)
{
	fprintf(p->out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y + 4, anchor);
	put_text(p->out, text);
	fputs("</text>\n", p->out);
}

static double
x_of(const struct picture *p, usec_t when)
{
	return p->left + (double)PLOT * (when - p->from) / (p->to - p->from);
}

static size_t
user_colour(struct picture *p, uint32_t uid)
{
	size_t i = 0;

	while (i < p->user_count && p->users[i] != uid)
		i++;
	if (i == p->user_count && i < OTHERS)
		p->users[p->user_count++] = uid;
	p->others |= i == OTHERS;
	return i;
}

static void
lay_out(struct picture *p)
{
	const struct timeline *t = p->timeline;
	uint32_t nodes = MAX(state_node_count(p->state), 1);

	p->from = t->bar_count > 0 ? FOREVER : t->report->until - MINUTE;
	for (size_t i = 0; i < t->bar_count; i++) {
		p->from = MIN(p->from, t->bars[i].from);
		p->to = MAX(p->to, t->bars[i].to);
		user_colour(p, t->tenancies[t->bars[i].tenancy].uid);
	}
	if (t->bar_count == 0)
		p->to = t->report->until;
	p->left = RIGHT;
	for (uint32_t i = 0; i < state_node_count(p->state); i++)
		p->left = fmax(p->left, LINE + 8 + LETTER * strlen(node_name(p->state, i)));
	p->band = fmax(fmin((double)TALLEST / nodes, BAND_MOST), 2);
	p->height = p->band * nodes;
}

static void
draw_nodes(const struct picture *p)
{
	uint32_t every = ceil(LINE / p->band);

	for (uint32_t i = 0; i < state_node_count(p->state); i++) {
		fprintf(p->out,
			"<rect x=\"%.0f\" y=\"%.1f\" width=\"%d\" height=\"%.1f\" fill=\"#f1f1f1\"/>\n",
			p->left, TOP + i * p->band, PLOT, p->band * 0.94);
		if (i % every == 0)
			put_label(p, p->left - 8, TOP + (i + 0.47) * p->band, "end",
				node_name(p->state, i));
	}
}

static void
draw_times(const struct picture *p)
{
	static const usec_t steps[] = { 10 * MILLISECOND, 100 * MILLISECOND, 500 * MILLISECOND,
		SECOND, 2 * SECOND, 5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR,
		3 * HOUR, 6 * HOUR, DAY, 2 * DAY, 7 * DAY };
	time_t seconds = p->from / SECOND;
	usec_t step = steps[0], zone;
	struct tm tm;

	for (size_t i = 1; (p->to - p->from) / step > TICKS_MOST; i++)
		step = i < COUNT(steps) ? steps[i] : 2 * step;
	zone = localtime_r(&seconds, &tm)->tm_gmtoff * SECOND;
	for (usec_t at = roundup(p->from + zone, step) - zone; at <= p->to; at += step) {
		char label[32];
		size_t length;

		/* From noon, so that a change of clocks does not give the day before. */
		seconds = (at + (step >= DAY ? DAY / 2 : 0)) / SECOND;
		length = strftime(label, sizeof label,
			step >= DAY                ? "%F"
				: step >= 3 * HOUR ? "%a %R"
				: step >= MINUTE   ? "%R"
						   : "%T",
			localtime_r(&seconds, &tm));
		if (step < SECOND)
			snprintf(label + length, sizeof label - length, ".%02d",
				(int)(at % SECOND / (10 * MILLISECOND)));
		fprintf(p->out, "<path d=\"M%.1f %dv%.1f\" stroke=\"#ccc\"/>\n", x_of(p, at), TOP,
			p->height + 4);
		put_label(p, x_of(p, at), TOP + p->height + LINE, "middle", label);
	}
}

/* With one user, colours tell jobs apart instead. A sliver is left out where one is already. */
static void
draw_bar(struct picture *p, const struct bar *bar, bool *painted)
{
	const struct tenancy *tenancy = &p->timeline->tenancies[bar->tenancy];
	uint32_t cores =
		MAX(state_node(p->state, bar->node)->has.cores, bar->first_core + bar->cores);
	double core = p->band * 0.94 / cores, height = core * bar->cores;
	double x = x_of(p, bar->from), width = x_of(p, bar->to) - x;
	double y = bar->node * p->band + bar->first_core * core;
	bool *pixel = &painted[(size_t)y * (PLOT + 1) + (size_t)(x - p->left)];

	if (width < 1 && *pixel)
		return;
	*pixel = true;
	fprintf(p->out,
		"<rect x=\"%.1f\" y=\"%.2f\" width=\"%.1f\" height=\"%.2f\" fill=\"%s\"%s><title>",
		x, TOP + y, fmax(width, 1), height,
		colours[p->user_count > 1 ? user_colour(p, tenancy->uid) : tenancy->job % OTHERS],
		fmin(width, height) > 3 ? " stroke=\"#fff\" stroke-width=\".6\"" : "");
	fprintf(p->out, "%s ", tenancy->id);
	put_text(p->out, tenancy->name);
	fputs(", ", p->out);
	put_text(p->out, people_name(&p->people, tenancy->uid));
	fprintf(p->out, ": %u core%s of %s from %s for %s</title></rect>\n", bar->share_cores,
		plural(bar->share_cores), node_name(p->state, bar->node), time_text(bar->from).text,
		duration_text(bar->to - bar->from).text);
	if (height >= LINE - 3 && width >= LETTER * (strlen(tenancy->id) + 1))
		put_label(p, x + width / 2, TOP + y + height / 2, "middle", tenancy->id);
}

static void
draw_heading(struct picture *p)
{
	fprintf(p->out,
		"<text x=\"%.0f\" y=\"24\" font-size=\"15\">Cores in use, %s to %s</text>\n",
		p->left, time_text(p->from).text, time_text(p->to).text);
	for (size_t i = 0; p->user_count > 1 && i < p->user_count + p->others; i++) {
		double x = p->left + i * LEGEND_WIDTH;

		fprintf(p->out,
			"<rect x=\"%.0f\" y=\"37\" width=\"12\" height=\"12\" fill=\"%s\"/>\n", x,
			colours[i]);
		put_label(p, x + 16, 43, "start",
			i < OTHERS ? people_name(&p->people, p->users[i]) : "others");
	}
	if (p->timeline->bar_count == 0)
		put_label(p, p->left, 43, "start", "No jobs ran.");
}

void
timeline_draw(FILE *stream, const struct timeline *timeline, const struct state *state)
{
	struct picture p = { .out = stream, .timeline = timeline, .state = state };
	double width, height;
	bool *painted;

	lay_out(&p);
	width = p.left + PLOT + RIGHT;
	height = TOP + p.height + 2 * LINE + 4;
	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
		"viewBox=\"0 0 %.0f %.0f\" font-family=\"sans-serif\" font-size=\"11\" fill=\"#222\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		width, height, width, height);
	draw_heading(&p);
	draw_nodes(&p);
	draw_times(&p);
	painted = xcalloc((size_t)p.height + 1, PLOT + 1);
	for (size_t i = 0; i < timeline->bar_count; i++)
		draw_bar(&p, &timeline->bars[i], painted);
	fputs("</svg>\n", stream);
	free(painted);
	people_free(&p.people);
}
