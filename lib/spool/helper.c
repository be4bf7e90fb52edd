/*
 * Appending as another user than the spool's: through creel-append, which is guest.c.
 *
 * Starting it costs as much as all else that a command does, so it may be started before
 * there is anything to say. Its input is a file in memory, which it waits to lock, and reads
 * from the offset that it shares with us. So it finds all of the records or none.
 */
#include <sys/mman.h>

#include "spool/private.h"

int
helper_start(struct spool *spool, struct error *e)
{
	struct helper *helper = &spool->helper;
	char *no_environment[] = { NULL };

	if (helper->child.pid != 0)
		return 0;
	if (!spool->shared)
		return error_set(e, "%s is the personal spool of user %u; only they may change it",
			spool->conf.spool, spool->owner);
	helper->input = memfd_create("records", MFD_CLOEXEC);
	if (fcntl(helper->input, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) == -1)
		(void)error_sys(e, "write to the spool");
	else if (program_start(&helper->child, "creel-append", spool->dir, helper->input,
			 no_environment, e) == 0)
		return 0;
	close_quietly(helper->input);
	return -1;
}

void
helper_finish(struct spool *spool, struct buf *said)
{
	if (spool->helper.child.pid == 0)
		return;
	close_quietly(spool->helper.input);
	program_hear(&spool->helper.child, said);
}

static int
records_offer(const struct spool *spool, const struct record *records, size_t count)
{
	struct buf lines = { 0 };
	int rc = 0;

	for (size_t i = 0; i < count; i++) {
		record_format(&lines, &records[i]);
		buf_putc(&lines, '\n');
	}
	for (int i = 0; rc == 0 && i < spool->unsynced_count; i++)
		rc = fsync(spool->unsynced[i]);
	if (rc == 0 && (rc = write_all(spool->helper.input, lines.data, lines.length)) == 0)
		rc = lseek(spool->helper.input, 0, SEEK_SET);
	buf_free(&lines);
	return rc;
}

/* It prints the append's id once that is durable, and otherwise why it is not. */
int
helper_append(struct spool *spool, const struct record *records, size_t count,
	struct verdict *verdicts, struct error *e)
{
	struct own_append own = { .count = count, .verdicts = verdicts };
	struct buf said = { 0 };
	int rc = helper_start(spool, e);

	if (rc == 0 && records_offer(spool, records, count) == -1)
		rc = error_sys(e, "write to the spool");
	helper_finish(spool, &said);
	buf_resize(&said, strcspn(buf_text(&said), "\n"));
	if (rc == 0 && !token_valid(buf_text(&said)))
		rc = error_set(e, "%s", said.length > 0 ? said.data : "creel-append was killed");
	if (rc == 0) {
		memcpy(own.id.text, said.data, sizeof own.id.text);
		rc = spool_fold(spool, UINT64_MAX, &own, e);
	}
	buf_free(&said);
	return rc == 0 && !own.found ? error_set(e, APPEND_UNSEEN) : rc;
}
