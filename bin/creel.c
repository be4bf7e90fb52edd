#include <unistd.h>

#include "base/program.h"
#include "base/text.h"
#include "cli.h"

static const struct verb {
	const char *heading, *name, *summary;
} verbs[] = {
	{ "Jobs", "submit", "queue a script or a command" },
	{ NULL, "run", "start a command on a job's nodes, and stay attached" },
	{ NULL, "stat", "list jobs" },
	{ NULL, "wait", "wait for jobs to end" },
	{ NULL, "log", "show events, or a job's output" },
	{ NULL, "alter", "hold, release, signal, requeue or change jobs" },
	{ NULL, "cancel", "end jobs, or withdraw a request for nodes" },
	{ NULL, "resize", "ask for more or fewer nodes" },
	{ NULL, "offer", "wait for and answer the scheduler's offers" },
	{ "The cluster", "local", "start or stop a personal cluster on this machine" },
	{ NULL, "nodes", "list, drain and resume nodes" },
	{ NULL, "psets", "list placement sets" },
	{ NULL, "acct", "report past use" },
	{ NULL, "sim", "replay a workload against a policy" },
	{ "Running a site", "init", "make a spool" },
	{ NULL, "conf", "check, load, read and set the configuration" },
	{ NULL, "check", "diagnose the spool and this host" },
	{ NULL, "sched", "run the scheduler" },
	{ NULL, "noded", "run a node's daemon" },
	{ NULL, "hardware", "print what this host has" },
	{ NULL, "alps-release", "release Cray ALPS reservations" },
};

static int
list_verbs(void)
{
	puts("usage: creel VERB [ARGUMENT...]");
	for (size_t i = 0; i < COUNT(verbs); i++) {
		if (verbs[i].heading != NULL)
			printf("\n%s\n", verbs[i].heading);
		printf("  %-14s%s\n", verbs[i].name, verbs[i].summary);
	}
	puts("\n'creel help VERB' gives a verb's options, and 'man 7 creel' an overview.");
	return finish(EXIT_DONE);
}

int
main(int argc, char *argv[])
{
	static const struct option options[] = { COMMON_OPTIONS };
	int option = getopt_long(argc, argv, "+h", options, NULL), verb;
	char **words = argv + optind;
	const char *names[COUNT(verbs)];
	struct pool pool = { 0 };
	struct error e;

	if (option == 'h' || option == OPTION_HELP)
		return list_verbs();
	if (option != -1)
		common_option(option, "");
	if (words[0] == NULL || (same(words[0], "help") && words[1] == NULL))
		return list_verbs();
	if (same(words[0], "help")) {
		words[0] = words[1];
		words[1] = "--help";
	}
	for (size_t i = 0; i < COUNT(verbs); i++)
		names[i] = verbs[i].name;
	verb = well_used(choice_parse("verb", words[0], names, COUNT(names), &e), &e);
	words[0] = pool_printf(&pool, "creel-%s", names[verb]);
	execv(program_path(&pool, words[0]), words);
	err(EXIT_FAILED, "%s", program_path(&pool, words[0]));
}
