#include <errno.h>

#include "base/units.h"
#include "client/mail.h"
#include "launch/conduct.h"
#include "launch/door.h"
#include "launch/fence.h"
#include "launch/layout.h"
#include "launch/tcp.h"
#include "model/job.h"
#include "model/settings.h"
#include "spool/body.h"

enum { POLL_SIGNALS, POLL_INPUT, POLL_DOOR, POLL_LINKS = POLL_DOOR + DOOR_POLLS };
enum { INPUT_SIZE = 64 * 1024 };

/* How often to look at what gives no wake-up: absent proxies, and the terminal's foreground. */
#define LOOK_PERIOD (200 * MILLISECOND)

struct conductor {
	struct spool *spool;
	struct step *step;
	struct console *console;
	struct door door;
	struct link *links; /* for each node, then for the keeper */
	size_t link_count;
	struct fences fences;
	bool *gone;    /* for each rank */
	bool *mourned; /* for each link: its closing has been dealt with */
	bool *excused; /* for each node: the job has given it up */
	uint32_t left; /* ranks that are not gone */
	uint32_t excused_count;
	int status;
	bool stopping;
	bool awaiting_taken;            /* rank 0 has yet to take the last input */
	bool deaf[2];                   /* output, or errors, can no longer be written */
	usec_t signalled;               /* when a signal to end was last passed on */
	usec_t patience_ends;           /* with a slow reader, after such a signal */
	usec_t next_look, arrivals_end; /* for proxies that have yet to connect */
};

static void
broadcast(struct conductor *c, enum frame_type type, uint32_t value)
{
	for (size_t i = 0; i < c->step->nodes.count; i++) {
		link_send(&c->links[i], &(struct frame){ .type = type, .value = value });
		link_flush(&c->links[i]);
	}
}

static bool
absent(const struct link *link)
{
	return link->fd == -1 && !link->closed;
}

static void
stop(struct conductor *c, int status)
{
	if (c->stopping)
		return;
	c->stopping = true;
	if (c->status == 0)
		c->status = status;
	broadcast(c, FRAME_STOP, 0);
	for (size_t i = 0; i < c->step->nodes.count; i++)
		if (absent(&c->links[i]))
			link_close(&c->links[i]);
}

static const struct run *
current_run(struct conductor *c)
{
	struct error ignored; /* with no news, the last state serves */

	spool_sync(c->spool, &ignored);
	return run_find(&c->spool->state, c->step->run);
}

static bool
going_on(const struct run *run)
{
	return run != NULL && run_going(run);
}

static bool
released(struct conductor *c, uint32_t node)
{
	const struct run *run = current_run(c);
	struct error ignored;

	return going_on(run) &&
		share_on_node(&c->spool->state, run, c->step->nodes.word[node], &ignored) == NULL;
}

/* Ranks on a node that the job gives up end with it. That is a failure only if none are left. */
static bool
excused(struct conductor *c, uint32_t node)
{
	if (c->excused[node] || !released(c, node))
		return c->excused[node];
	console_say(
		c->console, "%s has left the job, which ends its ranks", c->step->nodes.word[node]);
	if (++c->excused_count == c->step->nodes.count)
		stop(c, 128 + SIGTERM);
	return c->excused[node] = true;
}

static void
report(struct conductor *c, uint32_t rank, int status, const char *why, size_t length)
{
	bool by_user = c->console->ended_by != 0 && status == 128 + c->console->ended_by;

	if (!c->stopping && !by_user)
		console_say(c->console, "rank %u on %s %.*s", rank,
			c->step->nodes.word[c->step->ranks[rank].node], (int)length, why);
}

static void
rank_ended(struct conductor *c, const struct frame *frame)
{
	if (c->gone[frame->rank])
		return;
	c->gone[frame->rank] = true;
	c->left--;
	if (c->stopping || frame->value == 0 || excused(c, c->step->ranks[frame->rank].node))
		return;
	if (c->status == 0)
		c->status = frame->value;
	if (frame->length == 0)
		return;
	report(c, frame->rank, frame->value, frame->data, frame->length);
	if (!(c->step->flags & STEP_KEEP_GOING))
		stop(c, frame->value);
}

