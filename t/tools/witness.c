/*
 * A job that logs its own start and end. Each line is one appending write, so the log's
 * order is that of events. It stays for a time, or on the job's first node runs a command.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void
wake(int signal)
{
	(void)signal;
}

static int
leads(const char *node)
{
	FILE *nodes = fopen(getenv("CREEL_NODEFILE") ?: "", "re");
	char first[64];

	if (nodes == NULL || fscanf(nodes, "%63s", first) != 1)
		err(1, "CREEL_NODEFILE");
	fclose(nodes);
	return strcmp(first, node) == 0;
}

int
main(int argc, char *argv[])
{
	enum { LOG = 1, NAME, CORES, MILLISECONDS, STATUS, COMMAND };
	const char *node = getenv("CREEL_NODE");
	int log, first;

	if (argc < COMMAND || node == NULL)
		errx(2, "usage, as a job: witness LOG NAME CORES MILLISECONDS STATUS [COMMAND]");
	if ((log = open(argv[LOG], O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644)) == -1)
		err(1, "%s", argv[LOG]);
	signal(SIGTERM, wake);
	first = leads(node);
	dprintf(log, "%s %s %s %s\n", first ? "begin" : "join", argv[NAME], node, argv[CORES]);
	if (first && argc > COMMAND) {
		if (system(argv[COMMAND]) == -1) /* NOLINT: running it is the point */
			warn("sh");
	} else {
		usleep(strtol(argv[MILLISECONDS], NULL, 10) * 1000);
	}
	dprintf(log, "end %s %s %s\n", argv[NAME], node, argv[CORES]);
	return first ? strtol(argv[STATUS], NULL, 10) : 0;
}
