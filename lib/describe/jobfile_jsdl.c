/* JSDL 1.0, with its POSIX, HPC Profile and SPMD applications. */
#include <math.h>

#include "base/env.h"
#include "describe/context.h"
#include "describe/jobfile.h"

static const char *
word_of(struct pool *pool, const struct item *element)
{
	return text_trimmed(pool, element->text, " \t\r\n");
}

static bool
flagged(const struct item *element, const char *attribute)
{
	return list_has("true,1", env_get(&element->attributes, attribute) ?: "");
}

/* XML's numbers are doubles, such as 4.0 and 8E8. An exclusive bound moves in by one. */
static int
bound_parse(const struct phrase *p, const struct item *bound, int inward, double *number)
{
	const char *word = word_of(p->pool, bound);
	char *end;

	*number = strtod(word, &end);
	if (end == word || *end != '\0' || !(*number >= 0 && *number < 1e18))
		return error_set(p->e, "'%s' is not an amount", word);
	if (flagged(bound, "exclusivebound"))
		*number = inward > 0 ? floor(*number) + 1 : ceil(*number) - 1;
	*number = inward < 0 ? floor(*number) : ceil(*number);
	return 0;
}

/* Takes the exact value; else the least that is allowed, or for a time the most. */
static int
range_parse(const struct phrase *p, double *number)
{
	const struct item *range = item_find(p->item, "Range");
	const struct item *exact = item_find(p->item, "Exact");
	const struct item *lower =
		item_find(p->item, "LowerBoundedRange") ?: item_find(range, "LowerBound");
	const struct item *upper =
		item_find(p->item, "UpperBoundedRange") ?: item_find(range, "UpperBound");

	if (exact != NULL || (lower == NULL && upper == NULL))
		return bound_parse(p, exact ?: p->item, 0, number);
	*number = 0;
	if (lower != NULL && bound_parse(p, lower, 1, number) == -1)
		return -1;
	if (upper != NULL && (*number == 0 || list_has("time,cpu", p->option)))
		return bound_parse(p, upper, -1, number);
	return 0;
}

static int
as_range(struct phrase *p)
{
	double number;

	if (range_parse(p, &number) == -1)
		return -1;
	if (number <= 0 && item_find(p->item, "LowerBoundedRange") != NULL)
		return 0;
	p->value = pool_printf(p->pool, "%.0f", number);
	if (same(p->option, "cpu"))
		return as_limit(p);
	if (same(p->option, "total"))
		return as_total_cpus(p);
	if (same(p->option, "time"))
		return as_seconds(p);
	return strstr(p->option, "mem") != NULL ? as_bytes(p) : as_option(p);
}

static int
as_variable(struct phrase *p)
{
	const char *name = env_get(&p->item->attributes, "name");

	if (empty(name))
		return error_set(p->e, "it needs the attribute 'name'");
	return phrase_setf(p, "env", "%s=%s", name, p->value);
}

static int
as_candidates(struct phrase *p)
{
	struct words hosts = { 0 };

	for (size_t i = 0; i < p->item->count; i++)
		words_add(&hosts, p->pool, word_of(p->pool, p->item->entries[i].value));
	p->value = words_join(p->pool, &hosts, ',');
	return as_hosts(p);
}

static int
as_staging(struct phrase *p)
{
	const struct item *deletion = item_find(p->item, "DeleteOnTermination");

	if (item_find(p->item, "Source") == NULL && item_find(p->item, "Target") == NULL &&
		(deletion == NULL || !list_has("true,1", word_of(p->pool, deletion))))
		return 0;
	return as_unmet(p);
}

static int
as_spmd(struct phrase *p)
{
	p->file->process_per_cpu = true;
	return description_given(p->job, "spmd") ? 0 : phrase_set(p, "spmd", "multi");
}

#define APPLICATIONS "POSIXApplication,HPCProfileApplication,SPMDApplication"

