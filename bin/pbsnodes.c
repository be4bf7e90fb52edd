#include "pbs.h"
#include "pbs/vnodes.h"

static const char help[] = "usage: pbsnodes [-S [-j]] [-F json|dsv] -a | NODE...\n"
			   "       pbsnodes -l\n"
			   "       pbsnodes -o [-C COMMENT] NODE... | -r NODE...\n"
			   "Shows nodes in PBS's layouts, or takes them offline and back.\n"
			   "\n"
			   "  -a      every node\n"
			   "  -l      those that are down or offline\n"
			   "  -S, -j  a line for each; with its jobs\n"
			   "  -o, -r  set offline; clear it\n";

struct wish {
	int action; /* l, o or r; 0 to show */
	bool summary, jobs;
	const char *comment;
	struct pbs_report report;
};

static void
parse(int argc, char *argv[], struct wish *wish)
{
	struct error e;
	int option;

	/* -c and -N are Torque's -r and -C. A host is one vnode, so -v changes nothing. */
	while ((option = getopt_long(argc, argv, "acC:F:jlN:orSv", pbs_options, NULL)) != -1) {
		if (option == 'l' || option == 'o' || option == 'r' || option == 'c')
			wish->action = option == 'c' ? 'r' : option;
		else if (option == 'C' || option == 'N')
			wish->comment = optarg;
		else if (option == 'F')
			well_used(pbs_report_format_parse(optarg, &wish->report.format, &e), &e);
		else if (option == 'S')
			wish->summary = true;
		else if (option == 'j')
			wish->jobs = true;
		else if (option != 'a' && option != 'v')
			common_option(option, help);
	}
	if ((wish->action == 'o' || wish->action == 'r') && optind == argc)
		misused("say which nodes");
	if (!empty(wish->comment) && wish->action != 'o')
		misused("a comment is the reason for being offline, so it goes with -o");
}

int
main(int argc, char *argv[])
{
	struct wish wish = { .report = { stdout, REPORT_NODES, .wide = true } };
	struct nodes nodes = { 0 };
	struct spool spool;
	struct error e;

	parse(argc, argv, &wish);
	connect_to_server(&spool, wish.action == 'o' || wish.action == 'r');
	if (nodes_find(&spool.state, argv + optind, &nodes, &e) == -1)
		fail(&e);
	if (wish.action == 'o' || wish.action == 'r') {
		struct record record = { .type = wish.action == 'o' ? RECORD_DRAIN : RECORD_RESUME,
			.reason = wish.comment };

		if (nodes_act(&spool, &record, &nodes, &e) == -1)
			fail(&e);
	} else if (wish.action == 'l') {
		vnodes_brief(stdout, VNODES_UNUSABLE, &spool.state, &nodes);
	} else if (wish.summary && wish.report.format == REPORT_TEXT) {
		vnodes_brief(
			stdout, wish.jobs ? VNODES_JOBS : VNODES_SUMMARY, &spool.state, &nodes);
	} else {
		vnodes_report(&wish.report, &spool.state, &nodes);
		pbs_report_close(&wish.report);
	}
	free(nodes.index);
	spool_close(&spool);
	return finish(PBS_OK);
}
