#include <errno.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/program.h"
#include "base/units.h"
#include "launch/door.h"
#include "launch/host.h"
#include "launch/pmi.h"

/* With this much unsent, ranks that write are left to wait. */
enum { BACKLOG_MAX = 256 * 1024 };
enum { POLL_SIGNALS, POLL_RUN, POLL_PMIX, POLL_INPUT, POLL_RANKS, POLLS_PER_RANK = 3 };

struct host {
	struct step step;
	uint32_t index;
	struct setup setup;
	struct link run, pmix;
	pid_t pmix_pid;
	struct pmi pmi;
	struct local_rank *ranks;
	uint32_t count, left;
	struct buf input; /* not yet taken by rank 0 */
	bool input_ended;
	int signals;
	sigset_t early; /* signals for ranks that have yet to start */
	bool stopping;
	bool dismissed; /* the job is ending here: leave as soon as the ranks have */
	usec_t kill_at;
};

static void
signal_ranks(struct host *host, int signal)
{
	for (const struct local_rank *rank = host->ranks; rank < host->ranks + host->count; rank++)
		if (rank->pid != 0 && !rank->gone && kill(-rank->pid, signal) == -1)
			kill(rank->pid, signal); /* it has yet to make its group */
}

/* why is empty unless the other ranks cannot go on without it. */
static void
retire(struct host *host, struct local_rank *rank, uint32_t status, const char *why)
{
	rank_finish(rank, &host->step, &host->run);
	link_send(
		&host->run, &(struct frame){ FRAME_EXIT, rank->number, status, strlen(why), why });
	host->left--;
	pmi_check(&host->pmi);
}

static void
retire_unstarted(struct host *host, uint32_t status, const char *why)
{
	for (struct local_rank *rank = host->ranks; rank < host->ranks + host->count; rank++)
		if (rank->pid == 0 && !rank->gone)
			retire(host, rank, status, why);
}

static void
stop(struct host *host)
{
	if (host->stopping)
		return;
	host->stopping = true;
	host->kill_at = clock_steady() + host->step.grace;
	/* An interactive shell ignores TERM. */
	signal_ranks(host, host->step.flags & STEP_PTY ? SIGHUP : SIGTERM);
	signal_ranks(host, SIGCONT);
	retire_unstarted(host, 128 + SIGTERM, "");
}

static void
start(struct host *host, struct local_rank *rank, const char *more, size_t length)
{
	struct error e;

	if (rank->gone)
		return;
	if (rank_start(rank, &host->setup, more, length, &e) == -1) {
		retire(host, rank, 1, e.text);
		return;
	}
	for (int signal = 1; signal < NSIG; signal++)
		if (sigismember(&host->early, signal) == 1)
			kill(rank->pid, signal);
}

static struct local_rank *
rank_numbered(const struct host *host, uint32_t number)
{
	for (struct local_rank *rank = host->ranks; rank < host->ranks + host->count; rank++)
		if (rank->number == number)
			return rank;
	return NULL;
}

static void
hear_pmix(struct host *host)
{
	struct frame frame;

	while (link_next(&host->pmix, &frame)) {
		struct local_rank *rank = rank_numbered(host, frame.rank);

		if (frame.type == FRAME_READY && rank != NULL)
			start(host, rank, frame.data, frame.length);
		else if (frame.type == FRAME_JOINED && rank != NULL)
			rank->wiring = WIRING_JOINED;
		else if (frame.type == FRAME_FINALIZED && rank != NULL)
			rank->wiring = WIRING_FINALIZED;
		else
			link_send(&host->run, &frame);
	}
}

/* Ranks that had joined would wait for it for ever. */
static void
lose_pmix(struct host *host)
{
	static const char why[] = "lost its PMIx host";

	host->pmix_pid = 0;
	retire_unstarted(host, 1, why);
	for (const struct local_rank *rank = host->ranks; rank < host->ranks + host->count; rank++)
		if (!rank->gone && rank->wiring == WIRING_JOINED)
			link_send(&host->run,
				&(struct frame){ FRAME_ABORT, rank->number, 1, strlen(why), why });
}

