#include "client/resize.h"
#include "pbs.h"

static const char help[] = "usage: pbs_release_nodes [-j ID] -a | -k N | NODE...\n"
			   "Gives back nodes of a running job, but never its first.\n"
			   "\n"
			   "  -j ID  the job, if not $PBS_JOBID\n"
			   "  -a     all of them\n"
			   "  -k N   all but N, not counting the first\n";

static _Noreturn void
refuse(enum pbs_code code, const struct error *why)
{
	errx(code, "%s", why->text);
}

static const struct run *
find_run(const struct state *state, const char *job)
{
	struct ids ids = { 0 };
	struct target target;
	struct error e;
	enum pbs_code code = pbs_ids_parse(&ids, job, &e);

	if (code != PBS_OK || (code = pbs_find(state, *ids.id, &target, &e)) != PBS_OK)
		refuse(code, &e);
	if (ids.count > 1 || target.array || target_state(state, &target) != JOB_RUNNING)
		refuse(pbs_error(&e, PBS_BAD_STATE, job), &e);
	free(ids.id);
	return target.run;
}

/* Gives up the listed nodes or, if that is NULL, all but so many after the first. */
static void
release(struct spool *spool, const struct run *run, const char *nodes, uint32_t keep)
{
	struct resize resize = { 0 };
	struct error e;

	if (nodes == NULL && keep >= run->node_count - 1)
		return;
	if (resize_shrink(spool, run->id, run->node_count - 1 - keep, nodes, &resize, &e) == -1 ||
		resize_wait(spool, &resize, FOREVER, NULL, &e) == -1)
		fail(&e);
	if (resize.stage == RESIZE_VOID)
		refuse(PBS_BAD_STATE, &resize.why);
	resize_free(&resize);
}

int
main(int argc, char *argv[])
{
	const char *job = getenv("PBS_JOBID");
	struct buf nodes = { 0 };
	struct spool spool;
	struct error e;
	int64_t keep = -1;
	int option;

	while ((option = getopt_long(argc, argv, "aj:k:", pbs_options, NULL)) != -1) {
		if (option == 'a')
			keep = 0;
		else if (option == 'j')
			job = optarg;
		else if (option != 'k')
			common_option(option, help);
		else if (text_after(optarg, "select=") != NULL)
			misused("-k select= is not supported: give a number, or name the nodes");
		else
			well_used(number_parse(optarg, 0, INT32_MAX, &keep, &e), &e);
	}
	if ((keep == -1) == (optind == argc))
		misused("give -a, -k or nodes, but only one of them");
	if (empty(job))
		misused("this is not inside a job, so name one with -j");
	while (optind < argc)
		buf_join(&nodes, ',', argv[optind++]);
	connect_to_server(&spool, true);
	release(&spool, find_run(&spool.state, job), nodes.data, MAX(keep, 0));
	buf_free(&nodes);
	spool_close(&spool);
	return finish(PBS_OK);
}
