/* Prints a synthetic SWF trace: users with habits, who work in sessions and sometimes in bursts. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define USERS 200
#define HABITS 3

struct habit {
	long size, limit;
	double length;
};

struct job {
	double gap;
	long size, limit, length, user;
};

static double
log_uniform(double least, double most)
{
	return least * pow(most / least, drand48());
}

static struct habit
habit_new(long processors)
{
	long widest = drand48() < 0.1 ? processors : MAX(processors / 64, 4);
	struct habit habit = { .size = log_uniform(1, widest), .length = log_uniform(30, 40000) };

	habit.size = habit.size > processors ? processors : habit.size;
	habit.limit = 600 * ceil(fmin(habit.length * log_uniform(1.5, 20), 86400) / 600);
	return habit;
}

/* Returns the work that the jobs hold. */
static double
invent(struct job *jobs, long count, long processors)
{
	struct habit habits[USERS][HABITS];
	double work = 0;

	for (int i = 0; i < USERS * HABITS; i++)
		habits[i / HABITS][i % HABITS] = habit_new(processors);
	for (long i = 0; i < count;) {
		long user = log_uniform(1, USERS);
		struct habit habit = habits[user][lrand48() % HABITS];
		long most = MIN(500, 2 * processors / habit.size);
		long burst = drand48() < 0.01 ? log_uniform(1, most) : 1;

		for (double gap = -log(1 - drand48()); burst-- > 0 && i < count; gap /= 2) {
			double length = drand48() < 0.15 ? log_uniform(1, 60)
							 : habit.length * log_uniform(0.5, 2);

			jobs[i] = (struct job){ gap, habit.size, habit.limit,
				fmin(length, habit.limit), user };
			work += (double)jobs[i].size * jobs[i].length;
			i++;
		}
	}
	return work;
}

int
main(int argc, char *argv[])
{
	long count, processors;
	double span, gaps = 0, now = 0;
	struct job *jobs;

	if (argc != 5)
		errx(2, "usage: workload JOBS PROCESSORS LOAD SEED");
	count = strtol(argv[1], NULL, 10);
	processors = strtol(argv[2], NULL, 10);
	srand48(strtol(argv[4], NULL, 10));
	if ((jobs = calloc(count, sizeof *jobs)) == NULL)
		err(1, "calloc");
	span = invent(jobs, count, processors) / processors / strtod(argv[3], NULL);
	for (long i = 0; i < count; i++)
		gaps += jobs[i].gap;
	printf("; MaxProcs: %ld\n", processors);
	for (const struct job *job = jobs; job < jobs + count; job++)
		printf("%ld %.0f -1 %ld %ld -1 -1 %ld %ld -1 1 %ld -1 -1 -1 -1 -1 -1\n",
			job - jobs + 1, now += job->gap * span / gaps, job->length, job->size,
			job->size, job->limit, job->user);
	free(jobs);
	return 0;
}
