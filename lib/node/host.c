#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "node/cgroup.h"
#include "node/host.h"
#include "spool/lease.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define INCARNATION "incarnation"
#define TOKEN "token"
#define LOGBOOKS "runs.%s"

enum { INCARNATION_MAX = 512 };

/* A symbolic link appears whole, and replaces nothing: so all daemons agree, however they race. */
static int
token_share(int dir, struct token *token, struct error *e)
{
	*token = (struct token){ "" };
	if ((symlinkat(token_new().text, dir, TOKEN) == -1 && errno != EEXIST) ||
		readlinkat(dir, TOKEN, token->text, sizeof token->text - 1) == -1)
		return error_sys(e, "%s", TOKEN);
	return 0;
}

static int
take_incarnation(struct host *host, struct error *e)
{
	struct buf text = { 0 };
	struct token token;
	int rc = token_share(host->dir, &token, e);

	if (rc == 0 && (rc = file_read(AT_FDCWD, BOOT_ID, 256, &text, e)) == 0) {
		buf_resize(&text, strcspn(buf_text(&text), "\n"));
		buf_join(&text, '/', token.text);
		rc = file_replace(host->dir, INCARNATION, &text, 0600, false, e);
	}
	if (rc == 0 &&
		((host->current = openat(host->dir, INCARNATION, O_RDONLY | O_CLOEXEC)) == -1 ||
			lock_take(host->current, F_RDLCK) == -1))
		rc = error_sys(e, "%s", INCARNATION);
	host->incarnation = buf_keep(&text, &host->pool);
	return rc;
}

static int
choose_tmp(struct host *host, const struct conf *conf, struct error *e)
{
	const char *wanted = conf->tmp_dir != NULL ? conf->tmp_dir : getenv("TMPDIR");
	char path[PATH_MAX];

	wanted = empty(wanted) ? "/tmp" : wanted;
	if (realpath(wanted, path) == NULL || access(path, W_OK | X_OK) == -1)
		return error_sys(e, "jobs cannot have their TMPDIR in %s", wanted);
	host->tmp = pool_strdup(&host->pool, path);
	return 0;
}

int
host_open(struct host *host, const struct spool *spool, struct error *e)
{
	struct buf path = { 0 };
	int parent = spool_host_dir(spool, &path, e);
	const char *name = pool_printf(&host->pool, LOGBOOKS, host->node);
	const char *whole = path_join(&host->pool, buf_text(&path), name);

	buf_free(&path);
	host->conf = &spool->conf;
	host->shared = spool->shared;
	host->rsh = program_path(&host->pool, "creel-rsh");
	host->dir = host->current = -1;
	if (parent == -1)
		return -1;
	if (mkdirat(parent, name, 0700) == 0 || errno == EEXIST)
		host->dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	close_quietly(parent);
	if (host->dir == -1)
		return error_sys(e, "%s", whole);
	/* systemd-tmpfiles leaves a locked directory alone. */
	flock(host->dir, LOCK_SH | LOCK_NB);
	if (take_incarnation(host, e) == -1)
		return error_wrap(e, "%s", whole);
	host->cgroup = spool->conf.no_cgroups ? NULL : cgroup_base(&host->pool);
	return choose_tmp(host, &spool->conf, e);
}

void
host_close(struct host *host)
{
	close_quietly(host->dir);
	close_quietly(host->current);
	host->dir = host->current = -1;
	pool_free(&host->pool);
}

bool
host_current(const struct host *host)
{
	struct stat file;

	return fstat(host->current, &file) == 0 && file.st_nlink > 0;
}

bool
host_serves(const struct spool *spool, uint32_t node)
{
	const struct state *state = &spool->state;
	char *path = xasprintf(LOGBOOKS "/" INCARNATION, node_name(state, node));
	struct buf known = { 0 };
	struct error unseen;
	int dir = spool->shared ? -1 : spool_host_dir(spool, NULL, &unseen);
	pid_t daemon = dir == -1 ? 0 : lease_holder(dir, path);
	bool serves = daemon != 0 && file_read(dir, path, INCARNATION_MAX, &known, &unseen) == 0 &&
		same(buf_text(&known), state_text(state, state_node(state, node)->boot)) &&
		!process_stopped(daemon);

	close_quietly(dir);
	buf_free(&known);
	free(path);
	return serves;
}

bool
host_outlived(const struct host *host, const char *incarnation)
{
	return incarnation != NULL && !same(incarnation, host->incarnation);
}

bool
host_crowded(const struct host *host, const struct state *state)
{
	size_t length = strcspn(host->incarnation, "/") + 1;

	for (uint32_t i = 0; i < state_node_count(state); i++) {
		const struct node *node = state_node(state, i);

		if (node->up && node->configured &&
			strncmp(state_text(state, node->boot), host->incarnation, length) == 0 &&
			!same(node_name(state, i), host->node))
			return true;
	}
	return false;
}

/* To go on as the wrong user would be worse than to die. */
static void
act_as(const struct spool *spool, uid_t user)
{
	if (spool->owner != 0 && getuid() == 0 && seteuid(user) == -1)
		abort();
}

void
act_on_host(const struct spool *spool)
{
	act_as(spool, 0);
}

void
act_on_spool(const struct spool *spool)
{
	act_as(spool, spool->owner);
}

int
host_detach(const struct host *host, int keep, const char *name)
{
	enum { KEPT = STDERR_FILENO + 1 };
	int null;

	setsid();
	if (keep != -1 && keep != KEPT)
		dup3(keep, KEPT, O_CLOEXEC);
	close_range(keep != -1 ? KEPT + 1 : KEPT, ~0U, 0);
	null = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close_quietly(null);
	if (chdir("/") == -1)
		abort();
	prctl(PR_SET_NAME, name);
	setrlimit(RLIMIT_NOFILE, &host->files);
	host_retitle(host, "%s", name);
	return KEPT;
}

void
host_retitle(const struct host *host, const char *format, ...)
{
	va_list args;

	memset(host->title.text, 0, host->title.room);
	va_start(args, format);
	vsnprintf(host->title.text, host->title.room, format, args);
	va_end(args);
}
