/* JSDL 1.0, with its POSIX, HPC Profile and SPMD applications. */
#include <grp.h>
#include <math.h>

#include "base/people.h"
#include "base/units.h"
#include "describe/context.h"
#include "describe/jobfile_reading.h"
#include "describe/xml.h"

#define APPLICATIONS "POSIXApplication,HPCProfileApplication,SPMDApplication"

/* argument is the rule's own: mostly an option. */
typedef int element_reader(struct reading *reading, const struct element *at, const char *argument);

struct rule {
	const char *parents, *names;
	element_reader *read;
	const char *argument;
};

static element_reader read_children;

static bool
flagged(const struct element *at, const char *attribute)
{
	const char *value = element_attribute(at, attribute);

	return value != NULL && list_has("true,1", value);
}

static const struct element *
child_named(const struct element *parent, const char *name)
{
	const struct element *child = parent != NULL ? parent->first : NULL;

	while (child != NULL && !same(child->name.text, name))
		child = child->next;
	return child;
}

/* It describes the job to people, and asks for nothing. */
static int
read_remark(struct reading *reading, const struct element *at, const char *unused)
{
	(void)reading, (void)at, (void)unused;
	return 0;
}

static int
read_unmet(struct reading *reading, const struct element *at, const char *why)
{
	return reading_unmet(reading, &at->name, why);
}

static int
read_word(struct reading *reading, const struct element *at, const char *option)
{
	const char *word = element_word(at, reading->pool);

	reading->process_per_cpu |= flagged(at, "actualTotalCPUCount");
	reading->thread_per_cpu |= flagged(at, "actualIndividualCPUCount");
	if (*word == '\0')
		return 0;
	reading->full_hosts |= same(option, "per-machine");
	if (same(option, "time") || same(option, "mem"))
		word = pool_printf(reading->pool, "%s%c", word, same(option, "time") ? 's' : 'b');
	return reading_set(reading, &at->name, option, word);
}

/* XML's numbers are doubles, such as 4.0 and 8E8. An exclusive bound moves in by one. */
static int
bound_parse(struct reading *reading, const struct element *at, int inward, double *number)
{
	const char *word = element_word(at, reading->pool);
	char *end;

	*number = strtod(word, &end);
	if (end == word || *end != '\0' || !(*number >= 0 && *number < 1e18))
		return reading_error(reading, &at->name, "'%s' is not an amount", word);
	if (flagged(at, "exclusiveBound"))
		*number = inward > 0 ? floor(*number) + 1 : ceil(*number) - 1;
	*number = inward < 0 ? floor(*number) : ceil(*number);
	return 0;
}

/* Takes the exact value; else the least that is allowed, or for a time the most. */
static int
range_parse(struct reading *reading, const struct element *at, bool most, double *number)
{
	const struct element *range = child_named(at, "Range");
	const struct element *exact = child_named(at, "Exact");
	const struct element *lower = child_named(at, "LowerBoundedRange");
	const struct element *upper = child_named(at, "UpperBoundedRange");

	lower = lower != NULL ? lower : child_named(range, "LowerBound");
	upper = upper != NULL ? upper : child_named(range, "UpperBound");
	if (exact != NULL || (lower == NULL && upper == NULL))
		return bound_parse(reading, exact != NULL ? exact : at, 0, number);
	*number = 0;
	if (lower != NULL && bound_parse(reading, lower, 1, number) == -1)
		return -1;
	return upper != NULL && (most || *number == 0) ? bound_parse(reading, upper, -1, number)
						       : 0;
}

static int
read_range(struct reading *reading, const struct element *at, const char *option)
{
	const char *unit = strstr(option, "mem") ? "b" : same(option, "time") ? "s" : "";
	double number;

	if (range_parse(reading, at, list_has("time,cpu", option), &number) == -1)
		return -1;
	if (number <= 0 && child_named(at, "LowerBoundedRange") != NULL)
		return 0;
	if (same(option, "cpu"))
		return reading_limit(
			reading, &at->name, option, pool_printf(reading->pool, "%.0f", number), 1);
	if (!same(option, "total"))
		return reading_set(reading, &at->name, option,
			pool_printf(reading->pool, "%.0f%s", number, unit));
	if (number < 1 || number > AMOUNT_MAX)
		return reading_error(
			reading, &at->name, "%.0f is not from 1 to %d", number, AMOUNT_MAX);
	reading->total_cpus = number;
	return 0;
}

