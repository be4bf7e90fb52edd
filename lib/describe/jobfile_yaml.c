/* Job files in YAML: each option under its own name, and the attributes of SAGA. */
#include <ctype.h>

#include "base/units.h"
#include "describe/jobfile_reading.h"

/* One key of the file, and its value. */
struct field {
	const struct key *key;
	const struct item *name, *value;
	struct words words; /* its text, the items of its list, or NAME=VALUE for each pair */
};

struct key {
	const char *name;
	int (*read)(struct reading *reading, struct field field);
	const char *option; /* or, for what is unmet, the reason */
	bool several;
};

static int
read_one(struct reading *reading, struct field field)
{
	return reading_set(reading, field.name, field.key->option,
		words_join(reading->pool, &field.words, ','));
}

static int
read_each(struct reading *reading, struct field field)
{
	for (size_t i = 0; i < field.words.count; i++)
		if (reading_set(reading, field.name, field.key->option, field.words.word[i]) == -1)
			return -1;
	return 0;
}

static int
read_arguments(struct reading *reading, struct field field)
{
	for (size_t i = 0; i < field.words.count; i++)
		words_add(&reading->arguments, reading->pool, field.words.word[i]);
	return 0;
}

static int
read_program(struct reading *reading, struct field field)
{
	struct words words = field.words, later = reading->arguments;

	if (reading->executable != NULL || reading->script != NULL)
		return reading_error(
			reading, field.name, "give only one of command, script and Executable");
	if (words.count == 0 || *words.word[0] == '\0')
		return reading_error(reading, field.name, "there is nothing to run");
	if (same(field.key->name, "script") ||
		(field.key->several && field.value->kind == ITEM_TEXT)) {
		reading->script = field.value->text;
		return 0;
	}
	reading->executable = words.word[0];
	reading->look_here = !field.key->several;
	/* A list's own arguments come first, wherever "arguments" stands. */
	reading->arguments = (struct words){ 0 };
	read_arguments(reading, (struct field){ .words = { words.word + 1, words.count - 1 } });
	return read_arguments(reading, (struct field){ .words = later });
}

static int
read_saga_number(struct reading *reading, struct field field)
{
	const char *text = field.value->text, *option = field.key->option;
	bool bare = text[strspn(text, "0123456789.")] == '\0';
	int64_t number;

	if (same(option, "total-mem") && bare)
		text = pool_printf(reading->pool, "%smb", text);
	/* The standard counts seconds; its Python binding, known by its underscores, minutes. */
	if (same(option, "time") && bare)
		text = pool_printf(
			reading->pool, "%s%c", text, strchr(field.name->text, '_') ? 'm' : 's');
	if (same(option, "begin") && number_parse(text, 0, UINT32_MAX, &number, reading->e) == 0)
		text = pool_strdup(reading->pool, time_text(number * SECOND).text);
	reading->full_hosts |= same(option, "per-machine");
	return reading_set(reading, field.name, option, text);
}

static int
read_total_cpus(struct reading *reading, struct field field)
{
	int64_t number;

	if (number_parse(field.value->text, 1, AMOUNT_MAX, &number, reading->e) == -1)
		return reading_blame(reading, field.name);
	reading->total_cpus = number;
	reading->process_per_cpu = true;
	return 0;
}

static int
read_hosts(struct reading *reading, struct field field)
{
	return reading_hosts(reading, field.name, &field.words);
}

static int
read_platform(struct reading *reading, struct field field)
{
	for (size_t i = 0; i < field.words.count; i++)
		reading_platform(reading, field.name, field.key->option, field.words.word[i]);
	return 0;
}

static int
read_contacts(struct reading *reading, struct field field)
{
	for (size_t i = 0; i < field.words.count; i++)
		if ((field.words.word[i] = (char *)text_after(field.words.word[i], "mailto:")) ==
			NULL)
			return reading_unmet(
				reading, field.name, "creel reaches people only by mailto:");
	return field.words.count > 0 ? read_one(reading, field) : 0;
}

/* An attribute that is left at its default asks for nothing. */
static int
read_unmet(struct reading *reading, struct field field)
{
	if (field.words.count == 0 || names_alike(field.value->text, "false") ||
		names_alike(field.value->text, "default"))
		return 0;
	return reading_unmet(reading, field.name, field.key->option);
}

