#include <errno.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/directory.h"
#include "base/hostlist.h"
#include "base/program.h"
#include "base/units.h"
#include "model/alps.h"
#include "model/job.h"
#include "model/share.h"
#include "site/check.h"
#include "site/config.h"
#include "site/doubts.h"
#include "spool/body.h"
#include "spool/lease.h"
#include "spool/repair.h"
#include "spool/status.h"

#define SKEW_MAX (5 * SECOND)
#define SCHEDULER_SILENCE_MAX (3 * MINUTE)
#define ROOM_LEAST (100 * MIB)
#define NAMED_MAX 10

static void PRINTF_LIKE(4) find(struct checkup *checkup, enum severity severity, const char *remedy,
	const char *format, ...)
{
	char text[sizeof(struct error)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	*PUSH(checkup->findings, checkup->count) = (struct finding){ checkup->area, severity,
		pool_strdup(&checkup->pool, text), remedy };
}

static void
journal_mend(struct checkup *checkup, const char *damage)
{
	struct salvage salvage;
	struct error e;

	if (journal_repair(&checkup->spool, &salvage, &e) == -1)
		find(checkup, FINDING_FAULT, "remove the cause, and repair again",
			"%s, and the repair failed: %s", damage, e.text);
	else if (salvage.lost == 0)
		find(checkup, FINDING_REPAIRED, "",
			"%s; no job was affected, and the old journal is in %s", damage,
			salvage.kept_in);
	else
		find(checkup, FINDING_REPAIRED,
			"see which of the held jobs have run, and creel-alter --release the rest",
			"%s; records lost: %llu; waiting jobs put on hold: %u; the old journal is in %s",
			damage, (unsigned long long)salvage.lost, salvage.held, salvage.kept_in);
}

static int
check_journal(struct checkup *checkup, struct error *e)
{
	struct spool *spool = &checkup->spool;
	int soundness = spool_verify(spool, e);
	struct error why;
	char *advice;

	if (soundness == -1)
		return -1;
	if (soundness == SPOOL_SOUND) {
		find(checkup, FINDING_OK, "", "%llu records are sound",
			(unsigned long long)spool->state.root.records);
		return 0;
	}
	if ((advice = strstr(e->text, "; run creel-check")) != NULL)
		*advice = '\0';
	if (!checkup->repair)
		find(checkup, FINDING_FAULT, "run creel-check --repair", "%s", e->text);
	else if (spool_become_owner(spool, &why) == -1 ||
		(soundness == CACHE_WRONG && cache_discard(spool, &why) == -1))
		find(checkup, FINDING_FAULT, pool_strdup(&checkup->pool, why.text), "%s", e->text);
	else if (soundness == CACHE_WRONG)
		find(checkup, FINDING_REPAIRED, "restart the daemons, which may have read it",
			"%s; it was discarded", e->text);
	else
		journal_mend(checkup, e->text);
	return 0;
}

static void
check_settings(struct checkup *checkup)
{
	const struct spool *spool = &checkup->spool;
	const char *hooks[] = { spool->conf.prologue, spool->conf.epilogue,
		spool->conf.health_check };
	struct words doubts = settings_doubts(&spool->state, &checkup->pool);
	struct config config = { 0 };
	struct error e;

	if (config_read(&config, &spool->conf, NULL, &e) == -1)
		find(checkup, FINDING_WARNING, "mend it; until then the last good one is in force",
			"%s", e.text);
	for (size_t i = 0; i < COUNT(hooks); i++)
		if (hooks[i] != NULL && access(hooks[i], X_OK) == -1 && errno == ENOENT)
			find(checkup, FINDING_WARNING, "as a node, this host would drain itself",
				"%s names %s, which is not there", spool->conf.path, hooks[i]);
	for (size_t i = 0; i < doubts.count; i++)
		find(checkup, FINDING_WARNING, "see cluster.yaml(5)", "%s", doubts.word[i]);
	config_free(&config);
}

static bool
has_body(const struct spool *spool, const struct job *job)
{
	struct stat info;

	return fstatat(spool->dir, body_path(state_text(&spool->state, job->body)).text, &info,
		       AT_SYMLINK_NOFOLLOW) == 0 &&
		S_ISREG(info.st_mode) && info.st_uid == job->uid && info.st_size > 0;
}

static void
check_bodies(struct checkup *checkup)
{
	unsigned lost = 0;

	EACH_LIVE_JOB (job, &checkup->spool.state)
		if (job->waiting > 0 && !has_body(&checkup->spool, job) && lost++ < NAMED_MAX)
			find(checkup, FINDING_FAULT, "cancel it, and submit it again",
				"job %u has lost its script and environment", job->id);
	if (lost > NAMED_MAX)
		find(checkup, FINDING_FAULT,
			"restore " BODIES " in the spool, or each will fail in turn",
			"%u more jobs have lost theirs", lost - NAMED_MAX);
}

static void
check_folder(struct checkup *checkup, const char *name, mode_t wanted)
{
	const struct spool *spool = &checkup->spool;
	const char *path = pool_printf(&checkup->pool, "%s/%s", spool->conf.spool, name);
	struct stat info;

	if (fstatat(spool->dir, name, &info, 0) == -1) {
		if (checkup->repair && geteuid() == spool->owner &&
			mkdirat(spool->dir, name, wanted) == 0 &&
			fchmodat(spool->dir, name, wanted, 0) == 0)
			find(checkup, FINDING_REPAIRED, "", "%s was missing", path);
		else
			find(checkup, FINDING_FAULT,
				"run creel-check --repair as the spool's owner", "%s: %s", path,
				error_errno());
	} else if (info.st_uid != spool->owner) {
		find(checkup, FINDING_FAULT,
			pool_printf(&checkup->pool, "chown it to user %u", spool->owner),
			"%s belongs to user %u", path, info.st_uid);
	} else if ((info.st_mode & 01777) != wanted && (spool->shared || same(name, "."))) {
		bool mended = checkup->repair && fchmodat(spool->dir, name, wanted, 0) == 0;

		find(checkup, mended ? FINDING_REPAIRED : FINDING_FAULT,
			mended ? "" : "run creel-check --repair", "%s %s mode %o, not %o", path,
			mended ? "had" : "has", info.st_mode & 01777, wanted);
	}
}

static void
check_permissions(struct checkup *checkup)
{
	const char *helper = program_path(&checkup->pool, "creel-append");
	const struct spool *spool = &checkup->spool;
	struct statvfs mount;
	struct stat info;

	for (size_t i = 0; i < SPOOL_FOLDERS; i++) {
		struct spool_folder folder = spool_folder(i, spool->shared);

		check_folder(checkup, folder.name, folder.mode);
	}
	check_folder(checkup, "journal", 0755);
	if (!spool->shared)
		return;
	if (stat(helper, &info) == -1 || info.st_uid != spool->owner ||
		(info.st_mode & 04022) != 04000)
		find(checkup, FINDING_FAULT, "run creel-init --shared as root on this host",
			"%s is not setuid to the spool's account, so users cannot submit here",
			helper);
	else if (statvfs(helper, &mount) == 0 && mount.f_flag & ST_NOSUID)
		find(checkup, FINDING_FAULT, "install creel on a local disk",
			"%s is on a file system mounted nosuid", helper);
}

static void
check_mount_options(struct checkup *checkup, const struct mntent *mount)
{
	static const struct {
		const char *option;
		enum severity severity;
		const char *text, *remedy;
	} risks[] = {
		{ "ro", FINDING_FAULT, "nothing can be submitted from here", "mount it rw" },
		{ "soft", FINDING_WARNING, "an outage turns into failed commands",
			"mount it hard" },
		{ "softerr", FINDING_WARNING, "an outage turns into failed commands",
			"mount it hard" },
		{ "nocto", FINDING_FAULT, "other hosts' work is seen late",
			"mount it without nocto" },
		{ "nobarrier", FINDING_WARNING, "a power cut can undo a submit",
			"mount it with barriers" },
	};

	for (size_t i = 0; i < COUNT(risks); i++)
		if (list_has(mount->mnt_opts, risks[i].option))
			find(checkup, risks[i].severity, risks[i].remedy, "%s is mounted %s: %s",
				mount->mnt_dir, risks[i].option, risks[i].text);
	if (list_has("tmpfs,ramfs", mount->mnt_type))
		find(checkup, FINDING_WARNING, "keep the spool on a disk",
			"%s is in memory: a reboot loses every job", mount->mnt_dir);
}

static void
check_mount(struct checkup *checkup)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *path = realpath(checkup->spool.conf.spool, NULL);
	struct mntent holder = { .mnt_dir = "", .mnt_type = "", .mnt_opts = "" };
	const struct mntent *mount;
	struct statvfs room;

	while (mounts != NULL && path != NULL && (mount = getmntent(mounts)) != NULL) {
		const char *rest = text_after(path, mount->mnt_dir);

		if (rest != NULL && (*rest == '/' || *rest == '\0' || rest == path + 1) &&
			strlen(mount->mnt_dir) >= strlen(holder.mnt_dir))
			holder = (struct mntent){ .mnt_dir = pool_strdup(
							  &checkup->pool, mount->mnt_dir),
				.mnt_type = pool_strdup(&checkup->pool, mount->mnt_type),
				.mnt_opts = pool_strdup(&checkup->pool, mount->mnt_opts) };
	}
	if (mounts != NULL)
		endmntent(mounts);
	free(path);
	check_mount_options(checkup, &holder);
	if (fstatvfs(checkup->spool.dir, &room) == 0 &&
		((uint64_t)room.f_bavail * room.f_frsize < ROOM_LEAST ||
			(room.f_files > 0 && room.f_favail < 10000)))
		find(checkup, FINDING_WARNING, "make room, or shorten history.keep",
			"only %s and %llu files are free",
			size_rounded((uint64_t)room.f_bavail * room.f_frsize).text,
			(unsigned long long)room.f_favail);
}

