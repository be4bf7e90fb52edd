/* Job files in YAML: each option under its own name, and the attributes of SAGA. */
#include "base/units.h"
#include "describe/jobfile.h"
#include "describe/options.h"

/* The keys that may have a list, and those that may have NAME: VALUE pairs too. */
#define PAIRS "env,Environment,resource"
#define LISTS \
	"command,Arguments,args,array,mail,mail-to,after,after-ok,after-fail,after-start," \
	"CandidateHosts,CPUArchitecture,OperatingSystemType,JobContact,FileTransfer," PAIRS

/* A list is a command's words, and one text is for the shell. */
static int
as_program(struct phrase *p)
{
	if (jobfile_has_program(p->file))
		return error_set(p->e, "give only one of command, script and Executable");
	if (p->words.count == 0 || *p->words.word[0] == '\0')
		return error_set(p->e, "there is nothing to run");
	if (p->item->kind == ITEM_TEXT)
		p->file->script = p->value;
	else
		p->file->command = p->words;
	return 0;
}

static int
as_variation(struct phrase *p)
{
	return empty(p->value) ? 0 : as_option(p);
}

/* The standard counts seconds; its Python binding, known by its underscores, minutes. */
static int
as_wall_time(struct phrase *p)
{
	return strchr(p->name, '_') != NULL ? as_minutes(p) : as_seconds(p);
}

static int
as_start_time(struct phrase *p)
{
	int64_t seconds;

	if (number_parse(p->value, 0, UINT32_MAX, &seconds, p->e) == -1)
		return as_option(p);
	return phrase_set(p, p->option, time_text(seconds * SECOND).text);
}

static int
as_contacts(struct phrase *p)
{
	for (size_t i = 0; i < p->words.count; i++)
		if ((p->words.word[i] = (char *)text_after(p->words.word[i], "mailto:")) == NULL)
			return phrase_unmet(p, p->name, "creel reaches people only by mailto:");
	return p->words.count > 0 ? phrase_set(p, p->option, words_join(p->pool, &p->words, ','))
				  : 0;
}

/* An attribute that is left at its default asks for nothing. */
static int
as_unmet_if_set(struct phrase *p)
{
	return p->words.count == 0 || list_has_alike("false,default", p->value) ? 0 : as_unmet(p);
}

static translator as_own_option;

static const struct meaning keys[] = {
	{ "command", as_program, NULL },
	{ "script", as_program, NULL },
	{ "Executable", as_executable, NULL },
	{ "Arguments", as_arguments, NULL },
	{ "args", as_arguments, NULL },
	{ "env", as_each, "env" },
	{ "Environment", as_each, "env" },
	{ "resource", as_each, "resource" },
	{ "WorkingDirectory", as_option, "chdir" },
	{ "directory", as_option, "chdir" },
	{ "JobProject", as_option, "project" },
	{ "SPMDVariation", as_variation, "spmd" },
	{ "NumberOfProcesses", as_option, "processes" },
	{ "ThreadsPerProcess", as_option, "threads" },
	{ "ProcessesPerMachine", as_option, "per-machine" },
	{ "ProcessesPerSlot", as_option, "per-slot" },
	{ "ProcessesPerCore", as_option, "per-core" },
	{ "ProcessesPerHost", as_per_host, NULL },
	{ "TotalPhysicalMemory", as_megabytes, "total-mem" },
	{ "WallTimeLimit", as_wall_time, "time" },
	{ "JobStartTime", as_start_time, "begin" },
	{ "TotalCPUCount", as_total_cpus, NULL },
	{ "CandidateHosts", as_hosts, NULL },
	{ "CPUArchitecture", as_architecture, NULL },
	{ "OperatingSystemType", as_system, NULL },
	{ "JobContact", as_contacts, "mail-to" },
	{ "TotalCPUTime", as_unmet_if_set, "creel limits a job's wall time, not its CPU time" },
	{ "FileTransfer", as_unmet_if_set, "creel stages no files" },
	{ "Interactive", as_unmet_if_set, "only creel-run attaches to a job" },
	{ "Cleanup", as_unmet_if_set, "creel removes only a job's TMPDIR" },
	{ "file", as_unmet_if_set, "one job file cannot name another" },
	{ NULL, as_own_option, NULL },
};

/* A letter keeps its case, since -N is not -n. */
static const char *
option_spelt(struct pool *pool, const char *key)
{
	char *name = text_lower(pool, key);

	for (char *at = name; (at = strchr(at, '_')) != NULL;)
		*at = '-';
	return strlen(key) == 1 ? key : name;
}

static int
as_own_option(struct phrase *p)
{
	const char *option = option_spelt(p->pool, p->name), *names[COUNT(keys) - 1], *meant;

	if (option_find(option) != NULL)
		return phrase_set(p, option, p->value);
	for (size_t i = 0; i < COUNT(names); i++)
		names[i] = keys[i].names;
	if ((meant = option_meant(option) ?: text_nearest(p->name, names, COUNT(names))) == NULL)
		return error_set(p->e, "unknown key: creel-jobfile(5) lists them");
	return error_set(p->e, "unknown key: did you mean '%s'?", meant);
}

static int
read_words(struct phrase *p)
{
	const struct item *value = p->item;

	if (value->kind != ITEM_MAP || !list_has_alike(PAIRS, p->name))
		return item_words(value, p->name, &p->words, p->pool, p->e);
	for (const struct entry *at = value->entries; at < value->entries + value->count; at++) {
		if (at->value->kind != ITEM_NOTHING &&
			item_expect(at->value, ITEM_TEXT, at->key->text, p->e) == -1)
			return -1;
		words_printf(&p->words, p->pool, "%s=%s", at->key->text, at->value->text);
	}
	return 0;
}

static int
read_entry(struct jobfile *file, struct entry entry)
{
	struct phrase p = jobfile_phrase(file, entry);
	const struct meaning *meaning = meaning_alike(keys, p.name);
	bool bare = p.item->kind == ITEM_NOTHING, one_text = bare || !list_has_alike(LISTS, p.name);

	if (meaning->names == NULL && option_find(option_spelt(p.pool, p.name)) == NULL)
		return phrase_translate(p, meaning);
	/* A program that writes SAGA leaves the attributes that it does not use empty. */
	if (bare && meaning->names != NULL && meaning->translate != as_program)
		return 0;
	if ((one_text && item_expect(p.item, ITEM_TEXT, p.name, p.e) == -1) || read_words(&p) == -1)
		return -1;
	p.value = words_join(p.pool, &p.words, ',');
	return phrase_translate(p, meaning);
}

int
yaml_job_read(struct jobfile *file, const struct buf *text)
{
	const struct item *top = document_parse(file->pool, file->name, text, file->e);

	if (top == NULL || item_expect(top, ITEM_MAP, "a job file", file->e) == -1)
		return -1;
	if (top->count == 0)
		return error_set(file->e, "%s is empty: it describes no job", file->name);
	for (size_t i = 0; i < top->count; i++)
		if (read_entry(file, top->entries[i]) == -1)
			return -1;
	if (file->arguments.count > 0 && !jobfile_has_program(file))
		return error_set(file->e, "%s has arguments but no command", file->name);
	file->process_per_cpu = file->total_cpus > 0;
	return 0;
}
