/*
 * What the parts of a pass share. A pass gathers the candidates (backlog.c), ranks them (order.c)
 * and serves them in turn (dispatch.c, fairness.c), if the site's limits allow (rules.c, limits.c,
 * quota.c) and there is room (room.c). The first that must wait get reservations (reserve.c), from
 * when running jobs will end (timetable.c, releases.c). Last, elastic jobs give way or take what
 * is left (elastic.c).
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

/*
 * A job with tasks that may start, or a run that has asked for more nodes. Like jobs that were
 * submitted together are one candidate, as an array would be.
 */
struct candidate {
	const struct job *job; /* whose turn is next */
	const struct run *run; /* if it is to grow */
	struct shape *shape;   /* NULL until it is needed */
	usec_t since, limit;   /* from when it could have had its turn; for how long, or 0 */
	uint32_t user, cores;  /* the least that it takes */
	int32_t priority;
	uint32_t ready, position; /* tasks yet to start, and where in the job the next is sought */
	bool overdue;             /* once this pass has ranked it */
	struct forecast forecast; /* likewise, unless it is overdue */
	uint64_t forecast_runs;   /* 1 more than its owner had had when that was made */
	uint64_t served;          /* the pass from which it can get nothing more */
};

/* The candidates among BUNDLE_JOBS neighbouring rows, and what bounds their rank. */
struct bundle {
	uint32_t number; /* its rows, divided by BUNDLE_JOBS */
	uint32_t count, capacity;
	struct candidate *candidates;
	uint64_t live; /* a bit for each row */
	uint64_t read; /* the last record then; 0 if it is to be read at the next pass anyway */
	usec_t wake;   /* when one of its jobs may begin */
	row_t *named;  /* jobs in other bundles that they depend on */
	size_t named_count;
	struct appetite {
		uint32_t shape, cores;
	} * needs;    /* its candidates', once needed: a small array is quick to scan */
	bool elastic; /* one of its jobs is running, and takes offers */

	usec_t since;     /* the earliest */
	usec_t shortest;  /* time asked for */
	int32_t priority; /* the highest */
	uint64_t owners;  /* a bit for each user, modulo 64; 0 while the rest is unknown */
	uint32_t owner;   /* NOBODY if there are several */
	uint32_t cores;   /* the most */
	float merit;      /* the highest */
};

#define OF_GROWTH UINT32_MAX /* the number of bundles of requests to grow, kept for one pass */
#define NOBODY UINT32_MAX

struct backlog {
	struct bundle *bundles; /* by number; each has a live job */
	size_t count, capacity;
	row_t settled; /* no change up to this one is a pending request */
	/* At the last pass. */
	uint64_t read;
	uintptr_t jobs;
};

/* Candidates are ranked a bundle at a time, and only once it might hold the next to be served. */
struct order {
	/* An index is a bundle's position times BUNDLE_JOBS, plus a candidate's. */
	struct heap candidates, bundles;
	usec_t patience;      /* the wait that makes a job overdue */
	usec_t shortest;      /* time that any candidate asks for */
	uint64_t free_cores;  /* before anything was started */
	double used;          /* core-milliseconds, by all users lately */
	uint32_t last_served; /* a user */
	uint32_t *users;      /* with candidates, once a turn is looked for */
	size_t user_count;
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
	bool limited;        /* by any of those last */
	uint64_t neighbours; /* the queues that share a node with it, as in queues_owed; or 0 */
};

/* The settings, read once for each change to them. */
struct rules {
	bool easy, limited, alps;
	usec_t half_life, max_age, offer_timeout;
	usec_t least_silence; /* of a node, that could call for a record */
	struct queue_rules *queues;
	uint32_t queue_count;
	uint64_t cores, site_stamp;
};

struct account {
	uint64_t waiting_tasks, waiting_work; /* in the backlog; core-milliseconds asked for */
	uint64_t runs;                        /* that had ended when it was last ranked */

	/* The user's standing in this pass. */
	uint64_t pass;
	double used, handicap; /* core-milliseconds, and what they do to the user's rank */
	uint64_t cores;
	struct heap rivals; /* the user's candidates, once a turn is looked for */
};

