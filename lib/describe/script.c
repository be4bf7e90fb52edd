/* What a job runs: a command, a script, or a command a line. */
#include <errno.h>
#include <libgen.h>

#include "base/units.h"
#include "describe/directives.h"

#define SCRIPT_MAX (64 * MIB)
#define LINE_LENGTH_MAX (128 * KIB - 1) /* Linux passes no longer argument to sh */

static void
name_after(struct description *job, const char *path)
{
	if (job->spec.name == NULL)
		job->spec.name =
			pool_printf(&job->pool, "%.255s", basename(pool_strdup(&job->pool, path)));
}

static void
add_arguments(struct description *job, char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words_add(&job->body.arguments, &job->pool, pool_strdup(&job->pool, words[i]));
}

void
description_command(struct description *job, char *const *words, size_t count)
{
	job->body.kind = BODY_COMMAND;
	job->body.script = NULL;
	job->body.script_length = 0;
	job->body.arguments = (struct words){ 0 };
	add_arguments(job, words, count);
	if (count > 0)
		name_after(job, words[0]);
}

/*
 * Undoes a byte order mark, and foreign line ends if the first or last line has one. A Unix
 * script keeps every byte, since a CR within it can be data.
 */
static int
tidy(struct buf *text, const char *file, struct error *e)
{
	const char *all = buf_text(text), *from = text_after(all, BYTE_ORDER_MARK);
	const char *end = all + text->length, *first = strchr(all, '\n'),
		   *last = strrchr(all, '\n');
	bool foreign = strlen(all) == text->length &&
		(first == NULL || (first > all && first[-1] == '\r') ||
			(last > all && last[-1] == '\r'));
	size_t length = 0;

	if (text_after(all, "\xff\xfe") != NULL || text_after(all, "\xfe\xff") != NULL)
		return error_set(
			e, "%s is in UTF-16, which no shell reads: save it as UTF-8", file);
	for (from = from != NULL ? from : all; from < end; from++) {
		if (!foreign || *from != '\r')
			text->data[length++] = *from;
		else if (first == NULL)
			text->data[length++] = '\n';
		else if (from[1] != '\n' && from[1] != '\0')
			text->data[length++] = '\r';
	}
	buf_resize(text, length);
	return 0;
}

static int
load(struct buf *text, int fd, size_t limit, const char *file, struct error *e)
{
	if (read_all(fd, limit, text) == 0)
		return tidy(text, file, e);
	if (errno == EFBIG)
		return error_set(
			e, "%s is larger than the limit of %s", file, size_text(limit).text);
	return error_sys(e, "%s", file);
}

static bool
blank(const char *text)
{
	return text[strspn(text, " \t\r\n")] == '\0';
}

static void
keep_script(struct description *job, enum body_kind kind, struct buf *text)
{
	job->body.kind = kind;
	job->body.script_length = text->length;
	job->body.script = buf_keep(text, &job->pool);
}

static int
obey_directives(struct description *job, const char *file, struct error *e)
{
	static const char *const systems[] = { "creel", "pbs", "slurm" };
	struct syntax syntax[] = { creel_syntax, pbs_syntax, slurm_syntax };
	struct directives found[COUNT(syntax)] = { 0 };
	const char *only = job->directives;
	int rc = 0;

	if (job->pbs_prefix != NULL)
		syntax[1].prefix = job->pbs_prefix;
	for (size_t i = 0; i < COUNT(syntax) && rc == 0; i++)
		if (only == NULL || same(only, systems[i]) || (i == 0 && !same(only, "none")))
			rc = directives_scan(&found[i], job, file, &syntax[i], e);
	if (rc == 0 && found[1].count > 0 && found[2].count > 0)
		rc = error_set(e,
			"%s has both #PBS and #SBATCH lines: "
			"choose with --directives pbs or --directives slurm",
			file);
	for (size_t i = 0; i < COUNT(syntax); i++) {
		description_next_source(job);
		if (rc == 0 && found[i].count > 0)
			rc = syntax[i].apply(job, &found[i], e);
		free(found[i].item);
	}
	return rc;
}

