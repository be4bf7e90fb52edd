#include <sys/stat.h>

#include "base/units.h"
#include "model/job.h"
#include "node/limits.h"

/* How often to look at what sends no signal. */
#define MEMORY_FIRST_LOOK (200 * MILLISECOND)
#define MEMORY_PERIOD_MAX (5 * SECOND)
#define CPU_PERIOD_MIN (250 * MILLISECOND)

static void
note_memory_exceeded(struct shepherd *shepherd)
{
	LOG(shepherd, ENTRY_NOTE,
		.text = pool_printf(&shepherd->book->pool, "used more than its %s" OVER_MEMORY "%s",
			size_text(shepherd->book->mem).text, shepherd->host->node));
}

/* Where the kernel will not. */
static usec_t
watch_memory(struct shepherd *shepherd, usec_t now)
{
	uint64_t limit = shepherd->book->mem, used;

	if (limit == 0 || shepherd->kernel_limits_memory)
		return FOREVER;
	shepherd->memory_due = MAX(shepherd->memory_due, shepherd->born + MEMORY_FIRST_LOOK);
	if (now < shepherd->memory_due)
		return shepherd->memory_due;
	used = tree_memory(&shepherd->tree, MIN(limit, shepherd->peak_mem));
	shepherd->peak_mem = MAX(shepherd->peak_mem, used);
	if (used > limit) {
		note_memory_exceeded(shepherd);
		tree_signal(&shepherd->tree, SIGKILL);
	}
	return shepherd->memory_due = now + MIN((now - shepherd->born) / 2, MEMORY_PERIOD_MAX);
}

/* It looks again as soon as every CPU together could have used what is left. */
static usec_t
watch_cpu_time(struct shepherd *shepherd, usec_t now)
{
	usec_t limit = shepherd->book->cpu_limit, left;

	if (limit == 0)
		return FOREVER;
	if ((left = limit - shepherd->cpu_time - tree_cpu_time(&shepherd->tree)) < 0) {
		tree_signal(&shepherd->tree, SIGKILL);
		if (shepherd->book->reason == NULL)
			LOG(shepherd, ENTRY_NOTE,
				.text = pool_printf(&shepherd->book->pool,
					"used more than its %s" OVER_CPU_TIME "%s",
					duration_text(limit).text, shepherd->host->node));
	}
	return now + MAX(left / sysconf(_SC_NPROCESSORS_ONLN), CPU_PERIOD_MIN);
}

/* The first node's time limit ends the run on all. */
static usec_t
watch_time(struct shepherd *shepherd, usec_t now)
{
	const struct logbook *book = shepherd->book;
	usec_t end = shepherd->begun - book->late + book->limit;

	if (book->limit == 0 || shepherd->begun == 0)
		return FOREVER;
	if (book->warn_signal != 0 && book->warn_before < book->limit &&
		book->warned != book->limit) {
		if (now < end - book->warn_before)
			return end - book->warn_before;
		LOG(shepherd, ENTRY_WARNED, .value = { book->limit });
		tree_tell(&shepherd->tree, book->warn_signal);
		return now;
	}
	if (book->leads && now >= end)
		LOG(shepherd, ENTRY_STOP, .value = { JOB_TIMEOUT },
			.text = pool_printf(&shepherd->book->pool, "reached its time limit of %s",
				duration_text(book->limit).text));
	return book->leads ? end : FOREVER;
}

/* Only an order ends a run on its other nodes, and none can come through a deleted logbook. */
static usec_t
watch_logbook(struct shepherd *shepherd, usec_t now)
{
	struct stat file;

	if (shepherd->book->leads && !shepherd->book->each_node)
		return FOREVER;
	if (!shepherd->has_children && shepherd->tree.first == 0 &&
		fstat(shepherd->fd, &file) == 0 && file.st_nlink == 0)
		LOG(shepherd, ENTRY_STOP, .value = { JOB_LOST }, .text = LOGBOOK_DELETED);
	return now + MINUTE;
}

usec_t
limits_enforce(struct shepherd *shepherd)
{
	static usec_t (*const watches[])(struct shepherd *, usec_t) = { watch_memory,
		watch_cpu_time, watch_time, watch_logbook };
	usec_t now = clock_steady(), due = FOREVER;

	for (size_t i = 0; i < COUNT(watches); i++) {
		usec_t again = watches[i](shepherd, now);

		due = MIN(due, again);
	}
	return due;
}

void
limits_explain_kill(struct shepherd *shepherd)
{
	const struct cgroup *group = shepherd->group;

	if (!group->controlled || cgroup_number(group->dir, "memory.events", "oom_kill ") == 0)
		return;
	/* A kill counts where its victim was, and a shortage where the limit was. */
	if (cgroup_number(group->dir, "memory.events.local", "oom ") > 0)
		note_memory_exceeded(shepherd);
	else
		LOG(shepherd, ENTRY_NOTE,
			.text = pool_printf(&shepherd->book->pool,
				"%s ran out of memory, and the kernel killed a process of this job",
				shepherd->host->node));
}