/* The children of these are read, each by the first rule that fits it. */
static const char containers[] =
	"JobDefinition,JobDescription,JobIdentification,Application,Resources,FileSystem,"
	"OperatingSystem,OperatingSystemType,CPUArchitecture," APPLICATIONS;

static const struct rule {
	const char *parents; /* NULL for any */
	struct meaning meaning;
} rules[] = {
	{ "", { "JobDefinition", as_nothing, NULL } },
	{ NULL, { "Description,JobAnnotation", as_nothing, NULL } },
	{ NULL, { "ApplicationName,ApplicationVersion", as_nothing, NULL } },
	{ "JobDefinition", { "JobDescription", as_nothing, NULL } },
	{ "JobDefinition", { "Sweep", as_unmet, "creel runs no sweeps, but --array is close" } },
	{ "JobDescription", { "JobIdentification,Application,Resources", as_nothing, NULL } },
	{ "JobDescription", { "DataStaging", as_staging, "creel stages no files" } },
	{ "JobIdentification", { "JobName", as_option, "name" } },
	{ "JobIdentification", { "JobProject", as_option, "project" } },

	{ "Application", { "POSIXApplication,HPCProfileApplication", as_nothing, NULL } },
	{ "Application", { "SPMDApplication", as_spmd, NULL } },
	{ APPLICATIONS, { "Executable", as_executable, NULL } },
	{ APPLICATIONS, { "Argument", as_arguments, NULL } },
	{ APPLICATIONS, { "Environment", as_variable, NULL } },
	{ APPLICATIONS, { "Input", as_path, "input" } },
	{ APPLICATIONS, { "Output", as_path, "output" } },
	{ APPLICATIONS, { "Error", as_path, "error" } },
	{ APPLICATIONS, { "WorkingDirectory", as_path, "chdir" } },
	{ APPLICATIONS, { "UserName", as_user, "a job runs as whoever submits it" } },
	{ APPLICATIONS, { "GroupName", as_group, "a job runs as whoever submits it" } },
	{ APPLICATIONS, { "WallTimeLimit", as_seconds, "time" } },
	{ APPLICATIONS, { "MemoryLimit", as_bytes, "mem" } },
	{ APPLICATIONS, { "CPUTimeLimit", as_limit, "cpu" } },
	{ APPLICATIONS, { "FileSizeLimit", as_limit, "fsize" } },
	{ APPLICATIONS, { "CoreDumpLimit", as_limit, "core" } },
	{ APPLICATIONS, { "DataSegmentLimit", as_limit, "data" } },
	{ APPLICATIONS, { "LockedMemoryLimit", as_limit, "memlock" } },
	{ APPLICATIONS, { "StackSizeLimit", as_limit, "stack" } },
	{ APPLICATIONS, { "VirtualMemoryLimit", as_limit, "as" } },
	{ APPLICATIONS, { "OpenDescriptorsLimit", as_limit, "nofile" } },
	{ APPLICATIONS, { "ProcessCountLimit", as_limit, "nproc" } },
	{ "SPMDApplication", { "NumberOfProcesses", as_option, "processes" } },
	{ "SPMDApplication", { "ProcessesPerHost", as_per_host, NULL } },
	{ "SPMDApplication", { "ThreadsPerProcess", as_option, "threads" } },
	{ "SPMDApplication", { "SPMDVariation", as_option, "spmd" } },

	{ "Resources", { "FileSystem,OperatingSystem,CPUArchitecture", as_nothing, NULL } },
	{ "FileSystem", { "MountPoint,FileSystemType", as_nothing, NULL } },
	{ "OperatingSystem", { "OperatingSystemType", as_nothing, NULL } },
	{ "OperatingSystemType", { "OperatingSystemName", as_system, NULL } },
	{ "CPUArchitecture", { "CPUArchitectureName", as_architecture, NULL } },
	{ "Resources", { "CandidateHosts,CandidateHost", as_candidates, NULL } },
	{ "Resources", { "ExclusiveExecution", as_option, "exclusive" } },
	{ "Resources", { "IndividualCPUCount", as_range, "cores" } },
	{ "Resources", { "IndividualPhysicalMemory", as_range, "mem" } },
	{ "Resources", { "IndividualCPUTime", as_range, "cpu" } },
	{ "Resources", { "TotalResourceCount", as_range, "nodes" } },
	{ "Resources", { "TotalCPUCount", as_range, "total" } },
	{ "Resources", { "TotalPhysicalMemory", as_range, "total-mem" } },
	{ "Resources", { "WallclockTime", as_range, "time" } },
	{ "Resources", { "GPUCountPerNode", as_range, "gpus" } },
	{ NULL, { NULL, as_unmet, "creel cannot honour this element" } },
};

