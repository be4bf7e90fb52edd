#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/env.h"
#include "base/program.h"
#include "base/units.h"
#include "node/hook.h"

enum { LAST_WORDS_MAX = 300 };

struct words
hook_environment(struct pool *pool, const struct conf *conf, const char *node)
{
	struct words env = { 0 };

	env_put(&env, pool, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
	env_assign(&env, pool, "CREEL_NODE", node);
	env_assign(&env, pool, "CREEL_SPOOL", conf->spool);
	if (conf->path != NULL)
		env_assign(&env, pool, "CREEL_CONF", conf->path);
	return env;
}

static bool
ends_within(pid_t child, usec_t limit)
{
	struct pollfd end = { .fd = syscall(SYS_pidfd_open, child, 0), .events = POLLIN };
	struct timespec span = timespec_of(limit);
	bool ended = ppoll(&end, 1, &span, NULL) == 1;

	close_quietly(end.fd);
	return ended;
}

static void
add_last_line(struct buf *out, int output)
{
	char tail[LAST_WORDS_MAX + 1] = "";
	off_t size = lseek(output, 0, SEEK_END);
	ssize_t length = pread(output, tail, LAST_WORDS_MAX, MAX(size - LAST_WORDS_MAX, 0));
	const char *line;

	while (length > 0 && strchr("\r\n\t ", tail[length - 1]) != NULL)
		tail[--length] = '\0';
	line = strrchr(tail, '\n');
	if (length > 0)
		buf_printf(out, ": %s", line != NULL ? line + 1 : tail);
}

/* Says what went wrong, if anything. A hook stuck in the kernel is not waited for. */
static void
await(pid_t child, usec_t limit, struct buf *why)
{
	int status = 0;

	if (!ends_within(child, limit)) {
		kill(-child, SIGKILL);
		ends_within(child, SECOND);
		waitpid(child, NULL, WNOHANG);
		buf_printf(why, "took longer than %s", duration_text(limit).text);
	} else if (waitpid(child, &status, 0) == child && WIFSIGNALED(status)) {
		buf_printf(why, "was killed by %s", signal_text(WTERMSIG(status)).text);
	} else if (status != 0) {
		buf_printf(why, "exited with %d", WEXITSTATUS(status));
	}
}

int
hook_run(const char *role, const char *path, const struct words *environment, usec_t limit,
	struct error *e)
{
	int output = memfd_create(role, MFD_CLOEXEC), rc = 0;
	char *command[] = { (char *)path, NULL };
	pid_t child = output == -1 ? -1 : program_detach(command, environment->word, output);
	struct buf why = { 0 };

	if (child == -1)
		rc = error_sys(e, "%s %s", role, path);
	else
		await(child, limit, &why);
	if (why.length > 0) {
		add_last_line(&why, output);
		rc = error_set(e, "%s %s", role, why.data);
	}
	close_quietly(output);
	buf_free(&why);
	return rc;
}
