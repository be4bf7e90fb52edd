/* Says in words why something does not fit, now or ever. */
#include <inttypes.h>

#include "base/units.h"
#include "model/share.h"
#include "sched/placer.h"

enum { VALUES_SAID = 8 };

/* Some nodes that a trial has failed on. */
struct failure {
	struct trial *trial;
	const uint32_t *nodes;
	uint32_t count;
	bool idle;
	struct buf *why;
};

static void
say_number(struct buf *why, int which, int64_t amount)
{
	if (which == MEM || (which >= FIRST_RESOURCE && amount > 0 && amount % MIB == 0))
		buf_puts(why,
			amount % MIB == 0 ? size_text(amount).text : size_rounded(amount).text);
	else
		buf_number(why, amount);
}

static void
say_amount(const struct failure *failure, int which, int64_t amount)
{
	const struct state *state = failure->trial->placer->state;

	say_number(failure->why, which, amount);
	if (which == MEM)
		buf_puts(failure->why, " of memory");
	else if (which == RANKS)
		buf_printf(failure->why, " process%s", amount == 1 ? "" : "es");
	else if (which >= FIRST_RESOURCE)
		buf_printf(failure->why, " of %s",
			state_text(state, state->root.resources[which - FIRST_RESOURCE]));
	else
		buf_printf(failure->why, " %s%s", which == CORES ? "core" : "GPU", plural(amount));
}

static void
say_chunk(const struct failure *failure, const struct kind *kind)
{
	const struct trial *trial = failure->trial;
	const struct request *request = &trial->shape->request;
	struct buf conditions = { 0 };

	for (int i = 0; i < AMOUNTS; i++) {
		if (kind->each.of[i] == 0 || i == CHUNKS ||
			(i == RANKS && !request->topology.per_slot))
			continue;
		buf_puts(failure->why, i > 0 ? ", " : "");
		say_amount(failure, i, kind->each.of[i]);
		if (i == RANKS)
			buf_printf(failure->why, " at %u per slot", request->topology.per_slot);
	}
	term_conditions(&conditions, trial->placer->state, &request->terms[kind->term]);
	if (conditions.length > 0)
		buf_printf(failure->why, ", %s", conditions.data);
	buf_free(&conditions);
}

/* After a label was asked for with a value that no node has. */
static void
say_values(const struct failure *failure, const struct need *need)
{
	const struct trial *trial = failure->trial;
	const struct pset_pool *pool = pset_pool(trial->placer, trial->shape->queue, need->name);
	struct buf values = { 0 };
	bool known = false;

	for (uint32_t i = 0, said = 0; i < pool->count; i++) {
		known |= same(pool->sets[i]->value, need->value);
		if (!pool->sets[i]->unlabelled && said++ <= VALUES_SAID)
			buf_join(&values, ',', said <= VALUES_SAID ? pool->sets[i]->value : "...");
	}
	if (!known && values.length > 0) {
		buf_printf(failure->why, "; its values are %s", values.data);
		if (same(need->value, "true"))
			buf_printf(
				failure->why, ", and --group %s takes any one of them", need->name);
	}
	buf_free(&values);
}

/* Whether any node would do for some chunks is a matter of its labels, or of one amount. */
static bool
say_no_node(const struct failure *failure, const struct kind *kind)
{
	const struct trial *trial = failure->trial;
	const bool *allowed = trial->shape->clauses[kind->term].allowed;
	struct amounts most = { 0 }, room;
	uint32_t matching = 0, open = 0;

	for (uint32_t i = 0; i < failure->count; i++) {
		if (allowed != NULL && !allowed[failure->nodes[i]])
			continue;
		matching++;
		if (!trial_room(trial, failure->nodes[i], &room))
			continue;
		open++;
		for (int a = 0; a < AMOUNTS; a++)
			most.of[a] = MAX(most.of[a], room.of[a]);
	}
	if (matching == 0 && allowed != NULL && failure->count > 0) {
		const struct term *term = &trial->shape->request.terms[kind->term];

		buf_puts(failure->why, "no node has ");
		term_conditions(failure->why, trial->placer->state, term);
		if (term->need_count == 1 && term->host == NULL)
			say_values(failure, term->needs);
		return true;
	}
	for (int a = 0; a < AMOUNTS && matching > 0; a++) {
		if (kind->each.of[a] <= most.of[a] || a == RANKS || a == CHUNKS ||
			(open == 0 && trial->shape->request.exclusive))
			continue;
		buf_puts(failure->why, "needs ");
		say_amount(failure, a, kind->each.of[a]);
		buf_printf(failure->why, " on a node, and the most that one%s has%s is ",
			allowed != NULL ? " that suits" : "", failure->idle ? "" : " free");
		say_number(failure->why, a, most.of[a]);
		return true;
	}
	return false;
}

