#include <signal.h>
#include <sys/signalfd.h>

#include "cli.h"
#include "site/pass.h"

static const char help[] =
	"usage: creel-sched [--watch | --dry-run] [--verbose]\n"
	"Make one scheduling pass. If another scheduler is at work, do nothing.\n"
	"\n"
	"  -w, --watch    stay, and make a pass at each change or deadline\n"
	"  -n, --dry-run  print the decisions, and record none\n"
	"  -v, --verbose  print the decisions\n";

static void
print_warning(const char *message)
{
	warnx("%s", message);
}

static void
print_record(const struct record *record)
{
	struct buf line = { 0 };

	record_format(&line, record);
	puts(line.data);
	fflush(stdout);
	buf_free(&line);
}

static int
watch(struct scheduler *scheduler, struct error *e)
{
	sigset_t stops;
	int fd;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	if ((fd = signalfd(-1, &stops, SFD_CLOEXEC)) == -1)
		return error_sys(e, "signalfd");
	return scheduler_watch(scheduler, fd, e);
}

int
main(int argc, char *argv[])
{
	static const struct option options[] = { { "watch", no_argument, NULL, 'w' },
		{ "dry-run", no_argument, NULL, 'n' }, { "verbose", no_argument, NULL, 'v' },
		COMMON_OPTIONS };
	struct scheduler scheduler = { .warn = print_warning };
	bool watching = false;
	struct error e;
	int option, rc;

	while ((option = getopt_long(argc, argv, "wnv", options, NULL)) != -1) {
		if (option == 'w')
			watching = true;
		else if (option == 'n' || option == 'v')
			scheduler.decided = print_record;
		else
			common_option(option, help);
		scheduler.dry_run |= option == 'n';
	}
	if (optind < argc)
		misused("unexpected argument '%s'", argv[optind]);
	if (watching && scheduler.dry_run)
		misused("--watch and --dry-run exclude each other");

	/* Cron mails whatever is printed, and a rival is its normal case. */
	if ((rc = scheduler_open(&scheduler, &e)) == 1)
		rc = watching ? watch(&scheduler, &e) : scheduler_pass(&scheduler, &e);
	else if (rc == 0 && (scheduler.decided != NULL || isatty(STDERR_FILENO)))
		warnx("%s is scheduling already", scheduler.lease.rival);
	scheduler_close(&scheduler);
	if (rc == -1)
		fail(&e);
	return finish(EXIT_DONE);
}
