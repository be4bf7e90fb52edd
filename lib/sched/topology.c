/*
 * Ranks sit on seats: a seat is the cores of one process, shared by as many as may share a core.
 * Allocation and launch take their seats by the same rule, so they cannot disagree.
 */
#include "sched/topology.h"

/* One node's seats, as they are handed out. */
struct seating {
	uint32_t cores, sockets;            /* of the node */
	uint32_t width, per_seat, per_slot; /* per_slot is 0 if sockets do not matter */
	struct coreset free;
	uint32_t seated;
	struct rank *ranks; /* may be NULL */
};

static uint32_t
socket_start(const struct seating *seating, uint32_t socket)
{
	return howmany(socket * seating->cores, seating->sockets);
}

static uint32_t
free_in(const struct seating *seating, uint32_t socket)
{
	uint32_t count = 0, end = socket_start(seating, socket + 1);

	for (uint32_t core = socket_start(seating, socket); core < end; core++)
		count += coreset_has(&seating->free, core);
	return count;
}

/* Moves up to so many cores, the lowest from this one on, from one set to another. */
static void
cores_move(struct coreset *from, struct coreset *to, uint32_t first, uint32_t count)
{
	for (uint32_t word = first / 64; word < COUNT(from->words) && count > 0; word++) {
		uint64_t bits = from->words[word], rest;

		if (word == first / 64)
			bits &= UINT64_MAX << first % 64;
		for (rest = bits; rest != 0 && count > 0; count--)
			rest &= rest - 1;
		to->words[word] |= bits & ~rest;
		from->words[word] &= ~(bits & ~rest);
	}
}

/* A node that has yet to say what it has is taken to be as large as can be. */
static struct seating
seating_of(const struct topology *topology, const struct hardware *has, const struct coreset *free)
{
	struct seating seating = {
		.cores = has->cores > 0 ? has->cores : CORESET_MAX,
		.width = MAX(topology->threads, 1),
		.per_seat = MAX(topology->per_core, 1),
		.per_slot = topology->per_slot,
		.free = *free,
	};

	seating.sockets = MIN(MAX(has->sockets, 1), seating.cores);
	if (seating.per_slot > 0)
		seating.per_seat = MIN(seating.per_seat, seating.per_slot);
	return seating;
}

static void
seat_take(struct seating *seating, uint32_t first_core, uint32_t ranks)
{
	struct rank rank = { 0 };
	uint32_t core = first_core;

	cores_move(&seating->free, &rank.cores, first_core, seating->width);
	while (seating->ranks != NULL && !coreset_has(&rank.cores, core))
		core++;
	rank.socket = core * seating->sockets / seating->cores;
	for (uint32_t i = 0; seating->ranks != NULL && i < ranks; i++)
		seating->ranks[seating->seated + i] = rank;
	seating->seated += ranks;
}

/* Takes up to so many seats in each socket, each for so many of the ranks that still stand. */
static void
seat_round(struct seating *seating, uint32_t ranks, uint32_t seats, uint32_t per_seat)
{
	for (uint32_t socket = 0; socket < seating->sockets && per_seat > 0; socket++) {
		uint32_t room = free_in(seating, socket) / seating->width;

		for (room = MIN(room, seats); room > 0 && seating->seated < ranks; room--)
			seat_take(seating, socket_start(seating, socket),
				MIN(per_seat, ranks - seating->seated));
	}
}

/* Full seats come first, so that the fewest are used. Only as a last resort does one straddle. */
static bool
seat(struct seating *seating, uint32_t ranks)
{
	uint32_t per_seat = seating->per_seat;

	if (seating->per_slot > 0) {
		seat_round(seating, ranks, seating->per_slot / per_seat, per_seat);
		seat_round(seating, ranks, 1, seating->per_slot % per_seat);
	} else {
		seat_round(seating, ranks, UINT32_MAX, per_seat);
		while (seating->seated < ranks && coreset_count(&seating->free) >= seating->width)
			seat_take(seating, 0, MIN(per_seat, ranks - seating->seated));
	}
	return seating->seated == ranks;
}

uint32_t
topology_room(const struct topology *topology, const struct hardware *has,
	const struct coreset *cores, uint32_t core_count)
{
	uint64_t room = topology_ranks(topology, core_count), full = 0, partial = 0, seats;
	struct seating seating;

	if (topology->per_slot == 0)
		return room;
	seating = seating_of(topology, has, cores);
	if (seating.cores > CORESET_MAX)
		return MIN(room, (uint64_t)seating.per_slot * seating.sockets);
	for (uint32_t socket = 0; socket < seating.sockets; socket++) {
		seats = free_in(&seating, socket) / seating.width;
		full += MIN(seats, seating.per_slot / seating.per_seat);
		partial += seats > seating.per_slot / seating.per_seat;
	}
	seats = core_count / seating.width;
	full = MIN(full, seats);
	partial = MIN(partial, seats - full);
	return MIN(room, full * seating.per_seat + partial * (seating.per_slot % seating.per_seat));
}

