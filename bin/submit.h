/* What the commands that submit and alter jobs share. */
#ifndef CREEL_BIN_SUBMIT_H
#define CREEL_BIN_SUBMIT_H

#include "base/directory.h"
#include "cli.h"
#include "client/wait.h"
#include "describe/options.h"
#include "describe/submit.h"

/* After getopt has refused an option: the job option that was most likely meant, or NULL. */
static inline const char *
guess_option(char *argv[])
{
	char *word = argv[optind - 1];

	if (optopt != 0)
		return optopt < OPTION_HELP ? option_meant((char[]){ optopt, '\0' }) : NULL;
	word[strcspn(word, "=")] = '\0';
	return option_meant(word + strspn(word, "-"));
}

/* common_option, with the job options in the help too, but for those in the list. */
static inline _Noreturn void
common_job_option(int option, char *argv[], const char *usage, const char *omitted)
{
	const char *meant = option == '?' ? guess_option(argv) : NULL;
	struct buf help = { 0 };

	if (meant != NULL && !list_has(omitted, meant))
		warnx("did you mean --%s?", meant);
	buf_puts(&help, usage);
	options_help(&help, omitted);
	common_option(option, help.data);
}

/* For after the id has been printed. Returns the status to exit with. */
static inline int
see_off(struct spool *spool, const struct description *job, uint32_t id)
{
	struct waiting waiting = { .timeout = FOREVER, .progress = stderr };
	struct error e;
	int status = EXIT_DONE;

	if (fflush(stdout) == EOF || ferror(stdout))
		err(EXIT_FAILED, "job %u is queued, but its id could not be printed", id);
	warn_of(job->warnings);
	if (submit_stranded(spool, id, &e))
		warnx("%s", e.text);
	if (!job->wait)
		return status;
	status = jobs_wait(spool, &(struct ids){ &(struct job_id){ .job = id }, 1 }, &waiting, &e);
	if (status == -1)
		fail(&e);
	path_refresh(job->body.output ?: "");
	path_refresh(job->body.error ?: "");
	if (*waiting.why.text != '\0')
		warnx("%s", waiting.why.text);
	return status;
}

#endif
