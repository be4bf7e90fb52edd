/* Prints the spool's state as a checkpoint would hold it or, given "bodies", its jobs' bodies. */
#include <err.h>
#include <stdio.h>

#include "model/rows.h"
#include "spool/body.h"

static void
add_words(struct buf *out, const char *name, const struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		buf_printf(out, "\t%s %s\n", name, words->word[i]);
}

static void
add_body(struct buf *out, const struct spool *spool, const struct job *job)
{
	struct pool pool = { 0 };
	struct body body;
	struct error e;

	if (body_read(spool->dir, state_text(&spool->state, job->body), geteuid(), 0, &body, &pool,
		    &e) == -1)
		errx(1, "%s", e.text);
	buf_printf(out, "job %u kind=%d umask=%o directory=%s output=%s\n", job->id, body.kind,
		body.umask, body.directory, body.output ?: "");
	add_words(out, "argument", &body.arguments);
	add_words(out, "variable", &body.environment);
	buf_puts(out, body.script);
	pool_free(&pool);
}

/* With an observer, the fold starts at the oldest record that is kept. */
static void
observe(void *context, const struct state *state, const struct record *record,
	const struct verdict *verdict)
{
	(void)context, (void)state, (void)record, (void)verdict;
}

int
main(int argc, char *argv[])
{
	bool bodies = argc > 1 && same(argv[1], "bodies");
	struct buf out = { 0 };
	struct spool spool;
	struct error e;

	if (spool_replay(&spool, observe, NULL, &e) == -1)
		errx(1, "%s", e.text);
	if (!bodies)
		state_format(&out, &spool.state);
	for (row_t row = 1; bodies && row <= state_job_count(&spool.state); row++)
		add_body(&out, &spool, state_job(&spool.state, row));
	return fputs(buf_text(&out), stdout) == EOF;
}
