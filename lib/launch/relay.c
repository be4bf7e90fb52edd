#include <errno.h>

#include "launch/rank.h"

enum { READ_SIZE = 64 * 1024 };

/* A longer line is passed on in pieces. */
#define LINE_LENGTH_MAX ((size_t)1 << 20)

static void
label_lines(struct buf *out, struct stream *stream, uint32_t rank, size_t length)
{
	for (const char *at = stream->held.data, *end = at + length, *stop; at < end; at = stop) {
		const char *newline = memchr(at, '\n', end - at);

		stop = newline != NULL ? newline + 1 : end;
		if (!stream->within_line) {
			buf_number(out, rank);
			buf_puts(out, ": ");
		}
		buf_add(out, at, stop - at);
		stream->within_line = newline == NULL;
	}
}

/* Sends the first so many bytes that are held. */
static void
pass_on(struct local_rank *rank, int which, size_t length, const struct step *step,
	struct link *link)
{
	struct stream *stream = &rank->streams[which];
	struct frame frame = { FRAME_OUTPUT, rank->number, 1 + which, length, stream->held.data };
	struct buf labelled = { 0 };

	if (length == 0)
		return;
	if (step->flags & STEP_LABEL) {
		label_lines(&labelled, stream, rank->number, length);
		frame.data = labelled.data;
		frame.length = labelled.length;
	}
	link_send(link, &frame);
	buf_free(&labelled);
	buf_drop(&stream->held, length);
}

static void
end_stream(struct local_rank *rank, int which, const struct step *step, struct link *link)
{
	struct stream *stream = &rank->streams[which];

	if ((step->flags & STEP_LABEL) && (stream->held.length > 0 || stream->within_line))
		buf_putc(&stream->held, '\n');
	pass_on(rank, which, stream->held.length, step, link);
	buf_free(&stream->held);
	close_quietly(stream->fd);
	stream->fd = -1;
}

size_t
rank_relay(struct local_rank *rank, int which, const struct step *step, struct link *link)
{
	struct stream *stream = &rank->streams[which];
	/* With nobody to be mixed up with, a prompt need not wait for its newline. */
	bool eager = step->size == 1 || (rank->number == 0 && (step->flags & STEP_PTY));
	char fresh[READ_SIZE];
	const char *newline;
	ssize_t got;

	if (stream->fd == -1 ||
		((got = read(stream->fd, fresh, sizeof fresh)) == -1 && errno == EAGAIN))
		return 0;
	if (got <= 0) {
		end_stream(rank, which, step, link);
		return 0;
	}
	buf_add(&stream->held, fresh, got);
	if (!eager && (newline = memrchr(fresh, '\n', got)) != NULL)
		pass_on(rank, which, stream->held.length - (fresh + got - newline - 1), step, link);
	else if (eager || stream->held.length > LINE_LENGTH_MAX)
		pass_on(rank, which, stream->held.length, step, link);
	return got;
}

void
rank_finish(struct local_rank *rank, const struct step *step, struct link *link)
{
	for (int which = 0; which < 2; which++) {
		/* No more than a pipe holds: a child that it left may write for ever. */
		for (size_t total = 0, got = 1; got > 0 && total < LINE_LENGTH_MAX; total += got)
			got = rank_relay(rank, which, step, link);
		end_stream(rank, which, step, link);
	}
	close_quietly(rank->input);
	close_quietly(rank->pmi.fd);
	buf_free(&rank->pmi.held);
	rank->input = rank->pmi.fd = -1;
	rank->gone = true;
}
