#include <sys/wait.h>

#include "base/program.h"
#include "base/units.h"
#include "site/local.h"
#include "spool/lease.h"

#define NO_SCHEDULER "no-sched"
#define START_PATIENCE MINUTE
#define STOP_PATIENCE (10 * SECOND)
#define GLANCE (2 * MILLISECOND)

static void
add_daemon(struct local *local, const char *directory, const char *node, bool wanted)
{
	struct pool *pool = &local->pool;
	const char *lease =
		node != NULL ? pool_printf(pool, NODE_LEASE_PREFIX "%s", node) : SCHEDULER_LEASE;
	pid_t pid = lease_holder(local->host_dir, lease);

	if (wanted || pid != 0 || node == NULL)
		*PUSH(local->daemons, local->count) =
			(struct local_daemon){ .node = text_after(lease, NODE_LEASE_PREFIX),
				.lease = lease,
				.log = pool_printf(pool, "%s/log.%s", directory, lease),
				.wanted = wanted,
				.pid = pid };
}

int
local_open(struct local *local, struct spool *spool, struct error *e)
{
	const struct state *state = &spool->state;
	struct buf path = { 0 };
	const char *directory;

	*local = (struct local){ spool, .host_dir = conf_host_dir(&spool->conf, &path, e) };
	directory = buf_keep(&path, &local->pool);
	if (local->host_dir == -1)
		return -1;
	if (spool->shared)
		return error_set(e, "%s is a shared spool, not a personal cluster; see creel-check",
			spool->conf.spool);
	add_daemon(local, directory, NULL, faccessat(local->host_dir, NO_SCHEDULER, F_OK, 0) == -1);
	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (!state_node(state, i)->alps)
			add_daemon(local, directory, node_name(state, i),
				state_node(state, i)->configured);
	return 0;
}

enum local_state
local_daemon_state(const struct local_daemon *daemon)
{
	if (daemon->pid == 0)
		return LOCAL_STOPPED;
	return process_stopped(daemon->pid) ? LOCAL_SUSPENDED : LOCAL_RUNNING;
}

int
local_check(const struct local *local, struct error *e)
{
	for (size_t i = 0; i < local->count; i++)
		if (local->daemons[i].wanted &&
			local_daemon_state(&local->daemons[i]) != LOCAL_RUNNING)
			return error_set(
				e, "not everything is running; 'creel-local start' mends that");
	return 0;
}

static const struct node *
node_of(const struct local *local, const struct local_daemon *daemon)
{
	return daemon->node != NULL ? node_find(&local->spool->state, daemon->node) : NULL;
}

/* The daemons leave the working directory, so no path that they inherit may depend on it. */
static void
anchor_environment(const struct conf *conf)
{
	const char *named = getenv("CREEL_CONF");
	char *path = !empty(named) && *named != '/' ? realpath(named, NULL) : NULL;

	setenv("CREEL_SPOOL", conf->spool, 1);
	if (path != NULL)
		setenv("CREEL_CONF", path, 1);
	free(path);
}

