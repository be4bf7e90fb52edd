#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/units.h"
#include "describe/jobfile.h"
#include "describe/jobfile_reading.h"

#define BLANKS " \t\r\n"

bool
names_alike(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "_-");
		b += strspn(b, "_-");
		if (*a == '\0' || tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return *a == *b;
	}
}

int
reading_blame(struct reading *reading, const struct item *name)
{
	return error_wrap(
		reading->e, "%s:%u:%u: %.80s", name->file, name->line, name->column, name->text);
}

int
reading_set(struct reading *reading, const struct item *name, const char *option, const char *value)
{
	struct description *job = reading->job;

	if (description_given(job, option) && !description_settled(job, option) &&
		!list_has("env,resource", option))
		return reading_error(reading, name, "the file has already set --%s", option);
	if (description_set(job, option, value, reading->e) == -1)
		return reading_blame(reading, name);
	return 0;
}

int
reading_unmet(struct reading *reading, const struct item *name, const char *why)
{
	error_write(reading->e, "", "%s", why);
	reading_blame(reading, name);
	description_unmet(reading->job, name->text, reading->e->text);
	return 0;
}

int
reading_path(struct reading *reading, const struct item *name, const char *option, const char *path)
{
	bool pattern = same(option, "output") || same(option, "error");
	struct buf plain = { 0 };
	const char *rest;

	if (strstr(path, "://") != NULL)
		return reading_unmet(reading, name, "it is a URL, and creel stages no files");
	for (; *path != '\0'; path++) {
		if (pattern && (rest = text_after(path, "${JOB_ID}")) != NULL) {
			buf_puts(&plain, "%j");
			path = rest - 1;
		} else if (pattern && *path == '%') {
			buf_puts(&plain, "%%");
		} else {
			buf_putc(&plain, *path);
		}
	}
	return reading_set(reading, name, option, buf_keep(&plain, reading->pool));
}

int
reading_limit(struct reading *reading, const struct item *name, const char *resource,
	const char *amount, int64_t unit)
{
	int64_t number;

	if (number_parse(amount, 0, INT64_MAX / unit, &number, reading->e) == -1)
		return reading_blame(reading, name);
	words_add(&reading->limits, reading->pool,
		pool_printf(reading->pool, "--%s=%" PRId64, resource, number * unit));
	return 0;
}

int
reading_hosts(struct reading *reading, const struct item *name, const struct words *hosts)
{
	if (hosts->count == 0)
		return 0;
	return reading_set(reading, name, "resource",
		pool_printf(reading->pool, "host=%s", words_join(reading->pool, hosts, ',')));
}

int
reading_platform(
	struct reading *reading, const struct item *name, const char *which, const char *wanted)
{
	static const struct {
		const char *name, *machines;
	} families[] = { { "x86", "x86_64,i686" }, { "x86_32", "x86_64,i686" },
		{ "arm", "aarch64,armv7l" }, { "powerpc", "ppc64le,ppc64" } };
	struct utsname host;

	uname(&host);
	if (names_alike(wanted, "any"))
		return 0;
	if (same(which, "system"))
		return names_alike(wanted, "linux")
			? 0
			: reading_unmet(reading, name, "creel's nodes run Linux");
	for (size_t i = 0; i < COUNT(families); i++)
		if (names_alike(wanted, families[i].name) &&
			list_has(families[i].machines, host.machine))
			return 0;
	if (names_alike(wanted, host.machine))
		return 0;
	return reading_unmet(reading, name,
		pool_printf(reading->pool, "this machine is %s, not %.40s", host.machine, wanted));
}

/* Sets a number that the file implies but does not say. */
static int
imply(struct reading *reading, const char *option, uint32_t number)
{
	if (description_given(reading->job, option))
		return 0;
	return description_setf(reading->job, option, reading->e, "%u", number);
}

/* A total of CPUs becomes whichever of nodes, cores, processes and threads is still open. */
static int
settle_total(struct reading *reading)
{
	const struct description *job = reading->job;
	const struct topology *topology = &job->request.topology;
	uint32_t total = reading->total_cpus, threads = MAX(topology->threads, 1);
	uint64_t used = topology_cores(topology, topology->processes);

	if (job->nodes > 0 && job->cores > 0 && (uint64_t)job->nodes * job->cores < total)
		return error_set(reading->e, "%u hosts of %u CPUs are fewer than the total of %u",
			job->nodes, job->cores, total);
	if (used > total || threads > total)
		return error_set(reading->e, "%u processes of %u threads need more than %u CPUs",
			MAX(topology->processes, 1), threads, total);
	if (job->cores > 0)
		return imply(reading, "nodes", howmany(total, job->cores));
	if (used == total)
		return 0;
	if (job->nodes > 0 && (used > 0 || !reading->process_per_cpu))
		return imply(reading, "cores", howmany(total, job->nodes));
	if (used == 0)
		return imply(reading, "processes", total / threads * MAX(topology->per_core, 1));
	if (topology->threads == 0 && topology->per_core <= 1 && total % used == 0)
		return imply(reading, "threads", total / used);
	return error_set(reading->e,
		"%u processes of %u threads do not fill %u CPUs: say how many each host gives",
		topology->processes, threads, total);
}

