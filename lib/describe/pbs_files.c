/* Where a PBS job's output goes, and what it is told of its submission. */
#include <ctype.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/env.h"
#include "describe/context.h"
#include "describe/notes.h"
#include "describe/pbs.h"

/* Stands for the job's PBS id until it is known whether the job is an array. */
#define ID_MARK "%J"

static void
add_literal(struct buf *pattern, const char *text)
{
	for (; *text != '\0'; text++)
		buf_add(pattern, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

static int
add_variable(struct description *job, struct buf *pattern, const char *name, struct error *e)
{
	const char *value = env_get(&job->body.environment, name);

	if (same(name, "PBS_JOBID")) {
		buf_puts(pattern, ID_MARK);
	} else if (same(name, "PBS_JOBNAME")) {
		buf_puts(pattern, "%x");
	} else if (list_has("PBS_ARRAYID,PBS_ARRAY_INDEX", name)) {
		buf_puts(pattern, "%a");
	} else {
		if (same(name, "PBS_O_WORKDIR"))
			value = job->here;
		else if (list_has("HOME,PBS_O_HOME", name))
			value = context_person(&job->pool).home;
		else if (list_has("USER,LOGNAME,PBS_O_LOGNAME", name))
			value = context_person(&job->pool).name;
		if (value == NULL && (value = getenv(name)) == NULL)
			return error_set(e, "$%s is not set", name);
		add_literal(pattern, value);
	}
	return 0;
}

static int
expand(struct description *job, struct buf *pattern, const char *at, struct error *e)
{
	if (*at == '~' && (at[1] == '/' || at[1] == '\0'))
		at = pool_printf(&job->pool, "${HOME}%s", at + 1);
	while (*at != '\0') {
		const char *name = at + 1 + (at[1] == '{'), *end = name;

		while (*at == '$' && (isalnum((unsigned char)*end) || *end == '_'))
			end++;
		if (end > name && (at[1] != '{' || *end == '}')) {
			if (add_variable(job, pattern, pool_strndup(&job->pool, name, end - name),
				    e) == -1)
				return -1;
			at = end + (at[1] == '{');
		} else if ((end = text_after(at, "^array_index^")) != NULL) {
			buf_puts(pattern, "%a");
			at = end;
		} else {
			add_literal(pattern, (char[]){ *at++, '\0' });
		}
	}
	return 0;
}

/* What follows "host:". NULL if that is another host, to which nothing is copied. */
static const char *
without_host(const char *text, struct error *e)
{
	size_t length = strcspn(text, ":/"), first_part = strcspn(text, ".:");
	struct utsname self;

	if (text[length] != ':')
		return text;
	uname(&self);
	if (text_after(text, "localhost:") != NULL ||
		(first_part == strcspn(self.nodename, ".") &&
			strncasecmp(text, self.nodename, first_part) == 0))
		return text + length + 1;
	error_write(e, "", "creel copies no output to another host (%.*s): name a shared path",
		(int)length, text);
	return NULL;
}

const char *
pbs_path(struct description *job, const char *text, const char *suffix, struct error *e)
{
	struct buf given = { 0 }, whole = { 0 };
	const char *path;
	struct stat file;
	int rc;

	if (description_here(job, e) == NULL || (text = without_host(text, e)) == NULL)
		return NULL;
	rc = expand(job, &given, *text != '\0' ? text : ".", e);
	path = buf_keep(&given, &job->pool);
	if (rc == -1)
		return NULL;
	if (*path != '/') {
		add_literal(&whole, job->here);
		buf_putc(&whole, '/');
	}
	buf_puts(&whole, path);
	if (whole.data[whole.length - 1] == '/')
		buf_printf(&whole, "%s.%s", ID_MARK, suffix);
	else if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
		buf_printf(&whole, "/%s.%s", ID_MARK, suffix);
	return buf_keep(&whole, &job->pool);
}

static const char *
with_id(struct description *job, const char *pattern)
{
	struct buf out = { 0 };

	if (pattern == NULL)
		return NULL;
	for (const char *at = pattern; *at != '\0';) {
		size_t length = *at == '%' && at[1] != '\0' ? 2 : 1;

		if (text_after(at, ID_MARK) != NULL)
			buf_puts(&out,
				empty(job->spec.array) ? "%j." PBS_SERVER : "%j[%a]." PBS_SERVER);
		else
			buf_add(&out, at, length);
		at += length;
	}
	return buf_keep(&out, &job->pool);
}

/* stream is 'o' or 'e'. -k keeps a stream at home, unless it has d for "direct". */
static const char *
stream_file(struct description *job, const char *given, char stream, const char *keep)
{
	bool at_home = strchr(keep, stream) != NULL && strchr(keep, 'd') == NULL;
	const char *folder =
		env_get(&job->body.environment, at_home ? "PBS_O_HOME" : "PBS_O_WORKDIR");
	struct buf path = { 0 };

	if (given != NULL && !at_home)
		return given;
	add_literal(&path, folder != NULL ? folder : ".");
	buf_printf(&path, "/%%x.%c%%j%s", stream, empty(job->spec.array) ? "" : ".%a");
	return buf_keep(&path, &job->pool);
}

static const char *
note_or_none(struct description *job, const char *name)
{
	const char *note = note_get(&job->pool, job->spec.notes, name);

	return note != NULL ? note : "";
}

void
pbs_name_files(struct description *job)
{
	const char *join = note_or_none(job, "join"), *keep = note_or_none(job, "keep");
	struct body *body = &job->body;

	/* creel-submit keeps to its own file until a directive asks for PBS's two. */
	if (job->qsub || *keep != '\0' || same(join, "n") || *note_or_none(job, "output") != '\0' ||
		*note_or_none(job, "error") != '\0') {
		body->output = with_id(job, stream_file(job, body->output, 'o', keep));
		body->error = with_id(job, stream_file(job, body->error, 'e', keep));
		note_set(&job->pool, &job->spec.notes, "output", body->output);
		note_set(&job->pool, &job->spec.notes, "error", body->error);
	}
	if (same(join, "eo") && body->error != NULL)
		body->output = body->error;
	if (same(join, "eo") || same(join, "oe"))
		body->error = NULL;
}

int
pbs_complete(struct description *job, struct error *e)
{
	static const char *const copied[] = { "PATH", "LANG", "MAIL", "TZ" };
	struct words *env = &job->body.environment;
	struct pool *pool = &job->pool;
	struct person_details person;
	struct utsname self;

	if (!same(note_or_none(job, "dialect"), "pbs"))
		return 0;
	if (description_here(job, e) == NULL)
		return -1;
	person = context_person(pool);
	uname(&self);
	env_default(env, pool, "PBS_O_WORKDIR", job->here);
	env_default(env, pool, "PBS_O_HOME", person.home);
	env_default(env, pool, "PBS_O_LOGNAME", person.name);
	env_default(env, pool, "PBS_O_SHELL", person.shell);
	env_default(env, pool, "PBS_O_HOST", self.nodename);
	env_default(env, pool, "PBS_O_SYSTEM", self.sysname);
	env_default(env, pool, "PBS_O_QUEUE", job->spec.queue);
	env_default(env, pool, "PBS_JOBDIR", job->body.directory);
	for (size_t i = 0; i < COUNT(copied); i++)
		if (getenv(copied[i]) != NULL)
			env_default(env, pool, pool_printf(pool, "PBS_O_%s", copied[i]),
				getenv(copied[i]));
	if (description_given(job, "chdir"))
		env_default(env, pool, "PBS_O_INITDIR", job->body.directory);
	if (*note_or_none(job, "shell") != '\0')
		job->body.interpreter = note_or_none(job, "shell");
	else
		job->body.interpreter = person.shell;
	note_set(pool, &job->spec.notes, "host", self.nodename);
	pbs_name_files(job);
	return 0;
}
