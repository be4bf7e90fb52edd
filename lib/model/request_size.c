/* The arithmetic of a request: how its processes fill its chunks, and whether they can. */
#include <inttypes.h>

#include "base/text.h"
#include "model/request.h"

/* A bound that was not said binds nothing. */
static uint64_t
bounded(uint64_t amount, uint32_t bound)
{
	return bound > 0 ? MIN(amount, bound) : amount;
}

static uint32_t
ranks_per_seat(const struct topology *topology)
{
	return bounded(MAX(topology->per_core, 1), topology->per_slot);
}

uint64_t
topology_cores(const struct topology *topology, uint32_t ranks)
{
	return (uint64_t)howmany(ranks, ranks_per_seat(topology)) * MAX(topology->threads, 1);
}

uint32_t
topology_ranks(const struct topology *topology, uint32_t cores)
{
	uint64_t seats = cores / MAX(topology->threads, 1);

	return bounded(MIN(seats * ranks_per_seat(topology), AMOUNT_MAX), topology->per_machine);
}

void
topology_bounds_format(struct buf *out, const struct topology *topology)
{
	if (topology->per_machine > 0)
		buf_printf(out, ", at most %u per machine", topology->per_machine);
	if (topology->per_slot > 0)
		buf_printf(out, ", at most %u per slot", topology->per_slot);
	buf_printf(out, ", at most %u per core", MAX(topology->per_core, 1));
	if (topology->threads > 0)
		buf_printf(out, ", %u threads each", topology->threads);
}

/* The most processes that one chunk of the term takes. */
static uint32_t
chunk_ranks(const struct request *request, const struct term *term, uint32_t node_ranks)
{
	const struct topology *topology = &request->topology;

	if (term->ranks > 0 || term->no_ranks)
		return term->ranks;
	if (!topology_said(topology))
		return 1;
	if (term->cores > 0)
		return bounded(topology_ranks(topology, term->cores), node_ranks);
	if (topology->per_machine > 0)
		return bounded(topology->per_machine, node_ranks);
	if (request->by_node && topology->processes > 0)
		return AMOUNT_MAX;
	return topology->per_slot > 0 && node_ranks > 0 ? node_ranks : ranks_per_seat(topology);
}

static size_t
batch_add(struct batch *batch, const struct request *request, const struct term *term,
	uint32_t count, uint32_t ranks)
{
	uint64_t cores = term->cores;

	if (count == 0)
		return 0;
	if (cores == 0)
		cores = topology_cores(&request->topology, MAX(ranks, 1)) *
			(request->topology.threads > 0 ? 1 : MAX(term->threads, 1));
	*batch = (struct batch){ term, count, MIN(cores, AMOUNT_MAX + 1), ranks };
	return 1;
}

size_t
request_batches(
	const struct request *request, uint32_t nodes, uint32_t node_ranks, struct batch *batches)
{
	uint32_t processes = request->topology.processes, left = processes;
	const struct term *term = request->terms;
	size_t n = 0;

	if (request->by_node && processes > 0) {
		n += batch_add(batches, request, term, left % nodes, left / nodes + 1);
		return n +
			batch_add(batches + n, request, term, nodes - left % nodes, left / nodes);
	}
	for (; term < request->terms + request->term_count; term++) {
		uint32_t count = request->by_node ? nodes : term->count;
		uint32_t each = chunk_ranks(request, term, node_ranks);
		uint32_t full = processes > 0 && each > 0 ? MIN(count, left / each) : count;

		n += batch_add(batches + n, request, term, full, each);
		left -= processes > 0 ? full * each : 0;
		if (full < count && left > 0) {
			n += batch_add(batches + n, request, term, 1, left);
			full++;
			left = 0;
		}
		n += batch_add(batches + n, request, term, count - full, 0);
	}
	return n;
}

static uint32_t
least_nodes(const struct request *request)
{
	uint32_t processes = request->topology.processes, chunks = 0;

	if (request->by_node && processes > 0)
		return MAX(request->terms->count,
			howmany(processes, MAX(chunk_ranks(request, request->terms, 0), 1)));
	for (size_t i = 0; i < request->term_count; i++)
		chunks += request->terms[i].count;
	return request->arrangement == ARRANGE_SCATTER ? chunks : 1;
}

struct totals {
	uint64_t cores, ranks;
};

static struct totals
least_totals(const struct request *request)
{
	struct batch batches[BATCHES_MAX];
	struct totals totals = { 0 };

	for (size_t i = request_batches(request, least_nodes(request), 0, batches); i-- > 0;) {
		totals.cores += (uint64_t)batches[i].count * batches[i].cores;
		totals.ranks += (uint64_t)batches[i].count * batches[i].ranks;
	}
	return totals;
}

