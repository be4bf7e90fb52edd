#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/directory.h"
#include "base/units.h"
#include "node/heading.h"
#include "node/orders.h"
#include "node/scratch.h"
#include "node/tree.h"

static struct short_text
logbook_name(const struct tenancy *tenancy)
{
	struct short_text name;

	snprintf(
		name.text, sizeof name.text, "%" PRIu64 ".%" PRIu64, tenancy->run, tenancy->joined);
	return name;
}

static int
open_logbook(const struct tenancy *tenancy, const struct host *host, int flags)
{
	return openat(
		host->dir, logbook_name(tenancy).text, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0600);
}

static int
reread(struct tenancy *tenancy, const struct host *host)
{
	int fd = open_logbook(tenancy, host, 0);
	int rc = fd == -1 ? -1 : logbook_read(&tenancy->book, fd);

	close_quietly(fd);
	return rc;
}

static int
tenancy_compare(const void *left, const void *right)
{
	const struct tenancy *a = left, *b = right;

	return compare_u64(&a->run, &b->run) ?: compare_u64(&a->joined, &b->joined);
}

static struct tenancy *
add_tenancy(struct tenancies *tenancies, uint64_t run, uint64_t joined)
{
	struct tenancy new = { .run = run, .joined = joined, .pidfd = -1 };
	struct tenancy *at = PUSH(tenancies->all, tenancies->count);

	for (; at > tenancies->all && tenancy_compare(&new, at - 1) < 0; at--)
		*at = at[-1];
	*at = new;
	return at;
}

static void
drop_tenancy(struct tenancies *tenancies, struct tenancy *tenancy)
{
	close_quietly(tenancy->pidfd);
	hand_dismiss(&tenancy->hand);
	logbook_free(&tenancy->book);
	memmove(tenancy, tenancy + 1,
		(tenancies->all + --tenancies->count - tenancy) * sizeof *tenancy);
}

static void
forget(struct tenancies *tenancies, struct tenancy *tenancy, const struct host *host)
{
	const struct membership *left = &tenancy->book.membership;

	if (tenancy->arrived != 0 && left->found > tenancies->membership.found) {
		free((char *)tenancies->membership.groups);
		tenancies->membership =
			(struct membership){ left->uid, left->found, xstrdup(left->groups) };
	}
	unlinkat(host->dir, logbook_name(tenancy).text, 0);
	drop_tenancy(tenancies, tenancy);
}

int
tenancies_load(struct tenancies *tenancies, const struct host *host, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	int rc = directory_list(host->dir, ".", &names, &pool, e);

	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		const char *at = names.word[i];
		struct tenancy *tenancy;
		uint64_t run, joined;

		if (!digits_scan(&at, &run) || *at++ != '.' || !digits_scan(&at, &joined))
			continue;
		tenancy = add_tenancy(tenancies, run, joined);
		if (reread(tenancy, host) == -1)
			rc = error_sys(e, "logbook %s", names.word[i]);
		else if (!tenancy->book.headed)
			forget(tenancies, tenancy, host);
	}
	pool_free(&pool);
	return rc;
}

void
tenancies_free(struct tenancies *tenancies)
{
	while (tenancies->count > 0)
		drop_tenancy(tenancies, &tenancies->all[tenancies->count - 1]);
	crew_free(&tenancies->crew);
	free((char *)tenancies->membership.groups);
	free(tenancies->all);
	*tenancies = (struct tenancies){ 0 };
}

struct tenancy *
tenancy_of(const struct tenancies *tenancies, const struct state *state, const struct share *share)
{
	struct tenancy wanted; /* too large to clear for each search */

	wanted.run = state_run(state, share->run)->id;
	wanted.joined = share->joined;
	return tenancies->count == 0 ? NULL
				     : bsearch(&wanted, tenancies->all, tenancies->count,
					       sizeof wanted, tenancy_compare);
}

/* The daemon is a subreaper too, and so can give the true status of a command left to it. */
static void
bury_orphan(struct tenancy *tenancy, const struct host *host, const siginfo_t *end)
{
	int fd = open_logbook(tenancy, host, 0);
	struct rusage used = { 0 };
	siginfo_t again;

	/* The system call, unlike the function, gives the usage without reaping. */
	syscall(SYS_waitid, P_PID, end->si_pid, &again, WEXITED | WNOWAIT, &used);
	entry_write(fd,
		(struct entry){ ENTRY_EXITED,
			.value = { wait_status_of(end), clock_now(), rusage_cpu_time(&used),
				used.ru_maxrss * KIB } });
	logbook_read(&tenancy->book, fd);
	close_quietly(fd);
	if (tenancy->hand.pid != 0)
		kill(tenancy->hand.pid, SIGCHLD);
}

