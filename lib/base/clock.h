/* Times and durations are microseconds. */
#ifndef CREEL_BASE_CLOCK_H
#define CREEL_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

typedef int64_t usec_t;

#define MILLISECOND ((usec_t)1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* Later than any time and longer than any duration, yet safe to add to one. */
#define FOREVER (INT64_MAX / 4)

static inline usec_t
usec_of(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

/* A negative span is none. */
static inline struct timespec
timespec_of(usec_t span)
{
	return span < 0 ? (struct timespec){ 0 }
			: (struct timespec){ span / SECOND, span % SECOND * 1000 };
}

usec_t clock_now(void);    /* since the epoch: for display and policy */
usec_t clock_steady(void); /* since this host booted: for timeouts */
void clock_sleep(usec_t span);

#endif
