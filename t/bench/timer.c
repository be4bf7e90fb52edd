/*
 * usage: timer [-f FIFO] [-i FIRST] [-s STEP] [-m] [-p PAUSE] RUNS COMMAND... [, COMMAND...]...
 * Runs the commands in turn, so that all see the same machine, and prints each one's median
 * milliseconds from spawn to exit, or with -f to a byte on the FIFO. Output is discarded.
 * The word {} stands for a number that counts up from FIRST. With -m, each command gets a
 * line, with its median, its mean, and its mean CPU time.
 */
#include <err.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/units.h"

struct command {
	char **words;
	usec_t *times, cpu;
};

static usec_t
time_once(char **words, int fifo, usec_t *cpu)
{
	struct rusage use;
	posix_spawn_file_actions_t actions;
	usec_t began, ended = 0;
	char byte;
	int status;
	pid_t pid;

	if (words[0] == NULL)
		errx(2, "a command is empty");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	began = clock_steady();
	if (posix_spawnp(&pid, words[0], &actions, NULL, words, environ) != 0)
		errx(1, "cannot run %s", words[0]);
	if (fifo != -1) {
		if (poll(&(struct pollfd){ fifo, POLLIN, 0 }, 1, 60000) != 1 ||
			read(fifo, &byte, 1) != 1)
			errx(1, "%s never wrote to the FIFO", words[0]);
		ended = clock_steady();
	}
	if (wait4(pid, &status, 0, &use) == -1 || status != 0)
		errx(1, "%s failed", words[0]);
	if (fifo == -1)
		ended = clock_steady();
	posix_spawn_file_actions_destroy(&actions);
	*cpu += (use.ru_utime.tv_sec + use.ru_stime.tv_sec) * SECOND + use.ru_utime.tv_usec +
		use.ru_stime.tv_usec;
	return ended - began;
}

static int
compare_times(const void *a, const void *b)
{
	return (*(const usec_t *)a > *(const usec_t *)b) -
		(*(const usec_t *)a < *(const usec_t *)b);
}

static void
report(const struct command *command, size_t runs, bool means, bool last)
{
	size_t middle = runs / 2;
	double total = 0;

	qsort(command->times, runs, sizeof(usec_t), compare_times);
	printf("%.2f", (double)command->times[middle] / MILLISECOND);
	for (size_t i = 0; i < runs; i++)
		total += (double)command->times[i];
	if (means)
		printf(" %.2f %.2f", total / (double)runs / MILLISECOND,
			(double)command->cpu / (double)runs / MILLISECOND);
	putchar(means || last ? '\n' : ' ');
}

int
main(int argc, char *argv[])
{
	struct command commands[16];
	int option, fifo = -1, count = 0;
	int64_t runs, first = 1, step = 1;
	bool means = false;
	usec_t pause = 0;
	char number[24];
	struct error e;

	while ((option = getopt(argc, argv, "+f:i:mp:s:")) != -1)
		if (option == 'm')
			means = true;
		else if (option == 'i' || option == 's')
			*(option == 'i' ? &first : &step) = strtoll(optarg, NULL, 10);
		else if (option == 'f' ? (fifo = open(optarg, O_RDWR | O_CLOEXEC)) == -1
				       : option != 'p' || duration_parse(optarg, &pause, &e) == -1)
			errx(2, "bad option");
	if (argc - optind < 2 || number_parse(argv[optind], 1, INT32_MAX, &runs, &e) == -1)
		errx(2, "needs a number of runs and a command");
	for (int i = optind; i < argc && count < (int)COUNT(commands); i++) {
		if (i == optind || same(argv[i], ",")) {
			argv[i] = NULL;
			commands[count++] =
				(struct command){ &argv[i + 1], xcalloc(runs, sizeof(usec_t)), 0 };
		} else if (same(argv[i], "{}")) {
			argv[i] = number;
		}
	}
	for (int64_t run = 0; run < runs; run++) {
		snprintf(number, sizeof number, "%d", (int)(first + run * step));
		for (int i = 0; i < count; i++) {
			if (pause > 0)
				clock_sleep(pause);
			commands[i].times[run] =
				time_once(commands[i].words, fifo, &commands[i].cpu);
		}
	}
	for (int i = 0; i < count; i++) {
		report(&commands[i], runs, means, i + 1 == count);
		free(commands[i].times);
	}
	return 0;
}
