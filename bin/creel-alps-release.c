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
	OPTION_PROTOCOL,
	OPTION_KEY
};

/* What the options from OPTION_KEY on override in creel.conf. */
static const char *const keys[] = { "alps_release_wait_time", "alps_release_jitter",
	"alps_release_timeout", "alps_request_timeout", "alps_max_requests" };

static const struct option options[] = {
	{ "job", required_argument, NULL, OPTION_JOB },
	{ "force", no_argument, NULL, OPTION_FORCE },
	{ "orphans", no_argument, NULL, OPTION_ORPHANS },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "apbasil", required_argument, NULL, OPTION_APBASIL },
	{ "protocol", required_argument, NULL, OPTION_PROTOCOL },
	{ "wait-time", required_argument, NULL, OPTION_KEY },
	{ "jitter", required_argument, NULL, OPTION_KEY + 1 },
	{ "timeout", required_argument, NULL, OPTION_KEY + 2 },
	{ "request-timeout", required_argument, NULL, OPTION_KEY + 3 },
	{ "max-requests", required_argument, NULL, OPTION_KEY + 4 },
	COMMON_OPTIONS,
};

struct command {
	struct conf conf;
	struct sweep sweep;
	const char *apbasil;
	unsigned version;
	bool verbose;
	size_t ended, failed;
};

static int
take_option(struct command *command, int option, struct error *e)
{
	if (option >= OPTION_KEY)
		return conf_set(&command->conf, keys[option - OPTION_KEY], optarg, e);
	if (option == OPTION_JOB)
		return job_id_parse(optarg, &command->sweep.job, e);
	if (option == OPTION_PROTOCOL)
		return basil_version_parse(optarg, &command->version, e);
	if (option == OPTION_FORCE)
		command->sweep.force = true;
	else if (option == OPTION_ORPHANS)
		command->sweep.orphans = true;
	else if (option == 'n')
		command->sweep.dry_run = true;
	else if (option == 'v')
		command->verbose = true;
	else if (option == OPTION_APBASIL)
		command->apbasil = optarg;
	else
		common_option(option, help);
	return 0;
}

static void
read_command_line(struct command *command, int argc, char *argv[])
{
	struct sweep *sweep = &command->sweep;
	struct error e;
	int option, index = 0;
	int64_t id;

	while ((option = getopt_long(argc, argv, "nv", options, &index)) != -1)
		if (take_option(command, option, &e) == -1)
			misused("--%s: %s", options[index].name, e.text);
	if ((optind < argc) + (sweep->job.job != 0) + sweep->orphans != 1)
		misused("give one of: reservation ids, --job ID, --orphans");
	if (sweep->force && (sweep->job.job == 0 || sweep->dry_run))
		misused("--force needs --job, and has no dry run");
	for (int i = optind; i < argc; i++) {
		if (number_parse(argv[i], 1, UINT32_MAX, &id, &e) == -1)
			misused("reservation: %s", e.text);
		sweep_add(sweep, (struct release){ id, .version = command->version });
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

int
main(int argc, char *argv[])
{
	static struct command command = { .version = BASIL_NEWEST };
	struct sweep *sweep = &command.sweep;
	struct error e;

	if (conf_load(&command.conf, &e) == -1)
		fail(&e);
	read_command_line(&command, argc, argv);
	/* One that vanishes later is waited for, but this is more likely a typing error. */
	if (command.apbasil != NULL && apbasil_check(command.apbasil, &e) == -1)
		errx(EXIT_FAILED, "--apbasil %s", e.text);
	if (command.apbasil != NULL)
		command.conf.apbasil = command.apbasil;
	if (sweep_run(sweep, &command.conf, show_attempt, &command, &e) == -1)
		fail(&e);
	for (size_t i = 0; sweep->dry_run && i < sweep->count; i++)
		printf("%u\n", sweep->releases[i].reservation);
	sweep_free(sweep);
	conf_free(&command.conf);
	return finish(command.failed > 0 ? EXIT_FAILED : EXIT_DONE);
}
