#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/units.h"
#include "node/identity.h"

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
	{ RLIMIT_NICE, { 0, 0 } },
	{ RLIMIT_NOFILE, { 1024, 524288 } },
	{ RLIMIT_RTPRIO, { 0, 0 } },
	{ RLIMIT_STACK, { 8 * MIB, RLIM_INFINITY } },
};

static void
reset_limits(void)
{
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	for (size_t i = 0; i < COUNT(usual_limits); i++) {
		struct rlimit limit = usual_limits[i].limit, own;

		/* In a container, even root may be unable to raise a hard limit. */
		if (setrlimit(usual_limits[i].resource, &limit) == -1 &&
			getrlimit(usual_limits[i].resource, &own) == 0) {
			own.rlim_cur = MIN(limit.rlim_cur, own.rlim_max);
			setrlimit(usual_limits[i].resource, &own);
		}
	}
	setpriority(PRIO_PROCESS, 0, 0);
	write_all(score, "0", 1);
	close_quietly(score);
}

int
identity_assume(uid_t uid, const char *groups, struct error *e)
{
	const struct passwd *account = getpwuid(uid);
	uint64_t wanted;
	gid_t primary;

	if (account == NULL)
		return error_set(e, "user %u has no account on this node", uid);
	primary = account->pw_gid;
	if (initgroups(account->pw_name, primary) == -1 || setgid(primary) == -1)
		return error_sys(e, "take the groups of user %u", uid);
	if (digits_scan(&groups, &wanted) && group_member(wanted))
		primary = wanted;
	reset_limits();
	if (setgid(primary) == -1 || setuid(uid) == -1)
		return error_sys(e, "become user %u", uid);
	return 0;
}
