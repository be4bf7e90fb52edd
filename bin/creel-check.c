#include "base/table.h"
#include "cli.h"
#include "site/check.h"

static const char help[] =
	"usage: creel-check [OPTION...]\n"
	"Diagnoses the spool and this host, and says how to put right what it finds.\n"
	"      --repair            also repair what safely can be\n" TABLE_HELP;

enum { AREA, RESULT, FINDING, REMEDY };
static const char *const fields[] = { "area", "result", "finding", "remedy" };

static void
write_field(struct table *table, int field, void *row)
{
	static const char *const results[] = { "ok", "skipped", "repaired", "warning", "fault" };
	static const enum colour colours[] = { GREEN, DIM, GREEN, YELLOW, RED };
	const struct finding *finding = row;

	if (field == RESULT)
		cell_coloured(table, colours[finding->severity], results[finding->severity]);
	else
		cell_text(table,
			field == AREA              ? finding->area
				: field == FINDING ? finding->text
						   : finding->remedy);
}

int
main(int argc, char *argv[])
{
	static const struct option options[] = { { "repair", no_argument, NULL, OPTION_FIRST },
		TABLE_OPTIONS, COMMON_OPTIONS };
	struct table_options shown = { 0 };
	struct checkup checkup = { 0 };
	int option, status = EXIT_DONE;
	struct table table;
	struct error e;

	while ((option = getopt_long(argc, argv, TABLE_LETTERS, options, NULL)) != -1) {
		if (option == OPTION_FIRST)
			checkup.repair = true;
		else if (!table_option(&shown, option, optarg))
			common_option(option, help);
	}
	if (optind < argc)
		misused("unexpected '%s': the spool is the one in CREEL_SPOOL or creel.conf",
			argv[optind]);
	if (table_open(&table, stdout, fields, COUNT(fields), "area,result,finding,remedy", &shown,
		    &e) == -1)
		misused("%s", e.text);
	if (checkup_run(&checkup, &e) == -1)
		fail(&e);
	for (size_t i = 0; i < checkup.count; i++) {
		table_row(&table, write_field, &checkup.findings[i]);
		if (checkup.findings[i].severity == FINDING_FAULT)
			status = EXIT_FAILED;
	}
	table_close(&table);
	checkup_free(&checkup);
	return finish(status);
}
