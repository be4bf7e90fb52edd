#include "base/units.h"
#include "cli.h"
#include "sim/sim.h"
#include "site/config.h"

enum {
	OPTION_PROCS = OPTION_FIRST,
	OPTION_CONFIG,
	OPTION_POLICY,
	OPTION_MALLEABLE,
	OPTION_RANGE,
	OPTION_SERIAL,
	OPTION_RESIZE_COST,
	OPTION_AS_JSON
};

static const char help[] =
	"usage: creel-sim [--procs N | --config FILE] [OPTION...] TRACE\n"
	"Replays an SWF trace ('-' for standard input) through the scheduler.\n"
	"\n"
	"      --procs N           on one pool of N processors (the trace's MaxProcs)\n"
	"      --config FILE       on the nodes, queues and limits of a cluster.yaml\n"
	"      --policy NAME       default, or easy\n"
	"      --malleable PART    let this part of the jobs, 0 to 1, be resized\n"
	"      --range FACTOR      ...from their size divided by this, to times this (4)\n"
	"      --serial PART       ...with this part of their time not parallel (0.1)\n"
	"      --resize-cost TIME  ...losing this long at each resize (30s)\n"
	"      --json              print JSON\n";

static const struct option options[] = {
	{ "procs", required_argument, NULL, OPTION_PROCS },
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "policy", required_argument, NULL, OPTION_POLICY },
	{ "malleable", required_argument, NULL, OPTION_MALLEABLE },
	{ "range", required_argument, NULL, OPTION_RANGE },
	{ "serial", required_argument, NULL, OPTION_SERIAL },
	{ "resize-cost", required_argument, NULL, OPTION_RESIZE_COST },
	{ "json", no_argument, NULL, OPTION_AS_JSON },
	COMMON_OPTIONS,
};

struct command {
	struct scenario scenario;
	const char *config;
	bool json;
};

static double
real(const char *option, double least, double most)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || *end != '\0' || !(value >= least && value <= most))
		misused("--%s takes a number from %g to %g, not '%s'", option, least, most, optarg);
	return value;
}

static void
take_option(struct command *command, int option)
{
	static const char *const policies[] = { "default", "easy" };
	struct scenario *scenario = &command->scenario;
	struct error e;
	int64_t number;

	switch (option) {
	case OPTION_PROCS:
		if (number_parse(optarg, 1, CORES_MAX, &number, &e) == -1)
			misused("--procs: %s", e.text);
		scenario->processors = number;
		break;
	case OPTION_CONFIG:
		command->config = optarg;
		break;
	case OPTION_POLICY:
		number = well_used(
			choice_parse("policy", optarg, policies, COUNT(policies), &e), &e);
		scenario->policy = policies[number];
		break;
	case OPTION_MALLEABLE:
		scenario->malleable = real("malleable", 0, 1);
		break;
	case OPTION_RANGE:
		scenario->range = real("range", 1, 1000);
		break;
	case OPTION_SERIAL:
		scenario->serial = real("serial", 0, 1);
		break;
	case OPTION_RESIZE_COST:
		if (duration_parse(optarg, &scenario->resize_cost, &e) == -1)
			misused("--resize-cost: %s", e.text);
		break;
	case OPTION_AS_JSON:
		command->json = true;
		break;
	default:
		common_option(option, help);
	}
}

static void
read_trace(struct trace *trace, const char *path)
{
	FILE *stream = same(path, "-") ? stdin : fopen(path, "re");
	struct error e;

	if (stream == NULL)
		err(EXIT_FAILED, "%s", path);
	if (swf_read(trace, stream, stream == stdin ? "standard input" : path, &e) == -1)
		fail(&e);
	fclose(stream);
}

static void
print(const struct figures *figures, bool json)
{
	const struct {
		const char *key;
		double value;
		int decimals;
	} rows[] = {
		{ "jobs", figures->jobs, 0 },
		{ "mean_wait", figures->mean_wait, 3 },
		{ "p99_wait", figures->p99_wait, 3 },
		{ "max_wait", figures->max_wait, 3 },
		{ "mean_response", figures->mean_response, 3 },
		{ "mean_bsld", figures->mean_bsld, 4 },
		{ "utilisation", figures->utilisation, 4 },
		{ "dropped", figures->dropped, 0 },
		{ "resizes", figures->resizes, 0 },
	};

	for (size_t i = 0; i < COUNT(rows); i++)
		if (json)
			printf("%s\"%s\": %.*f", i == 0 ? "{" : ", ", rows[i].key, rows[i].decimals,
				rows[i].value);
		else
			printf("%s\t%.*f\n", rows[i].key, rows[i].decimals, rows[i].value);
	if (json)
		puts("}");
}

int
main(int argc, char *argv[])
{
	struct command command = {
		.scenario = { .range = 4, .serial = 0.1, .resize_cost = 30 * SECOND }
	};
	struct scenario *scenario = &command.scenario;
	struct config config = { 0 };
	struct trace trace = { 0 };
	struct figures figures;
	struct error e;

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
		take_option(&command, option);
	if (optind + 1 != argc)
		misused("name one trace, or '-' for standard input");
	if (command.config != NULL && (scenario->processors != 0 || scenario->malleable > 0))
		misused("--config goes with neither --procs nor --malleable");
	if (command.config != NULL && config_read(&config, NULL, command.config, &e) == -1)
		fail(&e);
	read_trace(&trace, argv[optind]);
	if (command.config != NULL)
		scenario->cluster = &config.cluster;
	else if (scenario->processors == 0 && (scenario->processors = trace.processors) == 0)
		misused("the trace has no MaxProcs, so give --procs or --config");
	if (simulate(scenario, &trace, &figures, &e) == -1)
		errx(EXIT_FAILED, "%s: %s", argv[optind], e.text);
	print(&figures, command.json);
	trace_free(&trace);
	config_free(&config);
	return finish(EXIT_DONE);
}