static int
settle_hosts(struct reading *reading)
{
	const struct description *job = reading->job;
	const struct topology *topology = &job->request.topology;

	if (!reading->full_hosts || topology->processes == 0 || job->select != NULL ||
		(reading->total_cpus > 0 && job->cores > 0))
		return 0;
	return imply(reading, "nodes", howmany(topology->processes, topology->per_machine));
}

/* Several processes on a host then share its CPUs, rather than each being given as many. */
static int
settle_threads(struct reading *reading)
{
	const struct description *job = reading->job;
	const struct topology *topology = &job->request.topology;
	uint32_t each = topology->per_machine;

	if (!reading->thread_per_cpu || topology->threads > 0)
		return 0;
	if (each == 0 && job->nodes > 0)
		each = howmany(topology->processes, job->nodes);
	if (job->cores > 0 && each <= 1)
		return imply(reading, "threads", job->cores);
	return description_setf(reading->job, "env", reading->e, "OMP_NUM_THREADS=%u",
		job->cores > 0 ? job->cores : MAX(each, 1));
}

static int
settle_sizes(struct reading *reading)
{
	static const char *const sizes[] = { "nodes", "cores", "processes", "select" };

	/* The command line knows better than a total that was meant for the file's own numbers. */
	for (size_t i = 0; i < COUNT(sizes); i++)
		if (description_settled(reading->job, sizes[i]))
			reading->total_cpus = 0;
	if (settle_hosts(reading) == -1 ||
		(reading->total_cpus > 0 && settle_total(reading) == -1) ||
		settle_hosts(reading) == -1 || settle_threads(reading) == -1 ||
		(reading->process_per_cpu && !topology_said(&reading->job->request.topology) &&
			imply(reading, "per-core", 1) == -1))
		return error_wrap(reading->e, "%s", reading->file);
	return 0;
}

/* These formats look for a bare name in the job's directory, where a shell would not. */
static const char *
executable_path(const struct reading *reading)
{
	const char *directory = reading->job->body.directory, *name = reading->executable;
	const char *here = pool_printf(reading->pool, "%s/%s", directory ? directory : ".", name);
	struct stat file;

	if (strchr(name, '/') == NULL && stat(here, &file) == 0 && S_ISREG(file.st_mode) &&
		(file.st_mode & S_IXUSR))
		return pool_printf(reading->pool, "./%s", name);
	return name;
}

static int
settle_command(struct reading *reading)
{
	struct description *job = reading->job;
	struct words command = { 0 };

	if (reading->script != NULL) {
		job->body.arguments = reading->arguments;
		if (job->spec.name == NULL)
			job->spec.name =
				pool_printf(reading->pool, "%.255s", basename(reading->file));
		return description_script_text(job, reading->script, reading->file, reading->e);
	}
	if (reading->executable == NULL)
		return 0;
	if (reading->limits.count > 0) {
		if (job->spec.name == NULL)
			job->spec.name =
				pool_printf(reading->pool, "%.255s", basename(reading->executable));
		words_add(&command, reading->pool, "prlimit");
		for (size_t i = 0; i < reading->limits.count; i++)
			words_add(&command, reading->pool, reading->limits.word[i]);
		words_add(&command, reading->pool, "--");
	}
	words_add(&command, reading->pool,
		reading->look_here ? executable_path(reading) : reading->executable);
	for (size_t i = 0; i < reading->arguments.count; i++)
		words_add(&command, reading->pool, reading->arguments.word[i]);
	description_command(job, command.word, command.count);
	return 0;
}

static int
read_by_content(struct reading *reading, const struct buf *text)
{
	const char *at = buf_text(text), *rest = text_after(at, BYTE_ORDER_MARK);
	const char *end = at + text->length;
	bool wide = text_after(at, "\xff\xfe") != NULL || text_after(at, "\xfe\xff") != NULL;

	/* In UTF-16, each of these characters comes with a zero byte. */
	for (at = wide ? at + 2 : rest != NULL ? rest : at; at < end && strchr(BLANKS, *at);)
		at++;
	if (*at == '<' && at[1] != '<')
		return jsdl_read(reading, text);
	if (*at == '(' ||
		(at < end && strchr("&+|", *at) != NULL &&
			(wide || at[1 + strspn(at + 1, BLANKS)] == '(')))
		return rsl_read(reading, text);
	return yaml_job_read(reading, text);
}

int
jobfile_read(struct description *job, const char *path, struct error *e)
{
	bool piped = same(path, "-"), foreign = job->foreign;
	struct reading reading = { .job = job,
		.pool = &job->pool,
		.file = piped ? "standard input" : path,
		.e = e,
		.look_here = true };
	struct buf text = { 0 };
	int rc = piped ? read_all(STDIN_FILENO, DOCUMENT_SIZE_MAX, &text)
		       : file_read(AT_FDCWD, path, DOCUMENT_SIZE_MAX, &text, e);

	job->foreign = true;
	if (rc == -1 && errno == EFBIG)
		rc = error_set(e, "%s is larger than the limit of %s", reading.file,
			size_text(DOCUMENT_SIZE_MAX).text);
	else if (rc == -1)
		rc = error_sys(e, "%s", reading.file);
	else if (read_by_content(&reading, &text) == -1 || settle_sizes(&reading) == -1)
		rc = -1;
	job->foreign = foreign;
	buf_free(&text);
	return rc == -1 ? -1 : settle_command(&reading);
}
