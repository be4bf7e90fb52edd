#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "base/file.h"
#include "launch/console.h"

static struct outlet
outlet_of(int fd)
{
	struct stat file = { 0 };

	fstat(fd, &file);
	return (struct outlet){ fd,
		S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || isatty(fd) };
}

int
console_open(struct console *console, teller *tell, struct error *e)
{
	static const int passed_on[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
		SIGALRM, SIGURG, SIGXCPU, SIGTSTP, SIGCONT, SIGWINCH };
	struct sigaction action;
	sigset_t set;

	if (streams_fill(e) == -1)
		return -1;
	*console = (struct console){ STDIN_FILENO,
		{ outlet_of(STDOUT_FILENO), outlet_of(STDERR_FILENO) }, .tell = tell };
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT(passed_on); i++)
		sigaddset(&set, passed_on[i]);
	if (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP); /* nohup */
	if ((console->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC)) == -1)
		return error_sys(e, "watch for signals");
	sigprocmask(SIG_BLOCK, &set, &console->mask);
	signal(SIGPIPE, SIG_IGN);
	return 0;
}

int
console_redirect(struct console *console, int stream, const char *path, struct error *e)
{
	int flags = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
	int fd = open(path, flags | O_CLOEXEC, 0666);

	if (fd == -1)
		return error_sys(e, "%s", path);
	if (stream == STDIN_FILENO)
		console->input = fd;
	else
		console->outlets[stream - 1] = outlet_of(fd);
	return 0;
}

void
console_close(struct console *console)
{
	for (size_t i = 0; i < COUNT(console->outlets); i++)
		if (console->outlets[i].fd > STDERR_FILENO)
			close(console->outlets[i].fd);
	/* One that comes after the ranks have ended must not replace their status. */
	while (console_signal(console) != 0)
		continue;
	close(console->signals);
	sigprocmask(SIG_SETMASK, &console->mask, NULL);
}

void
console_raw(struct console *console, bool raw)
{
	struct termios modes;

	if (raw == console->raw || (raw && tcgetattr(STDIN_FILENO, &console->cooked) == -1))
		return;
	modes = console->cooked;
	if (raw)
		cfmakeraw(&modes);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
	console->raw = raw;
}

uint32_t
console_window(const struct console *console)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };

	ioctl(console->input, TIOCGWINSZ, &size);
	return (uint32_t)size.ws_row << 16 | size.ws_col;
}

bool
console_in_background(const struct console *console)
{
	pid_t foreground = tcgetpgrp(console->input);

	return foreground > 0 && foreground != getpgrp();
}

int
console_signal(const struct console *console)
{
	struct signalfd_siginfo info;

	return read(console->signals, &info, sizeof info) > 0 ? (int)info.ssi_signo : 0;
}

/*
 * How much a stream that polls as writable takes at one go: that neither blocks, nor mixes
 * with another step's lines. Half of an empty pipe is left for a step that also saw it so.
 */
static size_t
room_in(int fd)
{
	int unread = 1, size;

	ioctl(fd, FIONREAD, &unread);
	size = unread == 0 ? fcntl(fd, F_GETPIPE_SZ) : 0;
	return MAX(size / 2, PIPE_BUF);
}

ssize_t
console_write(const struct console *console, int stream, const char *bytes, size_t length)
{
	const struct outlet *outlet = &console->outlets[stream - 1];
	struct pollfd fds[] = { { outlet->fd, POLLOUT, 0 }, { console->signals, POLLIN, 0 } };
	const char *newline;
	ssize_t written;
	size_t room;

	if (outlet->may_stall) {
		if (poll(fds, COUNT(fds), 1000) <= 0 || fds[1].revents != 0)
			return 0;
		if (length > PIPE_BUF && length > (room = room_in(outlet->fd))) {
			newline = memrchr(bytes, '\n', room);
			length = newline != NULL ? (size_t)(newline - bytes + 1) : room;
		}
	}
	written = write(outlet->fd, bytes, length);
	return written == -1 && (errno == EAGAIN || errno == EINTR) ? 0 : written;
}

void
console_say(struct console *console, const char *format, ...)
{
	struct buf shown = { 0 };
	bool raw = console->raw;
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof message, format, args);
	va_end(args);
	text_printable(&shown, message);
	console_raw(console, false);
	console->tell("%s", buf_text(&shown));
	console_raw(console, raw);
	buf_free(&shown);
}
