/* Job files in YAML: each option under its own name, and the attributes of SAGA. */
#include <ctype.h>

#include "base/units.h"
#include "describe/jobfile_reading.h"

struct key;

/* words holds the value's text, the items of its list, or NAME=VALUE for each pair of its map. */
typedef int key_reader(struct reading *reading, const struct key *key, const struct item *name,
	const struct item *value, struct words words);

struct key {
	const char *name;
	key_reader *read;
	const char *option; /* or, for what is unmet, the reason */
	bool several;
};

static int
read_one(struct reading *reading, const struct key *key, const struct item *name,
	const struct item *value, struct words words)
{
	(void)value;
	return reading_set(reading, name, key->option, words_joined(reading->pool, &words, ','));
}

static int
read_each(struct reading *reading, const struct key *key, const struct item *name,
	const struct item *value, struct words words)
{
	(void)value;
	for (size_t i = 0; i < words.count; i++)
		if (reading_set(reading, name, key->option, words.word[i]) == -1)
			return -1;
	return 0;
}

static int
read_program(struct reading *reading, const struct key *key, const struct item *name,
	const struct item *value, struct words words)
{
	if (reading->executable != NULL || reading->script != NULL)
		return reading_error(
			reading, name, "give only one of command, script and Executable");
	if (words.count == 0 || *words.word[0] == '\0')
		return reading_error(reading, name, "there is nothing to run");
	if (same(key->name, "script") || (key->several && value->kind == ITEM_TEXT)) {
		reading->script = value->text;
		return 0;
	}
	reading->executable = words.word[0];
	reading->look_here = !key->several;
	/* A list's own arguments come first, wherever "arguments" stands. */
	for (size_t i = 0; i < reading->arguments.count; i++)
		words_add(&words, reading->pool, reading->arguments.word[i]);
	reading->arguments = (struct words){ 0 };
	for (size_t i = 1; i < words.count; i++)
		words_add(&reading->arguments, reading->pool, words.word[i]);
	return 0;
}

static int
read_saga_number(struct reading *reading, const struct key *key, const struct item *name,
	const struct item *value, struct words words)
{
	const char *text = value->text;
	bool bare = text[strspn(text, "0123456789.")] == '\0';
	int64_t number;

	(void)words;
	if (same(key->option, "total-mem") && bare)
		text = pool_printf(reading->pool, "%smb", text);
	/* The standard counts seconds. Its Python binding, known by its underscores, counts
	 * minutes. */
	if (same(key->option, "time") && bare)
		text = pool_printf(
			reading->pool, "%s%c", text, strchr(name->text, '_') ? 'm' : 's');
	if (same(key->option, "begin") &&
		number_parse(text, 0, UINT32_MAX, &number, reading->e) == 0)
		text = pool_strdup(reading->pool, time_text(number * SECOND).text);
	reading->full_hosts |= same(key->option, "per-machine");
	return reading_set(reading, name, key->option, text);
}

/* The attributes that need no option. */
static int
read_other(struct reading *reading, const struct key *key, const struct item *name,
	const struct item *value, struct words words)
{
	int64_t number;

	if (same(key->name, "TotalCPUCount")) {
		if (number_parse(value->text, 1, AMOUNT_MAX, &number, reading->e) == -1)
			return reading_blame(reading, name);
		reading->total_cpus = number;
		reading->process_per_cpu = true;
		return 0;
	}
	if (same(key->name, "CandidateHosts") && words.count > 0)
		return reading_set(reading, name, "resource",
			pool_printf(reading->pool, "host=%s",
				words_joined(reading->pool, &words, ',')));
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.word[i], *address = text_after(word, "mailto:");

		if (same(key->name, "CPUArchitecture"))
			reading_architecture(reading, name, word);
		else if (same(key->name, "OperatingSystemType"))
			reading_system(reading, name, word);
		else if (!same(key->name, "JobContact"))
			words_add(&reading->arguments, reading->pool, word);
		else if (address == NULL)
			return reading_unmet(reading, name, "creel reaches people only by mailto:");
		else
			words.word[i] = (char *)address;
	}
	if (!same(key->name, "JobContact") || words.count == 0)
		return 0;
	return reading_set(reading, name, "mail-to", words_joined(reading->pool, &words, ','));
}

/* An attribute that is left at its default asks for nothing. */
static int
read_unmet(struct reading *reading, const struct key *key, const struct item *name,
	const struct item *value, struct words words)
{
	if (words.count == 0 || names_alike(value->text, "false") ||
		names_alike(value->text, "default"))
		return 0;
	return reading_unmet(reading, name, key->option);
}

static const struct key keys[] = {
	{ "command", read_program, NULL, true },
	{ "script", read_program, NULL, false },
	{ "Executable", read_program, NULL, false },
	{ "Arguments", read_other, NULL, true },
	{ "args", read_other, NULL, true },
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
	{ "TotalCPUCount", read_other, NULL, false },
	{ "CandidateHosts", read_other, NULL, true },
	{ "CPUArchitecture", read_other, NULL, true },
	{ "OperatingSystemType", read_other, NULL, true },
	{ "JobContact", read_other, NULL, true },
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
	return key.read(reading, &key, name, value, words);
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
