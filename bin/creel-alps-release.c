#include "alps/sweep.h"
#include "base/terminal.h"
#include "base/units.h"
#include "cli.h"

static const char help[] =
	"usage: creel-alps-release [OPTION...] RESERVATION...\n"
	"       creel-alps-release [OPTION...] --job ID [--force]\n"
	"       creel-alps-release [OPTION...] --orphans\n"
	"Releases Cray ALPS reservations, and prints the id of each that is gone.\n"
	"\n"
	"  --job ID             those that a job is giving back; then frees its nodes\n"
	"  --force              free that job's nodes without asking ALPS\n"
	"  --orphans            those that this spool made and whose job is gone\n"
	"  -n, --dry-run        print the ids and release nothing\n"
	"  -v, --verbose        show each attempt\n"
	"  --apbasil PATH       the program that speaks to ALPS\n"
	"  --wait-time D        between a reply and the next request (0.4s)\n"
	"  --jitter D           the most that is added to each wait at random (0.12s)\n"
	"  --timeout D          when to give up on a reservation (10m)\n"
	"  --request-timeout D  when to kill an apbasil (1m, or --timeout if shorter)\n"
	"  --max-requests N     how many may run at once (16)\n"
	"  --protocol 1.N       the BASIL version for RESERVATION... (1.4)\n"
	"\n"
	"creel.conf sets other defaults.\n";

enum {
	OPTION_JOB = OPTION_FIRST,
	OPTION_FORCE,
	OPTION_ORPHANS,
	OPTION_APBASIL,
	OPTION_WAIT_TIME,
	OPTION_JITTER,
	OPTION_TIMEOUT,
	OPTION_REQUEST_TIMEOUT,
	OPTION_MAX_REQUESTS,
	OPTION_PROTOCOL
};

static const struct option options[] = {
	{ "job", required_argument, NULL, OPTION_JOB },
	{ "force", no_argument, NULL, OPTION_FORCE },
	{ "orphans", no_argument, NULL, OPTION_ORPHANS },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "apbasil", required_argument, NULL, OPTION_APBASIL },
	{ "wait-time", required_argument, NULL, OPTION_WAIT_TIME },
	{ "jitter", required_argument, NULL, OPTION_JITTER },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "request-timeout", required_argument, NULL, OPTION_REQUEST_TIMEOUT },
	{ "max-requests", required_argument, NULL, OPTION_MAX_REQUESTS },
	{ "protocol", required_argument, NULL, OPTION_PROTOCOL },
	COMMON_OPTIONS,
};

struct command {
	struct conf conf;
	struct job_id job;
	bool orphans, force, dry_run, verbose;
	unsigned version;
	struct sweep sweep;
	size_t ended, failed;
};

static usec_t
duration(const char *option, usec_t least)
{
	struct error e;
	usec_t span;

	if (duration_parse(optarg, &span, &e) == -1)
		misused("%s: %s", option, e.text);
	if (span < least)
		misused("%s must be a microsecond or more", option);
	return span;
}

static int64_t
number(const char *what, const char *text, int64_t least, int64_t most)
{
	struct error e;
	int64_t value;

	if (number_parse(text, least, most, &value, &e) == -1)
		misused("%s: %s", what, e.text);
	return value;
}

