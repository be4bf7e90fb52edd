#include <errno.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/units.h"
#include "launch/door.h"
#include "launch/localize.h"
#include "launch/pmi.h"
#include "launch/proxy.h"
#include "launch/standby.h"

/* With this much unsent, ranks that write are left to wait. */
enum { BACKLOG_MAX = 256 * 1024 };
enum { POLL_SIGNALS, POLL_RUN, POLL_STANDBY, POLL_PMIX, POLL_INPUT, POLL_RANKS };
enum { POLL_PMI = 2, POLLS_PER_RANK }; /* after its two streams */

struct proxy {
	struct step step;
	uint32_t node;
	struct link run; /* to creel-run */
	struct pmi pmi;
	struct standby pmix;
	struct local_rank *ranks;
	uint32_t count, left;
	struct buf input; /* not yet taken by rank 0 */
	bool input_ended;
	int signals;
	bool stopping;
	bool dismissed; /* the job is ending here: leave as soon as the ranks have */
	usec_t kill_at;
};

static void
signal_ranks(struct proxy *p, int signal)
{
	for (const struct local_rank *rank = p->ranks; rank < p->ranks + p->count; rank++)
		if (!rank->gone && kill(-rank->pid, signal) == -1)
			kill(rank->pid, signal); /* it has yet to make its group */
}

static void
stop(struct proxy *p)
{
	if (p->stopping)
		return;
	p->stopping = true;
	p->kill_at = clock_steady() + p->step.grace;
	/* An interactive shell ignores TERM. */
	signal_ranks(p, p->step.flags & STEP_PTY ? SIGHUP : SIGTERM);
	signal_ranks(p, SIGCONT);
}

/* why is empty unless the other ranks cannot go on without it. */
static void
retire(struct proxy *p, struct local_rank *rank, uint32_t status, const char *why)
{
	rank_finish(rank, &p->step, &p->run);
	link_say(&p->run, FRAME_EXIT, rank->number, status, why);
	p->left--;
	pmi_check(&p->pmi);
}

static void
hear_pmix(struct proxy *p, short events)
{
	struct frame frame;

	link_serve(&p->pmix.link, events);
	while (link_next(&p->pmix.link, &frame)) {
		if (frame.type != FRAME_WIRING)
			link_send(&p->run, &frame);
		for (uint32_t i = 0; frame.type == FRAME_WIRING && i < p->count; i++)
			if (p->ranks[i].number == frame.rank)
				p->ranks[i].wiring = frame.value;
	}
}

/* Ranks that have called would wait for it for ever. */
static void
lose_pmix(struct proxy *p, const char *why)
{
	for (const struct local_rank *rank = p->ranks; rank < p->ranks + p->count; rank++)
		if (!rank->gone && rank->wiring != WIRING_FINALIZED)
			link_say(&p->run, FRAME_ABORT, rank->number, 1, why);
}

static void
judge(struct proxy *p, struct local_rank *rank, int how)
{
	uint32_t status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
	struct error why = { "" };

	/* It may have finalized just before. */
	hear_pmix(p, POLLIN);
	if (rank->pmi.fd != -1)
		pmi_serve(&p->pmi, rank);
	if (WIFSIGNALED(how)) {
		error_write(&why, "", "was killed by %s", signal_text(WTERMSIG(how)).text);
	} else if (status != 0 && *rank->failure->text != '\0') {
		why = *rank->failure;
	} else if (status != 0 && rank->wiring != WIRING_FINALIZED) {
		/* The status of a rank that is alone speaks for itself. */
		if (p->step.size > 1 || (p->step.flags & STEP_KEEP_GOING))
			error_write(&why, "", "exited with status %u", status);
	} else if (rank->wiring == WIRING_JOINED) {
		error_write(&why, "", "exited without finalizing");
		status = 1;
	}
	if (p->stopping)
		kill(-rank->pid, SIGKILL);
	retire(p, rank, status, why.text);
}

static void
hear_signals(struct proxy *p)
{
	struct signalfd_siginfo info;
	pid_t pid;
	int how;

	while (read(p->signals, &info, sizeof info) > 0)
		p->dismissed |= info.ssi_signo == SIGTERM;
	while ((pid = waitpid(-1, &how, WNOHANG)) > 0) {
		if (pid == p->pmix.pid)
			lose_pmix(p, "lost its PMIx server");
		for (struct local_rank *rank = p->ranks; rank < p->ranks + p->count; rank++)
			if (rank->pid == pid && !rank->gone)
				judge(p, rank, how);
	}
}

static void
hear_run(struct proxy *p, short events)
{
	struct frame frame;

	link_serve(&p->run, events);
	while (link_next(&p->run, &frame))
		if (frame.type == FRAME_INPUT && frame.length == 0 && (p->step.flags & STEP_PTY)) {
			buf_putc(&p->input, CEOF);
		} else if (frame.type == FRAME_INPUT) {
			buf_add(&p->input, frame.data, frame.length);
			p->input_ended = frame.length == 0;
		} else if (frame.type == FRAME_SIGNAL) {
			signal_ranks(p, frame.value);
		} else if (frame.type == FRAME_WINDOW) {
			rank_set_window(&p->ranks[0], frame.value);
		} else if (frame.type == FRAME_STOP) {
			stop(p);
		} else if (frame.type == FRAME_FENCED && frame.value == PMI_TICKET) {
			pmi_fenced(&p->pmi, &frame);
		} else {
			link_send(&p->pmix.link, &frame);
		}
	if (p->run.closed)
		stop(p);
}

