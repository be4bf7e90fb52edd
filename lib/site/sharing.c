#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/directory.h"
#include "base/program.h"
#include "site/cluster.h"
#include "site/sharing.h"

/* On a second host, the account must get the number that it has on the first. */
static int
account_make(const char *name, const char *spool, struct pool *pool, struct error *e)
{
	struct words argv = words_split(pool,
		"/usr/sbin/useradd --system --user-group --home-dir /nonexistent --shell /usr/sbin/nologin",
		" ");
	struct stat journal;

	if (stat(pool_printf(pool, "%s/journal", spool), &journal) == 0)
		words_printf(&argv, pool, "--uid=%u", journal.st_uid);
	words_add(&argv, pool, "--");
	words_add(&argv, pool, name);
	if (program_run(argv.word, e) == -1)
		return error_wrap(e, "the account '%s' could not be made", name);
	return 0;
}

static int
helper_install(const struct passwd *account, struct pool *pool, struct error *e)
{
	const char *helper = program_path(pool, "creel-append");
	struct statvfs mount;
	struct stat file;

	if (stat(helper, &file) == -1 || statvfs(helper, &mount) == -1)
		return error_sys(e, "%s", helper);
	if (mount.f_flag & ST_NOSUID)
		return error_set(
			e, "%s is on a nosuid mount; install creel on a local disk", helper);
	if (file.st_uid == account->pw_uid && (file.st_mode & S_ISUID))
		return 0;
	if (chown(helper, account->pw_uid, account->pw_gid) == -1 ||
		chmod(helper, S_ISUID | 0555) == -1)
		return error_sys(e, "make %s setuid %s", helper, account->pw_name);
	return 0;
}

/* Root may be squashed here, so failures are left for the account's own attempt to show. */
static void
hand_over(const char *spool, const struct passwd *account, struct pool *pool)
{
	bool fresh = access(spool, F_OK) == -1;
	struct words names = { 0 };
	struct error squashed;

	if (directory_make(spool, 0755, &squashed) == -1 ||
		directory_list(AT_FDCWD, spool, &names, pool, &squashed) == -1)
		return;
	for (size_t i = 0; i < names.count; i++)
		if (!same(names.word[i], CLUSTER_FILE))
			return;
	if (chown(spool, account->pw_uid, account->pw_gid) == -1 && fresh)
		rmdir(spool);
}

/* By its mode alone, since the host must not be changed for it, and root must not write in it. */
static bool
is_personal(const char *spool, struct pool *pool)
{
	struct stat folder;

	return stat(spool, &folder) == 0 && (folder.st_mode & 077) == 0 &&
		access(pool_printf(pool, "%s/journal", spool), F_OK) == 0;
}

int
sharing_prepare(const char *name, const char *spool, struct pool *pool, struct error *e)
{
	const struct passwd *account;

	if (is_personal(spool, pool))
		return error_set(e, PERSONAL_ALREADY, spool);
	if (geteuid() != 0)
		return error_set(e, "only root can set up a shared spool");
	if (getpwnam(name) == NULL && account_make(name, spool, pool, e) == -1)
		return -1;
	if ((account = getpwnam(name)) == NULL || account->pw_uid == 0)
		return error_set(e, "'%s' must be an account without privileges", name);
	if (helper_install(account, pool, e) == -1)
		return -1;
	hand_over(spool, account, pool);
	if (setgroups(0, NULL) == -1 || setegid(account->pw_gid) == -1 ||
		seteuid(account->pw_uid) == -1)
		return error_sys(e, "become %s", name);
	return 0;
}
