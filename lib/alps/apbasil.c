#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "alps/apbasil.h"
#include "base/program.h"
#include "base/units.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

int
apbasil_check(const char *name, struct error *e)
{
	struct pool pool = { 0 };
	struct words path;
	bool found = false;

	if (strchr(name, '/') != NULL)
		return access(name, X_OK) == 0 ? 0 : error_sys(e, "%s", name);
	path = words_split(&pool, getenv("PATH"), ":");
	for (size_t i = 0; i < path.count && !empty(name); i++)
		found |= access(path_join(&pool, path.word[i], name), X_OK) == 0;
	pool_free(&pool);
	return found ? 0 : error_set(e, "%s: no such program is in PATH; give its path", name);
}

void
apbasil_init(struct apbasil *apbasil, const struct conf *conf, usec_t (*clock)(void))
{
	*apbasil = (struct apbasil){ conf, clock, .limit = conf->alps_request_timeout };
	if (apbasil->limit == 0)
		apbasil->limit = MIN(MINUTE, conf->alps_release_timeout);
	TAILQ_INIT(&apbasil->waiting);
	TAILQ_INIT(&apbasil->running);
	TAILQ_INIT(&apbasil->answered);
	/* Left ignored by a parent, it would hide how each apbasil ended. */
	signal(SIGCHLD, SIG_DFL);
}

void
apbasil_ask(
	struct apbasil *apbasil, struct call *call, const struct basil_request *request, usec_t due)
{
	struct call *before = TAILQ_LAST(&apbasil->waiting, calls);

	call_free(call);
	*call = (struct call){ call->owner, request->method, .pending = true, .due = due };
	basil_format(&call->request, request);
	while (before != NULL && before->due > due)
		before = TAILQ_PREV(before, calls, link);
	if (before != NULL)
		TAILQ_INSERT_AFTER(&apbasil->waiting, before, call, link);
	else
		TAILQ_INSERT_HEAD(&apbasil->waiting, call, link);
}

