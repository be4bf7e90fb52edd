/*
 * Waking those who wait. A bell is a FIFO that carries nothing: opening and closing it
 * hangs up on all its readers at once. Unlike inotify, that has no limit of 128 to a
 * user, and takes no time to close. A bell is only a hint, and is heard on one host.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "spool/private.h"

/* In case a writer was killed before it rang. */
#define LOCAL_LOOK (5 * SECOND)
#define LOCAL_LOOK_FOR_END (20 * SECOND)
/* With no bell to hear, the wait is a share of the time since the last news. */
#define REMOTE_LOOK_LEAST (5 * MILLISECOND)
#define REMOTE_LOOK_MOST SECOND

struct bell_path {
	char text[24];
};

static struct bell_path
bell_path(enum bell bell, uint32_t job)
{
	struct bell_path path;

	if (bell == BELL_END)
		snprintf(path.text, sizeof path.text, "bells/%u", job % END_BELLS);
	else
		snprintf(path.text, sizeof path.text, "bells/%s",
			bell == BELL_JOURNAL ? "journal" : "status");
	return path;
}

static int
bell_make(int spool, enum bell bell, uint32_t job)
{
	struct bell_path path = bell_path(bell, job);

	if (mkfifoat(spool, path.text, 0644) == -1 && errno != EEXIST)
		return -1;
	return fchmodat(spool, path.text, 0644, 0);
}

int
bells_make(int spool, struct error *e)
{
	int rc = bell_make(spool, BELL_JOURNAL, 0) | bell_make(spool, BELL_STATUS, 0);

	for (uint32_t job = 0; rc == 0 && job < END_BELLS; job++)
		rc = bell_make(spool, BELL_END, job);
	return rc == -1 ? error_sys(e, "make a FIFO in bells") : 0;
}

static void
bell_ring(const struct spool *spool, enum bell bell, uint32_t job)
{
	int saved = errno;

	close_quietly(
		openat(spool->dir, bell_path(bell, job).text, O_WRONLY | O_NONBLOCK | O_CLOEXEC));
	errno = saved;
}

void
spool_ring(struct spool *spool, enum bell bell)
{
	bell_ring(spool, bell, spool->awaited);
}

void
bells_note(struct own_append *own, const struct state *state, const struct record *record)
{
	const struct run *run = record->run != 0 ? run_find(state, record->run) : NULL;
	const struct node *node = node_find(state, record->node);

	if (record->type == RECORD_CANCEL || record->type == RECORD_ABORT)
		own->ends[record->job % END_BELLS] = true;
	else if (run != NULL && (record->type == RECORD_END || run->state == JOB_RELEASING))
		own->ends[state_job(state, run->job)->id % END_BELLS] = true;
	else if (node != NULL && (record->type == RECORD_HELLO || record->type == RECORD_LOSE))
		EACH_SHARE_ON (share, state, node)
			own->ends[state_job(state, state_run(state, share->run)->job)->id %
				END_BELLS] = true;
}

void
bells_ring(struct spool *spool, const struct own_append *own)
{
	bell_ring(spool, BELL_JOURNAL, 0);
	for (uint32_t job = 0; job < END_BELLS; job++)
		if (own->ends[job])
			bell_ring(spool, BELL_END, job);
}

/* A FIFO stays hung up for those who heard it, so it is opened anew after each ring. */
static void
bell_listen(struct spool *spool, size_t index)
{
	struct bell_path path = bell_path(1 << index, spool->awaited);
	int fd = openat(spool->dir, path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd == -1 && errno == ENOENT && geteuid() == spool->owner &&
		bell_make(spool->dir, 1 << index, spool->awaited) == 0)
		fd = openat(spool->dir, path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close_quietly(spool->bells[index]);
	spool->bells[index] = fd;
	spool->listening |= 1 << index;
}

int
spool_wait(struct spool *spool, int bells, struct pollfd *fds, size_t count, usec_t timeout,
	const sigset_t *mask)
{
	struct pollfd *all = xcalloc(count + COUNT(spool->bells), sizeof *all),
		      *heard = all + count;
	usec_t look = bells == 0 ? FOREVER : bells == BELL_END ? LOCAL_LOOK_FOR_END : LOCAL_LOOK;
	usec_t quiet = clock_steady() - spool->last_news;
	struct timespec span;
	int ready, saved;

	if (spool->awaited != spool->listening_for)
		spool->listening &= ~BELL_END;
	spool->listening_for = spool->awaited;
	for (size_t i = 0; i < COUNT(spool->bells); i++) {
		bool wanted = bells & 1 << i;

		if (wanted && !(spool->listening & 1 << i)) {
			bell_listen(spool, i);
			timeout = 0;
		}
		heard[i] = (struct pollfd){ wanted ? spool->bells[i] : -1, 0, 0 };
		if (wanted && (spool->remote || spool->bells[i] == -1))
			look = MAX(REMOTE_LOOK_LEAST, MIN(quiet / 8, REMOTE_LOOK_MOST));
	}
	for (size_t i = 0; i < count; i++)
		all[i] = fds[i];
	span = timespec_of(MIN(MIN(timeout, look), DAY));
	ready = ppoll(all, count + COUNT(spool->bells), &span, mask);
	saved = errno;
	for (size_t i = 0; i < count; i++)
		fds[i].revents = all[i].revents;
	for (size_t i = 0; ready > 0 && i < COUNT(spool->bells); i++) {
		if (heard[i].revents != 0) {
			bell_listen(spool, i);
			ready--;
		}
	}
	free(all);
	errno = saved;
	return ready;
}

int
spool_await(struct spool *spool, usec_t timeout, struct error *e)
{
	spool_wait(spool, BELL_JOURNAL, NULL, 0, timeout, NULL);
	return spool_sync(spool, e);
}