static void
judge(struct host *host, struct local_rank *rank, int how)
{
	uint32_t status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
	struct pool pool = { 0 };
	const char *why = "";

	if (rank->pmi.fd != -1)
		pmi_serve(&host->pmi, rank);
	if (WIFSIGNALED(how)) {
		why = pool_printf(&pool, "was killed by %s", signal_text(WTERMSIG(how)).text);
	} else if (status != 0 && rank->wiring != WIRING_FINALIZED) {
		/* The status of a rank that is alone speaks for itself. */
		if (host->step.size > 1 || (host->step.flags & STEP_KEEP_GOING))
			why = pool_printf(&pool, "exited with status %u", status);
	} else if (rank->wiring == WIRING_JOINED) {
		why = "exited without finalizing";
		status = 1;
	}
	if (host->stopping)
		kill(-rank->pid, SIGKILL);
	retire(host, rank, status, why);
	pool_free(&pool);
}

static void
hear_signals(struct host *host)
{
	struct signalfd_siginfo info;
	pid_t pid;
	int how;

	while (read(host->signals, &info, sizeof info) > 0)
		host->dismissed |= info.ssi_signo == SIGTERM;
	if (host->dismissed)
		retire_unstarted(host, 128 + SIGTERM, "was ended before it started");
	while ((pid = waitpid(-1, &how, WNOHANG)) > 0) {
		/* It may have finalized just before. */
		link_serve(&host->pmix, POLLIN);
		hear_pmix(host);
		if (pid == host->pmix_pid)
			lose_pmix(host);
		for (struct local_rank *rank = host->ranks; rank < host->ranks + host->count;
			rank++)
			if (rank->pid == pid && !rank->gone)
				judge(host, rank, how);
	}
}

static void
hear_run(struct host *host)
{
	struct frame frame;

	while (link_next(&host->run, &frame))
		if (frame.type == FRAME_INPUT && frame.length == 0 &&
			(host->step.flags & STEP_PTY)) {
			buf_putc(&host->input, CEOF);
		} else if (frame.type == FRAME_INPUT) {
			buf_add(&host->input, frame.data, frame.length);
			host->input_ended = frame.length == 0;
		} else if (frame.type == FRAME_SIGNAL) {
			signal_ranks(host, frame.value);
			sigaddset(&host->early, frame.value);
			if (frame.value == SIGCONT)
				sigdelset(&host->early, SIGSTOP);
		} else if (frame.type == FRAME_WINDOW) {
			ioctl(host->ranks[0].input, TIOCSWINSZ,
				&(struct winsize){ frame.value >> 16, frame.value & 0xffff, 0, 0 });
		} else if (frame.type == FRAME_STOP) {
			stop(host);
		} else if (frame.type == FRAME_FENCED && frame.value == PMI_TICKET) {
			pmi_fenced(&host->pmi, &frame);
		} else {
			link_send(&host->pmix, &frame);
		}
	if (host->run.closed)
		stop(host);
}

static void
feed(struct host *host)
{
	struct local_rank *rank = &host->ranks[0];
	struct buf *input = &host->input;
	ssize_t taken = 0;

	if (rank->input == -1)
		return;
	if (input->length > 0 && (taken = write(rank->input, input->data, input->length)) > 0) {
		memmove(input->data, input->data + taken, input->length - taken);
		buf_resize(input, input->length - taken);
		if (input->length == 0)
			link_send(&host->run, &(struct frame){ .type = FRAME_TAKEN });
	}
	if ((taken == -1 && errno != EAGAIN) || (input->length == 0 && host->input_ended)) {
		close(rank->input);
		rank->input = -1;
	}
}

static void
await(struct host *host, struct pollfd *fds)
{
	bool room = link_backlog(&host->run) < BACKLOG_MAX;
	struct timespec timeout = timespec_of(host->kill_at - clock_steady());

	fds[POLL_SIGNALS] = (struct pollfd){ host->signals, POLLIN, 0 };
	fds[POLL_RUN] = link_poll(&host->run);
	fds[POLL_PMIX] = link_poll(&host->pmix);
	fds[POLL_INPUT] =
		(struct pollfd){ host->input.length > 0 ? host->ranks[0].input : -1, POLLOUT, 0 };
	for (uint32_t i = 0; i < host->count; i++) {
		const struct local_rank *rank = &host->ranks[i];
		struct pollfd *its = fds + POLL_RANKS + i * POLLS_PER_RANK;

		its[0] = (struct pollfd){ room ? rank->streams[0].fd : -1, POLLIN, 0 };
		its[1] = (struct pollfd){ room ? rank->streams[1].fd : -1, POLLIN, 0 };
		its[2] = (struct pollfd){ rank->pmi.fd, POLLIN, 0 };
	}
	ppoll(fds, POLL_RANKS + host->count * POLLS_PER_RANK, &timeout, NULL);
}

