#include <sys/socket.h>

#include "launch/door.h"
#include "launch/tcp.h"

enum { CALL_ATTEMPTS = 5, CALL_TIMEOUT_MS = 60000 };

static const char *
secret_new(struct pool *pool)
{
	return pool_printf(pool, "%s%s", token_new().text, token_new().text);
}

/* Takes the same time wherever they differ. */
static bool
proves(const struct frame *frame, enum frame_type type, const char *secret)
{
	unsigned char difference = 0;

	if (frame->type != type || frame->length != strlen(secret))
		return false;
	for (uint32_t i = 0; i < frame->length; i++)
		difference |= frame->data[i] ^ secret[i];
	return difference == 0;
}

int
door_open(struct door *door, struct step *step, struct error *e)
{
	*door = (struct door){ 0 };
	door->fd = tcp_listen(step->address != NULL, &step->port, &step->pool, e);
	for (size_t i = 0; i < DOOR_CALLERS; i++)
		door->callers[i].fd = -1;
	if (step->address == NULL)
		step->address = LOOPBACK;
	step->secret = secret_new(&step->pool);
	step->answer = secret_new(&step->pool);
	return door->fd == -1 ? -1 : 0;
}

void
door_poll(const struct door *door, struct pollfd fds[DOOR_POLLS])
{
	for (size_t i = 0; i < DOOR_CALLERS; i++)
		fds[i] = link_poll(&door->callers[i]);
	fds[DOOR_CALLERS] = (struct pollfd){ door->fd, POLLIN, 0 };
}

static void
hear(struct link *caller, const struct step *step, struct link *links, size_t count)
{
	size_t whole = FRAME_HEADER + strlen(step->secret);
	struct frame hello;

	link_receive(caller, whole - caller->in.length);
	if (caller->in.length < whole)
		return;
	if (link_next(caller, &hello) && proves(&hello, FRAME_HELLO, step->secret) &&
		hello.value < count && links[hello.value].fd == -1 && !links[hello.value].closed) {
		/* A new socket has room for it, so it goes ahead of what the node's link holds. */
		link_say(caller, FRAME_WELCOME, 0, 0, step->answer);
		link_flush(caller);
		links[hello.value].fd = caller->fd;
		caller->fd = -1;
	}
	link_free(caller);
}

void
door_serve(struct door *door, const struct pollfd fds[DOOR_POLLS], const struct step *step,
	struct link *links, size_t count)
{
	for (size_t i = 0; i < DOOR_CALLERS; i++)
		if (fds[i].revents != 0)
			hear(&door->callers[i], step, links, count);
	for (size_t i = 0; i < DOOR_CALLERS && fds[DOOR_CALLERS].revents != 0; i++) {
		struct link *caller = &door->callers[door->next];
		int fd = accept4(door->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd == -1)
			break;
		link_free(caller);
		*caller = (struct link){ .fd = fd };
		hear(caller, step, links, count);
		if (caller->fd != -1)
			door->next = (door->next + 1) % DOOR_CALLERS;
	}
}

void
door_close(struct door *door)
{
	close_quietly(door->fd);
	door->fd = -1;
	for (size_t i = 0; i < DOOR_CALLERS; i++)
		link_free(&door->callers[i]);
}

static bool
welcomed(const struct step *step, uint32_t node, struct link *link)
{
	size_t whole = FRAME_HEADER + strlen(step->answer);
	struct frame welcome;

	link_say(link, FRAME_HELLO, 0, node, step->secret);
	link_drain(link);
	while (!link->closed && link->in.length < whole &&
		poll(&(struct pollfd){ link->fd, POLLIN, 0 }, 1, CALL_TIMEOUT_MS) == 1)
		link_receive(link, whole - link->in.length);
	return link_next(link, &welcome) && proves(&welcome, FRAME_WELCOME, step->answer);
}

int
door_call(const struct step *step, uint32_t node, struct link *link, struct error *e)
{
	/* In a crowd of callers, even one with the secret can be turned away unheard. */
	for (int attempt = 0; attempt < CALL_ATTEMPTS; attempt++) {
		*link = (struct link){ .fd = tcp_dial(step->address, step->port, e) };
		if (link->fd == -1)
			break;
		if (welcomed(step, node, link))
			return 0;
		link_free(link);
		error_write(e, "", "it did not answer");
	}
	return error_wrap(e, "cannot reach creel-run at %s:%s", step->address, step->port);
}
