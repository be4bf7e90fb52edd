/*
 * Makes system calls go wrong. It is told how by the environment:
 *
 *	FAULT_LOG    A line "PID PROGRAM CALL PATH" is added here for each call that changes
 *	             a file or acts on a process,
 *	FAULT_READS  and with this for each that reads,
 *	FAULT_ONLY   if "PROGRAM CALL PATH" matches this pattern. All processes share the count.
 *	FAULT_AT     The line at which the fault strikes,
 *	FAULT_FOR    and for how many it lasts, if not one.
 *	FAULT        kill or stop, before the call; ENOSPC, EIO or ESTALE, instead of it; or lie:
 *	             a change of names is made but reported as failed, as when NFS sends it twice.
 *	FAULT_DISK   fsync copies the file or listing here, for t/tools/recover to use.
 *	FAULT_SKIP   A pattern for syncs that do nothing.
 *	FAULT_SKEW   Seconds that are added to the time of day.
 *
 * For files the kernel is called directly, past any sanitizer, and nothing is really synced.
 */
#undef _FILE_OFFSET_BITS /* so that both names of a call can be defined */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Lines are padded to one length, so that the log's size counts them. */
enum { LINE = 256 };

static long
setting(const char *name, long otherwise)
{
	const char *value = getenv(name);

	return value != NULL && *value != '\0' ? strtol(value, NULL, 10) : otherwise;
}

static int
really_open(int dir, const char *name, int flags)
{
	return syscall(SYS_openat, dir, name, flags | O_CLOEXEC, 0666);
}

