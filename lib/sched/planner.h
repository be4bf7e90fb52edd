/*
 * What the parts of a pass share. A pass gathers the candidates (gather.c), ranks them (order.c)
 * and serves them in turn (dispatch.c) within their limits (quota.c). The first that must wait
 * get reservations (reserve.c). Last, elastic jobs give way or take what is left (elastic.c).
 */
#ifndef CREEL_SCHED_PLANNER_H
#define CREEL_SCHED_PLANNER_H

#include "model/job.h"
#include "sched/forecast.h"
#include "sched/heap.h"
#include "sched/login.h"
#include "sched/place.h"
#include "sched/plan.h"

#define RESERVATIONS_MAX 4
#define NEEDED_SOON (1 << RESERVATIONS_MAX) /* by a job for which others are shrinking */
#define OUT_OF_USE (2 << RESERVATIONS_MAX)
#define BLOCKED_MAX 64 /* candidates that a pass tries to find room for */
#define FORECASTS 4096

/*
 * A job with tasks that may start, or a run that has asked for more nodes. Like jobs that were
 * submitted together are one candidate, as an array would be.
 */
struct candidate {
	const struct job *job; /* whose turn is next */
	const struct run *run; /* if it is to grow */
	usec_t since, limit;   /* from when it could have had its turn; for how long, or 0 */
	uint32_t user, cores;  /* the least that it takes */
	int32_t priority;
	uint32_t ready, position; /* tasks yet to start, and where in the job the next is sought */
	struct forecast forecast; /* unless it is overdue */
	bool overdue, served;     /* served once it can get nothing more from this pass */
};

/* The jobs with waiting tasks, in order of arrival. */
struct backlog {
	struct twins {
		row_t first, last;
	} * twins;
	size_t count;
	row_t rows;     /* of the jobs that have been looked at */
	uint64_t stamp; /* of the state then */
	bool offers;    /* some job may take them */
};

/* Amounts held at once, or the most that may be. */
enum { RUNS, CORES_HELD, GPUS_HELD, MEASURES };
/* Whose holdings a limit is on. */
enum { OF_USER, OF_QUEUE, OF_USER_IN_QUEUE, SCOPES };

struct tally {
	int64_t held[MEASURES];
	bool awaited[MEASURES]; /* by an overdue job, which later ones may not pass */
};

struct queue_rules {
	const char *name;
	int32_t priority;
	int64_t max_time, max_nodes, max_job_cores; /* of one job */
	int64_t most[SCOPES][MEASURES];
	bool limited; /* by any of those last */
};

/* The settings, read once for each change to them. */
struct rules {
	bool easy, limited;
	usec_t half_life, max_age, offer_timeout;
	struct queue_rules *queues;
	uint32_t queue_count;
	uint64_t cores, site_stamp;
};

/* A user's standing in this pass. */
struct account {
	uint64_t pass;
	double used, handicap; /* core-milliseconds, and what they do to the user's rank */
	double waiting_work;   /* core-microseconds asked for */
	uint64_t waiting_tasks, cores;
	struct ranked best; /* of the user's candidates, once a turn is looked for */
	bool has_best;
};

/* What a pass has learnt of a shape. */
struct refusal {
	uint64_t pass;
	unsigned beside; /* a bit for each set of reservations beside which it does not fit */
	usec_t until;
	bool unreservable;
	const char *explanation;
	usec_t explained_until;
};

/* What a candidate has been given. */
struct booking {
	const struct candidate *candidate;
	const struct job *job;
	uint32_t position;
	struct placement placement;
	unsigned outlasted; /* a bit for each reservation that it has to fit beside */
};

struct reservation {
	const struct candidate *candidate;
	usec_t at;         /* whatever is gone by then does not delay it */
	bool foreseen;     /* false if it waits for a job that has no time limit */
	struct view *view; /* what is free then, once it has started */
};

/* Shares in the order in which they will come free, and a view with the first few given back. */
struct releases {
	const struct share **shares; /* one that is NULL is spoken for */
	struct ranked *order;
	size_t count, unsorted, given, capacity;
	struct view *view;
};

struct planner {
	/* Kept from pass to pass. None of it changes what a pass decides. */
	struct placer *placer;
	struct rules rules;
	struct account *accounts;
	struct refusal *refusals;
	uint32_t account_count, refusal_count;
	struct backlog backlog;
	size_t capacity; /* of that, and of candidates and order */
	struct known_forecast {
		uint64_t runs;
		usec_t limit;
		uint32_t user, cores;
		struct forecast forecast;
	} forecasts[FORECASTS];

