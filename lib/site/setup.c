#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/program.h"
#include "site/setup.h"

#define PERSONAL_ALREADY \
	"%s is a personal spool, and cannot become a shared one: name a new directory"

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

static int
prepare_host(const char *name, const char *spool, struct pool *pool, struct error *e)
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

/* Returns 1 if it is new. */
static int
create(const struct setup *setup, struct conf *conf, struct error *e)
{
	const char *account = setup->account;
	int rc;

	if (account != NULL && conf->path == NULL && empty(getenv("CREEL_SPOOL")))
		return error_set(e,
			"first say where it goes, with a line such as "
			"spool = \"/shared/creel\" in " SYSCONFDIR "/creel.conf");
	if (account != NULL && prepare_host(account, conf->spool, &conf->pool, e) == -1)
		return -1;
	rc = spool_create(conf->spool, account != NULL, e);
	if (rc == -1 && account != NULL && (errno == EACCES || errno == EPERM))
		return error_set(e,
			"the account %s cannot write to %s; name a directory that all hosts share as "
			"'spool' in " SYSCONFDIR
			"/creel.conf, and on the file server give it to %s",
			account, conf->spool, account);
	return rc == -1 ? -1 : !rc;
}

static int
check_ownership(const struct spool *spool, const struct setup *setup, struct error *e)
{
	const char *path = spool->conf.spool;

	if (spool->shared && setup->account == NULL)
		return error_set(e,
			"%s is a shared spool; for one of your own, set CREEL_SPOOL to a new directory",
			path);
	if (!spool->shared && setup->account != NULL)
		return error_set(e, PERSONAL_ALREADY, path);
	if (spool->owner != geteuid())
		return error_set(e, "%s belongs to user %u, not %u", path, spool->owner, geteuid());
	return 0;
}

static int
configure(struct spool *spool, struct config *config, struct error *e)
{
	if (config->text.length > 0)
		return config_install(spool, config, e);
	if (spool->state.root.config != 0)
		return 0;
	if (faccessat(spool->dir, CLUSTER_FILE, F_OK, AT_EACCESS) == -1)
		return config_invent(config, 0, 0, e) == -1 ? -1 : config_install(spool, config, e);
	return config_read(config, &spool->conf, NULL, e) == -1 ? -1
								: config_load(spool, config, e);
}

int
spool_set_up(struct spool *spool, const struct setup *setup, struct error *e)
{
	struct config config = { 0 };
	struct conf conf;
	int rc = conf_load(&conf, e);

	/* A bad file is refused before anything is made. */
	if (rc == 0 && setup->file != NULL)
		rc = config_read(&config, &conf, setup->file, e);
	else if (rc == 0 && (setup->nodes > 0 || setup->cores > 0))
		rc = config_invent(&config, setup->nodes, setup->cores, e);
	if (rc == 0 && (rc = create(setup, &conf, e)) != -1 &&
		(spool_open(spool, e) == -1 || check_ownership(spool, setup, e) == -1 ||
			configure(spool, &config, e) == -1)) {
		spool_close(spool);
		rc = -1;
	}
	config_free(&config);
	conf_free(&conf);
	return rc;
}