static bool
is_program(int fd)
{
	char magic[4];

	return pread(fd, magic, sizeof magic, 0) == sizeof magic &&
		memcmp(magic, "\177ELF", sizeof magic) == 0;
}

static int
run_in_place(struct description *job, const char *path, struct error *e)
{
	const char *here = *path == '/' ? "" : description_here(job, e);

	if (here == NULL)
		return -1;
	job->body.kind = BODY_COMMAND;
	words_add(&job->body.arguments, &job->pool,
		pool_printf(&job->pool, "%s%s%s", here, *path == '/' ? "" : "/", path));
	return 0;
}

static int
check_script(struct description *job, const char *file, struct error *e)
{
	const char *script = job->body.script;

	if (strchr(script, '\n') == NULL && strlen(script) != job->body.script_length)
		return error_set(e, "%s is not a script: its first line holds a NUL byte", file);
	if (blank(script))
		return error_set(e, "%s is empty: there is nothing to run", file);
	return obey_directives(job, file, e);
}

int
description_script_text(
	struct description *job, const char *text, const char *file, struct error *e)
{
	struct buf copy = { 0 };

	buf_puts(&copy, text);
	keep_script(job, BODY_SCRIPT, &copy);
	return check_script(job, file, e);
}

static int
copy_script(struct description *job, int fd, const char *file, struct error *e)
{
	struct buf text = { 0 };
	int rc = load(&text, fd, SCRIPT_MAX, file, e);

	keep_script(job, BODY_SCRIPT, &text);
	return rc == 0 ? check_script(job, file, e) : -1;
}

int
description_script(struct description *job, const char *path, char *const *arguments, size_t count,
	struct error *e)
{
	int fd = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO, rc;

	if (fd == -1 && errno == ENOENT && !job->qsub)
		return error_set(e, "no script %s: to run a command, put -- before it", path);
	if (fd == -1)
		return error_sys(e, "%s", path);
	if (path != NULL && is_program(fd))
		rc = run_in_place(job, path, e);
	else
		rc = copy_script(job, fd, path != NULL ? path : "standard input", e);
	if (path != NULL)
		close_quietly(fd);
	add_arguments(job, arguments, count);
	name_after(job, path != NULL ? path : job->qsub ? "STDIN" : "stdin");
	return rc;
}

/* Keeps the lines that are not blank, and counts them. */
static int64_t
gather_lines(struct buf *commands, char *text, struct error *e)
{
	int64_t count = 0;

	for (size_t number = 1; text != NULL; number++) {
		const char *line = strsep(&text, "\n");
		size_t length = strlen(line);

		if (blank(line))
			continue;
		if (length > LINE_LENGTH_MAX)
			return error_set(e, "line %zu is longer than the limit of 128kb", number);
		if (++count > ARRAY_TASKS_MAX)
			return error_set(e, "more than the limit of %d commands", ARRAY_TASKS_MAX);
		buf_add(commands, line, length - (line[length - 1] == '\r'));
		buf_putc(commands, '\n');
	}
	return count;
}

int
description_lines(struct description *job, int fd, struct error *e)
{
	struct buf text = { 0 }, commands = { 0 };
	int64_t count = load(&text, fd, BODY_SCRIPT_MAX, "the list of commands", e);

	if (count == 0 && strlen(buf_text(&text)) != text.length)
		count = error_set(e, "the list of commands holds a NUL byte: give one to a line");
	if (count == 0 && (count = gather_lines(&commands, text.data, e)) == 0)
		count = error_set(e, "the list of commands is empty: there is nothing to run");
	if (count > 0 && job->spec.array != NULL)
		count = error_set(e, "--each-line numbers its own tasks: give --array only a %%N");
	buf_free(&text);
	keep_script(job, BODY_LINES, &commands);
	if (count == -1)
		return -1;
	job->spec.array = pool_printf(&job->pool, count > 1 ? "1-%d" : "%d", (int)count);
	name_after(job, "each-line");
	return 0;
}