/* A daemon that touches the spool as its owner is still root to ALPS. */
static _Noreturn void
become_apbasil(const char *path, int input, int output)
{
	signals_unblock();
	if (setsid() != -1 && seteuid(getuid()) == 0 && setegid(getgid()) == 0 &&
		prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && dup2(input, STDIN_FILENO) != -1 &&
		dup2(output, STDOUT_FILENO) != -1)
		execlp(path, path, (char *)NULL);
	_exit(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* The request is a file in memory, so that an apbasil that does not read blocks nobody. */
static int
spawn(const char *path, struct call *call)
{
	int input = memfd_create("request", MFD_CLOEXEC), ends[2] = { -1, -1 };

	call->pid = -1;
	if (input != -1 && write_all(input, call->request.data, call->request.length) == 0 &&
		lseek(input, 0, SEEK_SET) == 0 && pipe2(ends, O_CLOEXEC) == 0 &&
		fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 && (call->pid = fork()) == 0)
		become_apbasil(path, input, ends[1]);
	close_quietly(input);
	close_quietly(ends[1]);
	if (call->pid == -1) {
		close_quietly(ends[0]);
		return error_sys(&call->reply.words, "cannot start %s", path);
	}
	call->output = ends[0];
	return 0;
}

static void
start(struct apbasil *apbasil, struct call *call)
{
	TAILQ_REMOVE(&apbasil->waiting, call, link);
	call->sent = call->ended = apbasil->clock();
	if (spawn(apbasil->conf->apbasil, call) == -1) {
		TAILQ_INSERT_TAIL(&apbasil->answered, call, link);
		return;
	}
	call->reader = basil_reader_new(&call->reply, call->method);
	TAILQ_INSERT_TAIL(&apbasil->running, call, link);
	apbasil->running_count++;
}

/* One piece at a time, so that a long inventory holds up no other call. */
static void
listen_to(struct call *call)
{
	char bytes[65536];
	ssize_t got = read(call->output, bytes, sizeof bytes);

	if (got > 0) {
		call->heard = !basil_read(call->reader, bytes, got);
	} else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
		close(call->output);
		call->output = -1;
		call->heard = true;
	}
}

/* The verdict is in the XML. How the process ended only explains the lack of one. */
static void
explain(const struct apbasil *apbasil, struct call *call, int status)
{
	const char *path = apbasil->conf->apbasil;
	struct error *words = &call->reply.words;

	if (call->killed)
		error_write(words, "", "%s hung, and was killed after %s", path,
			duration_text(apbasil->limit).text);
	else if (WIFSIGNALED(status))
		error_write(
			words, "", "%s died of SIG%s", path, signal_text(WTERMSIG(status)).text);
	else if (WEXITSTATUS(status) == EXIT_NOT_FOUND)
		error_write(words, "", "%s was not found (status 127)", path);
	else if (WEXITSTATUS(status) == EXIT_CANNOT_RUN)
		error_write(words, "", "%s could not be run (status 126)", path);
	else if (WEXITSTATUS(status) != 0)
		error_write(words, words->text, "%s exited with %d", path, WEXITSTATUS(status));
}

static void
tend(struct apbasil *apbasil, struct call *call)
{
	int status = 0;

	if (call->output != -1)
		listen_to(call);
	if (!call->killed && apbasil->clock() - call->sent >= apbasil->limit) {
		kill(call->pid, SIGKILL);
		kill(-call->pid, SIGKILL);
		call->killed = true;
	}
	if (!(call->heard || call->killed) || waitpid(call->pid, &status, WNOHANG) == 0)
		return;
	close_quietly(call->output);
	basil_reader_end(call->reader);
	if (call->reply.status == BASIL_NO_ANSWER)
		explain(apbasil, call, status);
	call->ended = apbasil->clock();
	TAILQ_REMOVE(&apbasil->running, call, link);
	apbasil->running_count--;
	TAILQ_INSERT_TAIL(&apbasil->answered, call, link);
}

/* The call that starts next, when it is due; NULL if there is none, or no room for it. */
static struct call *
next_in_line(const struct apbasil *apbasil)
{
	size_t cap = MIN(apbasil->conf->alps_max_requests, APBASIL_PROCESSES_MAX);

	return apbasil->running_count < cap ? TAILQ_FIRST(&apbasil->waiting) : NULL;
}

struct call *
apbasil_next(struct apbasil *apbasil)
{
	struct call *call, *next;

	TAILQ_FOREACH_SAFE (call, &apbasil->running, link, next)
		tend(apbasil, call);
	while ((call = next_in_line(apbasil)) != NULL && call->due <= apbasil->clock())
		start(apbasil, call);
	if ((call = TAILQ_FIRST(&apbasil->answered)) != NULL) {
		TAILQ_REMOVE(&apbasil->answered, call, link);
		call->pending = false;
	}
	return call;
}

usec_t
apbasil_watch(
	const struct apbasil *apbasil, struct pollfd fds[APBASIL_PROCESSES_MAX], size_t *count)
{
	const struct call *call = next_in_line(apbasil);
	usec_t now = apbasil->clock(), timeout = call != NULL ? call->due - now : FOREVER;

	*count = 0;
	TAILQ_FOREACH (call, &apbasil->running, link) {
		usec_t age = now - call->sent;

		if (call->output != -1)
			fds[(*count)++] = (struct pollfd){ .fd = call->output, .events = POLLIN };
		if (!call->killed)
			timeout = MIN(timeout, apbasil->limit - age);
		/* An exit wakes nobody, and the kernel of a Cray is too old for a pidfd. */
		if (call->heard || call->killed)
			timeout = MIN(timeout, MILLISECOND + age / 100);
	}
	return TAILQ_EMPTY(&apbasil->answered) ? MAX(timeout, 0) : 0;
}

struct call *
apbasil_wait(struct apbasil *apbasil)
{
	struct call *call;

	while ((call = apbasil_next(apbasil)) == NULL &&
		(apbasil->running_count > 0 || !TAILQ_EMPTY(&apbasil->waiting))) {
		struct pollfd fds[APBASIL_PROCESSES_MAX];
		size_t count;
		struct timespec timeout = timespec_of(apbasil_watch(apbasil, fds, &count));

		ppoll(fds, count, &timeout, NULL);
	}
	return call;
}

void
call_free(struct call *call)
{
	buf_free(&call->request);
	basil_reply_free(&call->reply);
}