/* The first core of a socket that has so many free, since memory is nearer there; else 0. */
static uint32_t
roomy_socket(const struct seating *seating, uint32_t cores)
{
	for (uint32_t socket = 0; seating->sockets > 1 && socket < seating->sockets; socket++)
		if (free_in(seating, socket) >= cores)
			return socket_start(seating, socket);
	return 0;
}

void
topology_choose(const struct topology *topology, const struct hardware *has,
	const struct coreset *free, struct share *share)
{
	struct seating seating;
	uint32_t seated = 0;

	if (has->cores > CORESET_MAX)
		return;
	seating = seating_of(topology, has, free);
	if (topology->per_slot > 0 || topology->threads > 1) {
		seat(&seating, share->ranks);
		share->chosen = *free;
		coreset_remove(&share->chosen, &seating.free);
		seated = coreset_count(&share->chosen);
		share->cores = MAX(share->cores, seated);
	}
	cores_move(&seating.free, &share->chosen, roomy_socket(&seating, share->cores - seated),
		share->cores - seated);
}

/* A share does not record its chunks, but their proportions mostly tell them apart. */
static uint32_t
threads_of(const struct request *request, const struct share *share)
{
	if (request->topology.threads > 0 || request->term_count == 0)
		return request->topology.threads;
	for (const struct term *term = request->terms; term < request->terms + request->term_count;
		term++) {
		uint64_t ranks = MAX(term->ranks, 1);
		uint64_t cores = term->cores > 0 ? term->cores : ranks * MAX(term->threads, 1);

		if (cores * share->ranks == ranks * share->cores)
			return term->threads;
	}
	return request->terms->threads;
}

/*
 * Ranks share a core only as far as they must. There may be more than any bound allows, when
 * mpiprocs asks for that or cores have been handed back: then they crowd evenly.
 */
static void
seat_share(const struct request *request, const struct hardware *has, const struct share *share,
	struct rank *ranks)
{
	struct seating start = seating_of(&request->topology, has, &share->chosen), seating;
	uint32_t cores = coreset_count(&share->chosen), threads = threads_of(request, share);

	if (cores == 0) {
		for (uint32_t i = 0; i < share->ranks; i++)
			ranks[i].socket = (uint64_t)i * start.sockets / share->ranks;
		return;
	}
	start.cores = MAX(start.cores, coreset_end(&share->chosen));
	start.ranks = ranks;
	if (!topology_said(&request->topology))
		start.width = MIN(MAX(cores / share->ranks, 1), threads > 0 ? threads : cores);
	start.width = MIN(start.width, cores);
	if (topology_room(&request->topology, has, &share->chosen, cores) < share->ranks)
		start.per_slot = 0;
	start.per_seat = howmany(share->ranks, cores / start.width);
	for (seating = start; !seat(&seating, share->ranks); seating = start)
		start.per_seat++;
}

struct layout
topology_layout(const struct state *state, const struct request *request,
	const struct share *shares, size_t count, struct pool *pool)
{
	struct layout layout = { 0 };
	struct rank *seated, **first = pool_alloc(pool, count, sizeof *first);
	uint32_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += shares[i].ranks;
	layout.ranks = seated = pool_alloc(pool, total, sizeof *seated);
	for (size_t i = 0; i < count; seated += shares[i++].ranks) {
		uint32_t threads = threads_of(request, &shares[i]);

		first[i] = seated;
		if (shares[i].ranks > 0)
			seat_share(request, &state_node(state, shares[i].node)->has, &shares[i],
				seated);
		for (uint32_t local = 0; local < shares[i].ranks; local++) {
			seated[local].node = shares[i].node;
			seated[local].share = i;
			seated[local].local = local;
			seated[local].threads = threads;
		}
	}
	if (request->topology.cyclic) {
		layout.ranks = pool_alloc(pool, total, sizeof *seated);
		for (uint32_t local = 0; layout.count < total; local++)
			for (size_t i = 0; i < count; i++)
				if (local < shares[i].ranks)
					layout.ranks[layout.count++] = first[i][local];
	}
	layout.count = total;
	return layout;
}