static const struct key keys[] = {
	{ "command", read_program, NULL, true },
	{ "script", read_program, NULL, false },
	{ "Executable", read_program, NULL, false },
	{ "Arguments", read_arguments, NULL, true },
	{ "args", read_arguments, NULL, true },
	{ "env", read_each, "env", true },
	{ "Environment", read_each, "env", true },
	{ "resource", read_each, "resource", true },
	{ "WorkingDirectory", read_one, "chdir", false },
	{ "directory", read_one, "chdir", false },
	{ "JobProject", read_one, "project", false },
	{ "SPMDVariation", read_one, "spmd", false },
	{ "NumberOfProcesses", read_one, "processes", false },
	{ "ThreadsPerProcess", read_one, "threads", false },
	{ "ProcessesPerMachine", read_one, "per-machine", false },
	{ "ProcessesPerSlot", read_one, "per-slot", false },
	{ "ProcessesPerCore", read_one, "per-core", false },
	{ "ProcessesPerHost", read_saga_number, "per-machine", false },
	{ "TotalPhysicalMemory", read_saga_number, "total-mem", false },
	{ "WallTimeLimit", read_saga_number, "time", false },
	{ "JobStartTime", read_saga_number, "begin", false },
	{ "TotalCPUCount", read_total_cpus, NULL, false },
	{ "CandidateHosts", read_hosts, NULL, true },
	{ "CPUArchitecture", read_platform, "architecture", true },
	{ "OperatingSystemType", read_platform, "system", true },
	{ "JobContact", read_contacts, "mail-to", true },
	{ "TotalCPUTime", read_unmet, "creel limits a job's wall time, not its CPU time", false },
	{ "FileTransfer", read_unmet, "creel stages no files", true },
	{ "Interactive", read_unmet, "only creel-run attaches to a job", false },
	{ "Cleanup", read_unmet, "creel removes only a job's TMPDIR", false },
	{ "file", read_unmet, "one job file cannot name another", false },
};

static int
value_words(struct reading *reading, const struct item *name, const struct item *value, bool pairs,
	struct words *words)
{
	if (value->kind != ITEM_MAP || !pairs)
		return item_words(value, name->text, words, reading->pool, reading->e);
	for (const struct entry *at = value->entries; at < value->entries + value->count; at++) {
		if (at->value->kind != ITEM_NOTHING &&
			item_expect(at->value, ITEM_TEXT, at->key->text, reading->e) == -1)
			return -1;
		words_add(words, reading->pool,
			pool_printf(reading->pool, "%s=%s", at->key->text, at->value->text));
	}
	return 0;
}

static int
refuse_key(struct reading *reading, const struct item *name, const char *as_option)
{
	const char *names[COUNT(keys)], *nearest = description_nearest(as_option);

	for (size_t i = 0; i < COUNT(keys); i++)
		names[i] = keys[i].name;
	if (nearest == NULL && (nearest = text_nearest(name->text, names, COUNT(names))) == NULL)
		return reading_error(reading, name, "unknown key: creel-jobfile(5) lists them");
	return reading_error(reading, name, "unknown key: did you mean '%s'?", nearest);
}

static int
entry_read(struct reading *reading, const struct item *name, const struct item *value)
{
	char *option = pool_strdup(reading->pool, name->text);
	struct key key = { option, read_one, option, false };
	struct words words = { 0 };

	for (char *at = option; *at != '\0' && option[1] != '\0'; at++)
		*at = *at == '_' ? '-' : tolower((unsigned char)*at);
	key.several =
		text_after(option, "after") || text_after(option, "mail") || same(option, "array");
	for (size_t i = 0; i < COUNT(keys); i++)
		if (names_alike(name->text, keys[i].name))
			key = keys[i];
	if (key.name == option && !description_knows(option))
		return refuse_key(reading, name, option);
	if (key.name != option && key.read != read_program && value->kind == ITEM_NOTHING)
		return 0;
	if (same(key.name, "SPMDVariation") && value->kind == ITEM_TEXT && *value->text == '\0')
		return 0;
	if (((!key.several || value->kind == ITEM_NOTHING) &&
		    item_expect(value, ITEM_TEXT, name->text, reading->e) == -1) ||
		value_words(reading, name, value, key.read == read_each, &words) == -1)
		return -1;
	return key.read(reading, (struct field){ &key, name, value, words });
}

int
yaml_job_read(struct reading *reading, const struct buf *text)
{
	const struct item *top = document_parse(reading->pool, reading->file, text, reading->e);

	if (top == NULL || item_expect(top, ITEM_MAP, "a job file", reading->e) == -1)
		return -1;
	if (top->count == 0)
		return error_set(reading->e, "%s is empty: it describes no job", reading->file);
	for (size_t i = 0; i < top->count; i++)
		if (entry_read(reading, top->entries[i].key, top->entries[i].value) == -1)
			return -1;
	if (reading->arguments.count > 0 && reading->executable == NULL && reading->script == NULL)
		return error_set(reading->e, "%s has arguments but no command", reading->file);
	return 0;
}
