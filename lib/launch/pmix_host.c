#include "launch/pmix_host.h"
#include "base/directory.h"
#include "base/ranges.h"
#include "launch/pmix_library.h"
#include "launch/pmix_resize.h"
#include "launch/standby.h"

/*
 * An upcall writes a pointer to its call into a pipe, for the main thread. Most are given
 * no context of ours, so the pipe is known by its number.
 */
enum { CALL_PIPE = STANDBY_LISTENER + 1 };

struct call {
	struct frame frame; /* for the proxy; its data is in bytes */
	struct buf bytes;
	pmix_rank_t *ranks; /* of a fence */
	size_t rank_count;
	struct allocation *allocation; /* instead of a frame */
	pmix_op_cbfunc_t sent;
	pmix_modex_cbfunc_t answered;
	void *callback_data;
	TAILQ_ENTRY(call) entry;
};

struct server {
	struct step step;
	uint32_t tickets;
	struct link link;
	struct allocator allocator;
	TAILQ_HEAD(, call) unanswered;
};

static pmix_status_t
post(struct call call)
{
	struct call *copy = xcalloc(1, sizeof *copy);

	*copy = call;
	if (write_all(CALL_PIPE, &copy, sizeof copy) == -1)
		abort();
	return PMIX_SUCCESS; /* NOLINT(clang-analyzer-unix.Malloc): the reader frees it */
}

