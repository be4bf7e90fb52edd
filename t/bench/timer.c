/*
 * usage: timer [-b BLOCK] [-f FIFO] [-i FIRST] [-m] [-p PAUSE] [-x STATUS] RUNS COMMAND [, ...]
 * Runs the commands in turn, BLOCK times each, so that all see the same machine. Prints each one's
 * median milliseconds from spawn to exit, or with -f to a byte on the FIFO. With -m, each gets a
 * line, with its median, its mean, and its mean CPU time. Output is discarded. -x allows one
 * status besides 0.
 *
 * A command is [NAME=VALUE]... [WORD... then] WORD..., where the part before "then" is not timed.
 * The word {} stands for a number that counts up from FIRST, {N} for one from N, and {N+S} for one
 * that goes up by S.
 */
#include <err.h>
#include <inttypes.h>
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

struct method {
	int64_t block, first, status;
	usec_t pause;
	int fifo;
	bool means;
};

static usec_t
time_once(char **words, const struct method *method, usec_t *cpu)
{
	int fifo = method->fifo;
	struct rusage use;
	posix_spawn_file_actions_t actions;
	usec_t began, ended = 0;
	char byte;
	int status;
	pid_t pid;

	if (words == NULL)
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
	if (wait4(pid, &status, 0, &use) == -1 ||
		(status != 0 && status != W_EXITCODE(method->status, 0)))
		errx(1, "%s failed", words[0]);
	if (fifo == -1)
		ended = clock_steady();
	posix_spawn_file_actions_destroy(&actions);
	*cpu += (use.ru_utime.tv_sec + use.ru_stime.tv_sec) * SECOND + use.ru_utime.tv_usec +
		use.ru_stime.tv_usec;
	return ended - began;
}

static const char *
word_for(const char *word, int64_t run, int64_t first, struct pool *pool)
{
	int64_t step = 1;

	if (same(word, "{}") || sscanf(word, "{%" SCNd64 "+%" SCNd64, &first, &step) > 0)
		return pool_printf(pool, "%" PRId64, first + run * step);
	return word;
}

static void
run_once(struct command *command, int64_t run, const struct method *method)
{
	struct words words = { 0 };
	struct pool pool = { 0 };
	usec_t untimed = 0;

	for (char **word = command->words; *word != NULL; word++) {
		if (words.count == 0 && strchr(*word, '=') != NULL) {
			putenv(*word);
		} else if (same(*word, "then")) {
			time_once(words.word, method, &untimed);
			words = (struct words){ 0 };
		} else {
			words_add(&words, &pool, word_for(*word, run, method->first, &pool));
		}
	}
	if (method->pause > 0)
		clock_sleep(method->pause);
	command->times[run] = time_once(words.word, method, &command->cpu);
	pool_free(&pool);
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

static struct method
method_parse(int argc, char *argv[])
{
	struct method method = { .block = 1, .first = 1, .fifo = -1 };
	struct error e;

	for (int option, rc = 0; (option = getopt(argc, argv, "+b:f:i:mp:x:")) != -1;) {
		if (option == 'm')
			method.means = true;
		else if (option == 'b')
			rc = number_parse(optarg, 1, INT32_MAX, &method.block, &e);
		else if (option == 'i' || option == 'x')
			rc = number_parse(optarg, 0, INT32_MAX,
				option == 'i' ? &method.first : &method.status, &e);
		else if (option == 'f')
			rc = method.fifo = open(optarg, O_RDWR | O_CLOEXEC);
		else
			rc = option == 'p' ? duration_parse(optarg, &method.pause, &e) : -1;
		if (rc == -1)
			errx(2, "bad option");
	}
	return method;
}

int
main(int argc, char *argv[])
{
	struct method method = method_parse(argc, argv);
	struct command commands[16];
	struct error e;
	int64_t runs;
	int count = 0;

	if (argc - optind < 2 || number_parse(argv[optind], 1, INT32_MAX, &runs, &e) == -1)
		errx(2, "needs a number of runs and a command");
	for (int i = optind; i < argc && count < (int)COUNT(commands); i++) {
		if (i == optind || same(argv[i], ",")) {
			argv[i] = NULL;
			commands[count++] =
				(struct command){ &argv[i + 1], xcalloc(runs, sizeof(usec_t)), 0 };
		}
	}
	for (int64_t done = 0; done < runs; done += method.block)
		for (int i = 0; i < count; i++)
			for (int64_t run = done; run < MIN(done + method.block, runs); run++)
				run_once(&commands[i], run, &method);
	for (int i = 0; i < count; i++) {
		report(&commands[i], runs, method.means, i + 1 == count);
		free(commands[i].times);
	}
	return 0;
}
