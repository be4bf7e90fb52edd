/* The timing of a release, on a clock that this file moves. */
#include <string.h>

#include "alps/release.h"
#include "check.h"

static usec_t now;

static usec_t
test_clock(void)
{
	return now;
}

/* Plays an ALPS that takes so long to say, each time, that a claim is left. */
static unsigned
attempts_until_timeout(const struct conf *conf, usec_t latency, usec_t *least, usec_t *most)
{
	struct release release = { .reservation = 7 };
	struct call call = { 0 };
	struct apbasil apbasil;

	apbasil_init(&apbasil, conf, test_clock);
	release_begin(&release, &apbasil, &call);
	CHECK(call.due == now);
	*least = FOREVER;
	*most = 0;
	while (call.pending) {
		TAILQ_REMOVE(&apbasil.waiting, &call, link);
		call.pending = false;
		call.sent = call.due;
		call.ended = now = call.sent + latency;
		call.reply = (struct basil_reply){ BASIL_SUCCESS, .claims = 1 };
		release_continue(&release, &apbasil, &call);
		if (call.pending) {
			*least = MIN(*least, call.due - now);
			*most = MAX(*most, call.due - now);
		}
	}
	CHECK(release.state == RELEASE_TIMED_OUT);
	call_free(&call);
	return release.attempts;
}

static void
test_retries(void)
{
	struct conf conf = { .alps_release_wait_time = 400 * MILLISECOND,
		.alps_release_timeout = 600 * SECOND };
	usec_t least, most;
	unsigned attempts;

	CHECK(attempts_until_timeout(&conf, 0, &least, &most) == 1501);
	/* The wait is a sleep after the reply, not a period. */
	CHECK(attempts_until_timeout(&conf, 600 * MILLISECOND, &least, &most) == 601);
	CHECK(least == 400 * MILLISECOND && most == least);

	conf.alps_release_jitter = 120 * MILLISECOND;
	attempts = attempts_until_timeout(&conf, 0, &least, &most);
	CHECK(attempts > 1280 && attempts < 1330);
	CHECK(least >= 400 * MILLISECOND && least < 405 * MILLISECOND);
	CHECK(most <= 520 * MILLISECOND && most > 515 * MILLISECOND);

	conf.alps_release_jitter = 1;
	attempts_until_timeout(&conf, 0, &least, &most);
	CHECK(least == 400 * MILLISECOND && most == least + 1);

	/* Past 2^32 microseconds, and past the timeout. */
	conf.alps_release_wait_time = 4295 * SECOND;
	CHECK(attempts_until_timeout(&conf, 0, &least, &most) == 2);
	CHECK(least >= 4295 * SECOND);
	CHECK(attempts_until_timeout(&conf, HOUR, &least, &most) == 2);
}

static void
test_hang(usec_t release_timeout, usec_t limit)
{
	struct conf conf = { .apbasil = "apbasil",
		.alps_release_timeout = release_timeout,
		.alps_max_requests = 1 };
	struct pollfd fds[APBASIL_PROCESSES_MAX];
	struct call call = { 0 };
	struct apbasil apbasil;
	size_t count;

	apbasil_init(&apbasil, &conf, test_clock);
	apbasil_ask(
		&apbasil, &call, &(struct basil_request){ BASIL_ENGINE, .version = 4 }, now + 5);
	CHECK(apbasil_next(&apbasil) == NULL && apbasil_watch(&apbasil, fds, &count) == 5);
	CHECK(count == 0);
	now += 5;
	CHECK(apbasil_next(&apbasil) == NULL && apbasil_watch(&apbasil, fds, &count) == limit);
	CHECK(count == 1);
	now += limit - 1;
	CHECK(apbasil_next(&apbasil) == NULL && !call.killed);
	now++;
	while (apbasil_next(&apbasil) == NULL)
		clock_sleep(MILLISECOND);
	CHECK(call.reply.status == BASIL_NO_ANSWER && strstr(call.reply.words.text, "hung"));
	call_free(&call);
}

/* The stand-in must be set to hang at ENGINE. */
int
main(void)
{
	test_retries();
	test_hang(600 * SECOND, MINUTE);
	test_hang(10 * SECOND, 10 * SECOND);
	return 0;
}
