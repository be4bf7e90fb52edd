/*
 * Every member of every row, by name. The names and their order are part of the spool's
 * format, as are the values of the enums: a checkpoint is written from these tables.
 */
#include "model/rows.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of members */
#define NUMBER(m) FIELD(#m, ROW, m, FIELD_NUMBER)
#define FLAG(m) FIELD(#m, ROW, m, FIELD_FLAG)
#define TEXT(m) FIELD(#m, ROW, m, FIELD_TEXT)
#define WORDS(m) FIELD(#m, ROW, m, FIELD_NUMBERS)
#define HARDWARE(m) \
	NUMBER(m.cores), NUMBER(m.sockets), NUMBER(m.gpus), FLAG(m.no_gpus), NUMBER(m.mem)
#define FADING(m) NUMBER(m.amount), NUMBER(m.at)
#define ROW_LIST(m) NUMBER(m.first), NUMBER(m.last), NUMBER(m.count)
#define PAST(m) NUMBER(m.length), NUMBER(m.limit), NUMBER(m.cores)
#define AMOUNTS(m) \
	NUMBER(m.cores), NUMBER(m.mem), NUMBER(m.gpus), WORDS(m.chosen), WORDS(m.resources), \
		FLAG(m.exclusive)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
#define ROW struct root
const struct field root_fields[] = {
	NUMBER(records), NUMBER(site_stamp), NUMBER(queue_stamp), NUMBER(owner), FLAG(shared),
	NUMBER(last_job), ROW_LIST(live_jobs), ROW_LIST(live_runs), NUMBER(free_shares),
	NUMBER(pending_offers), FADING(history.used), FADING(history.longest_wait),
	NUMBER(history.usual_length), TEXT(resources[0]), TEXT(resources[1]), TEXT(resources[2]),
	TEXT(resources[3]), TEXT(resources[4]), TEXT(resources[5]), TEXT(resources[6]),
	TEXT(resources[7]), TEXT(config), NUMBER(config_time), NUMBER(forgot_at), NUMBER(finished),
	NUMBER(remembered), { 0 }
};
#undef ROW

#define ROW struct node
static const struct field node_fields[] = {
	TEXT(name), TEXT(labels), TEXT(boot), HARDWARE(declared), HARDWARE(detected), HARDWARE(has),
	WORDS(resources), FLAG(configured), FLAG(declared_again), FLAG(alps), NUMBER(vacated),
	FLAG(up), NUMBER(hello), TEXT(down_reason), FLAG(drained), NUMBER(drain_at),
	TEXT(drain_reason), TEXT(drain_key), AMOUNTS(used), NUMBER(first_share), { 0 }
};
#undef ROW

#define ROW struct queue
static const struct field queue_fields[] = {
	TEXT(name), { 0 }
};
#undef ROW

#define ROW struct user
static const struct field user_fields[] = {
	NUMBER(uid), NUMBER(live_jobs), NUMBER(runs), NUMBER(cores), FADING(usage.used),
	NUMBER(usage.runs), PAST(usage.past[0]), PAST(usage.past[1]), PAST(usage.past[2]),
	PAST(usage.past[3]), PAST(usage.past[4]), PAST(usage.past[5]), PAST(usage.past[6]),
	PAST(usage.past[7]), PAST(usage.past[8]), PAST(usage.past[9]), PAST(usage.past[10]),
	PAST(usage.past[11]), PAST(usage.past[12]), PAST(usage.past[13]), PAST(usage.past[14]),
	PAST(usage.past[15]), { 0 }
};
#undef ROW

#define ROW struct setting
static const struct field setting_fields[] = {
	TEXT(key), TEXT(in_file), TEXT(set), NUMBER(set_by), NUMBER(set_at), FLAG(declared_again),
	{ 0 }
};
#undef ROW

