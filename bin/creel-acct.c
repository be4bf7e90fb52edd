#include "base/people.h"
#include "jobs.h"
#include "sim/account.h"

enum { OPTION_BY = OPTION_FIRST, OPTION_SINCE, OPTION_UNTIL, OPTION_SWF, OPTION_SVG };

static const char help[] =
	"usage: creel-acct [OPTION...]\n"
	"Reports what has been used, by whom and when.\n"
	"\n"
	"      --by GROUP,...      a row for each user (the default), queue or account,\n"
	"                          and each day, week, month or year; 'all' for one row\n"
	"      --since TIME        from then, or this long ago: today, 2027-01, 7d\n"
	"      --until TIME        up to then\n"
	"  -u, --user USER         of this user\n"
	"  -q, --queue QUEUE,...   in these queues\n"
	"      --swf               print the finished jobs as a trace for creel-sim\n"
	"      --svg               draw nodes against time\n" TABLE_HELP "\n"
	"Fields: user queue account period jobs failed core_hours gpu_hours cpu_hours\n"
	"efficiency mean_wait max_wait share\n";

static const struct option options[] = {
	{ "by", required_argument, NULL, OPTION_BY },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "until", required_argument, NULL, OPTION_UNTIL },
	{ "user", required_argument, NULL, 'u' },
	{ "queue", required_argument, NULL, 'q' },
	{ "swf", no_argument, NULL, OPTION_SWF },
	{ "svg", no_argument, NULL, OPTION_SVG },
	TABLE_OPTIONS,
	COMMON_OPTIONS,
};

/* Returns the option that names a format, or 0 for a table. */
static int
parse(int argc, char *argv[], struct report *report, struct table_options *layout)
{
	usec_t now = report->until;
	struct error e;
	int option, format = 0;
	bool tabular = false;

	while ((option = getopt_long(argc, argv, TABLE_LETTERS "u:q:", options, NULL)) != -1) {
		if (option == OPTION_BY) {
			well_used(report_group(report, optarg, &e), &e);
			tabular = true;
		} else if (option == OPTION_SINCE || option == OPTION_UNTIL) {
			usec_t *when = option == OPTION_SINCE ? &report->since : &report->until;

			well_used(report_time_parse(optarg, now, when, &e), &e);
		} else if (option == 'u') {
			well_used(user_parse(optarg, &report->uid, &e), &e);
			report->one_user = true;
		} else if (option == 'q') {
			report->queues = optarg;
		} else if (option == OPTION_SWF || option == OPTION_SVG) {
			format = format == 0 ? option : -1;
		} else if (table_option(layout, option, optarg)) {
			tabular = true;
		} else {
			common_option(option, help);
		}
	}
	if (optind < argc)
		misused("'%s' is not an option", argv[optind]);
	if (format == -1 || (format != 0 && tabular))
		misused("--swf and --svg go with neither each other nor the options of a table");
	if (report->since > (report->until = MIN(report->until, now)))
		misused("--since is later than --until, or than now");
	return format;
}

int
main(int argc, char *argv[])
{
	struct report report = { .until = clock_now(), .by_user = true };
	struct table_options layout = { 0 };
	struct spool spool;
	struct error e;
	int format = parse(argc, argv, &report, &layout);

	open_spool(&spool);
	if (report.queues != NULL && queues_check(&spool.state, report.queues, &e) == -1)
		fail(&e);
	if (format == OPTION_SVG) {
		if (report_svg(stdout, &report, &e) == -1)
			fail(&e);
	} else if (format == OPTION_SWF) {
		report_swf(stdout, &spool.state, &report);
	} else {
		well_used(report_table(stdout, &spool.state, &report, &layout, &e), &e);
	}
	spool_close(&spool);
	return finish(EXIT_DONE);
}
