/* What the commands that submit and alter jobs share. */
#ifndef CREEL_BIN_SUBMIT_H
#define CREEL_BIN_SUBMIT_H

#include "cli.h"
#include "client/wait.h"
#include "describe/submit.h"

/* A command's help: its own lines, and then the job options. */
static inline _Noreturn void
common_job_option(int option, const char *usage)
{
	struct buf help = { 0 };

	buf_puts(&help, usage);
	description_help(&help);
	common_option(option, help.data);
}

static inline void
print_warnings(const struct description *job)
{
	struct error warning;

	for (size_t i = 0; i < job->warnings.count; i++) {
		error_write(&warning, "", "%s", job->warnings.word[i]);
		warnx("%s", warning.text);
	}
}

/* For after the id has been printed. Returns the status to exit with. */
static inline int
see_off(struct spool *spool, const struct description *job, uint32_t id)
{
	struct waiting waiting = { .timeout = FOREVER, .progress = stderr };
	struct error e;
	int status = finish(EXIT_DONE);

	print_warnings(job);
	if (submit_stranded(spool, id, &e))
		warnx("%s", e.text);
	if (!job->wait)
		return status;
	status = jobs_wait(spool, &(struct ids){ &(struct job_id){ .job = id }, 1 }, &waiting, &e);
	if (status == -1)
		fail(&e);
	if (*waiting.why.text != '\0')
		warnx("%s", waiting.why.text);
	return status;
}

#endif
