#include "alps/sweep.h"
#include "alps/ledger.h"
#include "client/target.h"

void
sweep_add(struct sweep *sweep, struct release release)
{
	for (size_t i = 0; i < sweep->count; i++)
		if (sweep->releases[i].reservation == release.reservation)
			return;
	*PUSH(sweep->releases, sweep->count) = release;
}

static void
add_listed(struct sweep *sweep, uint32_t reservation)
{
	if (reservation != 0)
		sweep_add(sweep,
			(struct release){ reservation, sweep->survey.version, .wary = true });
}

static int
find_orphans(struct sweep *sweep, struct spool *spool, struct apbasil *apbasil, struct error *e)
{
	const struct basil_reply *inventory = &sweep->survey.call.reply;

	if (survey_take(&sweep->survey, apbasil, e) == -1 || spool_sync(spool, e) == -1)
		return -1;
	for (size_t i = 0; i < inventory->reservation_count; i++)
		if (ledger_orphan(spool, &inventory->reservations[i]))
			add_listed(sweep, inventory->reservations[i].id);
	return 0;
}

/* Lists the reservations that the job is giving back. It is an error if it keeps them all. */
static int
list_leaving(const struct state *state, struct job_id id, const struct share ***list, size_t *count,
	struct error *e)
{
	struct target target;
	bool keeps = false;

	if (target_find(state, id, &target, e) == -1)
		return -1;
	EACH_LIVE_RUN (run, state) {
		if (state_job(state, run->job) != target.job ||
			(!target.array && run != target.run))
			continue;
		EACH_RESERVATION (reservation, state, run)
			if (reservation->leaving != 0)
				*PUSH(*list, *count) = reservation;
			else
				keeps = true;
	}
	if (keeps && *count == 0)
		return error_set(
			e, "job %s is running; to end it, use creel-cancel", id_text(id).text);
	return 0;
}

static int
find_leaving(struct sweep *sweep, struct spool *spool, struct apbasil *apbasil, struct error *e)
{
	const struct share **leaving = NULL;
	size_t count = 0;
	int rc = list_leaving(&spool->state, sweep->job, &leaving, &count, e);

	if (rc == 0 && count > 0)
		rc = survey_take(&sweep->survey, apbasil, e);
	for (size_t i = 0; rc == 0 && i < count; i++)
		add_listed(sweep, ledger_look_up(spool, leaving[i], &sweep->survey.call.reply));
	free(leaving);
	return rc;
}

/* With no id and none listed, the agent's RESERVE may be on its way: that is for it to settle. */
static bool
let_go(const struct sweep *sweep, const struct spool *spool, const struct share *reservation)
{
	uint32_t id = ledger_look_up(spool, reservation, &sweep->survey.call.reply);

	for (size_t i = 0; i < sweep->count; i++)
		if (sweep->releases[i].reservation == id)
			return sweep->releases[i].state == RELEASE_DONE;
	return reservation->reservation != 0;
}

static int
vacate(const struct sweep *sweep, struct spool *spool, struct error *e)
{
	const struct share **leaving = NULL;
	struct entries entries = { 0 };
	size_t count = 0;

	if (list_leaving(&spool->state, sweep->job, &leaving, &count, e) == -1)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (sweep->force || let_go(sweep, spool, leaving[i]))
			ledger_vacate(&entries, &spool->state, leaving[i]);
	free(leaving);
	return entries_append(&entries, spool, e);
}

int
sweep_run(struct sweep *sweep, const struct conf *conf, release_observer *observer, void *context,
	struct error *e)
{
	bool of_job = sweep->job.job != 0, needs_spool = of_job || sweep->orphans;
	struct apbasil apbasil;
	struct spool spool;
	int rc = 0;

	if (empty(conf->apbasil) && !sweep->force)
		return error_set(
			e, "no apbasil is named; give --apbasil PATH, or set it in creel.conf");
	apbasil_init(&apbasil, conf, clock_steady);
	if (needs_spool && (rc = spool_open(&spool, e)) == 0 && !sweep->force)
		rc = (of_job ? find_leaving : find_orphans)(sweep, &spool, &apbasil, e);
	if (rc == 0 && !sweep->dry_run) {
		release_all(sweep->releases, sweep->count, &apbasil, observer, context);
		if (of_job)
			rc = vacate(sweep, &spool, e);
	}
	if (needs_spool)
		spool_close(&spool);
	return rc;
}

void
sweep_free(struct sweep *sweep)
{
	call_free(&sweep->survey.call);
	free(sweep->releases);
}
