/* Making a spool. Any number may try at once, or die trying: the file "format" comes last. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "spool/body.h"
#include "spool/journal.h"
#include "spool/private.h"

#define OWN_NAMES "bells,bodies,cache,cluster.yaml,format,journal,locks,nodes,lost+found"

/* A mistyped path must not turn someone's files into a spool. */
static int
check_unused(int dir, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	int rc = directory_list(dir, ".", &names, &pool, e);

	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		const char *name = names.word[i];

		if (!list_has(OWN_NAMES, name) && !(*name == '.' && token_valid(name + 1)) &&
			faccessat(dir, "format", F_OK, AT_EACCESS) == -1)
			rc = error_set(e,
				"it holds other files, such as '%s'; choose an empty directory",
				name);
	}
	pool_free(&pool);
	return rc;
}

struct spool_folder
spool_folder(size_t index, bool shared)
{
	static const char *const names[] = { ".", "bells", BODIES, "locks", "nodes" };
	struct spool_folder folder = { .mode = index == 0 && !shared ? 0700 : 0755 };

	if (index < COUNT(names)) {
		snprintf(folder.name, sizeof folder.name, "%s", names[index]);
	} else {
		snprintf(folder.name, sizeof folder.name, "%s",
			body_folder(index - COUNT(names)).text);
		folder.mode = shared ? 01777 : 0700;
	}
	return folder;
}

static int
folders_make(int dir, bool shared, struct error *e)
{
	for (size_t i = 0; i < SPOOL_FOLDERS; i++) {
		struct spool_folder folder = spool_folder(i, shared);

		if ((mkdirat(dir, folder.name, folder.mode) == -1 && errno != EEXIST) ||
			fchmodat(dir, folder.name, folder.mode, 0) == -1)
			return error_sys(e, "make directory %s", folder.name);
		if (i == 0)
			directory_spread(dir, ".");
	}
	/* An owner makes each bell when first listening for it; other users cannot. */
	if (shared && bells_make(dir, e) == -1)
		return -1;
	return directory_sync(dir, BODIES, e);
}

static int
format_write(int dir, bool shared, struct error *e)
{
	struct token id = token_new();
	char *draft = xasprintf(".%s", id.text);
	struct buf text = { 0 };
	int rc;

	buf_printf(&text, "creel spool %d %s %s\n", SPOOL_FORMAT, shared ? "shared" : "personal",
		id.text);
	rc = file_replace(dir, draft, &text, 0644, true, e);
	if (rc == 0 && linkat(dir, draft, dir, "format", 0) == -1)
		rc = errno == EEXIST ? 1 : error_sys(e, "link format");
	unlinkat(dir, draft, 0);
	buf_free(&text);
	free(draft);
	return rc == -1 || directory_sync(dir, ".", e) == -1 || directory_sync(dir, "..", e) == -1
		? -1
		: rc;
}

int
spool_create(const char *path, bool shared, struct error *e)
{
	struct author author = { clock_now(), geteuid(), NULL, token_new() };
	struct record first = { .type = RECORD_SPOOL, .shared = shared };
	struct buf bytes = { 0 };
	int dir, rc = -1;

	if (directory_make(path, 0700, e) == -1)
		return -1;
	frame_format(&bytes, &author, &first, 1);
	if ((dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) == -1)
		(void)error_sys(e, "cannot open it");
	else if (faccessat(dir, "format", F_OK, AT_EACCESS) == 0)
		rc = 1;
	else if (check_unused(dir, e) == 0 && folders_make(dir, shared, e) == 0 &&
		journal_create(dir, &bytes, e) == 0)
		rc = format_write(dir, shared, e);
	close_quietly(dir);
	buf_free(&bytes);
	return rc == -1 ? error_wrap(e, "make a spool at %s", path) : rc;
}
