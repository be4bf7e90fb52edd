#include <sys/prctl.h>

#include "alps/agent.h"
#include "base/hostlist.h"
#include "base/program.h"
#include "cli.h"
#include "spool/lease.h"

static const char help[] =
	"usage: creel-alpsd --node NAME\n"
	"Deals with Cray's ALPS for a login node, whose creel-noded starts it: takes the\n"
	"inventory, and reserves, confirms and releases for the jobs whose scripts run there.\n";

static void
take_lease(struct lease *lease, const char *node)
{
	char name[sizeof "alps." + NAME_LENGTH_MAX];
	struct error e;
	int taken;

	snprintf(name, sizeof name, "alps.%s", node);
	if ((taken = lease_take_host(lease, name, &e)) == -1)
		fail(&e);
	if (taken == 0)
		errx(EXIT_NO_EFFECT, "%s is already served by %s", node, lease->rival);
}

int
main(int argc, char *argv[])
{
	static const struct option options[] = { { "node", required_argument, NULL, OPTION_FIRST },
		COMMON_OPTIONS };
	const char *node = "";
	pid_t parent = getppid();
	struct lease lease;
	struct spool spool;
	struct error e;

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1; node = optarg)
		if (option != OPTION_FIRST)
			common_option(option, help);
	if (optind < argc || !name_valid(node))
		misused("give the name of a login node with --node, and nothing else");
	signals_unblock();
	take_lease(&lease, node);
	if (spool_open(&spool, &e) == -1 || spool_become_owner(&spool, &e) == -1)
		fail(&e);
	if (spool.conf.apbasil == NULL)
		errx(EXIT_FAILED, "set apbasil in creel.conf");
	/* Only now, since a change of user clears it. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) == -1 || getppid() != parent)
		errx(EXIT_FAILED, "the node's daemon is gone");
	agent_serve(&spool, node, warnx, &e);
	fail(&e);
}
