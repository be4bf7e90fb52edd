#include "pbs.h"
#include "pbs/condition.h"
#include "pbs/query.h"

static const char help[] =
	"usage: qselect [OPTION...]\n"
	"Prints the ids of the jobs that meet every condition.\n"
	"\n"
	"  -u USER,...  -q QUEUE  -N NAME  -A ACCOUNT  -P PROJECT  -h HOLD  -r y|n\n"
	"  -s STATES             letters, such as QH\n"
	"  -l RESOURCE.OP.VALUE  OP is eq, ne, lt, le, gt or ge; several with commas\n"
	"  -p [.OP.]PRIORITY\n"
	"  -x, -H                finished jobs too; finished jobs only\n"
	"  -T, -J                subjobs too; arrays only\n";

struct wish {
	struct query query;
	const char *queue;
	struct conditions conditions;
};

/* False if the option is not one that tests an attribute. */
static bool
take_condition(struct conditions *conditions, int option, char *value)
{
	struct error e;

	if (option == 'A')
		conditions_add_equal(conditions, "Account_Name", value);
	else if (option == 'P' || option == 'h')
		conditions_add_equal(conditions, option == 'P' ? "project" : "Hold_Types", value);
	else if (option == 'r' && (same(value, "y") || same(value, "n")))
		conditions_add_equal(conditions, "Rerunable", *value == 'y' ? "True" : "False");
	else if (option == 'p' && *value != '.' && *value != '\0')
		conditions_add_equal(conditions, "Priority", value);
	else if (option == 'p' || option == 'l')
		while (value != NULL)
			well_used(conditions_add(conditions,
					  option == 'p' ? "Priority" : "Resource_List.",
					  strsep(&value, ","), &e),
				&e);
	else
		return false;
	return true;
}

static void
parse(int argc, char *argv[], struct wish *wish)
{
	struct error e;
	int option;

	while ((option = getopt_long(argc, argv, "A:h:HJl:N:p:P:q:r:s:Tu:x", pbs_options, NULL)) !=
		-1) {
		if (option == 'q')
			wish->queue = optarg;
		else if (option == 'N')
			wish->query.selection.name = optarg;
		else if (option == 's')
			wish->query.states = optarg;
		else if (option == 'T')
			wish->query.subjobs = true;
		else if (!take_condition(&wish->conditions, option, optarg) &&
			!well_used(query_option(&wish->query, option, optarg, &e), &e))
			common_option(option, help);
		if (option == 's' && !made_of(optarg, "BEFHMQRSTUWX"))
			misused("'%s' is not a set of states, such as QH", optarg);
	}
	if (optind < argc)
		misused("unexpected '%s'", argv[optind]);
}

int
main(int argc, char *argv[])
{
	struct wish wish = { 0 };
	struct ids ids = { 0 };
	struct spool spool;
	enum pbs_code code;
	struct error e;

	parse(argc, argv, &wish);
	connect_to_server(&spool, false);
	if ((code = query_find(&wish.query, &spool.state, wish.queue, &ids, &e)) != PBS_OK)
		warnx("%s", e.text);
	conditions_filter(&wish.conditions, &spool, &ids);
	for (size_t i = 0; i < ids.count; i++)
		puts(pbs_id(&spool.state, ids.id[i]).text);
	free(ids.id);
	conditions_free(&wish.conditions);
	selection_free(&wish.query.selection);
	spool_close(&spool);
	return finish(code);
}
