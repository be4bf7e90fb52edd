#include "describe/alter.h"
#include "describe/pbs.h"
#include "pbs.h"

static const char help[] =
	"usage: qalter OPTION... ID...\n"
	"Changes jobs. It takes qsub's -a, -A, -c, -e, -j, -k, -l, -m, -M, -N, -o, -p, -P, -q,\n"
	"-r, -S, -u, -v and -W, and:\n"
	"  -h TYPES   hold (u, o or s), or release (n)\n";

struct failures {
	const struct spool *spool;
	enum pbs_code code;
};

static void
not_altered(void *context, struct job_id id, enum fault fault, const struct error *why)
{
	struct failures *failures = context;
	const struct state *state = &failures->spool->state;
	struct error e;

	if (job_find(state, id.job) == NULL)
		failures->code = pbs_error(&e, PBS_UNKNOWN_JOB, pbs_id(state, id).text);
	else if (fault == FAULT_FINISHED)
		failures->code = pbs_error(&e, PBS_FINISHED, pbs_id(state, id).text);
	else
		failures->code = pbs_fault(&e, fault, why);
	warnx("%s", e.text);
}

int
main(int argc, char *argv[])
{
	static const char letters[] = "a:A:c:e:h:j:k:l:m:M:N:o:p:P:q:r:R:S:u:v:W:";
	struct spool spool;
	struct failures failures = { &spool, PBS_OK };
	struct alteration change = { &pbs_syntax, .refused = not_altered, .context = &failures };
	struct pool pool = { 0 };
	struct ids ids = { 0 };
	struct error e, why;
	enum fault fault;
	int option;

	while ((option = getopt_long(argc, argv, letters, pbs_options, NULL)) != -1) {
		if (option == '?' || option >= OPTION_HELP)
			common_option(option, help);
		if (option == 'h' && !made_of(optarg, "uosn"))
			misused("-h takes the letters u, o and s, or n");
		if (option == 'h')
			optarg = same(optarg, "n") ? "false" : "true";
		directives_add(&change.options, &pool, pool_printf(&pool, "%c", option), optarg);
	}
	if (change.options.count == 0)
		misused("say what to change");
	if (alter_check(&change, &fault, &why) == -1) {
		failures.code = pbs_fault(&e, fault, &why);
		errx(failures.code, "%s", e.text);
	}
	failures.code = parse_operands(&ids, argv + optind);
	connect_to_server(&spool, true);
	if (alter_jobs(&spool, &change, ids.id, ids.count, &e) == -1)
		fail(&e);
	free(ids.id);
	pool_free(&pool);
	spool_close(&spool);
	return finish(failures.code);
}
