#include <sys/vfs.h>

#include "client/mail.h"
#include "model/settings.h"
#include "sched/liveness.h"
#include "site/early.h"
#include "site/pass.h"
#include "spool/retention.h"
#include "spool/settled.h"
#include "spool/status.h"

/* A run's first node normally records its clean nodes well within this time. */
#define CLEAN_PATIENCE (500 * MILLISECOND)
#define RETRY_INTERVAL SECOND

enum { ROUNDS_MAX = 100 };

/* Another host takes over after three of these, well before a node would be called down. */
static usec_t
lease_beat(const struct state *state)
{
	return MAX(setting_number(state, "scheduler.node_timeout") / 12, 50 * MILLISECOND);
}

/* Until this pass has seen the spool, the next must assume that it could not be seen. */
static int
recall_sightings(struct scheduler *s, struct error *e)
{
	struct sightings blind;
	struct conf conf;

	if (conf_load(&conf, e) == 0)
		s->host_dir = conf_host_dir(&conf, NULL, e);
	conf_free(&conf);
	if (s->host_dir == -1)
		return -1;
	sightings_load(&s->sightings, s->host_dir);
	blind = s->sightings;
	blind.looked = 0;
	return s->dry_run ? 0 : sightings_save(&blind, s->host_dir, e);
}

int
scheduler_open(struct scheduler *s, struct error *e)
{
	int rc;

	s->host_dir = -1;
	s->look_due = clock_steady();
	if (!s->dry_run && (rc = lease_take_host(&s->lease, SCHEDULER_LEASE, e)) != 1)
		return rc;
	if (recall_sightings(s, e) == -1)
		return -1;
	s->opened = true;
	if (spool_open(&s->spool, e) == -1)
		return -1;
	if (s->dry_run)
		return 1;
	if (spool_become_owner(&s->spool, e) == -1)
		return -1;
	return lease_take_spool(&s->lease, &s->spool, lease_beat(&s->spool.state), e);
}

/* Returns 1 if any record was accepted. */
static int
commit(struct scheduler *s, const struct record *records, size_t count, struct error *e)
{
	struct verdict *verdicts;
	int rc;

	if (count == 0)
		return 0;
	/* The records may point into the state, so they are shown before it moves. */
	for (size_t i = 0; s->decided != NULL && i < count; i++)
		s->decided(&records[i]);
	if (s->dry_run)
		return 0;
	verdicts = xcalloc(count, sizeof *verdicts);
	rc = mail_append(&s->spool, records, count, verdicts, e);
	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = verdicts[i].ruling == ACCEPTED;
	free(verdicts);
	return rc;
}

static int
record_clean_nodes(struct scheduler *s, struct error *e)
{
	const struct state *state = &s->spool.state;
	struct record *records = NULL, record;
	struct pool pool = { 0 };
	size_t count = 0;
	int rc;

	s->clean_due = FOREVER;
	EACH_LIVE_RUN (run, state) {
		if (!run_awaits_clean(state, run))
			continue;
		s->clean_due = clock_steady() + CLEAN_PATIENCE;
		if (status_clean_record(&s->spool, run, false, &record, &pool))
			*PUSH(records, count) = record;
	}
	rc = commit(s, records, count, e);
	free(records);
	pool_free(&pool);
	return rc;
}

static void
refresh_config(struct scheduler *s)
{
	struct error e;

	if (!s->dry_run && config_refresh(&s->spool, &s->config, &e) == -1) {
		char *message =
			xasprintf("%s (the last good configuration stays in force)", e.text);

		s->warn(message);
		free(message);
	}
}

static void
look_at_nodes(struct scheduler *s)
{
	const struct state *state = &s->spool.state;
	struct record record;

	sightings_look(&s->sightings, &s->spool, MIN(s->look_due, clock_steady()));
	s->look_due = s->sightings.looked + status_period(state);
	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (liveness_record(state, i, s->sightings.silence[i], &record))
			s->planned = 0;
}

