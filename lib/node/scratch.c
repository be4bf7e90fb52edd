#include <stdio.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "model/alps.h"
#include "model/job.h"
#include "node/dialect.h"
#include "node/scratch.h"

static bool
ranks_declared(const struct state *state, const struct run *run)
{
	struct pool pool = { 0 };
	struct request request = job_request(state, state_job(state, run->job), &pool);
	bool declared = topology_said(&request.topology);

	for (size_t i = 0; i < request.term_count; i++)
		declared = declared || request.terms[i].ranks || request.terms[i].no_ranks;
	pool_free(&pool);
	return declared;
}

static void
list_nodes(struct buf *nodes, struct buf *ranks, const struct state *state, const struct run *run)
{
	bool foreign = dialect_nodefile(ranks, state, run), declared = ranks_declared(state, run);

	EACH_SHARE_OF (share, state, run) {
		if (share->leaving || share_is_login(state, share))
			continue;
		buf_printf(nodes, "%s\n", node_name(state, share->node));
		for (uint32_t i = 0; !foreign && i < (declared ? share->ranks : share->cores); i++)
			buf_printf(ranks, "%s\n", node_name(state, share->node));
	}
}

/* Root does this in what a user controls, so it follows no link and writes to no old file. */
static int
put(int dir, const char *name, const struct buf *text, struct error *e)
{
	int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char *old = xcalloc(text->length + 1, 1);
	bool right = fd != -1 && read(fd, old, text->length + 1) == (ssize_t)text->length &&
		memcmp(old, buf_text(text), text->length) == 0;

	close_quietly(fd);
	free(old);
	return right ? 0 : file_replace(dir, name, text, 0444, false, e);
}

int
scratch_update(const char *path, const struct state *state, const struct run *run, struct error *e)
{
	int dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), rc = 0;
	struct buf nodes = { 0 }, ranks = { 0 }, gpus = { 0 };

	list_nodes(&nodes, &ranks, state, run);
	if (dir == -1)
		rc = error_sys(e, "%s", path);
	else if (put(dir, SCRATCH_NODES, &nodes, e) == -1 ||
		put(dir, SCRATCH_RANKS, &ranks, e) == -1 ||
		(dialect_gpufile(&gpus, state, run) && put(dir, SCRATCH_GPUS, &gpus, e) == -1))
		rc = error_wrap(e, "%s", path);
	close_quietly(dir);
	buf_free(&nodes);
	buf_free(&ranks);
	buf_free(&gpus);
	return rc;
}

/* What fails in a directory that its user could reach must not count against the node. */
int
scratch_create(const char *path, const char *spare, const struct state *state,
	const struct run *run, struct error *e)
{
	uid_t owner = state_job(state, run->job)->uid;
	struct stat found;

	/* Anyone can have put something at the spare's name. */
	if (spare != NULL && lstat(spare, &found) == 0 && found.st_uid == owner &&
		found.st_mode == (S_IFDIR | 0700) && scratch_update(spare, state, run, e) == 0 &&
		rename(spare, path) == 0)
		return 0;
	scratch_discard(path);
	if (mkdir(path, 0700) == -1)
		return error_sys(e, "cannot make %s", path);
	if (scratch_update(path, state, run, e) == -1)
		return -1;
	if (geteuid() == 0 && lchown(path, owner, -1) == -1)
		return error_sys(e, "cannot give away %s", path);
	return 0;
}

char *
scratch_spare(const char *path)
{
	return xasprintf("%s.spare", path);
}

static bool
worth_keeping(int dir, const char *name, struct pool *pool)
{
	struct words inside = { 0 };
	struct error unlisted;
	struct stat found;

	if (fstatat(dir, name, &found, AT_SYMLINK_NOFOLLOW) == -1)
		return false;
	if (same(name, SCRATCH_NODES) || same(name, SCRATCH_RANKS))
		return S_ISREG(found.st_mode);
	return same(name, SCRATCH_TMP) && found.st_mode == (S_IFDIR | 0700) &&
		directory_list(dir, name, &inside, pool, &unlisted) == 0 && inside.count == 0;
}

static int
tidy(int dir, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	int rc = directory_list(dir, ".", &names, &pool, e);

	for (size_t i = 0; rc == 0 && i < names.count; i++)
		if (!worth_keeping(dir, names.word[i], &pool))
			rc = tree_remove(dir, names.word[i], e);
	pool_free(&pool);
	return rc;
}

int
scratch_retire(const char *path, struct error *e)
{
	int dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	char *spare = scratch_spare(path);
	bool kept = dir != -1 && tidy(dir, e) == 0 && rename(path, spare) == 0;

	close_quietly(dir);
	free(spare);
	return kept ? 0 : tree_remove(AT_FDCWD, path, e);
}

void
scratch_discard(const char *path)
{
	int dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (dir == -1)
		return;
	unlinkat(dir, SCRATCH_NODES, 0);
	unlinkat(dir, SCRATCH_RANKS, 0);
	unlinkat(dir, SCRATCH_GPUS, 0);
	unlinkat(dir, SCRATCH_TMP, AT_REMOVEDIR);
	close(dir);
	rmdir(path);
}