static const struct meaning *
meaning_under(const char *parent, const char *name)
{
	const struct rule *rule = rules;

	while (rule->meaning.names != NULL &&
		!(list_has(rule->parents ?: parent, parent) && list_has(rule->meaning.names, name)))
		rule++;
	return &rule->meaning;
}

static const char *
mount_point(const struct jobfile *file, const char *name)
{
	const struct item *all = item_find(item_find(file->top, "JobDescription"), "Resources");

	for (size_t i = 0; all != NULL && i < all->count; i++) {
		const struct item *system = all->entries[i].value;
		const struct item *mount = item_find(system, "MountPoint");

		if (mount != NULL && same(env_get(&system->attributes, "name") ?: "", name))
			return word_of(file->pool, mount);
	}
	if (same(name, "HOME"))
		return context_submitter(file->pool).home;
	return same(name, "ROOT") ? "" : same(name, "TMP") ? "/tmp" : NULL;
}

/* The element's text, under the file system that it names. */
static int
read_value(struct phrase *p, bool verbatim)
{
	const char *system = env_get(&p->item->attributes, "filesystemname"), *mount;

	p->value = verbatim ? p->item->text : word_of(p->pool, p->item);
	if (system != NULL && (mount = mount_point(p->file, system)) == NULL)
		return error_set(
			p->e, "%s: the FileSystem %s has no MountPoint", p->origin, system);
	if (system != NULL)
		p->value = empty(p->value) && !empty(mount) ? mount
							    : path_join(p->pool, mount, p->value);
	words_add(&p->words, p->pool, p->value);
	return 0;
}

static int
read_element(struct jobfile *file, const char *parent, struct entry element)
{
	struct phrase p = jobfile_phrase(file, element);
	const struct meaning *meaning = meaning_under(parent, p.name);
	bool verbatim = list_has("Argument,Environment", p.name);

	if (meaning->translate == as_unmet)
		return phrase_translate(p, meaning);
	file->process_per_cpu |= flagged(p.item, "actualtotalcpucount");
	file->thread_per_cpu |= flagged(p.item, "actualindividualcpucount");
	if (read_value(&p, verbatim) == -1)
		return -1;
	for (size_t i = 0; i < p.item->count && list_has(containers, p.name); i++)
		if (read_element(file, p.name, p.item->entries[i]) == -1)
			return -1;
	/* Programs that write JSDL leave the elements that they do not use empty. */
	if (empty(p.value) && p.item->count == 0 && !verbatim)
		return 0;
	return phrase_translate(p, meaning);
}

int
jsdl_read(struct jobfile *file, const struct buf *text)
{
	const struct item *document = xml_parse(file->pool, file->name, text, file->e), *name;
	const char *origin;

	if (document == NULL)
		return -1;
	origin = jobfile_phrase(file, *document->entries).origin;
	if ((file->top = item_find(document, "JobDefinition")) == NULL)
		return error_set(file->e, "%s: not JSDL, which starts with JobDefinition", origin);
	if (read_element(file, "", *document->entries) == -1)
		return -1;
	if (file->executable != NULL)
		return 0;
	name = item_find(item_find(item_find(file->top, "JobDescription"), "Application"),
		"ApplicationName");
	if (name == NULL)
		return error_set(file->e, "%s: it has no Executable", origin);
	return item_error(name, file->e,
		"creel has no table of applications to look up '%s' in: give an Executable",
		word_of(file->pool, name));
}