/* One decision can lead to the next, as when an aborted job has dependents of its own. */
static int
decide(struct scheduler *s, struct error *e)
{
	const struct state *state = &s->spool.state;

	for (int round = 0; round < ROUNDS_MAX; round++) {
		uint64_t seen = state->root.records;
		int accepted;

		if (s->planned == seen && clock_now() < s->plan.wake)
			break;
		sightings_fit(&s->sightings, state);
		plan(&s->plan, state, &(struct observations){ s->sightings.silence }, clock_now());
		if (s->watching)
			starts_claim_early(&s->spool, s->plan.records, s->plan.count);
		if ((accepted = commit(s, s->plan.records, s->plan.count, e)) == -1)
			return -1;
		s->clean_due = MIN(s->clean_due, clock_steady() + CLEAN_PATIENCE);
		/* Records voided with no rival in sight would only be voided again. */
		if (s->dry_run || (!accepted && state->root.records == seen + s->plan.count)) {
			s->planned = state->root.records;
			break;
		}
	}
	return 0;
}

/* Does whatever is due. */
static int
turn(struct scheduler *s, struct error *e)
{
	usec_t now = clock_steady();

	if (spool_sync(&s->spool, e) == -1)
		return -1;
	if (now >= s->config.due)
		refresh_config(s);
	if (now >= s->look_due)
		look_at_nodes(s);
	if (now >= s->clean_due && record_clean_nodes(s, e) == -1)
		return -1;
	if (decide(s, e) == -1)
		return -1;
	return !s->dry_run && retention_enforce(&s->spool, clock_now(), e) == -1 ? -1 : 0;
}

int
scheduler_pass(struct scheduler *s, struct error *e)
{
	refresh_config(s);
	if (s->config.unsettled)
		clock_sleep(s->config.due - clock_steady());
	if (turn(s, e) == 0)
		return 0;
	s->sightings.looked = 0;
	return -1;
}

static usec_t
time_to_next_turn(const struct scheduler *s)
{
	usec_t due = MIN(MIN(s->config.due, s->look_due), MIN(s->clean_due, s->lease.due));

	if (s->planned != s->spool.state.root.records)
		return 0;
	return MIN(MIN(due, s->upkeep_due) - clock_steady(), s->plan.wake - clock_now());
}

/* After the file system is mounted afresh, only a new process can reach the spool. */
static bool
remounted(const struct spool *spool)
{
	struct statfs facts;

	return fstatfs(spool->dir, &facts) == -1 && statfs(spool->conf.spool, &facts) == 0;
}

int
scheduler_watch(struct scheduler *s, int stop_fd, struct error *e)
{
	struct pollfd stop = { .fd = stop_fd, .events = POLLIN };
	struct error last = { "" };
	int rc;

	s->watching = true;
	while (stop.revents == 0 && (rc = lease_renew(&s->lease, e)) != 0) {
		if (rc == 1 && turn(s, e) == 0) {
			last.text[0] = '\0';
			s->lease.beat = lease_beat(&s->spool.state);
			s->look_due =
				MIN(s->look_due, clock_steady() + status_period(&s->spool.state));
			s->upkeep_due = spool_upkeep(&s->spool);
			spool_wait(&s->spool, BELL_JOURNAL, &stop, 1, time_to_next_turn(s), NULL);
			continue;
		}
		s->sightings.looked = 0;
		if (remounted(&s->spool))
			return -1;
		if (!same(last.text, e->text))
			s->warn(e->text);
		last = *e;
		poll(&stop, 1, RETRY_INTERVAL / MILLISECOND);
	}
	return 0;
}

void
scheduler_close(struct scheduler *s)
{
	uid_t spool_user = geteuid();
	struct error e;

	/* The host's directory belongs to whoever started this process. */
	if (s->lease.generation != 0 && seteuid(getuid()) == 0) {
		if (sightings_save(&s->sightings, s->host_dir, &e) == -1)
			s->warn(e.text);
		if (seteuid(spool_user) == -1)
			abort();
	}
	if (!s->dry_run)
		lease_release(&s->lease);
	if (s->opened)
		spool_close(&s->spool);
	close_quietly(s->host_dir);
	sightings_free(&s->sightings);
	plan_free(&s->plan);
}
