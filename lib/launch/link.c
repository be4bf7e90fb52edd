#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "base/file.h"
#include "launch/link.h"

enum { RECEIVE_MAX = 256 * 1024 };

void
link_send(struct link *link, const struct frame *frame)
{
	uint32_t header[] = { htonl(frame->type), htonl(frame->rank), htonl(frame->value),
		htonl(frame->length) };

	if (link->closed)
		return;
	buf_add(&link->out, header, sizeof header);
	buf_add(&link->out, frame->data, frame->length);
}

void
link_say(struct link *link, enum frame_type type, uint32_t rank, uint32_t value, const char *text)
{
	link_send(link, &(struct frame){ type, rank, value, strlen(text), text });
}

void
link_flush(struct link *link)
{
	ssize_t sent;

	if (link->fd == -1 || link_backlog(link) == 0)
		return;
	sent = send(link->fd, link->out.data + link->sent, link_backlog(link),
		MSG_DONTWAIT | MSG_NOSIGNAL);
	/* After a failure, what the other side said last is still to be read. */
	if (sent == -1)
		sent = errno == EAGAIN || errno == EINTR ? 0 : link_backlog(link);
	link->sent += sent;
	if (link->sent >= link_backlog(link)) {
		buf_drop(&link->out, link->sent);
		link->sent = 0;
	}
}

void
link_drain(struct link *link)
{
	for (link_flush(link); link->fd != -1 && link_backlog(link) > 0; link_flush(link))
		poll(&(struct pollfd){ link->fd, POLLOUT, 0 }, 1, -1);
}

bool
link_receive(struct link *link, size_t limit)
{
	ssize_t got;

	if (link->fd == -1)
		return false;
	buf_drop(&link->in, link->taken);
	link->taken = 0;
	got = recv(link->fd, buf_reserve(&link->in, limit), limit, MSG_DONTWAIT);
	if (got > 0)
		buf_resize(&link->in, link->in.length + got);
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		link_close(link);
	return got > 0;
}

bool
link_next(struct link *link, struct frame *frame)
{
	size_t left = link->in.length - link->taken;
	uint32_t header[4];

	if (left < FRAME_HEADER)
		return false;
	memcpy(header, link->in.data + link->taken, FRAME_HEADER);
	*frame = (struct frame){ ntohl(header[0]), ntohl(header[1]), ntohl(header[2]),
		ntohl(header[3]), link->in.data + link->taken + FRAME_HEADER };
	if (frame->length > FRAME_DATA_MAX)
		link_close(link);
	if (frame->length > left - FRAME_HEADER)
		return false;
	link->taken += FRAME_HEADER + frame->length;
	return true;
}

void
link_serve(struct link *link, short events)
{
	if (events & POLLOUT)
		link_flush(link);
	if (events & ~POLLOUT)
		link_receive(link, RECEIVE_MAX);
}

void
link_close(struct link *link)
{
	close_quietly(link->fd);
	link->fd = -1;
	link->closed = true;
	buf_free(&link->out);
	link->sent = 0;
}

void
link_free(struct link *link)
{
	link_close(link);
	buf_free(&link->in);
	link->taken = 0;
}
