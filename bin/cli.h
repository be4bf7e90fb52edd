/* What every command shares: exit statuses, --help and --version, and leaving. */
#ifndef CREEL_BIN_CLI_H
#define CREEL_BIN_CLI_H

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_NO_EFFECT };

/* A command numbers its options that have no letter from OPTION_FIRST. */
enum { OPTION_HELP = 256, OPTION_VERSION, OPTION_FIRST };

/* Ends every table of long options. */
/* clang-format off */
#define COMMON_OPTIONS \
	{ "help", no_argument, NULL, OPTION_HELP }, \
	{ "version", no_argument, NULL, OPTION_VERSION }, \
	{ NULL, 0, NULL, 0 }
/* clang-format on */

/* For main to return through, so that lost output is never a success. */
static inline int
finish(int status)
{
	if (fflush(stdout) == EOF || ferror(stdout))
		err(EXIT_FAILED, "standard output");
	return status;
}

static inline _Noreturn void
fail(const struct error *e)
{
	errx(EXIT_FAILED, "%s", e->text);
}

static inline void
warn_of(struct words doubts)
{
	struct error printable;

	for (size_t i = 0; i < doubts.count; i++) {
		error_write(&printable, "", "%s", doubts.word[i]);
		warnx("warning: %s", printable.text);
	}
}

static inline _Noreturn void
point_to_help(void)
{
	fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
	exit(EXIT_USAGE);
}

static inline _Noreturn __attribute__((format(printf, 1, 2))) void
misused(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	point_to_help();
}

/* For the result of a call that reads the command line. */
static inline int
well_used(int result, const struct error *e)
{
	if (result == -1)
		misused("%s", e->text);
	return result;
}

/* The default case of an option loop. getopt has already named a bad option. */
static inline _Noreturn void
common_option(int option, const char *help)
{
	if (option == OPTION_HELP)
		fputs(help, stdout);
	else if (option == OPTION_VERSION)
		printf("%s %s\n", program_invocation_short_name, VERSION);
	else
		point_to_help();
	exit(finish(EXIT_DONE));
}

#ifdef __SANITIZE_ADDRESS__
/* The leak check must trace the process, which the kernel forbids once it has changed user. */
int
__lsan_is_turned_off(void)
{
	return geteuid() != getuid();
}
#endif

#endif