void
tenancies_bury(struct tenancies *tenancies, const struct host *host, const siginfo_t *end)
{
	if (crew_bury(&tenancies->crew, end->si_pid))
		return;
	for (size_t i = 0; i < tenancies->count; i++) {
		struct tenancy *tenancy = &tenancies->all[i];

		if (tenancy->book.command == 0 && logbook_runs_command(&tenancy->book))
			reread(tenancy, host);
		if (tenancy->book.command == end->si_pid && !tenancy->book.exited &&
			!host_outlived(host, tenancy->book.incarnation))
			bury_orphan(tenancy, host, end);
	}
}

/* Writes the orders, and whatever else is due. fd is the logbook, or -1. */
static void
instruct(struct tenancy *tenancy, const struct host *host, const struct spool *spool, int fd,
	struct buf *orders)
{
	const struct state *state = &spool->state;
	const struct run *run = tenancy->share ? state_run(state, tenancy->share->run) : NULL;
	uint64_t size = run != NULL ? run_size_mark(state, run) : 1;
	struct logbook *book = &tenancy->book;
	struct error removed;
	int opened = -1;

	orders_due(orders, tenancy, host, spool);
	tenancy->behind = false;
	if (orders->length == 0)
		return;
	/* The job may have deleted its own node file, which is then its own affair. */
	if (book->headed && !book->ending && run != NULL && size != tenancy->size &&
		!host_outlived(host, book->incarnation))
		scratch_update(book->scratch, state, run, &removed);
	if (fd == -1)
		fd = opened = open_logbook(tenancy, host, 0);
	tenancy->behind = fd == -1 || write_all(fd, orders->data, orders->length) == -1;
	if (fd != -1)
		logbook_read(book, fd);
	if (!tenancy->behind) {
		tenancy->size = size;
		tenancy->decided = false;
	}
	if (tenancy->hand.pid != 0 || (tenancy->pidfd != -1 && book->shepherd > 0))
		kill(tenancy->hand.pid != 0 ? tenancy->hand.pid : book->shepherd, SIGCHLD);
	close_quietly(opened);
	buf_free(orders);
}

/* The node cannot take the run, and no shepherd has ever seen it. */
static void
turn_away(struct logbook *book, const struct error *why, bool drain)
{
	logbook_fold(book,
		(struct entry){ ENTRY_STOP, .value = { book->each_node ? JOB_FAILED : JOB_QUEUED },
			.text = why->text });
	if (drain)
		logbook_fold(book, (struct entry){ ENTRY_DRAIN, .text = why->text });
	logbook_fold(book, (struct entry){ ENTRY_DONE, .value = { clock_now() } });
}

/* fd is the logbook, locked. */
static void
give_shepherd(struct tenancy *tenancy, struct crew *crew, const struct host *host,
	struct spool *spool, int fd)
{
	const struct state *state = &spool->state;
	struct logbook *book = &tenancy->book;
	struct error e;

	/* A daemon that was stopped, replaced and then continued has an old state. */
	if (!host_current(host))
		return;
	tenancy->next_start = clock_steady() + MIN(tenancy->starts, 100) * TENANCY_RETRY;
	tenancy->starts++;
	if ((tenancy->hand = crew_take(crew, host, spool, book->uid)).pid == 0)
		return;
	if (book->shepherds == 0 && !book->ending && tenancy->share != NULL &&
		scratch_create(book->scratch, tenancy->hand.spare, state,
			state_run(state, tenancy->share->run), &e) == -1) {
		turn_away(book, &e, errno != EEXIST);
		hand_dismiss(&tenancy->hand);
	} else {
		hand_assign(&tenancy->hand, fd);
	}
}

void
tenancy_admit(struct tenancies *tenancies, const struct host *host, struct spool *spool,
	const struct share *share)
{
	const struct state *state = &spool->state;
	const struct run *run = state_run(state, share->run);
	const struct job *job = state_job(state, run->job);
	const struct membership *known = &tenancies->membership;
	struct tenancy *tenancy = add_tenancy(tenancies, run->id, share->joined);
	int fd = open_logbook(tenancy, host, O_CREAT | O_EXCL);
	struct buf orders = { 0 };
	struct error e;

	tenancy->arrived = clock_steady();
	tenancy->held = true;
	tenancy->share = share;
	/* Turning it away takes these, even if no heading can be written. */
	tenancy->book.leads = share_leads(state, share);
	tenancy->book.each_node = job->each_node;
	if (fd != -1 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
		heading_format(&orders, host, state, share);
		if (known->groups != NULL && known->uid == job->uid)
			ENTRY(&orders, ENTRY_MEMBER, .value = { known->found },
				.text = known->groups);
		instruct(tenancy, host, spool, fd, &orders);
	}
	if (tenancy->book.headed && !tenancy->behind) {
		give_shepherd(tenancy, &tenancies->crew, host, spool, fd);
	} else if (host_current(host)) {
		error_write(&e, error_errno(), "cannot write to the state directory");
		turn_away(&tenancy->book, &e, true);
	}
	close_quietly(fd);
}

