#include <sys/wait.h>

#include "base/program.h"
#include "model/alps.h"
#include "model/job.h"
#include "node/cray.h"
#include "node/host.h"

#define RESTART_PAUSE SECOND

usec_t
cray_tend(struct cray *cray, const struct spool *spool, const char *node)
{
	char *argv[] = { NULL, "--node", (char *)node, NULL };
	struct pool pool = { 0 };

	if (spool->conf.apbasil == NULL || !alps_configured(&spool->state) ||
		(cray->agent != 0 && waitpid(cray->agent, NULL, WNOHANG) == 0))
		return FOREVER;
	cray->agent = 0;
	if (clock_steady() < cray->next_start)
		return cray->next_start;
	cray->next_start = clock_steady() + RESTART_PAUSE;
	argv[0] = program_path(&pool, "creel-alpsd");
	cray->agent = program_spawn(argv, environ, -1, (int[]){ -1, -1, -1, -1 });
	pool_free(&pool);
	return cray->agent != 0 ? FOREVER : cray->next_start;
}

/* If ALPS will not have the run, the agent ends it. */
static int
await_reservation(struct spool *spool, uint64_t id, struct error *e)
{
	struct record session = { RECORD_SESSION, .run = id, .count = getsid(0) };
	const struct run *run = run_find(&spool->state, id);
	struct verdict verdict;

	if (run != NULL && state_job(&spool->state, run->job)->each_node)
		return error_set(e, "--each-node cannot reach nodes that ALPS runs; use aprun");
	if (spool_append(spool, &session, 1, &verdict, e) == -1)
		return -1;
	if (verdict.ruling != ACCEPTED)
		return error_set(e, "%s", verdict.why);
	while ((run = run_find(&spool->state, id)) != NULL && run_going(run)) {
		if (reservation_next(&spool->state, run, NULL)->confirmed)
			return 0;
		/* A spool that is out of reach for a while must not cost the job its place. */
		if (spool_await(spool, FOREVER, e) == -1)
			clock_sleep(SECOND);
	}
	return error_set(e, "it was ended before ALPS confirmed its reservation");
}

int
cray_enter(const struct conf *conf, uint64_t run, struct error *e)
{
	struct spool spool;
	int rc;

	if (conf->apbasil == NULL)
		return error_set(e, "the login node's creel.conf does not set apbasil");
	setenv("CREEL_SPOOL", conf->spool, true);
	if ((rc = spool_open(&spool, e)) == 0 && (rc = spool_become_owner(&spool, e)) == 0) {
		rc = await_reservation(&spool, run, e);
		act_on_host(&spool);
	}
	/* Upkeep is the daemon's business, and would only delay the script. */
	spool_disown(&spool);
	return rc;
}
