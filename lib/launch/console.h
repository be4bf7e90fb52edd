/* The user's end of a step: standard streams, signals and perhaps a terminal. */
#ifndef CREEL_LAUNCH_CONSOLE_H
#define CREEL_LAUNCH_CONSOLE_H

#include <signal.h>
#include <stdbool.h>
#include <termios.h>

#include "base/buf.h"

struct console {
	int input; /* -1 for none, and after its end */
	struct outlet {
		int fd;
		bool may_stall; /* a pipe, socket or terminal */
	} outlets[2];
	int signals;  /* a signalfd for those that are passed on */
	int ended_by; /* the last of HUP, INT, QUIT and TERM to be passed on */
	teller *tell;

	sigset_t mask;
	bool raw;
	struct termios cooked;
};

/* Takes the standard streams, and blocks the signals until console_close. */
int console_open(struct console *console, teller *tell, struct error *e);
/* Takes a file for stream 0, 1 or 2 instead. */
int console_redirect(struct console *console, int stream, const char *path, struct error *e);
void console_close(struct console *console);

/* While it is raw, keys such as Ctrl-C go to the step's terminal. No effect off a terminal. */
void console_raw(struct console *console, bool raw);
uint32_t console_window(const struct console *console);
/* A job in a shell's background must leave the terminal's input alone. */
bool console_in_background(const struct console *console);

/* The next signal that has come, or 0. */
int console_signal(const struct console *console);
/* Writes some of the bytes; none if a signal comes or a second passes first. */
ssize_t console_write(const struct console *console, int stream, const char *bytes, size_t length);
void console_say(struct console *console, const char *format, ...) PRINTF_LIKE(2);

static inline bool
signal_ends(int signal)
{
	return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

#endif