static bool
say_too_few(const struct failure *failure, const struct kind *kind)
{
	const struct trial *trial = failure->trial;
	uint32_t held = trial_kind_capacity(trial, kind, failure->nodes, failure->count);
	bool exclusive = trial->shape->request.exclusive && !failure->idle;

	if (held == kind->count)
		return false;
	if (held == 0 && say_no_node(failure, kind))
		return true;
	if (trial->scatter)
		buf_printf(failure->why, "needs %u %snode%s with ", kind->count,
			exclusive ? "empty " : "", plural(kind->count));
	else
		buf_printf(failure->why, "needs %u chunk%s of ", kind->count, plural(kind->count));
	say_chunk(failure, kind);
	buf_printf(failure->why, "%s, and there is room for %u",
		exclusive && !trial->scatter ? " on empty nodes" : "", held);
	return true;
}

static void
say_together(const struct failure *failure)
{
	const struct trial *trial = failure->trial;
	const struct request *request = &trial->shape->request;
	uint32_t held = trial_capacity(trial, failure->nodes, failure->count);

	if (trial->gave_up)
		buf_printf(failure->why,
			"no placement was found in %d steps: ask for fewer kinds of chunk",
			SEARCH_STEPS_MAX);
	else if (trial->fluid && held < trial->demand.units)
		buf_printf(failure->why, "needs room for %u processes, and there is room for %u",
			trial->demand.units, held);
	else if (trial->pack)
		buf_printf(failure->why, "no one node has room for all of it (%.0f cores, packed)",
			trial->demand.floor.total[CORES]);
	else if (trial->fluid)
		buf_printf(failure->why, "%u processes cannot be spread evenly over %u to %u nodes",
			trial->demand.units, request->terms->count, request->max_nodes);
	else if (trial->scatter && failure->count < trial->demand.units)
		buf_printf(failure->why, "needs %u nodes, and there are %u", trial->demand.units,
			failure->count);
	else
		buf_puts(failure->why,
			"there is room for each kind of chunk, but not for all at once");
}

/* The chunks would fit but for the groups of their terms. */
static void
say_term_groups(const struct failure *failure)
{
	struct buf labels = { 0 };

	term_groups(&labels, &failure->trial->shape->request);
	buf_printf(failure->why, "the sets of %s have no room for each term in one of them",
		buf_text(&labels));
	buf_free(&labels);
}

static void
say_closed(const struct failure *failure)
{
	const struct trial *trial = failure->trial;
	uint32_t closed = 0, closing = 0;
	usec_t last = 0;

	for (uint32_t i = 0; i < failure->count; i++) {
		const struct node *node = state_node(trial->placer->state, failure->nodes[i]);

		if (!node_open(node, trial->view->now)) {
			closed++;
		} else if (node->drained && node->drain_at < trial->until) {
			closing++;
			last = MAX(last, node->drain_at);
		}
	}
	if (closed > 0)
		buf_printf(failure->why, " (%u node%s down or drained)", closed,
			closed == 1 ? " is" : "s are");
	if (closing > 0)
		buf_printf(failure->why,
			" (%u node%s will be drained by %s, before its time is up)", closing,
			plural(closing), time_text(last).text);
}

static void
say_shortfall(struct trial *trial, const uint32_t *nodes, uint32_t count, struct buf *why)
{
	struct failure failure = { trial, nodes, count, trial->view == trial->placer->idle, why };
	bool grouped = trial->within != NULL;
	uint32_t k = 0;

	trial->within = NULL;
	trial->steps = 0;
	while (k < trial->demand.count && !say_too_few(&failure, &trial->demand.kinds[k]))
		k++;
	if (k == trial->demand.count && !trial->gave_up && grouped &&
		trial_fit(trial, nodes, count))
		say_term_groups(&failure);
	else if (k == trial->demand.count)
		say_together(&failure);
	if (!failure.idle)
		say_closed(&failure);
}

/* Of the sets that could ever hold the job, or else of all, the one that comes nearest. */
static const struct pset *
nearest_set(struct trial *trial)
{
	const struct grouping *grouping = &trial->shape->grouping;
	const struct pset *nearest = NULL;
	int64_t best = -1;

	for (uint32_t i = 0; i < grouping->pool->count; i++) {
		const struct pset *set = grouping->pool->sets[i];
		struct trial idle = *trial;
		int64_t score;

		if (!grouping_allows(grouping, set))
			continue;
		idle.view = trial->placer->idle;
		idle.until = 0;
		score = trial_capacity(trial, set->nodes, set->count);
		if (score + AMOUNT_MAX <= best)
			continue;
		if (trial_capacity(&idle, set->nodes, set->count) == trial->demand.units)
			score += AMOUNT_MAX;
		if (score > best || (score == best && score < AMOUNT_MAX)) {
			best = score;
			nearest = set;
		}
	}
	return nearest;
}