static int
spawn(struct local *local, struct local_daemon *daemon, struct error *e)
{
	const struct node *node = node_of(local, daemon);
	char *argv[] = { program_path(&local->pool, node != NULL ? "creel-noded" : "creel-sched"),
		node != NULL ? "--node" : "--watch", (char *)daemon->node, NULL };
	int log = open(daemon->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	if (log == -1)
		return error_sys(e, "%s", daemon->log);
	daemon->hello = node != NULL ? node->hello : 0;
	daemon->child = program_detach(argv, environ, log);
	close_quietly(log);
	return daemon->child == -1 ? error_sys(e, "run %s", argv[0]) : 0;
}

static int
explain_failure(const struct local_daemon *daemon, const char *what, struct error *e)
{
	struct buf log = { 0 };
	struct pool pool = { 0 };
	struct words lines;

	file_read(AT_FDCWD, daemon->log, 16 * MIB, &log, e);
	lines = words_split(&pool, buf_text(&log), "\n");
	error_write(e, lines.count > 0 ? lines.word[lines.count - 1] : "", "%s%s %s (see %s)",
		daemon->node != NULL ? "the daemon of " : "the scheduler", daemon->node ?: "", what,
		daemon->log);
	pool_free(&pool);
	buf_free(&log);
	return -1;
}

/* Returns 1 once the daemon takes work, or has left that to one on another host. */
static int
ready(struct local *local, struct local_daemon *daemon, struct error *e)
{
	const struct node *node = node_of(local, daemon);
	int status;

	daemon->pid = lease_holder(local->host_dir, daemon->lease);
	if (daemon->child != 0 && waitpid(daemon->child, &status, WNOHANG) > 0) {
		if (status != 0)
			return explain_failure(daemon, "did not start", e);
		daemon->child = 0;
		daemon->hello = 0;
		return daemon->pid == 0;
	}
	/* One that had just been killed may still have held its lock at first sight. */
	if (daemon->pid == 0)
		return daemon->child == 0 ? spawn(local, daemon, e) : 0;
	return node == NULL || (node->up && node->hello != daemon->hello);
}

static int
await_ready(struct local *local, struct local_daemon *daemon, struct error *e)
{
	usec_t deadline = clock_steady() + START_PATIENCE;
	int rc;

	while ((rc = ready(local, daemon, e)) == 0 && (rc = spool_sync(local->spool, e)) != -1) {
		if (clock_steady() > deadline)
			return explain_failure(daemon, "is not ready after a minute", e);
		if (rc == 0)
			clock_sleep(GLANCE);
	}
	return rc;
}

static void
ask_to_end(const struct local_daemon *daemon)
{
	if (daemon->pid != 0 && kill(daemon->pid, SIGTERM) == 0)
		kill(daemon->pid, SIGCONT);
}

/* The choice is kept, so that local_check does not miss a scheduler that was declined. */
static int
want_scheduler(struct local *local, bool wanted, struct error *e)
{
	local->daemons[0].wanted = wanted;
	if (!wanted)
		return file_replace(
			local->host_dir, NO_SCHEDULER, &(struct buf){ 0 }, 0600, false, e);
	unlinkat(local->host_dir, NO_SCHEDULER, 0);
	return 0;
}

int
local_start(struct local *local, bool scheduler, struct error *e)
{
	const struct state *state = &local->spool->state;

	if (local->count - 1 > LOCAL_NODES_MAX)
		return error_set(e, "%zu nodes are more than the limit of %d on one machine",
			local->count - 1, LOCAL_NODES_MAX);
	if (want_scheduler(local, scheduler, e) == -1)
		return -1;
	anchor_environment(&local->spool->conf);
	for (size_t i = 0; i < local->count; i++) {
		struct local_daemon *daemon = &local->daemons[i];
		const struct node *node = node_of(local, daemon);

		if (node != NULL && !daemon->wanted && node->first_share == 0)
			ask_to_end(daemon);
		else if (daemon->pid != 0)
			kill(daemon->pid, SIGCONT);
		else if (daemon->wanted && spawn(local, daemon, e) == -1)
			return -1;
	}
	for (size_t i = 0; i < local->count; i++)
		if (local->daemons[i].wanted && await_ready(local, &local->daemons[i], e) == -1)
			return -1;
	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (state_node(state, i)->configured) {
			local->nodes++;
			local->cores += state_node(state, i)->has.cores;
		}
	return 0;
}

/* A daemon that died earlier counts too, if it ever ran here. */
static int
mark_down(struct local *local, struct error *e)
{
	struct record *records = NULL;
	size_t count = 0;
	int rc = spool_sync(local->spool, e);

	for (size_t i = 0; i < local->count; i++) {
		const struct local_daemon *daemon = &local->daemons[i];
		const struct node *node = node_of(local, daemon);

		if (node != NULL && node->up &&
			faccessat(local->host_dir, daemon->lease, F_OK, 0) == 0)
			*PUSH(records, count) = (struct record){ .type = RECORD_DOWN,
				.node = daemon->node,
				.cites = node->hello,
				.reason = "stopped by creel-local" };
	}
	if (rc != -1 && count > 0)
		rc = spool_append(local->spool, records, count, NULL, e);
	free(records);
	return rc == -1 ? -1 : 0;
}

int
local_stop(struct local *local, struct error *e)
{
	usec_t deadline = clock_steady() + STOP_PATIENCE;

	for (size_t i = 0; i < local->count; i++)
		ask_to_end(&local->daemons[i]);
	for (size_t i = 0; i < local->count; i++) {
		const struct local_daemon *daemon = &local->daemons[i];

		while (daemon->pid != 0 &&
			lease_holder(local->host_dir, daemon->lease) == daemon->pid) {
			if (clock_steady() > deadline + STOP_PATIENCE)
				return error_set(e, "process %d does not end, even when killed",
					daemon->pid);
			if (clock_steady() > deadline)
				kill(daemon->pid, SIGKILL);
			clock_sleep(GLANCE);
		}
	}
	return mark_down(local, e);
}

void
local_close(struct local *local)
{
	close_quietly(local->host_dir);
	free(local->daemons);
	pool_free(&local->pool);
}
