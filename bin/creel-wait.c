#include "client/wait.h"
#include "jobs.h"

enum { OPTION_ANY = OPTION_FIRST, OPTION_TIMEOUT };

static const char help[] =
	"usage: creel-wait [OPTION...] ID...\n"
	"Waits for jobs to end, and exits with the status of the first that failed.\n"
	"An ID of - reads ids from standard input.\n"
	"\n"
	"      --any               wait for one of them, and print its id\n"
	"      --timeout DURATION  give up after this long, with status 124\n"
	"      --all               all your live jobs\n" SELECTION_HELP;

static const struct option options[] = {
	{ "any", no_argument, NULL, OPTION_ANY },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	SELECTION_OPTIONS,
	COMMON_OPTIONS,
};

int
main(int argc, char *argv[])
{
	struct waiting waiting = { .timeout = FOREVER, .progress = stderr };
	struct selection selection = { .own = true };
	struct spool spool;
	struct job_id own;
	struct error e;
	struct ids ids;
	int option, status;

	while ((option = getopt_long(argc, argv, SELECTION_LETTERS, options, NULL)) != -1) {
		if (option == OPTION_ANY)
			waiting.any = true;
		else if (option == OPTION_TIMEOUT)
			well_used(duration_parse(optarg, &waiting.timeout, &e), &e);
		else if (!well_used(selection_option(&selection, option, optarg, &e), &e))
			common_option(option, help);
	}
	well_used(selection_operands(&selection, argv + optind, &e), &e);
	if (!selection_given(&selection))
		misused("say which jobs to wait for, or --all");
	/* A job that waits for all jobs does not mean itself. */
	if (id_or_own(NULL, &own, &e) == 0)
		selection.but = own.job;
	open_spool(&spool);
	ids = selected(&selection, &spool);
	if (waiting.any && ids.count == 0)
		errx(EXIT_FAILED, "there is no job to wait for");
	if ((status = jobs_wait(&spool, &ids, &waiting, &e)) == -1)
		fail(&e);
	if (!empty(waiting.why.text))
		warnx("%s", waiting.why.text);
	if (waiting.any && waiting.decided_by.job != 0)
		puts(id_text(waiting.decided_by).text);
	free(ids.id);
	selection_free(&selection);
	spool_close(&spool);
	return finish(status);
}