/* Reports, in one finding, the configured nodes that pass a test. */
static void
find_nodes(struct checkup *checkup, bool (*test)(struct checkup *, const struct node *),
	const char *text, const char *remedy)
{
	const struct state *state = &checkup->spool.state;
	struct words names = { 0 };
	struct buf list = { 0 };

	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (state_node(state, i)->configured && !state_node(state, i)->alps &&
			test(checkup, state_node(state, i)))
			words_add(&names, &checkup->pool, node_name(state, i));
	hostlist_compress(&list, &names);
	if (names.count > 0)
		find(checkup, FINDING_WARNING, remedy, "%s: %s", text, list.data);
	buf_free(&list);
}

static bool
is_down(struct checkup *checkup, const struct node *node)
{
	(void)checkup;
	return !node->up && !node->drained; /* one that is being repaired is expected to be off */
}

static bool
is_drained(struct checkup *checkup, const struct node *node)
{
	(void)checkup;
	return node_drained(node, clock_now());
}

/* From one look, a silent daemon and a slow clock are the same thing. */
static bool
is_out_of_time(struct checkup *checkup, const struct node *node)
{
	const struct state *state = &checkup->spool.state;
	struct node_status status = { 0 };
	struct error e;
	bool read = node->up &&
		status_read(&checkup->spool, state_text(state, node->name), &status, &e) == 0;
	usec_t age = clock_now() - status.clock;

	status_free(&status);
	return read && (age < -SKEW_MAX || age > status_period(state) + SKEW_MAX);
}

