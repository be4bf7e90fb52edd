/*
 * Holds a process at the link() that adds a record of type $PAUSE_BEFORE or $PAUSE_AFTER
 * to the journal. It makes the directory $PAUSE_GATE, and goes on once that is removed.
 * This happens once: a link that is tried again is let through.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool
holds_record(int dir, const char *path, const char *type)
{
	char text[4096] = "", word[64];
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	bool found;

	if (fd == -1)
		return false;
	snprintf(word, sizeof word, " %s ", type);
	found = read(fd, text, sizeof text - 1) > 0 && strstr(text, word) != NULL;
	close(fd);
	return found;
}

static void
pause_at(const char *moment, int dir, const char *path)
{
	static bool paused;
	const char *type = getenv(moment), *gate = getenv("PAUSE_GATE");

	if (paused || type == NULL || gate == NULL || !holds_record(dir, path, type))
		return;
	paused = true;
	if (mkdir(gate, 0700) == -1)
		abort();
	while (access(gate, F_OK) == 0)
		usleep(2000);
}

int
linkat(int fromfd, const char *from, int tofd, const char *to, int flags)
{
	pause_at("PAUSE_BEFORE", fromfd, from);
	if (syscall(SYS_linkat, fromfd, from, tofd, to, flags) == -1)
		return -1;
	pause_at("PAUSE_AFTER", fromfd, from);
	return 0;
}
