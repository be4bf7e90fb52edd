/* usage: floor [DIRECTORY]. The least that a command costs, and with DIRECTORY, a durable one. */
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int
main(int argc, char *argv[])
{
	static const char bytes[1024];
	char draft[64], name[48];
	struct timespec now;
	int dir, fd;

	if (argc < 2)
		return 0;
	clock_gettime(CLOCK_MONOTONIC, &now);
	snprintf(name, sizeof name, "%lld.%ld", (long long)now.tv_sec, now.tv_nsec);
	snprintf(draft, sizeof draft, "%s.draft", name);
	return (dir = open(argv[1], O_RDONLY)) == -1 ||
		(fd = openat(dir, draft, O_WRONLY | O_CREAT | O_EXCL, 0644)) == -1 ||
		write(fd, bytes, sizeof bytes) == -1 || fsync(fd) == -1 ||
		linkat(dir, draft, dir, name, 0) == -1 || fsync(dir) == -1;
}