/* For a tenancy with no known shepherd: finds that it is over, finds one, or starts one. */
static void
attend(struct tenancy *tenancy, struct crew *crew, const struct host *host, struct spool *spool)
{
	int fd = open_logbook(tenancy, host, 0);
	bool vacant = fd != -1 && flock(fd, LOCK_EX | LOCK_NB) == 0;
	struct logbook *book = &tenancy->book;
	struct buf orders = { 0 };

	if (fd == -1 && errno == ENOENT) {
		logbook_fold(book,
			(struct entry){
				ENTRY_STOP, .value = { JOB_LOST }, .text = LOGBOOK_DELETED });
		logbook_fold(book, (struct entry){ ENTRY_DONE, .value = { clock_now() } });
	} else if (fd != -1 && logbook_read(book, fd) == 0 && !book->done) {
		if (!vacant && clock_steady() >= tenancy->next_start) {
			tenancy->pidfd = syscall(SYS_pidfd_open, book->shepherd, 0);
			tenancy->next_start = clock_steady() + TENANCY_RETRY;
		}
		instruct(tenancy, host, spool, fd, &orders);
		if (vacant && !tenancy->behind && clock_steady() >= tenancy->next_start)
			give_shepherd(tenancy, crew, host, spool, fd);
	}
	close_quietly(fd);
}

bool
tenancies_have_strays(const struct tenancies *tenancies, const struct host *host)
{
	for (size_t i = 0; i < tenancies->count; i++) {
		const struct tenancy *tenancy = &tenancies->all[i];

		if (!tenancy->book.done &&
			(!tenancy->held || host_outlived(host, tenancy->book.incarnation)))
			return true;
	}
	return false;
}

void
tenancies_match(struct tenancies *tenancies, const struct state *state, const struct node *node)
{
	for (size_t i = 0; i < tenancies->count; i++) {
		tenancies->all[i].share = NULL;
		tenancies->all[i].held = false;
	}
	EACH_SHARE_ON (share, state, node) {
		struct tenancy *tenancy = tenancy_of(tenancies, state, share);

		if (tenancy != NULL)
			tenancy->held = true;
		if (tenancy != NULL && !share->leaving)
			tenancy->share = share;
	}
}

int
tenancy_watch(const struct tenancy *tenancy)
{
	return tenancy->hand.pid != 0 ? tenancy->hand.line : tenancy->pidfd;
}

void
tenancy_unattended(struct tenancies *tenancies, struct tenancy *tenancy)
{
	if (tenancy->hand.pid != 0)
		crew_return(&tenancies->crew, &tenancy->hand, &tenancy->book);
	close_quietly(tenancy->pidfd);
	tenancy->pidfd = -1;
}

/* Whether its shepherd may have news short of its end. */
static bool
awaited(const struct logbook *book)
{
	return book->shares_taken < book->shares || book->ending ||
		(book->each_node && !book->exited);
}

usec_t
tenancies_tend(struct tenancies *tenancies, const struct host *host, struct spool *spool)
{
	usec_t again = FOREVER;

	for (size_t i = tenancies->count; i-- > 0;) {
		struct tenancy *tenancy = &tenancies->all[i];
		struct logbook *book = &tenancy->book;
		struct buf orders = { 0 };

		if (book->done) {
			if (!tenancy->held && (book->drain == NULL || tenancy->drained))
				forget(tenancies, tenancy, host);
			continue;
		}
		if (tenancy_watch(tenancy) == -1) {
			attend(tenancy, &tenancies->crew, host, spool);
		} else {
			if (tenancies->poked && awaited(book))
				reread(tenancy, host);
			instruct(tenancy, host, spool, -1, &orders);
		}
		if (book->done ? !tenancy->held : tenancy->behind || tenancy_watch(tenancy) == -1)
			again = clock_steady() + TENANCY_RETRY;
	}
	tenancies->poked = false;
	return again;
}
