#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "describe/dialect.h"
#include "model/alps.h"
#include "model/request.h"
#include "node/scratch.h"

static bool
ranks_declared(const struct state *state, const struct run *run)
{
	const char *text = state_text(state, state_job(state, run->job)->request);
	struct pool pool = { 0 };
	struct request request;
	struct error unread;
	bool declared = false;

	if (request_parse(&request, &pool, text, &unread) == 0) {
		declared = topology_said(&request.topology);
		for (size_t i = 0; i < request.term_count; i++)
			declared = declared || request.terms[i].ranks || request.terms[i].no_ranks;
	}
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

int
scratch_create(const char *path, const char *spare, const struct state *state,
	const struct run *run, struct error *e)
{
	uid_t owner = state_job(state, run->job)->uid;
	struct stat found;

	/* Anyone can have put something at the spare's name. */
	if (spare != NULL && lstat(spare, &found) == 0 && found.st_uid == owner &&
		found.st_mode == (S_IFDIR | 0700) && rename(spare, path) == 0 &&
		scratch_update(path, state, run, e) == 0)
		return 0;
	if (scratch_remove(path, e) == -1)
		return -1;
	if (mkdir(path, 0700) == -1 || (geteuid() == 0 && lchown(path, owner, -1) == -1))
		return error_sys(e, "cannot make %s", path);
	return scratch_update(path, state, run, e);
}

char *
scratch_spare(const char *path)
{
	return xasprintf("%s.spare", path);
}

static bool
is_as_made(int dir)
{
	struct words entries = { 0 };
	struct pool pool = { 0 };
	struct error e;
	struct stat tmp;
	bool tidy = fstatat(dir, SCRATCH_TMP, &tmp, AT_SYMLINK_NOFOLLOW) == 0 &&
		tmp.st_mode == (S_IFDIR | 0700) &&
		directory_list(dir, SCRATCH_TMP, &entries, &pool, &e) == 0 && entries.count == 0 &&
		tree_remove(dir, SCRATCH_SCRIPT, &e) == 0;

	pool_free(&pool);
	return tidy;
}

int
scratch_retire(const char *path, struct error *e)
{
	int dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	char *spare = scratch_spare(path);
	bool kept = dir != -1 && is_as_made(dir) && rename(path, spare) == 0;

	close_quietly(dir);
	free(spare);
	return kept ? 0 : scratch_remove(path, e);
}

int
scratch_remove(const char *path, struct error *e)
{
	return tree_remove(AT_FDCWD, path, e);
}
