/* Lists placement sets, and says whether a job fits in each. */
#include "base/ranges.h"
#include "jobs.h"
#include "model/settings.h"
#include "sched/pset.h"

enum { OPTION_KEY = OPTION_FIRST, OPTION_JOB };
enum { KEY, VALUE, NODES, CORES, FREE, USE, MEM, GPUS, FITS, REASON };

static const char *const fields[] = { "key", "value", "nodes", "cores", "free", "use", "mem",
	"gpus", "fits", "reason" };

static const char help[] =
	"usage: creel-psets [OPTION...]\n"
	"Lists placement sets: the nodes that share one value of one label.\n"
	"\n"
	"      --key LABEL,...     only the sets of these labels\n"
	"  -q, --queue QUEUE       cut the sets from this queue's nodes\n"
	"      --job ID            say why the job does or does not fit in each\n" TABLE_HELP "\n"
	"Fields: key value nodes cores free use mem gpus fits reason\n";

static const struct option options[] = {
	{ "key", required_argument, NULL, OPTION_KEY },
	{ "queue", required_argument, NULL, 'q' },
	{ "job", required_argument, NULL, OPTION_JOB },
	TABLE_OPTIONS,
	COMMON_OPTIONS,
};

struct query {
	const char *keys, *queue, *job;
	struct table_options layout;
};

struct row {
	const struct state *state;
	const struct pset *set;
	struct ask ask; /* with no shape unless there is a job */
	const struct run *run;
	enum set_fit fit;
	struct buf why;
};

static void
write_nodes(struct table *table, const struct row *row)
{
	uint32_t count = row->set->count, *nodes = xcalloc(count, sizeof *nodes);
	struct buf names = { 0 };

	qsort(memcpy(nodes, row->set->nodes, count * sizeof *nodes), count, sizeof *nodes,
		compare_u32);
	for (uint32_t i = 0; i < count; i++)
		buf_join(&names, ',', node_name(row->state, nodes[i]));
	cell_nodes(table, buf_text(&names));
	buf_free(&names);
	free(nodes);
}

static void
write_field(struct table *table, int field, void *context)
{
	static const char *const fits[] = { "now", "later", "never" };
	static const enum colour colours[] = { GREEN, YELLOW, RED };
	const struct row *row = context;
	const struct pset *set = row->set;
	uint64_t cores = set->cores, free_cores = MIN(pset_free_cores(row->ask.view, set), cores);

	if (field == KEY || field == VALUE)
		cell_text(table, field == KEY ? set->key : set->value);
	else if (field == NODES)
		write_nodes(table, row);
	else if (field == CORES || field == FREE)
		cell_number(table, field == CORES ? cores : free_cores);
	else if (field == USE)
		cell_bar(table, cores - free_cores, cores);
	else if (field == MEM)
		cell_size(table, set->mem);
	else if (field == GPUS)
		cell_number(table, set->gpus);
	else if (field == FITS && row->ask.shape != NULL)
		cell_coloured(table, colours[row->fit], fits[row->fit]);
	else if (field == REASON)
		cell_text(table, buf_text(&row->why));
}

static int
by_name(const void *left, const void *right)
{
	const struct pset *a = *(struct pset *const *)left, *b = *(struct pset *const *)right;

	if (!same(a->key, b->key))
		return strverscmp(a->key, b->key);
	return a->unlabelled != b->unlabelled ? a->unlabelled - b->unlabelled
					      : strverscmp(a->value, b->value);
}

static void
judge(struct placer *placer, struct row *row)
{
	buf_free(&row->why);
	if (row->run != NULL && list_has(state_text(row->state, row->run->pset), row->set->name)) {
		row->fit = FITS_NOW;
		buf_puts(&row->why, "it runs here");
	} else if ((row->fit = place_judge(placer, &row->ask, row->set, &row->why)) == FITS_NOW) {
		buf_puts(&row->why, "there is room");
	}
}

static void
list(struct placer *placer, const struct pset_pool *pool, struct row *row,
	const struct query *query)
{
	struct pset **sets = xcalloc(pool->count, sizeof *sets);
	bool terminal = terminal_of(stdout).present, judged = row->ask.shape != NULL;
	struct buf shown = { 0 };
	struct table table;
	struct error e;

	buf_printf(&shown, "key,value,nodes,cores,free%s%s", terminal ? ",use" : "",
		judged ? ",fits,reason" : "");
	well_used(table_open(&table, stdout, fields, COUNT(fields), shown.data, &query->layout, &e),
		&e);
	for (uint32_t i = 0; i < pool->count; i++)
		sets[i] = pool->sets[i];
	qsort(sets, pool->count, sizeof *sets, by_name);
	for (uint32_t i = 0; i < pool->count; i++) {
		row->set = sets[i];
		if (judged)
			judge(placer, row);
		if (judged || (!row->set->unlabelled && *row->set->key != '\0'))
			table_row(&table, write_field, row);
	}
	table_close(&table);
	buf_free(&row->why);
	buf_free(&shown);
	free(sets);
}

static void
take_job(struct placer *placer, struct query *query, struct row *row)
{
	struct target target;
	struct job_id id;
	struct error e;

	well_used(id_parse(query->job, &id, &e), &e);
	if (target_find(row->state, id, &target, &e) == -1)
		fail(&e);
	if (target.run != NULL && target.run->state == JOB_RUNNING)
		row->run = target.run;
	row->ask.shape = shape_of_job(placer, target.job);
	query->queue = job_queue(row->state, target.job);
	if (query->keys == NULL)
		query->keys = shape_labels(placer, row->ask.shape);
}

static void
parse(int argc, char *argv[], struct query *query)
{
	int option;

	while ((option = getopt_long(argc, argv, "q:" TABLE_LETTERS, options, NULL)) != -1) {
		if (option == OPTION_KEY)
			query->keys = optarg;
		else if (option == 'q')
			query->queue = optarg;
		else if (option == OPTION_JOB)
			query->job = optarg;
		else if (!table_option(&query->layout, option, optarg))
			common_option(option, help);
	}
	if (optind < argc)
		misused("takes no operands: name a label with --key, or a job with --job");
	if (query->job != NULL && query->queue != NULL)
		misused("a job has its own queue: leave out --queue");
}

int
main(int argc, char *argv[])
{
	struct query query = { 0 };
	struct spool spool;
	struct row row = { .state = &spool.state };
	struct placer *placer;
	struct view *view;
	const char *labels;

	parse(argc, argv, &query);
	open_spool(&spool);
	placer = placer_new(&spool.state);
	row.ask.view = view = view_new(placer);
	view_now(view, clock_now());
	labels = site_labels(placer);
	if (query.queue != NULL && !list_has(setting_text(&spool.state, "queues"), query.queue))
		errx(EXIT_FAILED, "no queue '%s': there are %s", query.queue,
			setting_text(&spool.state, "queues"));
	if (query.keys != NULL && strchr(query.keys, ',') == NULL && !same(query.keys, "host") &&
		!list_has(labels, query.keys))
		errx(EXIT_FAILED, "no node has the label '%s'%s%s", query.keys,
			*labels != '\0' ? ": there are " : "", labels);
	if (query.job != NULL)
		take_job(placer, &query, &row);
	list(placer, pset_pool(placer, query.queue, query.keys != NULL ? query.keys : labels), &row,
		&query);
	placer_free(placer);
	spool_close(&spool);
	return finish(EXIT_DONE);
}