struct request_size
request_size(const struct request *request)
{
	uint32_t nodes = least_nodes(request);

	return (struct request_size){ least_totals(request).cores, nodes,
		MAX(nodes, request->max_nodes) };
}

static int
term_check(const struct request *request, const struct term *term, struct error *e)
{
	const struct topology *topology = &request->topology;

	if (term->cores > 0 && topology->threads > term->cores && !term->no_ranks)
		return error_set(e, "a process of %u threads does not fit in %u cores",
			topology->threads, term->cores);
	if (topology->threads > 0 && term->threads > 0 && term->threads != topology->threads)
		return error_set(e, "--threads %u contradicts ompthreads=%u", topology->threads,
			term->threads);
	if (topology->per_machine > 0 && term->ranks > topology->per_machine)
		return error_set(e, "mpiprocs=%u is more than --per-machine %u", term->ranks,
			topology->per_machine);
	if (topology_said(topology) && term->cores > 0 &&
		topology_cores(topology, term->ranks) > term->cores)
		return error_set(e,
			"mpiprocs=%u needs %" PRIu64 " cores at %u per core, but ncpus is %u",
			term->ranks, topology_cores(topology, term->ranks),
			ranks_per_seat(topology), term->cores);
	return 0;
}

/* Names the numbers that leave room for only so many processes. */
static int
too_many(const struct request *request, uint32_t chunks, uint64_t room, struct error *e)
{
	const struct topology *topology = &request->topology;
	struct buf why = { 0 };

	if (request->by_node) {
		buf_printf(&why, "%u node%s", chunks, plural(chunks));
		if (request->terms->cores > 0)
			buf_printf(&why, " of %u cores", request->terms->cores);
	} else {
		buf_puts(&why, "select ");
		select_format(&why, request);
	}
	if (request->arrangement == ARRANGE_PACK)
		buf_puts(&why, ", packed");
	topology_bounds_format(&why, topology);
	error_write(e, "", "%u processes do not fit: there is room for %" PRIu64 " (%s)",
		topology->processes, room, why.data);
	buf_free(&why);
	return -1;
}

static int
processes_check(const struct request *request, struct error *e)
{
	uint32_t processes = request->topology.processes, chunks = 0;
	uint64_t room = 0;

	for (size_t i = 0; i < request->term_count; i++) {
		chunks = MAX(request->terms[i].count, request->max_nodes);
		if (request->arrangement == ARRANGE_PACK)
			chunks = MAX(chunks, 1);
		room += (uint64_t)chunks * chunk_ranks(request, &request->terms[i], 0);
	}
	if (request->arrangement == ARRANGE_PACK)
		room = bounded(room, request->topology.per_machine);
	if (request->by_node && request->terms->count > processes)
		return error_set(e, "%u nodes need a process each, but --processes is %u",
			request->terms->count, processes);
	return chunks > 0 && room < processes ? too_many(request, chunks, room, e) : 0;
}

static int
nodes_settle(struct request *request, struct error *e)
{
	struct term *term = request->terms;
	uint32_t most = MAX(term->count, request->max_nodes);

	if (request->term_count > 1)
		return error_set(e, "a number of nodes cannot go with a select of several terms");
	if (request->max_nodes > 0 && (term->count == 0 || request->max_nodes < term->count))
		return error_set(e, "--nodes %u-%u must rise from 1 or more", term->count,
			request->max_nodes);
	if (request->arrangement == ARRANGE_PACK && most > 1)
		return error_set(e, "pack means one node, but %u are asked for", most);
	if (term->count == 0 && request->topology.processes == 0)
		term->count = 1;
	if (term->count == 0 && request->arrangement == ARRANGE_SCATTER &&
		request->topology.per_machine == 0)
		term->count = request->topology.processes;
	if (term->count > 0)
		request->arrangement = ARRANGE_SCATTER;
	request->by_node = true;
	return 0;
}

int
request_settle(struct request *request, struct error *e)
{
	uint64_t chunks = 0;
	struct totals totals;

	if (request->term_count == 0)
		return error_set(e, "the request selects nothing");
	if ((request->by_node || request->max_nodes > 0) && nodes_settle(request, e) == -1)
		return -1;
	for (size_t i = 0; i < request->term_count; i++) {
		if (term_check(request, &request->terms[i], e) == -1)
			return -1;
		chunks += request->terms[i].count;
	}
	if (request->topology.processes > 0 && processes_check(request, e) == -1)
		return -1;
	totals = least_totals(request);
	if (chunks > AMOUNT_MAX || totals.cores > AMOUNT_MAX)
		return error_set(
			e, "the request is for more than the limit of %d cores", AMOUNT_MAX);
	if (totals.ranks > PROCESSES_MAX)
		return error_set(
			e, "the request is for more than the limit of %d processes", PROCESSES_MAX);
	return 0;
}
