#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "launch/door.h"

enum { CALL_ATTEMPTS = 5, CALL_TIMEOUT_MS = 60000, QUIET_SECONDS = 60 };

static void
set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof value);
}

/* Small frames go at once, and a dead host is noticed in a few minutes. */
static void
tune(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, QUIET_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, QUIET_SECONDS / 4);
}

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

static bool
say(int fd, enum frame_type type, uint32_t value, const char *secret)
{
	struct buf bytes = { 0 };
	bool said;

	link_encode(&bytes, &(struct frame){ type, 0, value, strlen(secret), secret });
	said = send(fd, bytes.data, bytes.length, MSG_NOSIGNAL) == (ssize_t)bytes.length;
	buf_free(&bytes);
	return said;
}

int
door_open(struct door *door, struct step *step, struct error *e)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
		.sin_addr.s_addr = htonl(step->address != NULL ? INADDR_ANY : INADDR_LOOPBACK) };
	socklen_t length = sizeof address;

	*door = (struct door){ .fd = socket(
				       AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0) };
	for (size_t i = 0; i < DOOR_CALLERS; i++)
		door->callers[i].fd = -1;
	if (door->fd == -1 || bind(door->fd, (struct sockaddr *)&address, length) == -1 ||
		listen(door->fd, SOMAXCONN) == -1 ||
		getsockname(door->fd, (struct sockaddr *)&address, &length) == -1)
		return error_sys(e, "listen for the nodes");
	if (step->address == NULL)
		step->address = "127.0.0.1";
	step->port = pool_printf(&step->pool, "%u", ntohs(address.sin_port));
	step->secret = secret_new(&step->pool);
	step->answer = secret_new(&step->pool);
	return 0;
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
		hello.value < count && links[hello.value].fd == -1 && !links[hello.value].closed &&
		say(caller->fd, FRAME_WELCOME, 0, step->answer)) {
		tune(caller->fd);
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

static int
dial(const struct step *step, struct error *e)
{
	struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM }, *found;
	int failure = getaddrinfo(step->address, step->port, &hints, &found), fd = -1;

	if (failure != 0)
		return error_set(e, "%s", gai_strerror(failure));
	for (const struct addrinfo *at = found; at != NULL && fd == -1; at = at->ai_next) {
		fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (fd != -1 && connect(fd, at->ai_addr, at->ai_addrlen) == -1) {
			close_quietly(fd);
			fd = -1;
		}
	}
	if (fd == -1)
		error_write(e, error_errno(), "connect");
	freeaddrinfo(found);
	return fd;
}

static bool
welcomed(const struct step *step, uint32_t host, struct link *link)
{
	size_t whole = FRAME_HEADER + strlen(step->answer);
	struct frame welcome;

	tune(link->fd);
	if (!say(link->fd, FRAME_HELLO, host, step->secret))
		return false;
	while (!link->closed && link->in.length < whole &&
		poll(&(struct pollfd){ link->fd, POLLIN, 0 }, 1, CALL_TIMEOUT_MS) == 1)
		link_receive(link, whole - link->in.length);
	return link_next(link, &welcome) && proves(&welcome, FRAME_WELCOME, step->answer);
}

int
door_call(const struct step *step, uint32_t host, struct link *link, struct error *e)
{
	/* In a crowd of callers, even one with the secret can be turned away unheard. */
	for (int attempt = 0; attempt < CALL_ATTEMPTS; attempt++) {
		*link = (struct link){ .fd = dial(step, e) };
		if (link->fd == -1)
			break;
		if (welcomed(step, host, link))
			return 0;
		link_free(link);
		error_write(e, "", "it did not answer");
	}
	return error_wrap(e, "cannot reach creel-run at %s:%s", step->address, step->port);
}