static void
serve(struct host *host, const struct pollfd *fds)
{
	for (uint32_t i = 0; i < host->count; i++) {
		const struct pollfd *its = fds + POLL_RANKS + i * POLLS_PER_RANK;

		for (int stream = 0; stream < 2; stream++)
			if (its[stream].revents != 0)
				rank_relay(&host->ranks[i], stream, &host->step, &host->run);
		if (its[2].revents != 0)
			pmi_serve(&host->pmi, &host->ranks[i]);
	}
	link_serve(&host->run, fds[POLL_RUN].revents);
	hear_run(host);
	link_serve(&host->pmix, fds[POLL_PMIX].revents);
	hear_pmix(host);
	if (fds[POLL_SIGNALS].revents != 0)
		hear_signals(host);
	feed(host);
	if (clock_steady() >= host->kill_at) {
		signal_ranks(host, SIGKILL);
		host->kill_at = FOREVER;
	}
	link_flush(&host->run);
	link_flush(&host->pmix);
}

/* Where creel was built without libpmix there is no such program, and ranks get PMI-1 alone. */
static void
start_pmix(struct host *host)
{
	char *argv[] = { program_path(&host->step.pool, "creel-pmix"), host->step.token.text,
		NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == -1)
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	host->pmix.fd = ends[0];
	if (posix_spawn(&host->pmix_pid, argv[0], &actions, NULL, argv, environ) != 0)
		link_close(&host->pmix);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
}

static void
find_ranks(struct host *host)
{
	for (uint32_t number = 0; number < host->step.size; number++) {
		struct local_rank rank = { number, host->count,
			.streams = { { .fd = -1 }, { .fd = -1 } }, .input = -1,
			.pmi = { .fd = -1 } };

		if (host->step.ranks[number].host == host->index)
			*PUSH(host->ranks, host->count) = rank;
	}
	host->left = host->count;
	host->pmi = (struct pmi){
		.step = &host->step, .link = &host->run, .ranks = host->ranks, .count = host->count
	};
}

static int
host_open(struct host *host, const char *token, const char *cpus, struct error *e)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	if ((host->signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC)) == -1)
		return error_sys(e, "watch for signals");
	if (step_load(token, &host->step, &host->index, e) == -1)
		return -1;
	files_unlimit();
	find_ranks(host);
	if (host->count == 0)
		return error_set(e, "step %s has no rank here", token);
	if (host->step.flags & STEP_WIRED)
		start_pmix(host);
	if (door_call(&host->step, host->index, &host->run, e) == -1)
		return -1;
	if (setup_make(&host->setup, &host->step, cpus, e) == -1)
		retire_unstarted(host, 1, e->text);
	for (uint32_t i = 0; host->pmix.fd == -1 && i < host->count; i++)
		start(host, &host->ranks[i], NULL, 0);
	return 0;
}

int
host_run(const char *token, const char *cpus, struct error *e)
{
	struct host host = { .run.fd = -1, .pmix.fd = -1, .kill_at = FOREVER };
	int rc = host_open(&host, token, cpus, e);
	struct pollfd *fds = xcalloc(POLL_RANKS + host.count * POLLS_PER_RANK, sizeof *fds);

	/* It outlasts its ranks, since others may yet ask for what those published. */
	while (rc == 0 &&
		(host.left > 0 ||
			!(host.run.closed || (host.dismissed && link_backlog(&host.run) == 0)))) {
		await(&host, fds);
		serve(&host, fds);
	}
	free(fds);
	free(host.ranks);
	close_quietly(host.signals);
	link_free(&host.run);
	link_free(&host.pmix);
	pmi_free(&host.pmi);
	buf_free(&host.input);
	pool_free(&host.setup.pool);
	step_free(&host.step);
	return rc;
}