/* Each pass, and each beat of a watching scheduler, writes to its lease. */
static bool
scheduler_seen(struct checkup *checkup)
{
	struct words names = { 0 };
	struct stat info;
	struct error e;

	directory_list(checkup->spool.dir, "locks/" SCHEDULER_LEASE, &names, &checkup->pool, &e);
	for (size_t i = 0; i < names.count; i++)
		if (fstatat(checkup->spool.dir,
			    pool_printf(
				    &checkup->pool, "locks/" SCHEDULER_LEASE "/%s", names.word[i]),
			    &info, 0) == 0 &&
			clock_now() - usec_of(info.st_mtim) < SCHEDULER_SILENCE_MAX)
			return true;
	return false;
}

static bool
lacks_inventory(const struct state *state)
{
	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (state_node(state, i)->alps)
			return false;
	return alps_configured(state);
}

static void
check_daemons(struct checkup *checkup)
{
	const struct spool *spool = &checkup->spool;

	find_nodes(checkup, is_down, "no daemon takes work on",
		spool->shared ? "start creel-noded there" : "run creel-local start");
	find_nodes(checkup, is_drained, "no job starts on what is drained",
		"see why with creel-nodes, mend that, and then creel-nodes --resume");
	if (lacks_inventory(&spool->state))
		find(checkup, FINDING_WARNING,
			"on a login node, name apbasil in creel.conf and restart creel-noded",
			"ALPS has not listed any node");
	if (faccessat(spool->dir, "locks/" SCHEDULER_LEASE, R_OK, AT_EACCESS) == -1 &&
		errno == EACCES)
		find(checkup, FINDING_SKIPPED, "",
			"only root can see whether a scheduler is at work");
	else if (!scheduler_seen(checkup))
		find(checkup, FINDING_WARNING,
			spool->shared ? "start creel-sched --watch, or have cron run creel-sched"
				      : "run creel-local start",
			"no scheduler has run in the last few minutes");
}

static void
check_clocks(struct checkup *checkup)
{
	find_nodes(checkup, is_out_of_time,
		"the daemon is silent, or its clock differs from this host's, on",
		"restart it, or run NTP: no job is at risk, but times will look wrong");
}

int
checkup_run(struct checkup *checkup, struct error *e)
{
	static const struct {
		const char *name;
		void (*check)(struct checkup *);
		const char *if_well;
	} areas[] = {
		{ "permissions", check_permissions, "owners and modes are right" },
		{ "settings", check_settings, "cluster.yaml is valid" },
		{ "jobs", check_bodies, "every waiting job has its body" },
		{ "mount", check_mount, "it has room, and no risky option" },
		{ "daemons", check_daemons, "every node takes work, and a scheduler is at work" },
		{ "clocks", check_clocks, "no node's differs from this host's" },
	};

	checkup->area = "journal";
	if (check_journal(checkup, e) == -1)
		return -1;
	if (getuid() == 0) /* on a network, root may be nobody */
		spool_become_owner(&checkup->spool, e);
	for (size_t i = 0; i < COUNT(areas); i++) {
		size_t before = checkup->count;

		checkup->area = areas[i].name;
		areas[i].check(checkup);
		if (checkup->count == before)
			find(checkup, FINDING_OK, "", "%s", areas[i].if_well);
	}
	return 0;
}

void
checkup_free(struct checkup *checkup)
{
	spool_disown(&checkup->spool); /* a check writes no snapshot */
	spool_close(&checkup->spool);
	pool_free(&checkup->pool);
	free(checkup->findings);
}
