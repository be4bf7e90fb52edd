#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/env.h"
#include "launch/fence.h"
#include "launch/pmi.h"

enum { KEY_MAX = 64, VALUE_MAX = 1024, REQUEST_MAX = 4096 };

/* A rank has one request out at a time, so its socket has room. */
static PRINTF_LIKE(2) void reply(const struct local_rank *rank, const char *format, ...)
{
	char line[2 * REQUEST_MAX];
	va_list args;
	size_t length;

	va_start(args, format);
	length = vsnprintf(line, sizeof line, format, args);
	va_end(args);
	send(rank->pmi.fd, line, MIN(length, sizeof line - 1), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static int
compare_keys(const void *a, const void *b)
{
	size_t length = strcspn(a, "="), other = strcspn(b, "=");

	return length != other ? (length > other) - (length < other) : memcmp(a, b, length);
}

static void
store(struct pmi *pmi, const char *pair, size_t length)
{
	char *kept = xasprintf("%.*s", (int)length, pair);
	char **place = tsearch(kept, &pmi->pairs, compare_keys);

	if (place == NULL)
		abort();
	if (*place != kept)
		free(*place);
	*place = kept;
}

/* Adds (first node, nodes, ranks on each) for the ranks from this one, and returns the next. */
static uint32_t
add_block(struct buf *out, const struct step *step, uint32_t rank)
{
	uint32_t first = step->ranks[rank].node, each = 1, covered = 0;

	while (rank + each < step->size && step->ranks[rank + each].node == first)
		each++;
	while (rank + covered < step->size &&
		step->ranks[rank + covered].node == first + covered / each)
		covered++;
	buf_printf(out, ",(%u,%u,%u)", first, covered / each, each);
	return rank + covered / each * each;
}

static bool
repeats_from(const struct step *step, uint32_t period)
{
	for (uint32_t rank = period; rank < step->size; rank++)
		if (step->ranks[rank].node != step->ranks[rank - period].node)
			return false;
	return true;
}

/* Tells MPICH who shares a node. It repeats the blocks; with none, it goes by host names. */
static const char *
process_mapping(const struct step *step, struct pool *pool)
{
	struct buf blocks = { 0 };
	uint32_t rank = 0;

	do
		rank = add_block(&blocks, step, rank);
	while (!repeats_from(step, rank) && blocks.length < VALUE_MAX);
	if (blocks.length + sizeof "(vector)" > VALUE_MAX) {
		buf_free(&blocks);
		return NULL;
	}
	return pool_printf(pool, "(vector%s)", buf_keep(&blocks, pool));
}

static void
get(struct pmi *pmi, const struct local_rank *rank, const char *key, struct pool *pool)
{
	char **pair = tfind(key, &pmi->pairs, compare_keys);
	const char *value = pair != NULL ? strchr(*pair, '=') + 1 : NULL;

	if (same(key, "PMI_process_mapping"))
		value = process_mapping(pmi->step, pool);
	if (value != NULL)
		reply(rank, "cmd=get_result rc=0 msg=success value=%s\n", value);
	else
		reply(rank, "cmd=get_result rc=-1 msg=not_found value=unknown\n");
}

static void
put(struct pmi *pmi, const struct local_rank *rank, const char *key, const char *value)
{
	size_t start = pmi->recent.length;

	buf_printf(&pmi->recent, "%s=%s", key, value);
	store(pmi, pmi->recent.data + start, pmi->recent.length - start);
	buf_putc(&pmi->recent, '\0');
	reply(rank, "cmd=put_result rc=0 msg=success\n");
}

static void
enter_barrier(struct pmi *pmi, struct local_rank *rank)
{
	struct buf data = { 0 };

	pmi->waiting += !rank->in_barrier;
	rank->in_barrier = true;
	if (pmi->waiting < pmi->count) {
		pmi_check(pmi);
		return;
	}
	buf_printf(&data, "0-%u%c", pmi->step->size - 1, '\0');
	buf_add(&data, pmi->recent.data, pmi->recent.length);
	link_send(pmi->link, &(struct frame){ FRAME_FENCE, 0, PMI_TICKET, data.length, data.data });
	buf_free(&data);
	buf_free(&pmi->recent);
}

static const char *
field(const struct words *fields, const char *name)
{
	return env_get(fields, name) ?: "";
}

static void
answer(struct pmi *pmi, struct local_rank *rank, const char *line, struct pool *pool)
{
	struct words fields = words_split(pool, line, " ");
	const char *command = field(&fields, "cmd"), *value = strstr(line, " value=");

	if (same(command, "init")) {
		rank->wiring = WIRING_JOINED;
		reply(rank, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d\n",
			same(field(&fields, "pmi_version"), "1") ? 0 : -1);
	} else if (same(command, "get_maxes")) {
		reply(rank, "cmd=maxes kvsname_max=%d keylen_max=%d vallen_max=%d rc=0\n", KEY_MAX,
			KEY_MAX, VALUE_MAX);
	} else if (same(command, "get_appnum")) {
		reply(rank, "cmd=appnum appnum=%u rc=0\n", pmi->step->ranks[rank->number].command);
	} else if (same(command, "get_my_kvsname")) {
		reply(rank, "cmd=my_kvsname kvsname=%s rc=0\n", pmi->step->token.text);
	} else if (same(command, "get_universe_size")) {
		reply(rank, "cmd=universe_size size=%u rc=0\n", pmi->step->size);
	} else if (same(command, "put") && value != NULL) {
		put(pmi, rank, field(&fields, "key"), value + strlen(" value="));
	} else if (same(command, "get")) {
		get(pmi, rank, field(&fields, "key"), pool);
	} else if (same(command, "barrier_in")) {
		enter_barrier(pmi, rank);
	} else if (same(command, "finalize")) {
		rank->wiring = WIRING_FINALIZED;
		reply(rank, "cmd=finalize_ack rc=0\n");
	} else if (same(command, "abort")) {
		link_say(pmi->link, FRAME_ABORT, rank->number,
			strtol(field(&fields, "exitcode"), NULL, 10) & 0xff, "aborted");
	} else {
		link_say(pmi->link, FRAME_ABORT, rank->number, 1,
			pool_printf(pool, "made a PMI request that is not supported: %.40s", line));
	}
}

void
pmi_serve(struct pmi *pmi, struct local_rank *rank)
{
	struct buf *held = &rank->pmi.held;
	size_t room = REQUEST_MAX - held->length;
	ssize_t got = recv(rank->pmi.fd, buf_reserve(held, room), room, MSG_DONTWAIT);
	struct pool pool = { 0 };
	char *line = held->data, *end;

	if (got == -1 && errno == EAGAIN)
		return;
	if (got <= 0) {
		close_quietly(rank->pmi.fd);
		rank->pmi.fd = -1;
		return;
	}
	buf_resize(held, held->length + got);
	for (; (end = strchr(line, '\n')) != NULL; line = end + 1) {
		*end = '\0';
		answer(pmi, rank, line, &pool);
	}
	pool_free(&pool);
	buf_drop(held, line - held->data);
}

void
pmi_fenced(struct pmi *pmi, const struct frame *frame)
{
	for (size_t at = 0, length; at < frame->length; at += length + 1) {
		length = strnlen(frame->data + at, frame->length - at);
		if (memchr(frame->data + at, '=', length) != NULL)
			store(pmi, frame->data + at, length);
	}
	for (uint32_t i = 0; i < pmi->count; i++) {
		pmi->ranks[i].in_barrier = false;
		reply(&pmi->ranks[i], "cmd=barrier_out rc=0\n");
	}
	pmi->waiting = 0;
}

void
pmi_check(struct pmi *pmi)
{
	for (uint32_t i = 0; pmi->waiting > 0 && i < pmi->count; i++)
		if (pmi->ranks[i].gone && !pmi->ranks[i].in_barrier) {
			link_say(pmi->link, FRAME_ABORT, pmi->ranks[i].number, 1, DESERTED);
			return;
		}
}

void
pmi_free(struct pmi *pmi)
{
	tdestroy(pmi->pairs, free);
	buf_free(&pmi->recent);
}