static const char *
mount_point(struct reading *reading, const struct element *at, const char *name)
{
	while (at->parent != NULL && !same(at->name.text, "JobDescription"))
		at = at->parent;
	if ((at = child_named(at, "Resources")) != NULL)
		for (const struct element *system = at->first; system != NULL;
			system = system->next) {
			const char *its = element_attribute(system, "name");
			const struct element *mount = child_named(system, "MountPoint");

			if (mount != NULL && its != NULL && same(its, name))
				return element_word(mount, reading->pool);
		}
	if (same(name, "HOME"))
		return context_person(reading->pool).home;
	return same(name, "ROOT") ? "" : same(name, "TMP") ? "/tmp" : NULL;
}

/* Its text, under the file system that it names. NULL after an error. */
static const char *
mounted(struct reading *reading, const struct element *at, const char *text)
{
	const char *name = element_attribute(at, "filesystemName"), *mount;

	if (name == NULL)
		return text;
	if ((mount = mount_point(reading, at, name)) != NULL)
		return *text == '\0' && *mount != '\0'
			? mount
			: pool_printf(reading->pool, "%s/%s", mount, text);
	(void)reading_error(reading, &at->name, "the FileSystem %s has no MountPoint", name);
	return NULL;
}

static int
read_path(struct reading *reading, const struct element *at, const char *option)
{
	const char *path = mounted(reading, at, element_word(at, reading->pool));

	if (path == NULL || *path == '\0')
		return path == NULL ? -1 : 0;
	if (option != NULL)
		return reading_path(reading, &at->name, option, path);
	if (reading->executable != NULL && !same(reading->executable, path))
		return reading_error(reading, &at->name, "the file has already named a program");
	reading->executable = path;
	return 0;
}

/* Blanks count here, since one Argument is one word. */
static int
read_text_as_is(struct reading *reading, const struct element *at, const char *option)
{
	const char *text = mounted(reading, at, at->text), *name = element_attribute(at, "name");

	if (text == NULL)
		return -1;
	if (option == NULL) {
		words_add(&reading->arguments, reading->pool, text);
		return 0;
	}
	if (empty(name))
		return reading_error(reading, &at->name, "it needs the attribute 'name'");
	return reading_set(
		reading, &at->name, option, pool_printf(reading->pool, "%s=%s", name, text));
}

static int
read_limit(struct reading *reading, const struct element *at, const char *resource)
{
	return reading_limit(reading, &at->name, resource, element_word(at, reading->pool), 1);
}

static int
read_identity(struct reading *reading, const struct element *at, const char *why)
{
	const char *name = element_word(at, reading->pool);
	const struct group *group;
	uint32_t uid;
	bool own;

	if (same(at->name.text, "UserName"))
		own = user_parse(name, &uid, reading->e) == 0 && uid == getuid();
	else
		own = (group = getgrnam(name)) != NULL && group->gr_gid == getgid();
	return own || *name == '\0' ? 0 : reading_unmet(reading, &at->name, why);
}

static int
read_platform(struct reading *reading, const struct element *at, const char *which)
{
	return reading_platform(reading, &at->name, which, element_word(at, reading->pool));
}

static int
read_hosts(struct reading *reading, const struct element *at, const char *unused)
{
	struct words hosts = { 0 };

	(void)unused;
	for (const struct element *host = at->first; host != NULL; host = host->next)
		words_add(&hosts, reading->pool, element_word(host, reading->pool));
	return reading_hosts(reading, &at->name, &hosts);
}

static int
read_staging(struct reading *reading, const struct element *at, const char *why)
{
	const struct element *deletion = child_named(at, "DeleteOnTermination");

	if (child_named(at, "Source") == NULL && child_named(at, "Target") == NULL &&
		(deletion == NULL || !list_has("true,1", element_word(deletion, reading->pool))))
		return 0;
	return reading_unmet(reading, &at->name, why);
}

static int
read_spmd(struct reading *reading, const struct element *at, const char *option)
{
	if (read_children(reading, at, NULL) == -1)
		return -1;
	reading->process_per_cpu = true;
	return description_given(reading->job, option)
		? 0
		: reading_set(reading, &at->name, option, "multi");
}

