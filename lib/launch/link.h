/* Frames over a stream socket that never blocks: all that a step's programs say to each other. */
#ifndef CREEL_LAUNCH_LINK_H
#define CREEL_LAUNCH_LINK_H

#include <poll.h>
#include <stdbool.h>

#include "base/buf.h"

enum frame_type {
	/* From a proxy to creel-run */
	FRAME_HELLO,  /* value (the node), data (the secret) */
	FRAME_OUTPUT, /* value (1 or 2), data */
	FRAME_TAKEN,  /* rank 0 is ready for more input */
	FRAME_ABORT,  /* rank, value (a status), data (why): the rest should be ended */
	FRAME_EXIT,   /* the same, with no data if the rest may go on; also sent to a keeper */

	/* From creel-run to a proxy */
	FRAME_WELCOME, /* data (the answer to the secret) */
	FRAME_INPUT,   /* data; none is the end */
	FRAME_SIGNAL,  /* value */
	FRAME_WINDOW,  /* value (rows << 16 | columns) */
	FRAME_STOP,

	/* Wire-up, which a proxy passes between creel-run and creel-pmix */
	FRAME_FENCE,  /* value (a ticket), data (the ranks as ranges, a NUL, this node's part) */
	FRAME_FENCED, /* value (the ticket), data (every node's part) */
	FRAME_ASK,    /* rank, value (the node that wants its data) */
	FRAME_ANSWER, /* the same, and data; none if it cannot be had */

	/* From creel-pmix to its proxy */
	FRAME_WIRING /* rank, value (of enum wiring) */
};

/* How far a rank has come with PMI-1 or PMIx. */
enum wiring { WIRING_UNUSED, WIRING_JOINED, WIRING_FINALIZED };

struct frame {
	uint32_t type, rank, value, length;
	const char *data;
};

enum { FRAME_HEADER = 4 * sizeof(uint32_t), FRAME_DATA_MAX = 1 << 30 };

/* Starts as { .fd = -1 }, and keeps what is sent until it is given a socket. */
struct link {
	int fd;
	bool closed;
	struct buf in, out;
	size_t taken, sent;
};

void link_send(struct link *link, const struct frame *frame);
/* Sends a frame whose data is a text. */
void link_say(
	struct link *link, enum frame_type type, uint32_t rank, uint32_t value, const char *text);
void link_flush(struct link *link);
/* Waits until all is sent, or cannot be. */
void link_drain(struct link *link);
/* Reads what has come, up to a limit. True if there was any; at the end, closes the link. */
bool link_receive(struct link *link, size_t limit);
/* The next whole frame, whose data lasts until the next link_receive. */
bool link_next(struct link *link, struct frame *frame);
/* Frames already received can still be had. */
void link_close(struct link *link);
void link_free(struct link *link);

static inline size_t
link_backlog(const struct link *link)
{
	return link->out.length - link->sent;
}

static inline struct pollfd
link_poll(const struct link *link)
{
	return (struct pollfd){ link->fd, POLLIN | (link_backlog(link) > 0 ? POLLOUT : 0), 0 };
}

/* Does what poll found possible. */
void link_serve(struct link *link, short events);

#endif