	const struct state *state;
	struct plan *plan;
	struct pool pool;
	uint64_t pass;
	usec_t now;
	bool draining; /* some node has a drain ahead */
	bool elastic;  /* some running job takes offers */
	struct view *free, *unreserved, *spare;
	/* For each set of reservations, what is free both now and beside them. */
	struct view *beside[1 << RESERVATIONS_MAX];
	unsigned beside_current; /* a bit for each of those */
	struct logins logins;
	struct tally *tallies;

	struct candidate *candidates;
	struct ranked *order;
	size_t candidate_count, unserved;
	bool ranked;
	uint32_t last_served; /* a user */
	uint32_t *rivals;     /* the users with candidates, once a turn is looked for */
	size_t rival_count;

	struct booking *bookings;
	size_t booking_count;
	const struct candidate *blocked[BLOCKED_MAX];
	size_t blocked_count;
	struct reservation reservations[RESERVATIONS_MAX];
	size_t reservation_count, searches;
	uint8_t *needed; /* for each node, a bit for each reservation on it, and those above */
	struct releases releases;
	const struct run **asked; /* to give up nodes */
	size_t asked_count;
	const struct job **starting; /* sorted, once an explanation needs them */
};

static inline usec_t
end_of(usec_t start, usec_t limit)
{
	return limit ? start + limit : FOREVER;
}

/* gather.c */
enum restraint { UNRESTRAINED, HELD, NOT_YET, DEPENDENT, DOOMED, THROTTLED, NO_LOGIN };

enum restraint job_restraint(const struct planner *p, const struct job *job);
void candidate_init(struct candidate *candidate, const struct planner *p, const struct job *job);
void candidates_gather(struct planner *p);

/* plan.c */
void plan_add(struct planner *p, struct record record);
void plan_wake(struct planner *p, usec_t when);
const char *shares_text(struct planner *p, const struct placement *placement);

/* order.c */
struct account *account_of(struct planner *p, uint32_t index);
void order_candidates(struct planner *p);
void order_served(struct planner *p, const struct booking *booking);
/* Another user's candidate that goes before this one for the sake of fairness, or NULL. */
struct candidate *order_rival(struct planner *p, const struct candidate *candidate);

/* dispatch.c */
struct ask candidate_ask(struct planner *p, const struct candidate *candidate);

struct refusal *refusal_of(struct planner *p, const struct shape *shape);
/* Stops once nothing more can start; if thorough, goes on to make every reservation. */
void dispatch(struct planner *p, bool thorough);
/* Gives the jobs that were started on their fewest nodes as many more as are free. */
void dispatch_widen(struct planner *p);

/* quota.c */
void rules_refresh(struct rules *rules, const struct state *state);
void quota_count(struct planner *p);
/* Whether the limits let the candidate start. If not, adds which one, unless why is NULL. */
bool quota_allows(struct planner *p, const struct candidate *candidate, struct buf *why);
/* Likewise once it is placed, which may take more cores than it asked for. */
bool quota_allows_placed(struct planner *p, const struct candidate *candidate,
	const struct placement *placement, struct buf *why);
/* How many shares of the placement, from the first, they let the job add to what it holds. */
uint32_t quota_shares(struct planner *p, const struct job *job, const struct run *run,
	const struct placement *placement);
void quota_charge(struct planner *p, const struct job *job, const struct placement *placement,
	int sign, bool new_run);

/* reserve.c */
void releases_reset(struct releases *releases, struct view *view);
void releases_add(struct releases *releases, const struct share *share, int level, int64_t key);
struct ranked releases_nth(struct releases *releases, size_t n);
void releases_give(struct releases *releases, size_t count);
/* Gives back the fewest that make the ask fit. If timed, it starts when the last comes free. */
bool releases_search(
	struct planner *p, const struct candidate *candidate, struct ask *ask, bool timed);
void reserve(struct planner *p, const struct candidate *candidate);
/* A bit for each reservation, made for another, that the candidate might still run into. */
unsigned reservations_outlasted(const struct planner *p, const struct candidate *candidate);
/* What is free now and also beside all of those reservations. */
const struct view *reservations_view(struct planner *p, unsigned outlasted);
/* Closes the nodes that have any of these bits in needed, or undoes that. */
void nodes_fence(const struct planner *p, struct view *view, unsigned bits, bool closed);

/* elastic.c */
/* How many of its nodes the run may be asked to give up. */
uint32_t run_surplus(const struct planner *p, const struct run *run);
void offers_expire(struct planner *p);
/* Returns whether any waiting job is to get nodes that are now another's. */
bool offers_shrink(struct planner *p);
void offers_grow(struct planner *p);

#endif
