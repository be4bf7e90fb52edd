#include "jobs.h"
#include "pbs.h"
#include "pbs/condition.h"
#include "pbs/job.h"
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
	struct condition *conditions;
	size_t count;
	struct pool pool;
};

static void
add_condition(struct wish *wish, const char *prefix, const char *text)
{
	struct error e;

	well_used(
		condition_parse(PUSH(wish->conditions, wish->count), &wish->pool, prefix, text, &e),
		&e);
}

static void
add_equality(struct wish *wish, const char *attribute, const char *value)
{
	*PUSH(wish->conditions, wish->count) = (struct condition){ attribute, value, EQUAL };
}

/* False if the option is not one that tests an attribute. */
static bool
take_condition(struct wish *wish, int option, char *value)
{
	if (option == 'A')
		add_equality(wish, "Account_Name", value);
	else if (option == 'P' || option == 'h')
		add_equality(wish, option == 'P' ? "project" : "Hold_Types", value);
	else if (option == 'r' && (same(value, "y") || same(value, "n")))
		add_equality(wish, "Rerunable", *value == 'y' ? "True" : "False");
	else if (option == 'p')
		add_condition(wish, "Priority",
			pool_printf(&wish->pool, *value == '.' ? "%s" : "=%s", value));
	else if (option == 'l')
		while (value != NULL)
			add_condition(wish, "Resource_List.", strsep(&value, ","));
	else
		return false;
	return true;
}

static bool
meets(const struct wish *wish, struct pbs_view *view, struct job_id id)
{
	struct attributes attributes = { 0 };
	struct target target;
	struct error e;
	bool all = true;

	if (wish->count > 0 && target_find(&view->spool->state, id, &target, &e) == 0)
		pbs_job_attributes(&attributes, view, &target);
	for (size_t i = 0; i < wish->count; i++)
		all &= condition_holds(&wish->conditions[i], &attributes);
	attributes_free(&attributes);
	return all;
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
		else if (!take_condition(wish, option, optarg) &&
			!well_used(query_option(&wish->query, option, optarg, &e), &e))
			common_option(option, help);
		if (option == 's' &&
			(empty(optarg) || optarg[strspn(optarg, "BEFHMQRSTUWX")] != '\0'))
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
	struct pbs_view view = { .spool = &spool, .now = clock_now() };
	enum pbs_code code;
	struct error e;

	parse(argc, argv, &wish);
	connect_to_server(&spool);
	if ((code = query_find(&wish.query, &spool.state, wish.queue, &ids, &e)) != PBS_OK)
		complain(&e);
	for (size_t i = 0; i < ids.count; i++)
		if (meets(&wish, &view, ids.id[i]))
			puts(pbs_id(&spool.state, ids.id[i]).text);
	free(ids.id);
	free(wish.conditions);
	pool_free(&wish.pool);
	selection_free(&wish.query.selection);
	pbs_view_free(&view);
	spool_close(&spool);
	return finish(code);
}
