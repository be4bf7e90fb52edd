/* Rebuilds a directory as a power cut would leave it, from what t/preload/faults saw synced. */
#include <err.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"

/* What was never synced is empty. */
static void
recover(int disk, const char *key, mode_t mode, const char *path)
{
	struct buf synced = { 0 };
	struct error e;
	char *rest;

	file_read(disk, key, INT32_MAX, &synced, &e);
	if (S_ISREG(mode) && file_replace(AT_FDCWD, path, &synced, mode & 07777, false, &e) == -1)
		errx(1, "%s", e.text);
	if (S_ISDIR(mode) && mkdir(path, mode & 07777) == -1)
		err(1, "%s", path);
	for (rest = synced.data; S_ISDIR(mode) && !empty(rest);) {
		mode_t its_mode = strtoul(strsep(&rest, " "), NULL, 8);
		const char *its_key = strsep(&rest, " ");
		char *its_path = xasprintf("%s/%s", path, strsep(&rest, "\n"));

		recover(disk, its_key, its_mode, its_path);
		free(its_path);
	}
	buf_free(&synced);
}

int
main(int argc, char *argv[])
{
	int disk;

	if (argc != 4)
		errx(2, "usage: recover DISK INODE.BIRTH NEW-DIRECTORY");
	if ((disk = open(argv[1], O_RDONLY | O_DIRECTORY | O_CLOEXEC)) == -1)
		err(1, "%s", argv[1]);
	recover(disk, argv[2], S_IFDIR | 0700, argv[3]);
	return 0;
}
