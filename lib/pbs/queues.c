#include <inttypes.h>

#include "model/index.h"
#include "model/settings.h"
#include "pbs/queues.h"

struct census {
	unsigned total, queued, running, held, waiting, exiting, begun;
};

static void
census_add(struct census *census, char letter, unsigned count)
{
	static const char letters[] = "QRHWE";
	unsigned *counters[] = { &census->queued, &census->running, &census->held, &census->waiting,
		&census->exiting, &census->begun };

	*counters[strchrnul(letters, letter) - letters] += count;
	census->total += count;
}

/* Tags tell this for most that depend on others. */
static char
special_state(const struct state *state, const struct job *job, usec_t now)
{
	const struct tag *tag = state_tag(state, job_row(state, job));
	struct target target;

	if (tag->awaits != 0 && !job_state_final(tag_state(state, tag->awaits)))
		return 'H';
	if (tag->awaits_only && tag_state(state, tag->awaits) == JOB_DONE)
		return 'Q';
	target = target_of(state, job);
	return pbs_state(state, &target, now);
}

/* One for each of the state's queues, or else one of all. The caller frees them. */
static struct census *
censuses_take(const struct state *state, bool by_queue)
{
	struct census *censuses = xcalloc(state_queue_count(state) + 1, sizeof *censuses);
	usec_t now = clock_now();
	size_t count;
	const struct job **special =
		jobs_sift(state, &(struct sieve){ .kinds = KINDS_SPECIAL(STATES_LIVE) }, &count);

	for (uint32_t i = 0; i < state_cohort_count(state); i++) {
		const struct cohort *cohort = state_cohort(state, i);

		for (enum job_state live = 0; live < JOB_DONE; live++)
			census_add(&censuses[by_queue ? cohort->queue : 0], pbs_plain_state(live),
				cohort_size(cohort, KINDS_PLAIN(1U << live)));
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t queue =
			by_queue ? tag_cohort(state, job_row(state, special[i]))->queue : 0;

		census_add(&censuses[queue], special_state(state, special[i], now), 1);
	}
	free(special);
	return censuses;
}

/* The state has no row for a queue that has had no jobs. */
static const struct census *
census_of(const struct census *censuses, const struct state *state, const char *queue)
{
	uint32_t i = 0;

	while (i < state_queue_count(state) && !same(queue, queue_name(state, i)))
		i++;
	return &censuses[i];
}

enum pbs_code
pbs_destination(const struct state *state, char *text, const char **queue, struct error *e)
{
	*strchrnul(text, '@') = '\0';
	*queue = empty(text) ? NULL : text;
	if (*queue == NULL || list_has(setting_text(state, "queues"), text))
		return PBS_OK;
	return pbs_error(e, PBS_UNKNOWN_QUEUE, text);
}

static void
print_states(FILE *stream, const struct census *census, const char *last)
{
	fprintf(stream, " %5u %5u %5u %5u %5u %5u %s\n", census->queued,
		census->running + census->begun, census->held, census->waiting, 0, census->exiting,
		last);
}

void
pbs_queues_brief(FILE *stream, const struct state *state, const struct words *queues)
{
	struct census *censuses = censuses_take(state, true);

	fputs("Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
	      "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----\n",
		stream);
	for (size_t i = 0; i < queues->count; i++) {
		struct census census = *census_of(censuses, state, queues->word[i]);

		fprintf(stream, "%-16s %5" PRId64 " %5u yes yes", queues->word[i],
			MAX(queue_number(state, queues->word[i], "max_running"), 0), census.total);
		print_states(stream, &census, "Exec");
	}
	free(censuses);
}

void
pbs_queues_limits(FILE *stream, const struct state *state, const struct words *queues)
{
	struct census *censuses = censuses_take(state, true);
	unsigned all_running = 0, all_queued = 0;

	fputs("\nserver: " PBS_SERVER "\n\n"
	      "Queue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
	      "---------------- ------ -------- -------- ---- ----- ----- ----  -----\n",
		stream);
	for (size_t i = 0; i < queues->count; i++) {
		const char *queue = queues->word[i];
		struct census census = *census_of(censuses, state, queue);
		unsigned running = census.running + census.begun + census.exiting;
		usec_t most = queue_number(state, queue, "max_time");

		fprintf(stream, "%-16s %6s %8s %8s %4s %5u %5u %4s   E R\n", queue, "--", "--",
			most > 0 ? pbs_duration(most).text : "--",
			queue_text(state, queue, "max_nodes") ?: "--", running,
			census.total - running, queue_text(state, queue, "max_running") ?: "--");
		all_running += running;
		all_queued += census.total - running;
	}
	fprintf(stream, "%47s----- -----\n%47s%5u %5u\n", "", "", all_running, all_queued);
	free(censuses);
}

static void
add_census(struct attributes *attributes, struct census census)
{
	attribute_printf(attributes, "total_jobs", "%u", census.total);
	attribute_printf(attributes, "state_count",
		"Transit:0 Queued:%u Held:%u Waiting:%u Running:%u Exiting:%u Begun:%u",
		census.queued, census.held, census.waiting, census.running, census.exiting,
		census.begun);
}

void
pbs_queues_report(struct pbs_report *report, const struct state *state, const struct words *queues)
{
	static const struct {
		const char *attribute, *key;
		bool duration;
	} settings[] = {
		{ "Priority", "priority", false },
		{ "max_running", "max_running", false },
		{ "resources_max.ncpus", "max_job_cores", false },
		{ "resources_max.nodect", "max_nodes", false },
		{ "resources_max.walltime", "max_time", true },
		{ "resources_default.walltime", "default_time", true },
		{ "node_group_key", "node_group_key", false },
	};
	struct census *censuses = censuses_take(state, true);

	for (size_t i = 0; i < queues->count; i++) {
		const char *queue = queues->word[i];
		struct attributes attributes = { 0 };

		attribute_text(&attributes, "queue_type", "Execution");
		add_census(&attributes, *census_of(censuses, state, queue));
		for (size_t j = 0; j < COUNT(settings); j++) {
			const char *text = queue_text(state, queue, settings[j].key);

			if (text != NULL)
				attribute_printf(&attributes, settings[j].attribute, "%s",
					settings[j].duration
						? pbs_duration(strtoll(text, NULL, 10)).text
						: text);
		}
		attribute_text(&attributes, "enabled", "True");
		attribute_text(&attributes, "started", "True");
		pbs_report_add(report, queue, &attributes);
	}
	free(censuses);
}

void
pbs_server_brief(FILE *stream, const struct state *state)
{
	struct census *census = censuses_take(state, false);

	fputs("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
	      "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n",
		stream);
	fprintf(stream, "%-16s %5u %5u", PBS_SERVER, 0, census->total);
	print_states(stream, census, "Active");
	free(census);
}

void
pbs_server_report(struct pbs_report *report, const struct state *state)
{
	const char *queues = setting_text(state, "queues");
	struct census *census = censuses_take(state, false);
	struct attributes attributes = { 0 };

	attribute_text(&attributes, "server_state", "Active");
	add_census(&attributes, *census);
	free(census);
	attribute_printf(&attributes, "default_queue", "%.*s", (int)strcspn(queues, ","), queues);
	attribute_text(
		&attributes, "node_group_key", setting_text(state, "scheduler.node_group_key"));
	attribute_text(&attributes, "job_history_enable", "True");
	attribute_text(&attributes, "pbs_version", VERSION);
	pbs_report_add(report, PBS_SERVER, &attributes);
}
