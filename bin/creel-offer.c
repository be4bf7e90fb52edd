#include <inttypes.h>

#include "resizing.h"

enum { OPTION_JOB = OPTION_FIRST, OPTION_TIMEOUT };
enum { WAIT, ACCEPT, DECLINE };

static const char *const verbs[] = { "wait", "accept", "decline" };

static const char help[] =
	"usage: creel-offer [OPTION...] wait | accept OFFER | decline OFFER\n"
	"Waits for the scheduler to offer a job nodes or ask for some back, and answers.\n"
	"wait prints: OFFER grow|shrink NODE,... SECONDS-LEFT\n"
	"\n"
	"      --job ID            the job, if not the one that calls\n"
	"      --timeout DURATION  wait no longer than this\n";

static const struct option options[] = {
	{ "job", required_argument, NULL, OPTION_JOB },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	COMMON_OPTIONS,
};

static int
await(struct spool *spool, uint64_t run, usec_t timeout)
{
	const struct change *offer;
	struct error e;

	if (offer_wait(spool, run, timeout, &offer, &e) == -1)
		fail(&e);
	if (offer == NULL)
		return EXIT_NO_EFFECT;
	printf("%" PRIu64 "\t%s\t%s\t%" PRId64 "\n", offer->id, offer_verb(offer),
		state_text(&spool->state, offer->nodes),
		MAX(offer->deadline - clock_now() + SECOND - 1, 0) / SECOND);
	return EXIT_DONE;
}

static int
answer(struct spool *spool, uint64_t run, uint64_t offer, bool accept, usec_t timeout)
{
	struct resize resize = { 0 };
	struct error e;

	if (resize_answer(spool, run, offer, accept, &resize, &e) == -1 ||
		resize_wait(spool, &resize, timeout, NULL, &e) == -1)
		fail(&e);
	return report_resize(&resize, true);
}

int
main(int argc, char *argv[])
{
	usec_t timeout = FOREVER;
	const char *job = NULL;
	struct spool spool;
	struct error e;
	int64_t offer = 0;
	int option, verb, status;
	uint64_t run;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == OPTION_JOB)
			job = optarg;
		else if (option == OPTION_TIMEOUT)
			well_used(duration_parse(optarg, &timeout, &e), &e);
		else
			common_option(option, help);
	}
	if (optind == argc)
		misused("say wait, accept or decline");
	verb = well_used(choice_parse("verb", argv[optind++], verbs, COUNT(verbs), &e), &e);
	if (argc - optind != (verb != WAIT))
		misused(verb == WAIT ? "wait takes no operand: a job is named with --job"
				     : "give one offer: the first word that wait printed");
	if (verb != WAIT)
		well_used(number_parse(argv[optind], 1, INT64_MAX, &offer, &e), &e);
	run = open_running(&spool, job, verb != WAIT);
	status = verb == WAIT ? await(&spool, run, timeout)
			      : answer(&spool, run, offer, verb == ACCEPT, timeout);
	spool_close(&spool);
	return finish(status);
}
