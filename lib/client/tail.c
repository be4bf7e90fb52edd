#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "client/tail.h"
#include "client/target.h"
#include "spool/output.h"

/* The file may be written on another host, where no notification comes from. */
#define LOOK_INTERVAL (200 * MILLISECOND)

static int
find_path(const struct spool *spool, const struct target *target, bool error_stream,
	struct buf *path, struct error *e)
{
	const struct state *state = &spool->state;
	const struct job *job = target->job;
	struct pool pool = { 0 };
	struct body body;
	int rc;

	if (job->uid != getuid())
		return error_set(e, "job %u is another user's, and its output is private", job->id);
	rc = body_read(spool->dir, state_text(state, job->body), job->uid, target->id.task, &body,
		&pool, e);
	if (rc == 0)
		buf_puts(
			path, output_path(&pool, state, job, target->id.task, &body, error_stream));
	pool_free(&pool);
	return rc;
}

/* Opens the file afresh each time, which is what makes NFS show another host's writes. */
static int
copy_new(const char *path, off_t *offset, int to, struct error *e)
{
	int from = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), rc = 0;
	char bytes[64 * KIB];
	struct stat status;
	ssize_t length;

	if (from == -1 || fstat(from, &status) == -1)
		rc = error_sys(e, "%s", path);
	else if (!S_ISREG(status.st_mode))
		rc = (errno = EINVAL,
			error_set(e, "the output goes to %s, which keeps none", path));
	else if (status.st_size < *offset)
		*offset = 0;
	while (rc == 0 && (length = pread(from, bytes, sizeof bytes, *offset)) != 0) {
		if (length == -1 || write_all(to, bytes, length) == -1)
			rc = error_sys(e, "copy %s", path);
		*offset += length;
	}
	close_quietly(from);
	return rc;
}

int
await_for_reader(struct spool *spool, int fd, usec_t timeout, struct error *e)
{
	struct pollfd reader = { .fd = fd };

	spool_wait(spool, BELL_JOURNAL, &reader, 1, timeout, NULL);
	if (reader.revents == 0)
		return spool_sync(spool, e);
	raise(SIGPIPE);
	return error_set(e, "nothing reads the output any more");
}

static int
copy_until_over(struct spool *spool, struct job_id id, const char *path, bool follow, int fd,
	struct error *e)
{
	struct target target;
	off_t offset = 0;

	while (target_find(&spool->state, id, &target, e) == 0) {
		enum job_state state = target_state(&spool->state, &target);
		bool last = !follow || job_state_final(state);
		bool begun = target.run != NULL && target.run->claimed;

		if (last && !begun)
			return error_set(e, "job %s has not run: its state is %s", id_text(id).text,
				job_state_name(state));
		if (begun && offset == 0)
			path_refresh(path);
		if (begun && copy_new(path, &offset, fd, e) == -1 && (last || errno != ENOENT))
			return -1;
		if (last)
			return 0;
		if (await_for_reader(spool, fd, begun ? LOOK_INTERVAL : FOREVER, e) == -1)
			break;
	}
	return -1;
}

int
output_copy(struct spool *spool, struct job_id id, bool error_stream, bool follow, int fd,
	struct error *e)
{
	struct buf path = { 0 };
	struct target target;
	int rc;

	if (task_find(&spool->state, id, &target, e) == -1 ||
		find_path(spool, &target, error_stream, &path, e) == -1)
		return -1;
	rc = copy_until_over(spool, id, buf_text(&path), follow, fd, e);
	buf_free(&path);
	return rc;
}