static void
take_option(struct command *command, int option)
{
	struct conf *conf = &command->conf;
	struct error e;

	switch (option) {
	case OPTION_JOB:
		if (job_id_parse(optarg, &command->job, &e) == -1)
			misused("--job: %s", e.text);
		break;
	case OPTION_FORCE:
		command->force = true;
		break;
	case OPTION_ORPHANS:
		command->orphans = true;
		break;
	case 'n':
		command->dry_run = true;
		break;
	case 'v':
		command->verbose = true;
		break;
	case OPTION_APBASIL:
		/* One that vanishes later is waited for, but this is more likely a typing error. */
		if (strchr(optarg, '/') != NULL && access(optarg, X_OK) == -1)
			err(EXIT_FAILED, "--apbasil %s", optarg);
		conf->apbasil = optarg;
		break;
	case OPTION_WAIT_TIME:
		conf->alps_release_wait_time = duration("--wait-time", 1);
		break;
	case OPTION_JITTER:
		conf->alps_release_jitter = duration("--jitter", 0);
		break;
	case OPTION_TIMEOUT:
		conf->alps_release_timeout = duration("--timeout", 1);
		break;
	case OPTION_REQUEST_TIMEOUT:
		conf->alps_request_timeout = duration("--request-timeout", 1);
		break;
	case OPTION_MAX_REQUESTS:
		conf->alps_max_requests =
			number("--max-requests", optarg, 1, APBASIL_PROCESSES_MAX);
		break;
	case OPTION_PROTOCOL:
		if (text_after(optarg, "1.") == NULL)
			misused("--protocol must be 1.0 to 1.%d", BASIL_NEWEST);
		command->version = number("--protocol 1.N", optarg + 2, 0, BASIL_NEWEST);
		break;
	default:
		common_option(option, help);
	}
}

static void
show_attempt(void *context, const struct release *release)
{
	struct command *command = context;

	progress_clear(stderr);
	if (command->verbose)
		warnx("reservation %u: attempt %u: %s", release->reservation, release->attempts,
			release->words.text);
	if (release->state == RELEASE_DONE) {
		printf("%u\n", release->reservation);
		fflush(stdout);
	} else if (release->state != RELEASE_TRYING) {
		warnx("reservation %u is not released: %s", release->reservation,
			release->words.text);
		command->failed++;
	}
	command->ended += release->state != RELEASE_TRYING;
	if (command->ended < command->sweep.count)
		progress_show(stderr, command->ended, command->sweep.count, release->words.text);
}

static void
release_found(struct command *command, struct apbasil *apbasil)
{
	struct sweep *sweep = &command->sweep;

	if (!command->dry_run)
		release_all(sweep->releases, sweep->count, apbasil, show_attempt, command);
	for (size_t i = 0; command->dry_run && i < sweep->count; i++)
		printf("%u\n", sweep->releases[i].reservation);
}

static int
release_for_spool(
	struct command *command, struct spool *spool, struct apbasil *apbasil, struct error *e)
{
	if (spool_open(spool, e) == -1)
		return -1;
	if (command->force)
		return sweep_vacate(NULL, spool, command->job, e);
	if ((command->orphans ? sweep_orphans(&command->sweep, spool, apbasil, e)
			      : sweep_job(&command->sweep, spool, apbasil, command->job, e)) == -1)
		return -1;
	release_found(command, apbasil);
	if (command->orphans || command->dry_run)
		return 0;
	return sweep_vacate(&command->sweep, spool, command->job, e);
}

int
main(int argc, char *argv[])
{
	static struct command command = { .version = BASIL_NEWEST };
	struct apbasil apbasil;
	struct spool spool;
	struct error e;

	if (conf_load(&command.conf, &e) == -1)
		fail(&e);
	for (int option; (option = getopt_long(argc, argv, "nv", options, NULL)) != -1;)
		take_option(&command, option);
	if ((optind < argc) + (command.job.job != 0) + command.orphans != 1)
		misused("give one of: reservation ids, --job ID, --orphans");
	if (command.force && (command.job.job == 0 || command.dry_run))
		misused("--force needs --job, and has no dry run");
	for (int i = optind; i < argc; i++)
		sweep_add(&command.sweep,
			(struct release){ number("reservation", argv[i], 1, UINT32_MAX),
				.version = command.version });
	if (empty(command.conf.apbasil) && !command.force)
		errx(EXIT_FAILED,
			"no apbasil is named; give --apbasil PATH, or set it in creel.conf");
	apbasil_init(&apbasil, &command.conf, clock_steady);
	if (optind < argc) {
		release_found(&command, &apbasil);
	} else {
		if (release_for_spool(&command, &spool, &apbasil, &e) == -1)
			fail(&e);
		spool_close(&spool);
	}
	sweep_free(&command.sweep);
	conf_free(&command.conf);
	return finish(command.failed > 0 ? EXIT_FAILED : EXIT_DONE);
}
