#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/directory.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "model/settings.h"
#include "spool/status.h"

/*
 * The file is rewritten in place, because a host that caches names goes on reading a file
 * that rename has replaced. So a checksum comes first, an empty line ends the text, and
 * padding keeps the size from changing under a host that caches that too.
 */
enum { CHECKSUM_LINE = 17, PADDING = 1024, STATUS_MAX = 1 << 20 };

struct status_path {
	char text[sizeof "nodes/" + NAME_LENGTH_MAX];
};

static struct status_path
status_path(const char *node)
{
	struct status_path path;

	snprintf(path.text, sizeof path.text, "nodes/%s", node);
	return path;
}

usec_t
status_period(const struct state *state)
{
	return MAX(setting_number(state, "scheduler.node_timeout") / 4, 10 * MILLISECOND);
}

static void
status_format(struct buf *out, const struct node_status *status)
{
	struct buf text = { 0 };

	buf_printf(&text, "%s\n", empty(status->host) ? "localhost" : status->host);
	buf_printf(&text, "beat=%" PRIu64 " acted=%" PRIu64 " clock=%" PRId64 "\n", status->beat,
		status->acted, status->clock);
	for (size_t i = 0; i < status->count; i++) {
		const struct presence *part = &status->runs[i];

		buf_printf(&text, "run=%" PRIu64 " busy=%d working=%d status=%u", part->run,
			part->busy, part->working, part->status);
		buf_printf(&text, " cpu_time=%" PRId64 " peak_mem=%" PRIu64 "\n", part->cpu_time,
			part->peak_mem);
	}
	buf_printf(out, "%016" PRIx64 "\n%s\n", XXH3_64bits(text.data, text.length), text.data);
	while (out->length % PADDING != 0)
		buf_putc(out, ' ');
	buf_free(&text);
}

int
status_write(
	struct spool *spool, const char *node, const struct node_status *status, struct error *e)
{
	struct status_path path = status_path(node);
	int fd = openat(spool->dir, path.text, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
	struct buf text = { 0 };
	int rc = 0;

	if (fd == -1)
		return error_sys(e, "write %s/%s", spool->conf.spool, path.text);
	status_format(&text, status);
	if (write_all(fd, text.data, text.length) == -1)
		rc = error_sys(e, "write %s/%s", spool->conf.spool, path.text);
	if (close(fd) == -1 && rc == 0)
		rc = error_sys(e, "write %s/%s", spool->conf.spool, path.text);
	buf_free(&text);
	return rc;
}

/* The value of the next "name=number". */
static uint64_t
next_value(const char **at)
{
	uint64_t value = 0;

	*at += strcspn(*at, "0123456789");
	digits_scan(at, &value);
	return value;
}

static bool
status_parse(struct node_status *status, const struct buf *text)
{
	const char *at = text->data + MIN(text->length, CHECKSUM_LINE), *end = strstr(at, "\n\n");

	if (end == NULL || strtoull(text->data, NULL, 16) != XXH3_64bits(at, end + 1 - at))
		return false;
	status_free(status);
	snprintf(status->host, sizeof status->host, "%.*s", (int)strcspn(at, "\n"), at);
	at += strcspn(at, "\n");
	status->beat = next_value(&at);
	status->acted = next_value(&at);
	status->clock = next_value(&at);
	while ((at = strchrnul(at, '\n')) < end) {
		struct presence *part = PUSH(status->runs, status->count);

		part->run = next_value(&at);
		part->busy = next_value(&at);
		part->working = next_value(&at);
		part->status = next_value(&at);
		part->cpu_time = next_value(&at);
		part->peak_mem = next_value(&at);
	}
	return true;
}

int
status_read(
	const struct spool *spool, const char *node, struct node_status *status, struct error *e)
{
	struct status_path path = status_path(node);
	struct words names = { 0 };
	struct pool pool = { 0 };
	struct buf text = { 0 };
	int rc = file_read(spool->dir, path.text, STATUS_MAX, &text, e);

	/* Listing a directory makes this host forget which names it found absent. */
	if (rc == -1 && errno == ENOENT && spool->remote &&
		directory_list(spool->dir, "nodes", &names, &pool, e) == 0)
		rc = file_read(spool->dir, path.text, STATUS_MAX, &text, e);
	if (rc == 0 && !status_parse(status, &text)) {
		errno = EAGAIN;
		rc = error_set(e, "%s is half written", path.text);
	}
	pool_free(&pool);
	buf_free(&text);
	return rc;
}

void
status_free(struct node_status *status)
{
	free(status->runs);
	*status = (struct node_status){ 0 };
}

/* A node that was given up and gained again can be in a run twice. */
struct presence
status_presence(const struct node_status *status, uint64_t run)
{
	struct presence found = { 0 };

	for (size_t i = 0; i < status->count; i++)
		if (status->runs[i].run == run && !found.busy)
			found = status->runs[i];
	return found;
}

bool
status_settled(const struct node_status *status, uint64_t run, uint64_t record)
{
	return status->acted >= record && !status_presence(status, run).busy;
}
