#include <errno.h>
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

static int
put_new(int dir, const char *name, const struct buf *text)
{
	int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	int rc = fd == -1 ? -1 : write_all(fd, text->data, text->length);

	close_quietly(fd);
	return rc;
}

int
scratch_create(const char *path, const struct state *state, const struct run *run, struct error *e)
{
	uid_t owner = state_job(state, run->job)->uid;
	struct buf nodes = { 0 }, ranks = { 0 };
	int dir = -1, rc = 0;

	list_nodes(&nodes, &ranks, state, run);
	if (mkdir(path, 0700) == -1 ||
		(dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) == -1 ||
		put_new(dir, SCRATCH_NODES, &nodes) == -1 ||
		(same(buf_text(&nodes), buf_text(&ranks))
				? linkat(dir, SCRATCH_NODES, dir, SCRATCH_RANKS, 0)
				: put_new(dir, SCRATCH_RANKS, &ranks)) == -1 ||
		(owner != 0 && geteuid() == 0 && fchownat(dir, "", owner, -1, AT_EMPTY_PATH) == -1))
		rc = error_sys(e, "cannot make %s", path);
	close_quietly(dir);
	buf_free(&nodes);
	buf_free(&ranks);
	return rc;
}

/* Root does this in what a user controls, so it follows no link and opens no old file. */
int
scratch_update(const char *path, const struct state *state, const struct run *run, struct error *e)
{
	int dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), rc = 0;
	struct buf nodes = { 0 }, ranks = { 0 };

	list_nodes(&nodes, &ranks, state, run);
	if (dir == -1)
		rc = error_sys(e, "%s", path);
	else if (file_replace(dir, SCRATCH_NODES, &nodes, 0444, false, e) == -1 ||
		file_replace(dir, SCRATCH_RANKS, &ranks, 0444, false, e) == -1)
		rc = error_wrap(e, "%s", path);
	close_quietly(dir);
	buf_free(&nodes);
	buf_free(&ranks);
	return rc;
}

int
scratch_remove(const char *path, struct error *e)
{
	return tree_remove(AT_FDCWD, path, e);
}
