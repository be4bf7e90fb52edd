/*
 * Kills the process named $CUT_NAME just before the $CUT_AT-th call by which it would
 * change anything. Only one process is killed: the one that makes the directory $CUT_MARK.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void
count_call(void)
{
	static long calls;
	const char *victim = getenv("CUT_NAME"), *at = getenv("CUT_AT");
	char name[16] = "";

	/* Not the function, which a sanitizer that is still starting would intercept. */
	syscall(SYS_prctl, PR_GET_NAME, name);
	if (victim != NULL && at != NULL && strcmp(name, victim) == 0 &&
		++calls == strtol(at, NULL, 10) &&
		syscall(SYS_mkdirat, AT_FDCWD, getenv("CUT_MARK"), 0700) == 0)
		raise(SIGKILL);
}

/* No header declares the wrapper, so it can pass on any arguments that fit in registers. */
#define WRAP(name) \
	long cut_##name(long a, long b, long c, long d, long e) __asm__(#name); \
	long cut_##name(long a, long b, long c, long d, long e) \
	{ \
		long (*real)(long, long, long, long, long) = dlsym(RTLD_NEXT, #name); \
\
		count_call(); \
		return real(a, b, c, d, e); \
	}

WRAP(execvp)
WRAP(flock)
WRAP(fork)
WRAP(fsync)
WRAP(kill)
WRAP(linkat)
WRAP(mkdir)
WRAP(rename)
WRAP(renameat)
WRAP(send)
WRAP(sendmsg)
WRAP(sigtimedwait)
WRAP(unlinkat)
WRAP(wait4)
WRAP(write)