static void
feed(struct proxy *p)
{
	struct local_rank *rank = &p->ranks[0];
	struct buf *input = &p->input;
	ssize_t taken = 0;

	if (rank->input == -1)
		return;
	if (input->length > 0 && (taken = write(rank->input, input->data, input->length)) > 0) {
		buf_drop(input, taken);
		if (input->length == 0)
			link_send(&p->run, &(struct frame){ .type = FRAME_TAKEN });
	}
	if ((taken == -1 && errno != EAGAIN) || (input->length == 0 && p->input_ended)) {
		close(rank->input);
		rank->input = -1;
	}
}

static void
await(struct proxy *p, struct pollfd *fds)
{
	bool room = link_backlog(&p->run) < BACKLOG_MAX;
	struct timespec timeout = timespec_of(p->kill_at - clock_steady());

	fds[POLL_SIGNALS] = (struct pollfd){ p->signals, POLLIN, 0 };
	fds[POLL_RUN] = link_poll(&p->run);
	fds[POLL_STANDBY] = (struct pollfd){ p->pmix.listener, POLLIN, 0 };
	fds[POLL_PMIX] = link_poll(&p->pmix.link);
	fds[POLL_INPUT] =
		(struct pollfd){ p->input.length > 0 ? p->ranks[0].input : -1, POLLOUT, 0 };
	for (uint32_t i = 0; i < p->count; i++) {
		const struct local_rank *rank = &p->ranks[i];
		struct pollfd *its = fds + POLL_RANKS + i * POLLS_PER_RANK;

		its[0] = (struct pollfd){ room ? rank->streams[0].fd : -1, POLLIN, 0 };
		its[1] = (struct pollfd){ room ? rank->streams[1].fd : -1, POLLIN, 0 };
		its[POLL_PMI] = (struct pollfd){ rank->pmi.fd, POLLIN, 0 };
	}
	ppoll(fds, POLL_RANKS + p->count * POLLS_PER_RANK, &timeout, NULL);
}

static void
serve(struct proxy *p, const struct pollfd *fds)
{
	struct error e;

	for (uint32_t i = 0; i < p->count; i++) {
		const struct pollfd *its = fds + POLL_RANKS + i * POLLS_PER_RANK;

		for (int stream = 0; stream < 2; stream++)
			if (its[stream].revents != 0)
				rank_relay(&p->ranks[i], stream, &p->step, &p->run);
		if (its[POLL_PMI].revents != 0)
			pmi_serve(&p->pmi, &p->ranks[i]);
	}
	hear_run(p, fds[POLL_RUN].revents);
	if (fds[POLL_STANDBY].revents != 0 && standby_wake(&p->pmix, &p->step, &e) == -1)
		lose_pmix(p, e.text);
	hear_pmix(p, fds[POLL_PMIX].revents);
	if (fds[POLL_SIGNALS].revents != 0)
		hear_signals(p);
	feed(p);
	if (clock_steady() >= p->kill_at) {
		signal_ranks(p, SIGKILL);
		p->kill_at = FOREVER;
	}
	link_flush(&p->run);
	link_flush(&p->pmix.link);
}

/* From here on, what goes wrong is told to creel-run as a rank's end. */
static void
start_ranks(struct proxy *p, const char *cpus)
{
	struct error e;
	bool ready = step_localize(&p->step, &e) == 0 &&
		(!(p->step.flags & STEP_WIRED) ||
			standby_open(&p->pmix, &p->step, p->node, &e) == 0);

	for (struct local_rank *rank = p->ranks; rank < p->ranks + p->count; rank++)
		if (!ready || rank_start(rank, &p->step, cpus, &e) == -1)
			retire(p, rank, 1, e.text);
}

static int
proxy_open(struct proxy *p, const char *token, struct error *e)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	if ((p->signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC)) == -1)
		return error_sys(e, "watch for signals");
	if (step_load(token, &p->step, &p->node, e) == -1)
		return -1;
	files_unlimit();
	p->ranks = ranks_on(&p->step, p->node, &p->count);
	p->left = p->count;
	p->pmi = (struct pmi){ &p->step, &p->run, p->ranks, .count = p->count };
	if (p->count == 0)
		return error_set(e, "step %s has no rank here", token);
	return door_call(&p->step, p->node, &p->run, e);
}

/* It outlasts its ranks, since others may yet ask for what those published. */
static bool
needed(const struct proxy *p)
{
	return p->left > 0 || !(p->run.closed || (p->dismissed && link_backlog(&p->run) == 0));
}

int
proxy_run(const char *token, const char *cpus, struct error *e)
{
	struct proxy p = { .run.fd = -1, .pmix = { -1, .link.fd = -1 }, .kill_at = FOREVER };
	int rc = proxy_open(&p, token, e);

	if (rc == 0) {
		struct pollfd *fds = pool_alloc(
			&p.step.pool, POLL_RANKS + p.count * POLLS_PER_RANK, sizeof *fds);

		for (start_ranks(&p, cpus); needed(&p); serve(&p, fds))
			await(&p, fds);
	}
	free(p.ranks);
	close_quietly(p.signals);
	close_quietly(p.pmix.listener);
	link_free(&p.pmix.link);
	link_free(&p.run);
	pmi_free(&p.pmi);
	buf_free(&p.input);
	step_free(&p.step);
	return rc;
}
