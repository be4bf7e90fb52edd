#include <grp.h>
#include <limits.h>
#include <linux/keyctl.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/units.h"
#include "node/identity.h"

/* Asking the name service costs more than a short job does. */
#define MEMBERSHIP_LASTS SECOND

/* What a login gets on most systems, except that MPI's fabrics need to lock memory. */
static const struct {
	int resource;
	struct rlimit limit;
} usual_limits[] = {
	{ RLIMIT_AS, { RLIM_INFINITY, RLIM_INFINITY } },
	{ RLIMIT_CORE, { 0, RLIM_INFINITY } },
	{ RLIMIT_CPU, { RLIM_INFINITY, RLIM_INFINITY } },
	{ RLIMIT_DATA, { RLIM_INFINITY, RLIM_INFINITY } },
	{ RLIMIT_FSIZE, { RLIM_INFINITY, RLIM_INFINITY } },
	{ RLIMIT_MEMLOCK, { RLIM_INFINITY, RLIM_INFINITY } },
	{ RLIMIT_MSGQUEUE, { 800 * KIB, 800 * KIB } },
	{ RLIMIT_NICE, { 0, 0 } },
	{ RLIMIT_NOFILE, { 1024, 524288 } },
	{ RLIMIT_RTPRIO, { 0, 0 } },
	{ RLIMIT_RTTIME, { RLIM_INFINITY, RLIM_INFINITY } },
	{ RLIMIT_STACK, { 8 * MIB, RLIM_INFINITY } },
};

/* In a container, even root may be unable to raise a hard limit. */
static void
set_limit(int resource, struct rlimit limit)
{
	struct rlimit own;

	if (setrlimit(resource, &limit) == -1 && getrlimit(resource, &own) == 0) {
		own.rlim_cur = MIN(limit.rlim_cur, own.rlim_max);
		setrlimit(resource, &own);
	}
}

/* The kernel's own default for processes and pending signals follows from the memory. */
static void
reset_counts(void)
{
	struct buf text = { 0 };
	struct error unread;

	if (file_read(AT_FDCWD, "/proc/sys/kernel/threads-max", 64, &text, &unread) == 0) {
		rlim_t most = strtoull(buf_text(&text), NULL, 10) / 2;

		set_limit(RLIMIT_NPROC, (struct rlimit){ most, most });
		set_limit(RLIMIT_SIGPENDING, (struct rlimit){ most, most });
	}
	buf_free(&text);
}

static void
reset_limits(void)
{
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	for (size_t i = 0; i < COUNT(usual_limits); i++)
		set_limit(usual_limits[i].resource, usual_limits[i].limit);
	reset_counts();
	setpriority(PRIO_PROCESS, 0, 0);
	write_all(score, "0", 1);
	close_quietly(score);
}

/* The account's own group comes first. */
static int
look_up(uid_t uid, struct buf *membership, struct error *e)
{
	const struct passwd *account = getpwuid(uid);
	int count = NGROUPS_MAX;
	gid_t *groups;

	if (account == NULL)
		return error_set(e, "user %u has no account on this node", uid);
	groups = xcalloc(count, sizeof *groups);
	getgrouplist(account->pw_name, account->pw_gid, groups, &count);
	for (int i = 0; i < MIN(count, NGROUPS_MAX); i++)
		buf_printf(membership, "%u ", groups[i]);
	free(groups);
	return 0;
}

static int
join_groups(const char *membership, const char *submitted_as)
{
	uint64_t group, wanted = UINT64_MAX;
	gid_t *groups = NULL, primary = (gid_t)-1;
	size_t count = 0;
	int rc;

	digits_scan(&submitted_as, &wanted);
	for (; digits_scan(&membership, &group); membership += *membership == ' ') {
		if (count == 0 || group == wanted)
			primary = group;
		*PUSH(groups, count) = group;
	}
	rc = setgroups(count, groups) == -1 ? -1 : setgid(primary);
	free(groups);
	return rc;
}

int
identity_assume(const struct logbook *book, int fd, struct error *e)
{
	const char *membership = book->membership.groups;
	struct buf found = { 0 };
	usec_t now = clock_steady();

	if (membership == NULL || now - book->membership.found > MEMBERSHIP_LASTS) {
		if (look_up(book->uid, &found, e) == -1)
			return -1;
		membership = buf_text(&found);
		entry_write(
			fd, (struct entry){ ENTRY_MEMBER, .value = { now }, .text = membership });
	}
	if (join_groups(membership, book->groups) == -1)
		return error_sys(e, "take the groups of user %u", book->uid);
	reset_limits();
	/* The daemon's keyring would be open to every job. Root's quota pays for the new one. */
	syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
	return setuid(book->uid) == -1 ? error_sys(e, "become user %u", book->uid) : 0;
}