static pmix_status_t
on_connected(const pmix_proc_t *client, void *object, pmix_op_cbfunc_t callback, void *data)
{
	(void)object, (void)callback, (void)data;
	post((struct call){ .frame = { FRAME_WIRING, client->rank, WIRING_JOINED, 0, NULL } });
	return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t
on_finalized(const pmix_proc_t *client, void *object, pmix_op_cbfunc_t callback, void *data)
{
	(void)object;
	return post(
		(struct call){ .frame = { FRAME_WIRING, client->rank, WIRING_FINALIZED, 0, NULL },
			.sent = callback,
			.callback_data = data });
}

static pmix_status_t
on_abort(const pmix_proc_t *client, void *object, int status, const char *message,
	pmix_proc_t *victims, size_t count, pmix_op_cbfunc_t callback, void *data)
{
	struct call call = { .frame = { FRAME_ABORT, client->rank, status & 0xff, 0, NULL },
		.sent = callback,
		.callback_data = data };

	(void)object, (void)victims, (void)count;
	buf_puts(&call.bytes, "aborted");
	if (!empty(message) && !same(message, "N/A"))
		buf_printf(&call.bytes, ": %s", message);
	return post(call);
}

static pmix_status_t
on_fence(const pmix_proc_t *procs, size_t count, const pmix_info_t *info, size_t info_count,
	char *part, size_t length, pmix_modex_cbfunc_t callback, void *data)
{
	struct call call = { .frame.type = FRAME_FENCE,
		.ranks = xcalloc(count, sizeof *call.ranks),
		.rank_count = count,
		.answered = callback,
		.callback_data = data };

	(void)info, (void)info_count;
	for (size_t i = 0; i < count; i++)
		call.ranks[i] = procs[i].rank;
	buf_add(&call.bytes, part, length);
	free(part);
	return post(call);
}

static pmix_status_t
on_modex(const pmix_proc_t *owner, const pmix_info_t *info, size_t count,
	pmix_modex_cbfunc_t callback, void *data)
{
	(void)info, (void)count;
	return post((struct call){ .frame = { FRAME_ASK, owner->rank, 0, 0, NULL },
		.answered = callback,
		.callback_data = data });
}

static pmix_status_t
on_allocate(const pmix_proc_t *client, pmix_alloc_directive_t directive, const pmix_info_t *info,
	size_t count, pmix_info_cbfunc_t callback, void *data)
{
	struct allocation *request = xcalloc(1, sizeof *request);

	*request = (struct allocation){ client->rank, directive, info, count, callback,
		.callback_data = data };
	return post((struct call){ .allocation = request });
}

/* The library has a local rank's data for another node: pending is the call that carries it. */
static void
on_found(pmix_status_t status, char *bytes, size_t length, void *pending)
{
	struct call *call = pending;

	buf_add(&call->bytes, bytes, status == PMIX_SUCCESS ? length : 0);
	post(*call);
	free(call);
}

/* Puts the fence's ranks before its data, written the same way on every node. */
static void
name_fence(struct call *call, uint32_t size)
{
	struct buf bytes = { 0 };
	size_t distinct = 0;

	qsort(call->ranks, call->rank_count, sizeof *call->ranks, compare_u32);
	for (size_t i = 0; i < call->rank_count; i++)
		if (distinct == 0 || call->ranks[i] != call->ranks[distinct - 1])
			call->ranks[distinct++] = call->ranks[i];
	if (distinct == 0 || distinct == size || call->ranks[distinct - 1] >= size)
		buf_printf(&bytes, "0-%u", size - 1);
	else
		ranges_format(&bytes, call->ranks, distinct);
	buf_putc(&bytes, '\0');
	buf_add(&bytes, call->bytes.data, call->bytes.length);
	buf_free(&call->bytes);
	free(call->ranks);
	call->bytes = bytes;
}

static void
take_call(struct server *server, struct call *call)
{
	if (call->frame.type == FRAME_FENCE) {
		name_fence(call, server->step.size);
		call->frame.value = ++server->tickets;
	}
	call->frame.data = call->bytes.data;
	call->frame.length = call->bytes.length;
	if (call->allocation != NULL) {
		allocator_take(&server->allocator, call->allocation);
	} else if (call->frame.rank >= server->step.size && call->answered != NULL) {
		call->answered(PMIX_ERR_NOT_FOUND, NULL, 0, call->callback_data, NULL, NULL);
		call->answered = NULL;
	} else {
		link_send(&server->link, &call->frame);
	}
	buf_free(&call->bytes);
	/* The proxy must know that a rank finalized before it sees the rank exit. */
	link_drain(&server->link);
	if (call->sent != NULL)
		call->sent(PMIX_SUCCESS, call->callback_data);
	if (call->answered != NULL)
		TAILQ_INSERT_TAIL(&server->unanswered, call, entry);
	else
		free(call);
}

static void
answer_call(struct server *server, const struct frame *frame)
{
	bool fenced = frame->type == FRAME_FENCED;
	struct buf copy = { 0 };
	struct call *call;

	TAILQ_FOREACH (call, &server->unanswered, entry)
		if (fenced ? call->frame.type == FRAME_FENCE && call->frame.value == frame->value
			   : call->frame.type == FRAME_ASK && call->frame.rank == frame->rank)
			break;
	if (call == NULL)
		return;
	buf_add(&copy, frame->data, frame->length);
	call->answered(fenced || frame->length > 0 ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, copy.data,
		copy.length, call->callback_data, free, copy.data);
	TAILQ_REMOVE(&server->unanswered, call, entry);
	free(call);
}

static void
look_up(struct server *server, const struct frame *ask)
{
	struct call *call = xcalloc(1, sizeof *call);
	pmix_proc_t owner = server->allocator.clients;
	pmix_status_t status;

	owner.rank = ask->rank;
	call->frame = (struct frame){ FRAME_ANSWER, ask->rank, ask->value, 0, NULL };
	if ((status = PMIx_server_dmodex_request(&owner, on_found, call)) != PMIX_SUCCESS)
		on_found(status, NULL, 0, call);
}

static void
serve(struct server *server, int calls)
{
	while (!server->link.closed) {
		struct pollfd fds[] = { link_poll(&server->link), { calls, POLLIN, 0 } };
		struct frame frame;
		struct call *call;

		allocator_wait(&server->allocator, fds, COUNT(fds));
		if (fds[1].revents != 0 && read(calls, &call, sizeof call) == sizeof call)
			take_call(server, call);
		link_serve(&server->link, fds[0].revents);
		while (link_next(&server->link, &frame))
			if (frame.type == FRAME_ASK)
				look_up(server, &frame);
			else
				answer_call(server, &frame);
	}
	allocator_close(&server->allocator);
}

/* Returns the end to read. */
static int
open_call_pipe(struct error *e)
{
	int ends[2], reader;

	if (pipe(ends) == -1 || (reader = fcntl(ends[0], F_DUPFD, CALL_PIPE + 1)) == -1 ||
		dup2(ends[1], CALL_PIPE) == -1)
		return error_sys(e, "make a pipe");
	return reader;
}

int
serve_pmix(const char *token, struct error *e)
{
	pmix_server_module_t module = { on_connected, on_finalized, on_abort, on_fence, on_modex,
		.allocate = on_allocate };
	struct server server = { .link.fd = STANDBY_LINK };
	struct allocator *allocator = &server.allocator;
	struct step *step = &server.step;
	int calls = open_call_pipe(e), rc;
	struct error ignored; /* the job's whole TMPDIR is removed in the end */
	char *directory;
	uint32_t node;

	if (calls == -1 || step_load(token, step, &node, e) == -1)
		return -1;
	TAILQ_INIT(&server.unanswered);
	*allocator = (struct allocator){ step, .link = &server.link };
	TAILQ_INIT(&allocator->pending);
	PMIX_LOAD_PROCID(&allocator->self, namespace_of_servers(step), node);
	PMIX_LOAD_PROCID(&allocator->clients, namespace_of_ranks(step), PMIX_RANK_WILDCARD);
	directory = pool_printf(&step->pool, "%s/pmix-XXXXXX", scratch_directory());
	if (mkdtemp(directory) == NULL)
		return error_sys(e, "make %s", directory);
	rc = library_start(&module, step, &allocator->self, &allocator->clients, directory, e);
	if (rc == 0 && (rc = library_forward(&allocator->self, e)) == 0)
		serve(&server, calls);
	tree_remove(AT_FDCWD, directory, &ignored);
	return rc;
}
