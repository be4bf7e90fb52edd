/* The one setuid program: it adds a user's records to the shared spool that it is run in. */
#include <signal.h>
#include <sys/stat.h>

#include "cli.h"
#include "spool/guest.h"

static const char help[] = "usage: creel-append < RECORDS\n"
			   "Adds records to a shared spool on behalf of creel's other commands.\n";

int
main(int argc, char *argv[])
{
	static const struct option options[] = { COMMON_OPTIONS };
	int option = getopt_long(argc, argv, "", options, NULL);
	struct spool spool;
	struct token id;
	struct error e;

	if (option != -1)
		common_option(option, help);
	if (optind < argc)
		misused("takes no operands");
	clearenv();
	umask(022);
	signal(SIGXFSZ, SIG_IGN);
	if (guest_append(&spool, STDIN_FILENO, &id, &e) == -1)
		fail(&e);
	puts(id.text);
	spool_close(&spool);
	return finish(EXIT_DONE);
}
