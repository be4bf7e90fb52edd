#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "model/settings.h"
#include "sched/liveness.h"
#include "site/sightings.h"
#include "spool/status.h"

#define SIGHTINGS_FILE "sightings"

static void
add_sighting(struct sightings *sightings, struct sighting last, usec_t silence)
{
	size_t count = sightings->count;

	*PUSH(sightings->last, count) = last;
	*PUSH(sightings->silence, sightings->count) = silence;
}

static bool
next_number(const char **at, uint64_t *number)
{
	*at += strspn(*at, " \n");
	return digits_scan(at, number);
}

void
sightings_load(struct sightings *sightings, int host_dir)
{
	struct buf text = { 0 };
	uint64_t period, looked, silence;
	struct sighting last;
	struct error none;
	const char *at;

	file_read(host_dir, SIGHTINGS_FILE, 64 * MIB, &text, &none);
	at = buf_text(&text);
	next_number(&at, &period);
	next_number(&at, &looked);
	sightings->period = period;
	sightings->looked = looked;
	while (next_number(&at, &last.hello) && next_number(&at, &last.beat) &&
		next_number(&at, &silence))
		add_sighting(sightings, last, silence);
	buf_free(&text);
}

int
sightings_save(const struct sightings *sightings, int host_dir, struct error *e)
{
	struct buf text = { 0 };
	int rc;

	buf_printf(&text, "%" PRId64 " %" PRId64 "\n", sightings->period, sightings->looked);
	for (size_t i = 0; i < sightings->count; i++)
		buf_printf(&text, "%" PRIu64 " %" PRIu64 " %" PRId64 "\n", sightings->last[i].hello,
			sightings->last[i].beat, sightings->silence[i]);
	rc = file_replace(host_dir, SIGHTINGS_FILE, &text, 0600, false, e);
	buf_free(&text);
	return rc;
}

void
sightings_fit(struct sightings *sightings, const struct state *state)
{
	/* A pause that was normal at the old pace must not be judged by the new. */
	bool repaced = sightings->period != status_period(state);

	if (repaced)
		sightings->looked = 0;
	sightings->period = status_period(state);
	for (uint32_t i = 0; i < state_node_count(state); i++) {
		if (i == sightings->count)
			add_sighting(sightings, (struct sighting){ 0 }, 0);
		if (repaced || sightings->last[i].hello != state_node(state, i)->hello)
			sightings->silence[i] = 0;
	}
}

/* An outage could hide in a long gap between looks, so no one gap is enough to lose a job. */
static usec_t
gap_that_counts(const struct state *state, usec_t looked, usec_t due)
{
	usec_t most = MAX(setting_number(state, "scheduler.node_timeout"),
		setting_number(state, "scheduler.lost_timeout") / 4);

	return looked == 0 || due < looked ? 0 : MIN(due - looked, most);
}

void
sightings_look(struct sightings *sightings, const struct spool *spool, usec_t due)
{
	const struct state *state = &spool->state;
	struct node_status status = { 0 };
	struct error unread;
	usec_t gap;

	sightings_fit(sightings, state);
	gap = gap_that_counts(state, sightings->looked, due);
	for (uint32_t i = 0; i < state_node_count(state); i++) {
		struct sighting *last = &sightings->last[i], now = *last;

		if (!liveness_matters(state_node(state, i)))
			continue;
		/* A daemon can die before its first write, or in the middle of one. */
		if (status_read(spool, node_name(state, i), &status, &unread) == 0)
			now.beat = status.beat;
		else if (errno != ENOENT && errno != EAGAIN)
			continue;
		now.hello = state_node(state, i)->hello;
		if (now.hello == last->hello && now.beat == last->beat)
			sightings->silence[i] += gap;
		else
			sightings->silence[i] = 0;
		*last = now;
	}
	status_free(&status);
	sightings->looked = clock_steady();
}

void
sightings_free(struct sightings *sightings)
{
	free(sightings->last);
	free(sightings->silence);
	*sightings = (struct sightings){ 0 };
}
