/* What a job runs: a command, a script, or a command a line. */
#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/units.h"
#include "describe/context.h"
#include "describe/directives.h"
#include "describe/jobfile.h"

#define BLANKS " \t\r\n"
#define SCRIPT_MAX (64 * MIB)
#define LINE_LENGTH_MAX (128 * KIB - 1) /* Linux passes no longer argument to sh */

void
description_name(struct description *job, const char *path)
{
	if (job->spec.name == NULL)
		job->spec.name =
			pool_printf(&job->pool, "%.255s", basename(pool_strdup(&job->pool, path)));
}

void
description_command(struct description *job, struct words command)
{
	job->body.kind = BODY_COMMAND;
	job->body.script = NULL;
	job->body.script_length = 0;
	job->body.arguments = (struct words){ 0 };
	words_append(&job->body.arguments, &job->pool, command);
	if (command.count > 0)
		description_name(job, command.word[0]);
}

/* Whether the line that this newline ends has a CR too. */
static bool
after_return(const char *text, const char *newline)
{
	return newline > text && newline[-1] == '\r';
}

/*
 * Undoes a byte order mark, and foreign line ends if the first or last line has one. A Unix
 * script keeps every byte, since a CR within it can be data.
 */
static int
tidy(struct buf *text, const char *file, struct error *e)
{
	const char *all = buf_text(text), *end = all + text->length;
	bool binary = strlen(all) != text->length, only_returns = strchr(all, '\n') == NULL;
	bool foreign = !binary &&
		(only_returns || after_return(all, strchr(all, '\n')) ||
			after_return(all, strrchr(all, '\n')));
	size_t length = 0;

	if (text_is_wide(all))
		return error_set(
			e, "%s is in UTF-16, which no shell reads: save it as UTF-8", file);
	for (const char *from = text_after(all, BYTE_ORDER_MARK) ?: all; from < end; from++) {
		if (!foreign || *from != '\r')
			text->data[length++] = *from;
		else if (only_returns)
			text->data[length++] = '\n';
		else if (from[1] != '\n' && from[1] != '\0')
			text->data[length++] = '\r';
	}
	buf_resize(text, length);
	return 0;
}

static bool
blank(const char *text)
{
	return text[strspn(text, BLANKS)] == '\0';
}

static void
keep_script(struct description *job, enum body_kind kind, struct buf *text)
{
	job->body.kind = kind;
	job->body.script_length = text->length;
	job->body.script = buf_keep(text, &job->pool);
}

static int
take_script(struct description *job, struct buf *text, const char *file, struct error *e)
{
	const char *script;

	keep_script(job, BODY_SCRIPT, text);
	script = job->body.script;
	if (strchr(script, '\n') == NULL && strlen(script) != job->body.script_length)
		return error_set(e, "%s is not a script: its first line holds a NUL byte", file);
	if (blank(script))
		return error_set(e, "%s is empty: there is nothing to run", file);
	if (isspace((unsigned char)*script) &&
		text_after(script + strspn(script, BLANKS), "#!/") != NULL)
		description_warn(job, "%s starts with blanks, so its #! line is a comment", file);
	return directives_obey(job, file, e);
}

int
description_script_text(
	struct description *job, const char *text, const char *file, struct error *e)
{
	struct buf copy = { 0 };

	buf_puts(&copy, text);
	return take_script(job, &copy, file, e);
}

/* Only a regular file is looked into: opening a pipe twice would lose what is in it. */
bool
is_program(const char *path)
{
	char magic[SELFMAG] = "";
	struct stat file;
	bool filled;
	int fd;

	if (stat(path, &file) == -1 || !S_ISREG(file.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	filled = fd != -1 && read(fd, magic, SELFMAG) == SELFMAG;
	close_quietly(fd);
	return filled && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static int
copy_script(struct description *job, const char *path, struct error *e)
{
	struct buf text = { 0 };
	int rc = input_read(path, SCRIPT_MAX, &text, e);

	if (rc == -1 && errno == ENOENT && !job->qsub)
		error_write(e, "to run a command, put -- before it", "there is no script %s", path);
	if (rc == 0 && (rc = tidy(&text, input_name(path), e)) == 0)
		rc = take_script(job, &text, input_name(path), e);
	buf_free(&text);
	return rc;
}

int
description_script(
	struct description *job, const char *path, struct words arguments, struct error *e)
{
	bool piped = same(path, "-");
	struct words command = { 0 };

	words_append(&job->body.arguments, &job->pool, arguments);
	if (piped || !is_program(path)) {
		if (copy_script(job, path, e) == -1)
			return -1;
		description_name(job, !piped ? path : job->qsub ? "STDIN" : "stdin");
		return 0;
	}
	if ((path = context_path(job, path, e)) == NULL)
		return -1;
	words_add(&command, &job->pool, path);
	words_append(&command, &job->pool, job->body.arguments);
	description_command(job, command);
	return 0;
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

static int
read_lines(struct description *job, struct error *e)
{
	struct buf text = { 0 }, commands = { 0 };
	int64_t count = input_read("-", BODY_SCRIPT_MAX, &text, e);

	if (count == 0)
		count = tidy(&text, "the list of commands", e);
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
	description_name(job, "each-line");
	return 0;
}

int
description_work(struct description *job, struct words operands, bool command, struct error *e)
{
	if (job->file != NULL) {
		if (jobfile_read(job, job->file, e) == -1)
			return -1;
		if (operands.count == 0 && !job->each_line)
			return 0;
		/* What the file says to run gives way to the command line's. */
		description_next_source(job);
		description_command(job, (struct words){ 0 });
		job->spec.name = description_given(job, "name") ? job->spec.name : NULL;
	}
	if (job->each_line)
		return read_lines(job, e);
	if (command) {
		description_command(job, operands);
		return 0;
	}
	if (operands.count == 0)
		return description_script(job, "-", operands, e);
	return description_script(
		job, operands.word[0], (struct words){ operands.word + 1, operands.count - 1 }, e);
}
