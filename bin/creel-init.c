#include <sys/stat.h>

#include "cli.h"
#include "site/doubts.h"
#include "site/setup.h"

static const char help[] =
	"usage: creel-init [--config FILE] [--shared [--account NAME]]\n"
	"Make a spool and load its configuration. Start nothing.\n"
	"\n"
	"  -c, --config FILE   copy FILE to the spool's cluster.yaml (default: this host alone)\n"
	"      --shared        as root, on each host: set up a spool for all users\n"
	"      --account NAME  the account that owns it (default: " SPOOL_ACCOUNT ")\n";

int
main(int argc, char *argv[])
{
	enum { OPTION_SHARED = OPTION_FIRST, OPTION_ACCOUNT };
	static const struct option options[] = { { "config", required_argument, NULL, 'c' },
		{ "shared", no_argument, NULL, OPTION_SHARED },
		{ "account", required_argument, NULL, OPTION_ACCOUNT }, COMMON_OPTIONS };
	struct setup setup = { 0 };
	bool shared = false;
	struct spool spool;
	struct error e;
	int option, made;

	while ((option = getopt_long(argc, argv, "c:", options, NULL)) != -1) {
		if (option == 'c')
			setup.file = optarg;
		else if (option == OPTION_SHARED)
			shared = true;
		else if (option == OPTION_ACCOUNT)
			setup.account = optarg;
		else
			common_option(option, help);
	}
	if (optind < argc)
		misused("unexpected argument '%s'; CREEL_SPOOL or creel.conf says where the spool is",
			argv[optind]);
	if (setup.account != NULL && !shared)
		misused("--account goes with --shared");
	if (shared) {
		setup.account = setup.account ?: SPOOL_ACCOUNT;
		umask(022);
	}
	if ((made = spool_set_up(&spool, &setup, &e)) == -1)
		fail(&e);
	if (isatty(STDERR_FILENO))
		warnx("%s the %s spool %s; its nodes and queues are in " CLUSTER_FILE " there",
			made ? "made" : "found", shared ? "shared" : "personal", spool.conf.spool);
	warn_of(settings_doubts(&spool.state, &spool.conf.pool));
	spool_close(&spool);
	return finish(EXIT_DONE);
}