/* Whether the job's sets are beside the point, so that all of the queue's nodes are spoken of. */
static bool
lacks_everywhere(struct trial *trial, struct shape *shape, bool idle)
{
	const struct pset *all = shape->all;

	if (shape_spans(trial->placer, shape))
		return !trial_attempt(trial, all->nodes, all->count);
	for (const struct kind *kind = trial->demand.kinds;
		idle && kind < trial->demand.kinds + trial->demand.count; kind++)
		if (trial_kind_capacity(trial, kind, all->nodes, all->count) == 0)
			return true;
	return false;
}

static void
explain_start(struct trial *trial, struct shape *shape, struct buf *why)
{
	const struct pset *all = shape->all, *set;
	const char *keys = shape->grouping.pool->keys;
	bool idle = trial->view == trial->placer->idle;
	struct trial plain = *trial;

	plain.within = NULL;
	if (*keys == '\0' || lacks_everywhere(trial, shape, idle)) {
		if (*keys == '\0' && idle)
			trial_attempt(trial, all->nodes, all->count);
		say_shortfall(trial, all->nodes, all->count, why);
	} else if ((set = nearest_set(&plain)) == NULL) {
		const char *labels = site_labels(trial->placer);

		buf_printf(why, "no node has the label %s", keys);
		if (*labels != '\0')
			buf_printf(why, "; the site's are %s", labels);
	} else {
		buf_printf(why,
			idle ? "it fits in no set of %s, and may not span %s; in %s, "
			     : "no set of %s has room%s; in %s, ",
			keys,
			!idle                              ? ""
				: shape->grouping.may_span ? "other nodes"
							   : "sets",
			set->name);
		if (idle)
			trial_attempt(trial, set->nodes, set->count);
		say_shortfall(trial, set->nodes, set->count, why);
	}
}

void
place_explain(struct placer *placer, const struct ask *ask, struct buf *why)
{
	struct trial trial;
	struct kind kind;

	if (ask->shape->fault != NULL) {
		buf_puts(why, ask->shape->fault);
		return;
	}
	trial = trial_begin(placer, ask);
	if (ask->run == NULL) {
		explain_start(&trial, ask->shape, why);
		return;
	}
	if (ask->run->pset != 0)
		buf_printf(why, "in %s, ", state_text(placer->state, ask->run->pset));
	buf_puts(why, "beyond the nodes that it has, ");
	say_shortfall(&trial, placer->site.nodes, trial_begin_growth(&trial, ask, &kind), why);
}

/* Nodes that another queue names are easily taken for this one's too. */
static void
say_other_queues(struct placer *placer, const struct shape *shape, struct buf *why)
{
	uint32_t all = pset_pool(placer, NULL, "")->sets[0]->count;

	if (shape->all->count < all)
		buf_printf(why, " (queue %s has %u of the %u nodes)", shape->queue,
			shape->all->count, all);
}

int
place_admit(struct placer *placer, const struct ask *ask, struct error *e)
{
	struct ask idle = { ask->shape, placer->idle, .run = ask->run, .least = ask->least };
	struct buf why = { 0 };

	if (ask->run != NULL ? place(placer, &idle, NULL) : place_possible(placer, ask->shape))
		return 0;
	place_explain(placer, &idle, &why);
	if (ask->shape->fault == NULL)
		say_other_queues(placer, ask->shape, &why);
	error_write(e, "", "%s", buf_text(&why));
	buf_free(&why);
	return -1;
}

enum set_fit
place_judge(struct placer *placer, const struct ask *ask, const struct pset *set, struct buf *why)
{
	const struct ask asks[] = { { .shape = ask->shape, .view = placer->idle }, *ask };

	if (ask->shape->fault != NULL || !grouping_allows(&ask->shape->grouping, set)) {
		buf_puts(why,
			ask->shape->fault != NULL ? ask->shape->fault
						  : "nodes that lack the label are not a set");
		return FITS_NEVER;
	}
	for (size_t i = 0; i < COUNT(asks); i++) {
		struct trial trial = trial_begin(placer, &asks[i]);

		if (!trial_attempt(&trial, set->nodes, set->count)) {
			say_shortfall(&trial, set->nodes, set->count, why);
			return i == 0 ? FITS_NEVER : FITS_LATER;
		}
	}
	return FITS_NOW;
}
