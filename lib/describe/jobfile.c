#include <ctype.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/units.h"
#include "describe/jobfile.h"
#include "spool/output.h"

#define BLANKS " \t\r\n"

static bool
starts_alike(const char *list, const char *name)
{
	for (;; list++, name++) {
		list += strspn(list, "_-");
		name += strspn(name, "_-");
		if (*list == ',' || *list == '\0')
			return *name == '\0';
		if (tolower((unsigned char)*list) != tolower((unsigned char)*name))
			return false;
	}
}

bool
list_has_alike(const char *list, const char *name)
{
	for (; list != NULL; list = strchr(list, ','))
		if (starts_alike(list += *list == ',', name))
			return true;
	return false;
}

const struct meaning *
meaning_alike(const struct meaning *table, const char *name)
{
	while (table->names != NULL && !list_has_alike(table->names, name))
		table++;
	return table;
}

struct phrase
jobfile_phrase(struct jobfile *file, struct entry entry)
{
	const struct item *key = entry.key;

	return (struct phrase){ file->job, file->pool, file->e,
		pool_printf(file->pool, "%s:%u:%u: %.80s", key->file, key->line, key->column,
			key->text),
		key->text, .file = file, .item = entry.value };
}

bool
jobfile_has_program(const struct jobfile *file)
{
	return file->executable != NULL || file->script != NULL || file->command.count > 0;
}

int
as_executable(struct phrase *p)
{
	if (jobfile_has_program(p->file) && !same(p->file->executable ?: "", p->value))
		return error_set(p->e, "the file has already named a program");
	if (strstr(p->value, "://") != NULL)
		return error_set(p->e, "it is a URL, and creel stages no files");
	p->file->executable = p->value;
	return empty(p->value) ? error_set(p->e, "there is nothing to run") : 0;
}

int
as_arguments(struct phrase *p)
{
	words_append(&p->file->arguments, p->pool, p->words);
	return 0;
}

int
as_total_cpus(struct phrase *p)
{
	return count_parse(p->value, 1, &p->file->total_cpus, p->e);
}

int
as_per_host(struct phrase *p)
{
	p->file->full_hosts = true;
	return phrase_set(p, "per-machine", p->value);
}

int
as_hosts(struct phrase *p)
{
	return empty(p->value) ? 0 : phrase_setf(p, "resource", "host=%s", p->value);
}

int
as_path(struct phrase *p)
{
	const char *rest;
	struct buf pattern = { 0 };

	if (strstr(p->value, "://") != NULL)
		return phrase_unmet(p, p->name, "it is a URL, and creel stages no files");
	if (same(p->option, "chdir"))
		return as_option(p);
	for (const char *at = p->value; *at != '\0'; at = rest ?: at + 1)
		if ((rest = text_after(at, "${JOB_ID}")) != NULL)
			buf_puts(&pattern, "%j");
		else
			output_literal(&pattern, (char[]){ *at, '\0' });
	return phrase_set(p, p->option, buf_keep(&pattern, p->pool));
}

int
as_limit(struct phrase *p)
{
	int64_t amount;

	if (number_parse(p->value, 0, INT64_MAX, &amount, p->e) == -1)
		return -1;
	words_printf(&p->file->limits, p->pool, "--%s=%jd", p->option, (intmax_t)amount);
	return 0;
}

int
as_system(struct phrase *p)
{
	for (size_t i = 0; i < p->words.count; i++)
		if (!list_has_alike("any,linux", p->words.word[i]))
			return phrase_unmet(p, p->name, "creel's nodes run Linux");
	return 0;
}

int
as_architecture(struct phrase *p)
{
	static const char *const families[][2] = { { "x86_64,i686", "x86,x86_32" },
		{ "aarch64,armv7l", "arm" }, { "ppc64le,ppc64", "powerpc" } };
	const char *family = "", *names;
	struct utsname host;

	uname(&host);
	for (size_t i = 0; i < COUNT(families); i++)
		family = list_has(families[i][0], host.machine) ? families[i][1] : family;
	names = pool_printf(p->pool, "any,%s,%s", host.machine, family);
	for (size_t i = 0; i < p->words.count; i++)
		if (!list_has_alike(names, p->words.word[i]))
			return phrase_unmet(p, p->name,
				pool_printf(p->pool, "this machine is %s, not %.40s", host.machine,
					p->words.word[i]));
	return 0;
}

/* These formats look for a bare name in the job's directory, where a shell would not. */
static const char *
executable_path(const struct jobfile *file)
{
	const char *name = file->executable;
	const char *here = path_join(file->pool, file->job->body.directory ?: ".", name);
	struct stat info;

	if (strchr(name, '/') == NULL && stat(here, &info) == 0 && S_ISREG(info.st_mode) &&
		(info.st_mode & S_IXUSR))
		return pool_printf(file->pool, "./%s", name);
	return name;
}

static int
settle_program(struct jobfile *file)
{
	struct description *job = file->job;
	struct words whole = { 0 };

	if (file->script != NULL) {
		job->body.arguments = file->arguments;
		description_name(job, file->name);
		return description_script_text(job, file->script, file->name, file->e);
	}
	if (file->executable != NULL)
		words_add(&file->command, file->pool, executable_path(file));
	if (file->command.count == 0)
		return 0;
	description_name(job, file->command.word[0]);
	if (file->limits.count > 0) {
		words_add(&whole, file->pool, "prlimit");
		words_append(&whole, file->pool, file->limits);
		words_add(&whole, file->pool, "--");
	}
	words_append(&whole, file->pool, file->command);
	words_append(&whole, file->pool, file->arguments);
	description_command(job, whole);
	return 0;
}

static int
read_by_content(struct jobfile *file, const struct buf *text)
{
	const char *at = buf_text(text), *end = at + text->length;
	bool wide = text_is_wide(at), combines;

	at = wide ? at + 2 : text_after(at, BYTE_ORDER_MARK) ?: at;
	/* strchr finds a zero byte too, which in UTF-16 comes with each of these characters. */
	while (at < end && strchr(BLANKS, *at) != NULL)
		at++;
	/* YAML may start with "<<" or with an anchor, "&name". */
	if (*at == '<' && at[1] != '<')
		return jsdl_read(file, text);
	combines = at < end && strchr("&+|", *at) != NULL;
	if (*at == '(' || (combines && (wide || at[1 + strspn(at + 1, BLANKS)] == '(')))
		return rsl_read(file, text);
	return yaml_job_read(file, text);
}

int
jobfile_read(struct description *job, const char *path, struct error *e)
{
	struct jobfile file = { job, &job->pool, e, .name = input_name(path) };
	struct buf text = { 0 };
	int rc = input_read(path, DOCUMENT_SIZE_MAX, &text, e);

	if (rc == 0)
		rc = read_by_content(&file, &text);
	buf_free(&text);
	if (rc == -1)
		return -1;
	if (jobfile_settle_sizes(&file) == -1)
		return error_wrap(e, "%s", file.name);
	return settle_program(&file);
}