/* name is NULL for the descriptor itself. */
static bool
matches(const char *pattern, const char *call, int fd, const char *name, char text[LINE])
{
	char program[16] = "", link[32], base[PATH_MAX] = "";

	if (pattern == NULL)
		return false;
	syscall(SYS_prctl, PR_GET_NAME, program);
	snprintf(link, sizeof link, fd == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", fd);
	if (name == NULL || *name != '/')
		syscall(SYS_readlinkat, AT_FDCWD, link, base, sizeof base - 1);
	return snprintf(text, LINE, "%s %s %s%s%s", program, call, base, *base && name ? "/" : "",
		       name ?: "") > 0 &&
		fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Logs a call, and says whether its turn has come. */
static bool
due(const char *call, int fd, const char *name)
{
	char text[LINE], line[2 * LINE];
	long number, at = setting("FAULT_AT", 0);
	int log;

	if (getenv("FAULT_LOG") == NULL || !matches(getenv("FAULT_ONLY"), call, fd, name, text))
		return false;
	snprintf(line, sizeof line, "%d %-*s", getpid(), LINE, text);
	line[LINE - 1] = '\n';
	log = really_open(AT_FDCWD, getenv("FAULT_LOG"), O_WRONLY | O_APPEND | O_CREAT);
	syscall(SYS_write, log, line, LINE);
	number = lseek(log, 0, SEEK_CUR) / LINE;
	syscall(SYS_close, log);
	return at > 0 && number >= at && number < at + setting("FAULT_FOR", 1);
}

static bool
fault_is(const char *name)
{
	return strcmp(getenv("FAULT") ?: "", name) == 0;
}

/* Whether the call fails without being made. */
static bool
fails(const char *call, int fd, const char *name)
{
	int saved = errno, failure = 0;

	if (!fault_is("lie") && due(call, fd, name)) {
		if (fault_is("kill") || fault_is("stop"))
			raise(fault_is("kill") ? SIGKILL : SIGSTOP);
		else
			failure = fault_is("ENOSPC") ? ENOSPC : fault_is("EIO") ? EIO : ESTALE;
	}
	errno = failure ?: saved;
	return failure != 0;
}

static bool
read_fails(const char *call, int fd, const char *name)
{
	return setting("FAULT_READS", 0) && fails(call, fd, name);
}

/* repeated is what the call would say if it were made again. */
static int
reported(long result, int repeated, const char *call, int dir, const char *name)
{
	if (result == -1 || !fault_is("lie") || !due(call, dir, name))
		return result;
	errno = repeated;
	return -1;
}

/* An inode's number is used again, but not within the clock tick of its birth if we wait. */
static void
identify(int dir, const char *name, struct statx *file, char key[64])
{
	struct timespec now;

	if (syscall(SYS_statx, dir, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
		    STATX_BASIC_STATS | STATX_BTIME, file) == -1)
		*file = (struct statx){ 0 };
	while (syscall(SYS_clock_gettime, CLOCK_REALTIME_COARSE, &now) == 0 &&
		now.tv_sec == file->stx_btime.tv_sec && now.tv_nsec <= file->stx_btime.tv_nsec)
		usleep(500);
	snprintf(key, 64, "%llu.%lld.%09u", file->stx_ino, file->stx_btime.tv_sec,
		file->stx_btime.tv_nsec);
}

static void
copy_listing(int from, int to)
{
	DIR *listing = fdopendir(dup(from));
	char key[64], line[2 * LINE];
	struct statx file;

	for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		identify(from, entry->d_name, &file, key);
		syscall(SYS_write, to, line,
			snprintf(line, sizeof line, "%o %s %s\n", file.stx_mode, key,
				entry->d_name));
	}
	if (listing != NULL)
		closedir(listing);
}

static void
copy_to_disk(int fd, const char *path)
{
	int disk = really_open(AT_FDCWD, path, O_RDONLY), from, to;
	char link[32], key[64];
	struct statx file;

	syscall(SYS_flock, disk, LOCK_EX);
	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	from = really_open(AT_FDCWD, link, O_RDONLY);
	to = really_open(disk, "draft", O_WRONLY | O_CREAT | O_TRUNC);
	identify(from, "", &file, key);
	if (S_ISDIR(file.stx_mode))
		copy_listing(from, to);
	else
		sendfile(to, from, NULL, file.stx_size);
	syscall(SYS_renameat2, disk, "draft", disk, key, 0);
	syscall(SYS_close, from);
	syscall(SYS_close, to);
	syscall(SYS_close, disk);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int
fsync(int fd)
{
	char text[LINE];

	if (fails("fsync", fd, NULL))
		return -1;
	if (getenv("FAULT_DISK") != NULL && !matches(getenv("FAULT_SKIP"), "fsync", fd, NULL, text))
		copy_to_disk(fd, getenv("FAULT_DISK"));
	return 0;
}

int
openat64(int dir, const char *name, int flags, ...)
{
	va_list rest;
	mode_t mode;

	va_start(rest, flags);
	mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	if ((flags & (O_ACCMODE | O_CREAT)) != O_RDONLY ? fails("create", dir, name)
							: read_fails("open", dir, name))
		return -1;
	return syscall(SYS_openat, dir, name, flags | O_LARGEFILE, mode);
}

/* A full disk takes what fits, and so leaves half. */
ssize_t
write(int fd, const void *bytes, size_t length)
{
	if (!fails("write", fd, NULL))
		return syscall(SYS_write, fd, bytes, length);
	if (errno == ENOSPC)
		syscall(SYS_write, fd, bytes, length / 2);
	return -1;
}

int
dprintf(int fd, const char *format, ...)
{
	va_list rest;
	int length;

	va_start(rest, format);
	length = fails("write", fd, NULL) ? -1 : vdprintf(fd, format, rest);
	va_end(rest);
	return length;
}

int
clock_gettime(clockid_t clock, struct timespec *now)
{
	int rc = syscall(SYS_clock_gettime, clock, now);

	if (clock == CLOCK_REALTIME)
		now->tv_sec += setting("FAULT_SKEW", 0);
	return rc;
}

#define WRAP(function, parameters, check, fd, name, ...) \
	function parameters \
	{ \
		return check(__func__, fd, name) ? -1 : syscall(__VA_ARGS__); \
	}
#define WRAP_NAMING(function, parameters, repeated, dir, name, ...) \
	int function parameters \
	{ \
		return fails(__func__, dir, name) \
			? -1 \
			: reported(syscall(__VA_ARGS__), repeated, __func__, dir, name); \
	}
/* These have no PATH. No header declares the wrapper, so it passes on what fits in registers. */
#define WRAP_PROCESS(name) \
	long wrapped_##name(long a, long b, long c, long d) __asm__(#name); \
	long wrapped_##name(long a, long b, long c, long d) \
	{ \
		long (*real)(long, long, long, long) = dlsym(RTLD_NEXT, #name); \
\
		return fails(#name, -1, NULL) ? -1 : real(a, b, c, d); \
	}

/* clang-format off */
WRAP(int fchmod, (int fd, mode_t mode), fails, fd, NULL, SYS_fchmod, fd, mode)
WRAP(int flock, (int fd, int how), fails, fd, NULL, SYS_flock, fd, how)
WRAP(int ftruncate64, (int fd, off64_t size), fails, fd, NULL, SYS_ftruncate, fd, size)
WRAP(int utimensat, (int dir, const char *name, const struct timespec times[2], int flags),
	fails, dir, name, SYS_utimensat, dir, name, times, flags)
WRAP(int fchmodat, (int dir, const char *name, mode_t mode, int flags __attribute__((unused))),
	fails, dir, name, SYS_fchmodat, dir, name, mode)
WRAP(int faccessat, (int dir, const char *name, int mode, int flags),
	read_fails, dir, name, SYS_faccessat2, dir, name, mode, flags)
WRAP(ssize_t read, (int fd, void *bytes, size_t length),
	read_fails, fd, NULL, SYS_read, fd, bytes, length)
WRAP(ssize_t pread64, (int fd, void *bytes, size_t length, off64_t offset),
	read_fails, fd, NULL, SYS_pread64, fd, bytes, length, offset)
WRAP_NAMING(linkat, (int from_dir, const char *from, int dir, const char *name, int flags),
	EEXIST, dir, name, SYS_linkat, from_dir, from, dir, name, flags)
WRAP_NAMING(renameat, (int from_dir, const char *from, int dir, const char *name),
	ENOENT, dir, name, SYS_renameat2, from_dir, from, dir, name, 0)
WRAP_NAMING(rename, (const char *from, const char *name),
	ENOENT, AT_FDCWD, name, SYS_renameat2, AT_FDCWD, from, AT_FDCWD, name, 0)
WRAP_NAMING(mkdirat, (int dir, const char *name, mode_t mode),
	EEXIST, dir, name, SYS_mkdirat, dir, name, mode)
WRAP_NAMING(mkdir, (const char *name, mode_t mode),
	EEXIST, AT_FDCWD, name, SYS_mkdirat, AT_FDCWD, name, mode)
WRAP_NAMING(unlinkat, (int dir, const char *name, int flags),
	ENOENT, dir, name, SYS_unlinkat, dir, name, flags)
WRAP_PROCESS(execvp)
WRAP_PROCESS(fork)
WRAP_PROCESS(kill)
WRAP_PROCESS(send)
WRAP_PROCESS(sendmsg)
WRAP_PROCESS(sigtimedwait)
WRAP_PROCESS(wait4)
/* clang-format on */

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
