/*
 * Linked only into the static commands, in place of the C library's own lookups, which could
 * not safely load the modules that know a site's users. These commands seldom look anyone up.
 */
#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "base/program.h"
#include "base/units.h"

/* Adds the entry, or only a newline if there is none. */
static void
getent(struct buf *entry, const char *database, const char *key)
{
	char *command[] = { "/usr/bin/getent", "--", (char *)database, (char *)key, NULL };
	struct error unasked;

	if (program_ask(command, entry, &unasked) != 0)
		buf_resize(entry, 0);
	buf_putc(entry, '\n');
}

/* The result is the C library's, until the next lookup. */
static void *
look_up(const char *database, const char *key)
{
	struct buf entry = { 0 };
	void *found = NULL;
	FILE *stream;

	getent(&entry, database, key);
	if ((stream = fmemopen(entry.data, entry.length, "r")) != NULL) {
		found = same(database, "group") ? (void *)fgetgrent(stream) : fgetpwent(stream);
		fclose(stream);
	}
	buf_free(&entry);
	return found;
}

static void *
look_up_id(const char *database, uint32_t id)
{
	char key[16];

	snprintf(key, sizeof key, "%u", id);
	return look_up(database, key);
}

struct passwd *
getpwnam(const char *name)
{
	return look_up("passwd", name);
}

struct passwd *
getpwuid(uid_t uid)
{
	return look_up_id("passwd", uid);
}

struct group *
getgrgid(gid_t gid)
{
	return look_up_id("group", gid);
}

struct group *
getgrnam(const char *name)
{
	return look_up("group", name);
}

/* The entry is the user's name, and then the numbers of the groups. */
int
initgroups(const char *user, gid_t group)
{
	struct buf entry = { 0 };
	gid_t *groups = NULL;
	size_t count = 0;
	uint64_t other;
	int rc;

	getent(&entry, "initgroups", user);
	*PUSH(groups, count) = group;
	for (const char *at = text_after(entry.data, user) ?: "";
		at += strspn(at, " "), digits_scan(&at, &other);)
		*PUSH(groups, count) = other;
	rc = setgroups(count, groups);
	free(groups);
	buf_free(&entry);
	return rc;
}
