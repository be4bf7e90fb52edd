/* usage: floor [DIRECTORY]. The least that a command costs, and with DIRECTORY, a durable one. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int
main(int argc, char *argv[])
{
	static const char bytes[1024];
	char draft[32], name[32];
	int dir, fd;

	if (argc < 2)
		return 0;
	snprintf(draft, sizeof draft, "draft.%d", getpid());
	snprintf(name, sizeof name, "%d", getpid());
	return (dir = open(argv[1], O_RDONLY)) == -1 ||
		(fd = openat(dir, draft, O_WRONLY | O_CREAT | O_EXCL, 0644)) == -1 ||
		write(fd, bytes, sizeof bytes) == -1 || fsync(fd) == -1 ||
		linkat(dir, draft, dir, name, 0) == -1 || fsync(dir) == -1;
}