/* What a pass has learnt of a shape. */
struct refusal {
	uint64_t pass;
	unsigned beside; /* a bit for each set of reservations beside which it does not fit... */
	usec_t until;    /* ...if it must keep off nodes that are drained before this */
	size_t tried;    /* 1 more than the bookings when it was last tried in all that is free */
	uint64_t crowded_out; /* the pass, if it did not fit then */
	bool unreservable;    /* it fits on no nodes that are yet to be reserved */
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

/* When a share comes free: once its job is asked for it, at its job's limit, or nobody knows. */
enum { ON_DEMAND, AT_LIMIT, UNLIMITED };

struct holding {
	/* One of those levels; its job's end, or if UNLIMITED its start; and the share's row. */
	struct ranked due;
	uint32_t node;
	row_t job;
	row_t run; /* for the first of a run's shares, else 0 */
};

struct timetable {
	struct holding *holdings; /* soonest first */
	struct holding *noted;    /* yet to be merged with those */
	size_t count, capacity, noted_count, noted_capacity;
	uint64_t read; /* the last record then */
};

/* Shares in the order in which they will come free, and a view with the first few given back. */
struct releases {
	struct release {
		const struct share *share; /* NULL if it is spoken for */
		usec_t at;                 /* FOREVER if that is unknown */
	} * ordered;
	size_t count, capacity, given;
	struct view *view;

	/* The rest are in a heap, or are the last few of the timetable. */
	struct heap heap; /* of these shares */
	const struct share **shares;
	size_t share_count, share_capacity, unread;
	const bool *suitable; /* for each node, whether its holdings count */
	usec_t epoch;
};

struct planner {
	/* Kept from pass to pass. None of it changes what a pass decides. */
	struct placer *placer;
	struct rules rules;
	struct account *accounts;
	struct refusal *refusals;
	uint32_t account_count, refusal_count;
	struct backlog backlog;
	struct timetable timetable;
	struct forecasts forecasts;

	const struct state *state;
	struct plan *plan;
	size_t record_capacity;
	struct pool pool;
	uint64_t pass;
	usec_t now;
	bool drained;  /* some node is, or will be */
	bool draining; /* some node has a drain ahead */
	bool elastic;  /* some running job takes offers */
	struct view *free;
	struct view *unreserved; /* the open nodes that no reservation has, as if idle */
	struct view *spare;      /* what is free, less what offers have set aside */
	/* For each set of reservations, what is free both now and beside them. */
	struct view *beside[1 << RESERVATIONS_MAX];
	unsigned beside_current; /* a bit for each of those */
	struct logins logins;
	struct tally *tallies;