/* The first rule to match applies. A NULL list of parents matches any. */
static const struct rule rules[] = {
	{ NULL, "Description,JobAnnotation,ApplicationName,ApplicationVersion", read_remark, NULL },
	{ "FileSystem", "MountPoint,FileSystemType", read_remark, NULL },
	{ "JobDefinition", "JobDescription", read_children, NULL },
	{ "JobDefinition", "Sweep", read_unmet, "creel runs no sweeps, but --array is close" },
	{ "JobDescription", "JobIdentification,Application,Resources", read_children, NULL },
	{ "JobDescription", "DataStaging", read_staging, "creel stages no files" },
	{ "JobIdentification", "JobName", read_word, "name" },
	{ "JobIdentification", "JobProject", read_word, "project" },

	{ "Application", "POSIXApplication,HPCProfileApplication", read_children, NULL },
	{ "Application", "SPMDApplication", read_spmd, "spmd" },
	{ APPLICATIONS, "Executable", read_path, NULL },
	{ APPLICATIONS, "Argument", read_text_as_is, NULL },
	{ APPLICATIONS, "Environment", read_text_as_is, "env" },
	{ APPLICATIONS, "Input", read_path, "input" },
	{ APPLICATIONS, "Output", read_path, "output" },
	{ APPLICATIONS, "Error", read_path, "error" },
	{ APPLICATIONS, "WorkingDirectory", read_path, "chdir" },
	{ APPLICATIONS, "UserName,GroupName", read_identity, "a job runs as whoever submits it" },
	{ APPLICATIONS, "WallTimeLimit", read_word, "time" },
	{ APPLICATIONS, "MemoryLimit", read_word, "mem" },
	{ APPLICATIONS, "CPUTimeLimit", read_limit, "cpu" },
	{ APPLICATIONS, "FileSizeLimit", read_limit, "fsize" },
	{ APPLICATIONS, "CoreDumpLimit", read_limit, "core" },
	{ APPLICATIONS, "DataSegmentLimit", read_limit, "data" },
	{ APPLICATIONS, "LockedMemoryLimit", read_limit, "memlock" },
	{ APPLICATIONS, "StackSizeLimit", read_limit, "stack" },
	{ APPLICATIONS, "VirtualMemoryLimit", read_limit, "as" },
	{ APPLICATIONS, "OpenDescriptorsLimit", read_limit, "nofile" },
	{ APPLICATIONS, "ProcessCountLimit", read_limit, "nproc" },
	{ "SPMDApplication", "NumberOfProcesses", read_word, "processes" },
	{ "SPMDApplication", "ProcessesPerHost", read_word, "per-machine" },
	{ "SPMDApplication", "ThreadsPerProcess", read_word, "threads" },
	{ "SPMDApplication", "SPMDVariation", read_word, "spmd" },

	{ "Resources", "FileSystem,OperatingSystem,CPUArchitecture", read_children, NULL },
	{ "OperatingSystem", "OperatingSystemType", read_children, NULL },
	{ "OperatingSystemType", "OperatingSystemName", read_platform, "system" },
	{ "CPUArchitecture", "CPUArchitectureName", read_platform, "architecture" },
	{ "Resources", "CandidateHosts,CandidateHost", read_hosts, NULL },
	{ "Resources", "ExclusiveExecution", read_word, "exclusive" },
	{ "Resources", "IndividualCPUCount", read_range, "cores" },
	{ "Resources", "IndividualPhysicalMemory", read_range, "mem" },
	{ "Resources", "IndividualCPUTime", read_range, "cpu" },
	{ "Resources", "TotalResourceCount", read_range, "nodes" },
	{ "Resources", "TotalCPUCount", read_range, "total" },
	{ "Resources", "TotalPhysicalMemory", read_range, "total-mem" },
	{ "Resources", "WallclockTime", read_range, "time" },
	{ "Resources", "GPUCountPerNode", read_range, "gpus" },
};

static int
element_read(struct reading *reading, const struct element *at)
{
	for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
		if ((rule->parents == NULL || list_has(rule->parents, at->parent->name.text)) &&
			list_has(rule->names, at->name.text))
			return rule->read(reading, at, rule->argument);
	return reading_unmet(reading, &at->name, "creel cannot honour this element");
}

static int
read_children(struct reading *reading, const struct element *at, const char *unused)
{
	(void)unused;
	for (const struct element *child = at->first; child != NULL; child = child->next)
		if (element_read(reading, child) == -1)
			return -1;
	return 0;
}

int
jsdl_read(struct reading *reading, const struct buf *text)
{
	const struct element *top =
		xml_parse(reading->pool, reading->file, text, JOBFILE_DEPTH_MAX, reading->e);
	const struct element *application, *name;

	if (top == NULL)
		return -1;
	if (!same(top->name.text, "JobDefinition"))
		return reading_error(
			reading, &top->name, "not JSDL, which starts with JobDefinition");
	if (read_children(reading, top, NULL) == -1)
		return -1;
	if (reading->executable != NULL)
		return 0;
	application = child_named(child_named(top, "JobDescription"), "Application");
	if ((name = child_named(application, "ApplicationName")) == NULL)
		return reading_error(reading, &top->name, "it has no Executable");
	return reading_error(reading, &name->name,
		"creel has no table of applications to look up '%s' in: give an Executable",
		element_word(name, reading->pool));
}
