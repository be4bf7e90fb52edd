/*
 * Linked only into the static commands, in place of the C library's own lookups, which could
 * not safely load the modules that know a site's users. These commands seldom look anyone up.
 */
#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "base/program.h"
#include "base/units.h"

/* The entry, or no text if there is none. It lasts as long as the command does. */
static char *
getent(const char *database, const char *key)
{
	char *command[] = { "/usr/bin/getent", "--", (char *)database, (char *)key, NULL };
	struct buf entry = { 0 };
	struct error unasked;

	if (program_ask(command, &entry, &unasked) != 0)
		buf_resize(&entry, 0);
	buf_putc(&entry, '\n');
	return entry.data;
}

static FILE *
entry_open(const char *database, const char *key)
{
	char *entry = getent(database, key);
	FILE *stream = fmemopen(entry, strlen(entry), "r");

	if (stream == NULL)
		abort();
	return stream;
}

struct passwd *
getpwnam(const char *name)
{
	return fgetpwent(entry_open("passwd", name));
}

struct passwd *
getpwuid(uid_t uid)
{
	return getpwnam(xasprintf("%u", uid));
}

struct group *
getgrnam(const char *name)
{
	return fgetgrent(entry_open("group", name));
}

/* The entry is the user's name, and then the numbers of the groups. */
int
initgroups(const char *user, gid_t group)
{
	const char *at = text_after(getent("initgroups", user), user);
	gid_t *groups = NULL;
	size_t count = 0;
	uint64_t other;

	*PUSH(groups, count) = group;
	while (at != NULL && (at += strspn(at, " "), digits_scan(&at, &other)))
		*PUSH(groups, count) = other;
	return setgroups(count, groups);
}
