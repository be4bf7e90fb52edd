#include <sys/prctl.h>
#include <sysexits.h>

#include "alps/agent.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "cli.h"
#include "spool/lease.h"

static const char help[] =
	"usage: creel-alpsd --node NAME\n"
	"       creel-alpsd --enter RUN SESSION\n"
	"Deals with Cray's ALPS for a login node, whose creel-noded starts it.\n"
	"\n"
	"  --node NAME  take the inventory; reserve, confirm and release for this node's jobs\n"
	"  --enter      wait until a run's reservation is confirmed for a session\n";

static void
complain(const char *text)
{
	warnx("%s", text);
}

static void
open_spool(struct spool *spool)
{
	struct error e;

	if (spool_open(spool, &e) == -1 || spool_become_owner(spool, &e) == -1)
		fail(&e);
}

static _Noreturn void
serve(const char *node)
{
	static struct spool spool;
	char name[sizeof "alps." + NAME_LENGTH_MAX];
	pid_t parent = getppid();
	struct lease lease;
	struct error e;
	int taken;

	if (!name_valid(node))
		misused("--node: not a node name");
	snprintf(name, sizeof name, "alps.%s", node);
	if ((taken = lease_take_host(&lease, name, &e)) == -1)
		fail(&e);
	if (taken == 0)
		errx(EXIT_NO_EFFECT, "%s is already served by %s", node, lease.rival);
	open_spool(&spool);
	if (spool.conf.apbasil == NULL)
		errx(EXIT_FAILED, "set apbasil in creel.conf");
	/* A change of user would have cleared this. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) == -1 || getppid() != parent)
		errx(EXIT_FAILED, "the node's daemon is gone");
	agent_serve(&spool, node, complain, &e);
	fail(&e);
}

static int
enter(const char *run_text, const char *session_text)
{
	int64_t run, session;
	struct spool spool;
	struct error e;
	int confirmed;

	if (number_parse(run_text, 1, INT64_MAX, &run, &e) == -1 ||
		number_parse(session_text, 1, INT32_MAX, &session, &e) == -1)
		misused("%s", e.text);
	open_spool(&spool);
	if (spool.conf.apbasil == NULL)
		errx(EXIT_FAILED, "the login node's creel.conf does not set apbasil");
	if ((confirmed = agent_enter(&spool, run, session, &e)) == -1)
		fail(&e);
	spool_close(&spool);
	return confirmed ? EXIT_DONE : EX_TEMPFAIL;
}

int
main(int argc, char *argv[])
{
	enum { OPTION_NODE = OPTION_FIRST, OPTION_ENTER };
	static const struct option options[] = { { "node", required_argument, NULL, OPTION_NODE },
		{ "enter", no_argument, NULL, OPTION_ENTER }, COMMON_OPTIONS };
	const char *node = NULL;
	bool entering = false;

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
		if (option == OPTION_NODE)
			node = optarg;
		else if (option == OPTION_ENTER)
			entering = true;
		else
			common_option(option, help);
	if (entering == (node != NULL) || argc - optind != (entering ? 2 : 0))
		misused("give either --node NAME or --enter RUN SESSION");
	if (!entering)
		serve(node);
	return finish(enter(argv[optind], argv[optind + 1]));
}
