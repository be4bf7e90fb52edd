/*
 * Whether there is room for a candidate. What is free only dwindles in a pass, so a shape that
 * was refused once is not asked again.
 */
#include "sched/planner.h"

struct refusal *
refusal_of(struct planner *p, uint32_t number)
{
	while (p->refusal_count <= number)
		PUSH(p->refusals, p->refusal_count)->pass = 0;
	if (p->refusals[number].pass != p->pass)
		p->refusals[number] = (struct refusal){ .pass = p->pass };
	return &p->refusals[number];
}

static struct shape *
candidate_shape(struct planner *p, const struct candidate *candidate)
{
	return candidate->shape != NULL ? candidate->shape
					: shape_of_job(p->placer, candidate->job);
}

struct ask
candidate_ask(struct planner *p, const struct candidate *candidate)
{
	struct ask ask = { .shape = candidate_shape(p, candidate),
		.view = p->free,
		.until = p->draining ? end_of(p->now, candidate->limit) : 0,
		.run = candidate->run };

	if (candidate->run != NULL)
		ask.least = run_request(p->state, candidate->run)->count;
	else if (shape_request(ask.shape)->max_nodes != 0)
		ask.most = candidate->job->min_nodes;
	return ask;
}

/* Whether it would start if there were no reservations, limits or drains ahead. */
static bool
fits_in_free(struct planner *p, const struct candidate *candidate)
{
	struct refusal *refusal;
	struct ask ask;

	if (candidate->cores > view_free_cores(p->free) || candidate->run != NULL)
		return candidate->cores <= view_free_cores(p->free);
	ask = candidate_ask(p, candidate);
	ask.until = 0;
	refusal = refusal_of(p, shape_number(ask.shape));
	if (refusal->tried <= p->booking_count && refusal->crowded_out != p->pass &&
		!place(p->placer, &ask, NULL))
		refusal->crowded_out = p->pass;
	refusal->tried = p->booking_count + 1;
	return refusal->crowded_out != p->pass;
}

/* A reservation is dear, so none is worked out until a job could take room that it might need. */
bool
reservations_heed(struct planner *p, const struct candidate *candidate)
{
	if (!reservations_owed(p, candidate))
		return true;
	if (!fits_in_free(p, candidate))
		return false;
	reservations_catch_up(p);
	return true;
}

bool
find_room(struct planner *p, const struct candidate *candidate, struct placement *placement)
{
	struct refusal own = { 0 }, *refusal = &own;
	unsigned outlasted;
	struct ask ask;

	if (candidate->cores > view_free_cores(p->free) || !reservations_heed(p, candidate))
		return false;
	outlasted = reservations_outlasted(p, candidate);
	ask = candidate_ask(p, candidate);
	if (candidate->run == NULL)
		refusal = refusal_of(p, shape_number(ask.shape));
	if (refusal->beside >> outlasted & 1 && ask.until >= refusal->until)
		return false;
	ask.view = reservations_view(p, outlasted);
	if (place(p->placer, &ask, placement))
		return true;
	if (ask.until != refusal->until)
		refusal->beside = 0;
	refusal->until = ask.until;
	for (unsigned more = outlasted; more < COUNT(p->beside); more = (more + 1) | outlasted)
		refusal->beside |= 1U << more;
	return false;
}

/* With many waiting, this is most of a pass, so it seldom looks at the candidates themselves. */
uint64_t
those_hopeful(struct planner *p, struct bundle *bundle)
{
	uint64_t hopeful = 0, free_cores = view_free_cores(p->free);

	if (bundle->number == OF_GROWTH)
		return UINT64_MAX >> (BUNDLE_JOBS - bundle->count);
	if (bundle->needs == NULL) {
		bundle->needs = xreallocarray(NULL, bundle->count, sizeof *bundle->needs);
		for (uint32_t i = 0; i < bundle->count; i++) {
			struct candidate *candidate = &bundle->candidates[i];

			candidate->shape = candidate_shape(p, candidate);
			bundle->needs[i] = (struct appetite){ shape_number(candidate->shape),
				candidate->cores };
			refusal_of(p, bundle->needs[i].shape);
		}
	}
	for (uint32_t i = 0; i < bundle->count; i++)
		if (bundle->needs[i].cores <= free_cores &&
			p->refusals[bundle->needs[i].shape].crowded_out != p->pass)
			hopeful |= (uint64_t)1 << i;
	return hopeful;
}

/* The newest are likeliest to, as the rest have been tried before. */
const struct candidate *
newest_fitting(struct planner *p)
{
	for (size_t b = p->backlog.count; b-- > 0 && view_free_cores(p->free) > 0;) {
		struct bundle *bundle = &p->backlog.bundles[b];
		uint64_t hopeful = those_hopeful(p, bundle);

		for (uint32_t i = bundle->count; hopeful != 0 && i-- > 0;)
			if (hopeful >> i & 1 && fits_in_free(p, &bundle->candidates[i]))
				return &bundle->candidates[i];
	}
	return NULL;
}

bool
may_have_room(struct planner *p, struct candidate *candidate)
{
	return candidate->served != p->pass && reservations_heed(p, candidate) &&
		!reservation_shuts_out(p, candidate) && fits_in_free(p, candidate);
}

bool
has_room(struct planner *p, struct candidate *candidate)
{
	return may_have_room(p, candidate) && find_room(p, candidate, NULL);
}