#define ROW struct job
static const struct field job_fields[] = {
	NUMBER(id), NUMBER(uid), NUMBER(user), NUMBER(queue), TEXT(name), TEXT(request), TEXT(body),
	TEXT(array), TEXT(after), TEXT(key), TEXT(notes), TEXT(groups), TEXT(reason),
	NUMBER(throttle), NUMBER(priority), NUMBER(cores), NUMBER(min_nodes), NUMBER(max_nodes),
	NUMBER(warn_signal), NUMBER(offers), FLAG(held), FLAG(rerun), FLAG(each_node),
	NUMBER(digest), NUMBER(stamp), NUMBER(submitted), NUMBER(begin), NUMBER(limit),
	NUMBER(warn_before), NUMBER(queued), NUMBER(started), NUMBER(ended), NUMBER(tasks),
	NUMBER(waiting), NUMBER(active), NUMBER(failed), NUMBER(runs), NUMBER(first_waiting),
	NUMBER(slots), NUMBER(failure), NUMBER(last_mention), NUMBER(previous_live),
	NUMBER(next_live), { 0 }
};
#undef ROW

#define ROW struct run
static const struct field run_fields[] = {
	NUMBER(id), NUMBER(job), NUMBER(task), NUMBER(position), NUMBER(head), NUMBER(state),
	NUMBER(stop), FLAG(claimed), NUMBER(session), TEXT(nodes), TEXT(pset), NUMBER(node_count),
	NUMBER(cores), NUMBER(gpus), NUMBER(mem), TEXT(reason), NUMBER(started), NUMBER(resized),
	NUMBER(core_seconds), NUMBER(result.state), NUMBER(result.exit), NUMBER(result.signal),
	FLAG(result.ran), NUMBER(result.started), NUMBER(result.ended), NUMBER(result.cpu_time),
	NUMBER(result.peak_mem), NUMBER(first_share), NUMBER(request), NUMBER(offer),
	NUMBER(last_errand), NUMBER(previous_live), NUMBER(next_live), { 0 }
};
#undef ROW

#define ROW struct share
static const struct field share_fields[] = {
	NUMBER(node), NUMBER(cores), NUMBER(ranks), NUMBER(mem), NUMBER(gpus), WORDS(chosen),
	WORDS(resources), FLAG(exclusive), NUMBER(run), NUMBER(next_of_run), NUMBER(next_on_node),
	NUMBER(previous_on_node), NUMBER(joined), NUMBER(leaving), NUMBER(reservation),
	FLAG(confirmed), { 0 }
};
#undef ROW

#define ROW struct change
static const struct field change_fields[] = {
	NUMBER(id), NUMBER(run), NUMBER(kind), NUMBER(outcome), NUMBER(count), TEXT(nodes),
	TEXT(shares), TEXT(reason), NUMBER(made), NUMBER(deadline), NUMBER(settled),
	NUMBER(settled_by), { 0 }
};
#undef ROW

#define ROW struct errand
static const struct field errand_fields[] = {
	NUMBER(id), NUMBER(signal), TEXT(token), TEXT(nodes), NUMBER(previous), { 0 }
};
#undef ROW

#define ROW struct mention
static const struct field mention_fields[] = {
	NUMBER(record), NUMBER(append), NUMBER(line), TEXT(why), NUMBER(previous), { 0 }
};
#undef ROW
/* clang-format on */

const struct row_kind row_kinds[] = {
	{ "node", STORE_NODES, sizeof(struct node), node_fields },
	{ "queue", STORE_QUEUES, sizeof(struct queue), queue_fields },
	{ "user", STORE_USERS, sizeof(struct user), user_fields },
	{ "setting", STORE_SETTINGS, sizeof(struct setting), setting_fields },
	{ "job", STORE_JOBS, sizeof(struct job), job_fields },
	{ "run", STORE_RUNS, sizeof(struct run), run_fields },
	{ "share", STORE_SHARES, sizeof(struct share), share_fields },
	{ "change", STORE_CHANGES, sizeof(struct change), change_fields },
	{ "errand", STORE_ERRANDS, sizeof(struct errand), errand_fields },
	{ "mention", STORE_MENTIONS, sizeof(struct mention), mention_fields },
	{ 0 },
};