static void
proxy_lost(struct conductor *c, uint32_t node, const char *why)
{
	uint32_t before = c->left;

	c->mourned[node] = true;
	link_close(&c->links[node]);
	for (uint32_t rank = 0; c->left > 0 && rank < c->step->size; rank++)
		if (c->step->ranks[rank].node == node && !c->gone[rank]) {
			c->gone[rank] = true;
			c->left--;
		}
	if (c->left == before || c->stopping || excused(c, node))
		return;
	if (c->console->ended_by == 0)
		console_say(c->console, "%s %s", c->step->nodes.word[node], why);
	if (c->status == 0 && c->console->ended_by != 0)
		c->status = 128 + c->console->ended_by;
	else if (c->status == 0)
		c->status = going_on(current_run(c)) ? STATUS_NEVER_RAN : 128 + SIGTERM;
	if (!(c->step->flags & STEP_KEEP_GOING))
		stop(c, c->status);
}

void
abandon_job(struct spool *spool, uint32_t id, const char *reason, teller *tell)
{
	struct record record = { .type = RECORD_CANCEL, .job = id, .reason = reason };
	struct verdict verdict;
	struct error e;

	if (mail_append(spool, &record, 1, &verdict, &e) == -1)
		tell("job %u could not be cancelled: %s", id, e.text);
}

static void
cancel_job(struct conductor *c)
{
	const struct state *state = &c->spool->state;
	const struct run *run = run_find(state, c->step->run);

	if (run != NULL)
		abandon_job(c->spool, state_job(state, run->job)->id, "its submitter hung up",
			c->console->tell);
}

static void
pass_on_ending(struct conductor *c, int signal)
{
	usec_t now = clock_steady();
	bool insisted =
		signal == SIGINT && c->console->ended_by == SIGINT && now - c->signalled < SECOND;

	c->console->ended_by = signal;
	c->signalled = now;
	c->patience_ends = MIN(c->patience_ends, insisted ? now : now + c->step->grace);
	broadcast(c, FRAME_SIGNAL, insisted ? SIGKILL : signal);
	if (signal == SIGHUP && !empty(c->step->keeper))
		cancel_job(c);
	if (insisted || signal == SIGHUP)
		stop(c, 128 + signal);
}

/* Returns whether there were any. */
static bool
hear_signals(struct conductor *c)
{
	bool any = false;

	for (int signal; (signal = console_signal(c->console)) != 0; any = true)
		if (signal_ends(signal)) {
			pass_on_ending(c, signal);
		} else if (signal == SIGWINCH) {
			if (c->step->flags & STEP_PTY)
				link_send(&c->links[0],
					&(struct frame){ .type = FRAME_WINDOW,
						.value = console_window(c->console) });
		} else if (signal == SIGTSTP) {
			broadcast(c, FRAME_SIGNAL, SIGSTOP);
			console_raw(c->console, false);
			raise(SIGSTOP);
			console_raw(c->console, c->step->flags & STEP_PTY);
		} else {
			broadcast(c, FRAME_SIGNAL, signal);
		}
	return any;
}

/* A slow reader holds the ranks back, but neither signals nor proxies that have yet to connect. */
static void
bide(struct conductor *c, int stream)
{
	struct pollfd fds[DOOR_POLLS];

	door_poll(&c->door, fds);
	poll(fds, DOOR_POLLS, 0);
	door_serve(&c->door, fds, c->step, c->links, c->link_count);
	if (!hear_signals(c) && clock_steady() >= c->patience_ends) {
		c->deaf[stream - 1] = true;
		stop(c, 128 + c->console->ended_by);
	}
}

static void
deliver(struct conductor *c, int stream, const char *bytes, size_t length)
{
	for (size_t done = 0; done < length && !c->deaf[stream - 1];) {
		ssize_t written = console_write(c->console, stream, bytes + done, length - done);
		bool unwanted = written == -1 && errno == EPIPE;

		if (written == -1 && !unwanted)
			console_say(c->console, "cannot write the output: %s", strerror(errno));
		if (written == -1) {
			c->deaf[stream - 1] = true;
			stop(c, unwanted ? 128 + SIGPIPE : 1);
		} else if (written == 0) {
			bide(c, stream);
		}
		done += MAX(written, 0);
	}
}

