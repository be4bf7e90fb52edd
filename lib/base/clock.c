#include "base/clock.h"

static usec_t
read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return usec_of(now);
}

usec_t
clock_now(void)
{
	return read_clock(CLOCK_REALTIME);
}

usec_t
clock_steady(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

void
clock_sleep(usec_t span)
{
	struct timespec left = timespec_of(span);

	nanosleep(&left, NULL);
}
