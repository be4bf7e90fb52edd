#include "base/people.h"
#include "base/table.h"
#include "cli.h"
#include "site/config.h"
#include "site/doubts.h"
#include "site/import.h"
#include "site/override.h"
#include "site/value.h"

static const char help[] =
	"usage: creel-conf check [FILE]    validate FILE, or the spool's cluster.yaml\n"
	"       creel-conf load [FILE]     put it in force now\n"
	"       creel-conf get [KEY]       show one value, or a section or all with origins\n"
	"       creel-conf set KEY VALUE   change a setting, until cluster.yaml next changes it\n"
	"       creel-conf unset KEY       go back to what cluster.yaml says\n"
	"       creel-conf import FILE...  print a cluster.yaml made from saved output of\n"
	"                                  pbsnodes -a and qmgr -c 'print server'\n"
	"\n"
	"For get:\n" TABLE_HELP;

enum verb { CHECK, LOAD, GET, SET, UNSET, IMPORT };

static const struct {
	int least, most;
	const char *meaning;
} takes[] = { { 0, 1, "one file at most" }, { 0, 1, "one file at most" },
	{ 0, 1, "one key at most" }, { 2, 2, "a key and a value, as two words" },
	{ 1, 1, "one key" }, { 1, INT_MAX, "at least one file" } };

enum field { FIELD_KEY, FIELD_VALUE, FIELD_ORIGIN, FIELD_BY, FIELD_AT };

struct row {
	const struct state *state;
	const char *key;
	struct people people;
};

static void
write_field(struct table *table, int field, void *context)
{
	struct row *row = context;
	const struct setting *setting = setting_find(row->state, row->key);
	const char *value = setting_text(row->state, row->key);
	bool set = setting != NULL && setting->set, in_file = setting != NULL && setting->in_file;
	struct buf shown = { 0 };

	if (field == FIELD_KEY) {
		cell_text(table, row->key);
	} else if (field == FIELD_VALUE && value != NULL) {
		value_show(&shown, setting_rule(row->key), value);
		cell_text(table, buf_text(&shown));
	} else if (field == FIELD_ORIGIN) {
		cell_text(table, set ? "set" : in_file ? CLUSTER_FILE : "default");
	} else if (field == FIELD_BY && set) {
		cell_text(table, people_name(&row->people, setting->set_by));
	} else if (field == FIELD_AT && set) {
		cell_time(table, setting->set_at);
	}
	buf_free(&shown);
}

static int
get(struct spool *spool, const char *typed, struct table_options options, struct error *e)
{
	static const char *const fields[] = { "key", "value", "origin", "by", "at" };
	struct row row = { .state = &spool->state };
	struct table table;
	struct words keys;
	int single = settings_select(row.state, typed, &keys, &spool->conf.pool, e);

	if (single == -1)
		return -1;
	if (single && options.fields == NULL && !options.json)
		options = (struct table_options){ .fields = "value", .no_header = true };
	well_used(table_open(&table, stdout, fields, COUNT(fields), "all", &options, e), e);
	for (size_t i = 0; i < keys.count; i++) {
		row.key = keys.word[i];
		table_row(&table, write_field, &row);
	}
	table_close(&table);
	people_free(&row.people);
	return 0;
}

static int
load(struct spool *spool, const char *file, struct error *e)
{
	struct config config = { 0 };
	int rc = config_read(&config, &spool->conf, file, e);

	if (rc == 0 && (rc = config_load(spool, &config, e)) == 1)
		warnx("%s is in force until someone edits %s/" CLUSTER_FILE, file,
			spool->conf.spool);
	config_free(&config);
	return rc;
}

static int
check(const char *file, struct error *e)
{
	struct config config = { 0 };
	struct conf conf;
	int rc = conf_load(&conf, e) == -1 ? -1 : config_read(&config, &conf, file, e);
	size_t nodes = config.cluster.node_count;

	if (rc == 0) {
		struct spool spool;
		bool opened = spool_open(&spool, e) == 0; /* a file can be checked without one */

		warn_of(cluster_doubts(&config.cluster, opened ? &spool.state : NULL, &conf.pool));
		spool_close(&spool);
	}
	if (rc == 0 && isatty(STDERR_FILENO))
		warnx("%s is valid: %zu node%s", file ?: CLUSTER_FILE, nodes, plural(nodes));
	config_free(&config);
	conf_free(&conf);
	return rc;
}

/* A result that needs mending is printed too. */
static int
import(char *files[], struct error *e)
{
	struct words left = { 0 };
	struct dump dump = { 0 };
	struct buf yaml = { 0 };
	int rc = 0;

	while (rc == 0 && *files != NULL)
		rc = dump_read(&dump, *files++, e);
	if (rc == 0)
		rc = import_site(&dump, &yaml, &left, e);
	fputs(buf_text(&yaml), stdout);
	for (size_t i = 0; i < left.count; i++)
		left.word[i] = pool_printf(&dump.pool, "not carried over: %s", left.word[i]);
	if (!isatty(STDOUT_FILENO))
		warn_of(left);
	buf_free(&yaml);
	dump_free(&dump);
	return rc;
}

static int
act_on_spool(enum verb verb, char *operands[], struct table_options options, struct error *e)
{
	struct spool spool;
	int rc = spool_open(&spool, e);

	if (rc == 0 && verb == LOAD)
		rc = load(&spool, operands[0], e);
	else if (rc == 0 && verb == GET)
		rc = get(&spool, operands[0], options, e);
	else if (rc == 0)
		rc = setting_override(&spool, operands[0], operands[1], e);
	if (rc != -1 && verb != GET)
		warn_of(settings_doubts(&spool.state, &spool.conf.pool));
	spool_close(&spool);
	return rc;
}

/* In "set KEY VALUE", a word such as -5 is no option. */
static bool
only_setting_left(int argc, char *argv[])
{
	return argc - optind == 3 && same(argv[optind], "set");
}

int
main(int argc, char *argv[])
{
	static const struct option options[] = { TABLE_OPTIONS, COMMON_OPTIONS };
	static const char *const verbs[] = { "check", "load", "get", "set", "unset", "import" };
	struct table_options table = { 0 };
	int option, verb, count, rc;
	char **operands;
	struct error e;

	while (!only_setting_left(argc, argv) &&
		(option = getopt_long(argc, argv, TABLE_LETTERS, options, NULL)) != -1)
		if (!table_option(&table, option, optarg))
			common_option(option, help);
	if (optind == argc)
		misused("say check, load, get, set, unset or import");
	verb = well_used(choice_parse("action", argv[optind], verbs, COUNT(verbs), &e), &e);
	operands = argv + optind + 1;
	count = argc - optind - 1;
	if (count < takes[verb].least || count > takes[verb].most)
		misused("%s takes %s", verbs[verb], takes[verb].meaning);
	if (verb == CHECK)
		rc = check(operands[0], &e);
	else if (verb == IMPORT)
		rc = import(operands, &e);
	else
		rc = act_on_spool(verb, operands, table, &e);
	if (rc == -1)
		fail(&e);
	return finish(EXIT_DONE);
}