/* A node wants a rank's data. If that rank's own node is gone, the answer is empty. */
static void
pass_on_question(struct conductor *c, uint32_t node, uint32_t rank)
{
	struct link *owner = &c->links[c->step->ranks[rank].node];

	if (owner->closed)
		link_say(&c->links[node], FRAME_ANSWER, rank, node, "");
	else
		link_say(owner, FRAME_ASK, rank, node, "");
}

static void
hear_frame(struct conductor *c, uint32_t node, struct frame *frame)
{
	if (frame->rank >= c->step->size)
		return;
	if (frame->type == FRAME_OUTPUT) {
		deliver(c, frame->value == 2 ? 2 : 1, frame->data, frame->length);
	} else if (frame->type == FRAME_TAKEN) {
		c->awaiting_taken = false;
	} else if (frame->type == FRAME_EXIT) {
		rank_ended(c, frame);
	} else if (frame->type == FRAME_ABORT) {
		report(c, frame->rank, frame->value, frame->data, frame->length);
		stop(c, frame->value);
	} else if (frame->type == FRAME_FENCE) {
		fence_enter(&c->fences, c->step, c->links, node, frame);
	} else if (frame->type == FRAME_ASK) {
		pass_on_question(c, node, frame->rank);
	} else if (frame->type == FRAME_ANSWER && frame->value < c->step->nodes.count) {
		link_send(&c->links[frame->value], frame);
	}
}

static void
hear_proxies(struct conductor *c, const struct pollfd *fds)
{
	struct frame frame;
	int64_t deserter;

	for (size_t i = 0; i < c->link_count; i++)
		link_serve(&c->links[i], fds[i].revents);
	for (size_t i = 0; i < c->step->nodes.count; i++)
		while (link_next(&c->links[i], &frame))
			hear_frame(c, i, &frame);
	for (size_t i = 0; i < c->step->nodes.count; i++)
		if (c->links[i].closed && !c->mourned[i])
			proxy_lost(c, i, "was lost, with its ranks");
	while (link_next(&c->links[c->step->nodes.count], &frame))
		if (frame.type == FRAME_SIGNAL)
			broadcast(c, FRAME_SIGNAL, frame.value);
	if (c->left < c->step->size && !c->stopping &&
		(deserter = fence_deserter(&c->fences, c->step, c->gone)) != -1) {
		report(c, deserter, 1, DESERTED, strlen(DESERTED));
		stop(c, 1);
	}
}

static void
read_input(struct conductor *c)
{
	char bytes[INPUT_SIZE];
	ssize_t got = read(c->console->input, bytes, sizeof bytes);

	if (got == -1 && (errno == EAGAIN || errno == EINTR))
		return;
	link_send(&c->links[0], &(struct frame){ FRAME_INPUT, 0, 0, MAX(got, 0), bytes });
	c->awaiting_taken = true;
	if (got <= 0)
		c->console->input = -1;
}

/* One that cannot reach this host has no way to say so. A keeper then fails, and its job too. */
static const char *
explain_absence(struct conductor *c)
{
	const struct run *run = run_find(&c->spool->state, c->step->run);
	bool keeper_failed = absent(&c->links[c->step->nodes.count]) && run != NULL &&
		run->result.ran && run->result.state == JOB_FAILED;

	if (!same(c->step->address, LOOPBACK) && (going_on(run) || keeper_failed))
		return pool_printf(&c->step->pool,
			"did not start its ranks: if the nodes cannot connect to this host as %s, "
			"set CREEL_ADDRESS to a name or address that works",
			c->step->address);
	return going_on(run) ? "did not start its ranks: see creel-nodes, and the job's output"
			     : "did not start its ranks: the job is ending";
}

