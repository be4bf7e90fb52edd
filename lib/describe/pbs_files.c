/* Where a PBS job's output goes, and what it is told of its submission. */
#include <ctype.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/env.h"
#include "describe/context.h"
#include "describe/notes.h"
#include "describe/pbs.h"
#include "spool/output.h"

/* Stands for the job's PBS id until it is known whether the job is an array. */
#define ID_MARK "%J"

static int
add_variable(const struct phrase *p, struct buf *pattern, const char *name)
{
	static const struct meaning fields[] = { { "PBS_JOBID", NULL, ID_MARK },
		{ "PBS_JOBNAME", NULL, "%x" }, { "PBS_ARRAYID,PBS_ARRAY_INDEX", NULL, "%a" },
		{ 0 } };
	const char *value = env_get(&p->job->body.environment, name) ?: getenv(name);
	const char *field = meaning_find(fields, name)->option;

	if (same(name, "PBS_O_WORKDIR"))
		value = p->job->here;
	else if (list_has("HOME,PBS_O_HOME", name))
		value = context_submitter(p->pool).home;
	else if (list_has("USER,LOGNAME,PBS_O_LOGNAME", name))
		value = context_submitter(p->pool).name;
	if (field != NULL)
		buf_puts(pattern, field);
	else if (value != NULL)
		output_literal(pattern, value);
	else
		return error_set(p->e, "$%s is not set", name);
	return 0;
}

static int
expand(const struct phrase *p, struct buf *pattern, const char *at)
{
	if (*at == '~' && (at[1] == '/' || at[1] == '\0'))
		at = pool_printf(p->pool, "${HOME}%s", at + 1);
	while (*at != '\0') {
		const char *name = at + 1 + (at[1] == '{'), *end = name;

		while (*at == '$' && (isalnum((unsigned char)*end) || *end == '_'))
			end++;
		if (end > name && (at[1] != '{' || *end == '}')) {
			if (add_variable(p, pattern, pool_strndup(p->pool, name, end - name)) == -1)
				return -1;
			at = end + (at[1] == '{');
		} else if ((end = text_after(at, "^array_index^")) != NULL) {
			buf_puts(pattern, "%a");
			at = end;
		} else {
			output_literal(pattern, (char[]){ *at++, '\0' });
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

int
as_pbs_stream(struct phrase *p)
{
	const char *name = same(p->option, "output") ? ID_MARK ".OU" : ID_MARK ".ER", *path;
	struct buf given = { 0 }, whole = { 0 };
	struct stat file;
	int rc;

	if (description_settled(p->job, p->option))
		return 0;
	if (context_path(p->job, ".", p->e) == NULL ||
		(path = without_host(p->value, p->e)) == NULL)
		return -1;
	rc = expand(p, &given, *path != '\0' ? path : ".");
	path = buf_keep(&given, p->pool);
	if (rc == -1)
		return -1;
	if (*path != '/') {
		output_literal(&whole, p->job->here);
		buf_putc(&whole, '/');
	}
	buf_puts(&whole, path);
	if (whole.data[whole.length - 1] == '/')
		buf_puts(&whole, name);
	else if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
		buf_join(&whole, '/', name);
	p->value = buf_keep(&whole, p->pool);
	description_note(p->job, p->option, p->value);
	return as_option(p);
}

static const char *
with_id(struct description *job, const char *pattern)
{
	struct buf out = { 0 };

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
	output_literal(&path, folder ?: ".");
	buf_printf(&path, "/%%x.%c%%j%s", stream, empty(job->spec.array) ? "" : ".%a");
	return buf_keep(&path, &job->pool);
}

void
pbs_settle_body(struct description *job)
{
	const char *join = description_noted(job, "join"), *keep = description_noted(job, "keep");
	struct body *body = &job->body;

	body->interpreter = note_get(&job->pool, job->spec.notes, "shell") ?: body->interpreter;
	/* creel-submit keeps to its own file until a directive asks for PBS's two. */
	if (job->qsub || *keep != '\0' || same(join, "n") ||
		*description_noted(job, "output") != '\0' ||
		*description_noted(job, "error") != '\0') {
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
	struct submitter person;
	struct utsname self;

	if (!note_is(job->spec.notes, "dialect", "pbs"))
		return 0;
	if (context_path(job, ".", e) == NULL)
		return -1;
	person = context_submitter(pool);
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
	job->body.interpreter = person.shell;
	note_set(pool, &job->spec.notes, "host", self.nodename);
	pbs_settle_body(job);
	return 0;
}
