/* The limits on what queues and users hold at once. */
#include "sched/planner.h"

static struct tally *
tally_of(struct planner *p, uint32_t user, uint32_t queue, int scope)
{
	size_t columns = p->rules.queue_count + 1;

	return &p->tallies[(scope == OF_QUEUE ? 0 : user + 1) * columns +
		(scope == OF_USER ? 0 : queue + 1)];
}

static void
charge(struct planner *p, uint32_t user, uint32_t queue, const int64_t amounts[MEASURES], int sign)
{
	for (int scope = 0; scope < SCOPES; scope++)
		for (int measure = 0; measure < MEASURES; measure++)
			tally_of(p, user, queue, scope)->held[measure] += sign * amounts[measure];
}

void
quota_count(struct planner *p)
{
	if (!p->rules.limited)
		return;
	p->tallies = pool_alloc(&p->pool,
		(size_t)(state_user_count(p->state) + 1) * (p->rules.queue_count + 1),
		sizeof *p->tallies);
	for (uint32_t i = 0; i < state_cohort_count(p->state); i++) {
		const struct cohort *cohort = state_cohort(p->state, i);

		charge(p, cohort->user, cohort->queue,
			(int64_t[]){ cohort->runs, cohort->cores, cohort->gpus }, 1);
	}
}

static void
amounts_add(int64_t amounts[MEASURES], const struct share *share)
{
	amounts[CORES_HELD] += share->cores;
	amounts[GPUS_HELD] += __builtin_popcountll(share->gpus);
}

void
quota_charge(struct planner *p, const struct job *job, const struct placement *placement, int sign,
	bool new_run)
{
	int64_t amounts[MEASURES] = { new_run };

	if (!p->rules.limited)
		return;
	for (uint32_t i = 0; i < placement->count; i++)
		amounts_add(amounts, &placement->shares[i]);
	charge(p, job->user, job->queue, amounts, sign);
}

/* The first limit that leaves no room for the amounts, as scope * MEASURES + measure; or -1. */
static int
limit_exceeded(struct planner *p, const struct job *job, const int64_t amounts[MEASURES],
	bool alone_passes, struct buf *why)
{
	const struct queue_rules *queue = &p->rules.queues[job->queue];

	for (int scope = 0; queue->limited && scope < SCOPES; scope++)
		for (int measure = 0; measure < MEASURES; measure++) {
			const struct tally *tally = tally_of(p, job->user, job->queue, scope);

			if (amounts[measure] == 0 || (alone_passes && tally->held[measure] == 0) ||
				(tally->held[measure] + amounts[measure] <=
						queue->most[scope][measure] &&
					!tally->awaited[measure]))
				continue;
			if (why != NULL) {
				buf_puts(why, "at a limit: ");
				limit_format(why, queue, scope, measure);
			}
			return scope * MEASURES + measure;
		}
	return -1;
}

/* An overdue job that is at a limit stops others, or they could keep it there for ever. */
static bool
limit_passed(struct planner *p, const struct candidate *candidate, int limit)
{
	if (limit != -1 && candidate->overdue)
		tally_of(p, candidate->user, candidate->job->queue, limit / MEASURES)
			->awaited[limit % MEASURES] = true;
	return limit == -1;
}

bool
quota_allows(struct planner *p, const struct candidate *candidate, struct buf *why)
{
	const struct job *job = candidate->job;
	int64_t amounts[MEASURES] = { candidate->run == NULL, candidate->cores };

	if (candidate->run == NULL && !limits_allow(p, job, amounts, why))
		return false;
	return limit_passed(p, candidate, limit_exceeded(p, job, amounts, false, why));
}

/* A job that was admitted must be able to run, so it may exceed a limit all by itself. */
bool
quota_allows_placed(struct planner *p, const struct candidate *candidate,
	const struct placement *placement, struct buf *why)
{
	int64_t amounts[MEASURES] = { 0 };

	if (candidate->run != NULL)
		return quota_shares(p, candidate->job, candidate->run, placement) ==
			placement->count;
	for (uint32_t i = 0; i < placement->count; i++)
		amounts_add(amounts, &placement->shares[i]);
	return limit_passed(p, candidate, limit_exceeded(p, candidate->job, amounts, true, why));
}

uint32_t
quota_shares(struct planner *p, const struct job *job, const struct run *run,
	const struct placement *placement)
{
	const struct queue_rules *queue = &p->rules.queues[job->queue];
	int64_t added[MEASURES] = { 0 };
	uint32_t count = 0;

	for (; count < placement->count; count++) {
		amounts_add(added, &placement->shares[count]);
		if ((run ? run->node_count : 0) + count >= queue->max_nodes ||
			(run ? run->cores : 0) + added[CORES_HELD] > queue->max_job_cores ||
			limit_exceeded(p, job, added, false, NULL) != -1)
			break;
	}
	return count;
}