/* Gives up on those that will not come. Returns whether any still may. */
static bool
expect_arrivals(struct conductor *c)
{
	usec_t now = clock_steady();
	bool due = now >= c->next_look, expected = false;
	bool patient = due && going_on(current_run(c)) &&
		now < MIN(c->arrivals_end, c->signalled + SECOND);

	for (size_t i = 0; i < c->link_count; i++) {
		bool keeper = i == c->step->nodes.count;

		if (!absent(&c->links[i]))
			continue;
		if (!due || (patient && (keeper || !released(c, i))))
			expected = true;
		else if (keeper)
			link_close(&c->links[i]);
		else
			proxy_lost(c, i, explain_absence(c));
	}
	if (due)
		c->next_look = now + LOOK_PERIOD;
	return expected;
}

static void
turn(struct conductor *c, struct pollfd *fds)
{
	bool background = console_in_background(c->console);
	bool reading = !background && !c->awaiting_taken && !c->gone[0];

	fds[POLL_SIGNALS] = (struct pollfd){ c->console->signals, POLLIN, 0 };
	fds[POLL_INPUT] = (struct pollfd){ reading ? c->console->input : -1, POLLIN, 0 };
	door_poll(&c->door, fds + POLL_DOOR);
	for (size_t i = 0; i < c->link_count; i++) {
		link_flush(&c->links[i]);
		fds[POLL_LINKS + i] = link_poll(&c->links[i]);
	}
	poll(fds, POLL_LINKS + c->link_count,
		background || c->door.fd != -1 ? LOOK_PERIOD / MILLISECOND : -1);
	if (fds[POLL_SIGNALS].revents != 0)
		hear_signals(c);
	if (fds[POLL_INPUT].revents != 0 && !console_in_background(c->console))
		read_input(c);
	door_serve(&c->door, fds + POLL_DOOR, c->step, c->links, c->link_count);
	if (c->door.fd != -1 && !expect_arrivals(c))
		door_close(&c->door);
	hear_proxies(c, fds + POLL_LINKS);
}

static void
attend(struct conductor *c)
{
	struct pollfd *fds = xcalloc(POLL_LINKS + c->link_count, sizeof *fds);
	struct link *keeper = &c->links[c->step->nodes.count];

	c->next_look = clock_steady() + LOOK_PERIOD;
	c->arrivals_end =
		clock_steady() + setting_number(&c->spool->state, "scheduler.node_timeout");
	if (c->console->input == -1)
		link_send(&c->links[0], &(struct frame){ .type = FRAME_INPUT });
	console_raw(c->console, c->step->flags & STEP_PTY);
	while (c->left > 0 || absent(keeper))
		turn(c, fds);
	console_raw(c->console, false);
	link_send(keeper, &(struct frame){ .type = FRAME_EXIT, .value = c->status });
	link_drain(keeper);
	free(fds);
}

int
step_conduct(struct spool *spool, struct step *step, struct console *console, struct error *e)
{
	struct conductor c = { spool, step, console, .link_count = step->nodes.count + 1,
		.left = step->size, .signalled = FOREVER, .patience_ends = FOREVER };
	int rc;

	files_unlimit();
	TAILQ_INIT(&c.fences);
	c.gone = pool_alloc(&step->pool, step->size, sizeof *c.gone);
	c.mourned = pool_alloc(&step->pool, c.link_count, sizeof *c.mourned);
	c.excused = pool_alloc(&step->pool, c.link_count, sizeof *c.excused);
	c.links = pool_alloc(&step->pool, c.link_count, sizeof *c.links);
	for (size_t i = 0; i < c.link_count; i++)
		c.links[i] = (struct link){ -1,
			.closed = i == step->nodes.count && empty(step->keeper) };
	step->window = console_window(console);
	if ((rc = door_open(&c.door, step, e)) == 0 && (rc = step_publish(spool, step, e)) == 0)
		attend(&c);
	body_remove(spool->dir, step->token.text);
	door_close(&c.door);
	for (size_t i = 0; i < c.link_count; i++)
		link_free(&c.links[i]);
	fences_free(&c.fences);
	return rc == -1 ? -1 : c.status;
}
