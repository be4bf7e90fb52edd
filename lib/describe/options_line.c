/* The job options on a command line: for getopt_long, and in --help. */
#include "describe/options.h"

/* What getopt_long returns for an option's long name: more than for any of a command's own. */
static int
code_of(const struct job_option *option)
{
	return 1024 + (option - job_options);
}

struct getopt_tables
options_getopt(struct pool *pool, const char *own_letters, const struct option *own)
{
	struct buf letters = { 0 };
	struct option *names;
	size_t count = 0;

	while (own[count].name != NULL)
		count++;
	names = pool_alloc(pool, count + DESCRIPTION_OPTIONS_MAX, sizeof *names);
	memcpy(names, own, count * sizeof *own);
	buf_puts(&letters, own_letters);
	for (const struct job_option *option = job_options; option->name != NULL; option++) {
		names[count++] = (struct option){ option->name,
			option->operand ? required_argument : optional_argument, NULL,
			code_of(option) };
		if (option->letter != 0)
			buf_add(&letters, (char[]){ option->letter, ':' }, option->operand ? 2 : 1);
	}
	return (struct getopt_tables){ buf_keep(&letters, pool), names };
}

const char *
option_returned(int code)
{
	for (const struct job_option *option = job_options; option->name != NULL; option++)
		if (code == code_of(option) || (code != 0 && code == option->letter))
			return option->name;
	return NULL;
}

void
options_help(struct buf *out, const char *omitted)
{
	static const char *const headings[][2] = { { "nodes", "Resources" },
		{ "processes", "Topology" }, { "offers", "Malleability" }, { "array", "Flow" },
		{ "name", "Other" } };
	size_t next = 0;

	for (const struct job_option *option = job_options; option->name != NULL; option++) {
		if (next < COUNT(headings) && same(option->name, headings[next][0]))
			buf_printf(out, "\n%s:\n", headings[next++][1]);
		if (list_has(omitted, option->name))
			continue;
		buf_printf(out, option->letter ? "  -%c, " : "      ", option->letter);
		buf_printf(out, "--%s %-*s %s\n", option->name, 21 - (int)strlen(option->name),
			option->operand ?: "", option->help);
	}
}