	enum { GLANCED, GATHERED, RANKED } stage;
	struct order order;
	struct booking *bookings;
	size_t booking_count, booking_capacity;
	const struct candidate *blocked[BLOCKED_MAX];
	size_t blocked_count, considered; /* so many of them, for reservations */
	uint64_t queues_owed;             /* a bit for the queue of each of the rest, modulo 64 */
	struct reservation reservations[RESERVATIONS_MAX];
	size_t reservation_count, searches;
	uint8_t *needed; /* for each node, a bit for each reservation on it, and those above */
	struct releases releases;
	const struct run **asked; /* to give up nodes */
	size_t asked_count;
	row_t *starting; /* jobs, sorted, once an explanation needs them */
};

static inline usec_t
end_of(usec_t start, usec_t limit)
{
	return limit ? start + limit : FOREVER;
}

static inline struct ranked
due_of(usec_t start, usec_t limit)
{
	return (struct ranked){ start + limit, .level = limit ? AT_LIMIT : UNLIMITED };
}

static inline usec_t
asked_time(const struct candidate *candidate)
{
	return candidate->limit ? candidate->limit : NOMINAL_LIMIT;
}

/* backlog.c */
enum restraint { UNRESTRAINED, HELD, NOT_YET, DEPENDENT, DOOMED, THROTTLED };

enum restraint job_restraint(const struct planner *p, const struct job *job);
void candidate_init(struct candidate *candidate, const struct planner *p, const struct job *job);
/* Takes the next task out of the candidate, which was at this position in its job. */
void candidate_advance(struct planner *p, struct candidate *candidate, uint32_t position);
void backlog_refresh(struct planner *p);
void backlog_forget(struct planner *p);

/* plan.c */
void plan_add(struct planner *p, struct record record);
void plan_wake(struct planner *p, usec_t when);
const char *shares_text(struct planner *p, const struct placement *placement);

/* order.c */
typedef bool candidate_test(struct planner *p, struct candidate *candidate);
/* The same, with a bit for each candidate. */
typedef uint64_t bundle_test(struct planner *p, struct bundle *bundle);

void order_begin(struct planner *p);
/* The first that is left, or NULL. It is on top of the heap of candidates. */
struct candidate *order_first(struct planner *p);
/* Ranks all that are left, and keeps those that pass the tests, of which either may be NULL. */
void order_sift(struct planner *p, bundle_test *glance, candidate_test *test);

static inline struct candidate *
candidate_at(const struct planner *p, struct ranked ranked)
{
	return &p->backlog.bundles[ranked.index / BUNDLE_JOBS]
			.candidates[ranked.index % BUNDLE_JOBS];
}

/* fairness.c */
/* Counts so many more of the candidate's tasks as waiting, or fewer. */
void account_wait(struct planner *p, const struct candidate *candidate, int64_t tasks);
/* The account of a candidate's owner, with the standing in this pass. */
struct account *standing_of(struct planner *p, uint32_t index);
/* Another user's candidate that is to be tried before this one, or NULL. */
struct candidate *next_rival(struct planner *p, const struct candidate *candidate);

/* room.c */
struct ask candidate_ask(struct planner *p, const struct candidate *candidate);
struct refusal *refusal_of(struct planner *p, uint32_t number); /* a shape's */
/* Makes the reservations that it could run into. False if it turns out not to fit anyway. */
bool reservations_heed(struct planner *p, const struct candidate *candidate);
/* Where it would go, beside the reservations. */
bool find_room(struct planner *p, const struct candidate *candidate, struct placement *placement);
bundle_test those_hopeful;    /* as far as this pass has learnt already */
candidate_test may_have_room; /* in what is free, and by its cores beside the first reservation */
candidate_test has_room;
/* The last that would start if there were no reservations, limits or drains ahead; or NULL. */
const struct candidate *newest_fitting(struct planner *p);

/* dispatch.c */
/* Stops once nothing more can start; if thorough, goes on to make every reservation. */
void dispatch(struct planner *p, bool thorough);
/* Gives the jobs that were started on their fewest nodes as many more as are free. */
void dispatch_widen(struct planner *p);

/* rules.c */
void rules_refresh(struct rules *rules, const struct state *state);
struct queue_rules queue_rules_read(const struct state *state, const char *name);
void limit_format(struct buf *why, const struct queue_rules *queue, int scope, int measure);

/* limits.c. Whether one task of the job is within them. Fills in its GPUs, if they are limited. */
bool limits_allow(
	struct planner *p, const struct job *job, int64_t amounts[MEASURES], struct buf *why);

/* quota.c */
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

/* timetable.c */
void timetable_refresh(struct planner *p);

/* releases.c */
void releases_reset(struct releases *r, struct view *view);
void releases_add(struct releases *r, const struct share *share, int level, int64_t key);
/* Instead of those two: all that is held where the candidate could use it, by when it will end. */
void releases_foresee(struct planner *p, const struct candidate *candidate, struct view *view);
/* Gives back the fewest that make the ask fit. If timed, it starts when the last comes free. */
bool releases_search(
	struct planner *p, const struct candidate *candidate, struct ask *ask, bool timed);
/* Gives back all that come free with the last. Returns when that is, or FOREVER if unknown. */
usec_t releases_round_up(struct planner *p);
/* Leaves so many given back, of those that a search has reached. */
void releases_give(struct releases *r, size_t count);

/* reserve.c */
/* Notes that the candidate must wait. Any reservation that it is owed is made at a catch-up. */
void reservations_queue(struct planner *p, const struct candidate *candidate);
/* Whether any might yet be made on the nodes of the candidate's queue. */
bool reservations_owed(struct planner *p, const struct candidate *candidate);
void reservations_catch_up(struct planner *p);
/* Whether the first leaves too few cores for so long a job. */
bool reservation_shuts_out(const struct planner *p, const struct candidate *candidate);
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
/* Also asks for drained nodes. Returns whether any waiting job is to get another's nodes. */
bool offers_shrink(struct planner *p);
void offers_grow(struct planner *p);

#endif
