#include <bsd/stdlib.h>

#include "alps/release.h"
#include "base/text.h"
#include "base/units.h"

usec_t
release_pause(const struct conf *conf)
{
	uint64_t draw;

	arc4random_buf(&draw, sizeof draw);
	return conf->alps_release_wait_time + draw % (conf->alps_release_jitter + 1);
}

static void
ask(const struct release *release, struct apbasil *apbasil, struct call *call, usec_t due)
{
	struct basil_request request = { BASIL_RELEASE, release->version,
		.reservation = release->reservation };

	apbasil_ask(apbasil, call, &request, due);
}

void
release_begin(struct release *release, struct apbasil *apbasil, struct call *call)
{
	release->state = RELEASE_TRYING;
	release->attempts = 0;
	ask(release, apbasil, call, apbasil->clock());
}

static enum release_state
judge(struct release *release, const struct basil_reply *reply)
{
	struct error *words = &release->words;

	*words = reply->words;
	if (basil_no_entry(reply, release->reservation))
		return RELEASE_DONE;
	if (reply->status != BASIL_SUCCESS)
		return reply->status == BASIL_PERMANENT ? RELEASE_REFUSED : RELEASE_TRYING;
	if (reply->reservation != 0 && reply->reservation != release->reservation) {
		error_write(words, "", "the reply is about reservation %u", reply->reservation);
		return RELEASE_TRYING;
	}
	if (reply->claims > 0) {
		error_write(words, reply->words.text, "%lld claim%s outstanding",
			(long long)reply->claims, plural(reply->claims));
		return RELEASE_TRYING;
	}
	error_write(words, "", reply->claims == 0 ? "no claims left" : "accepted, claims not said");
	return reply->claims == 0 || !release->wary ? RELEASE_DONE : RELEASE_TRYING;
}

void
release_continue(struct release *release, struct apbasil *apbasil, struct call *call)
{
	usec_t timeout = apbasil->conf->alps_release_timeout;

	if (release->attempts++ == 0)
		release->began = call->sent;
	release->state = judge(release, &call->reply);
	if (release->state != RELEASE_TRYING)
		return;
	if (!release->once && (release->attempts == 1 || call->ended - release->began < timeout)) {
		ask(release, apbasil, call, call->ended + release_pause(apbasil->conf));
		return;
	}
	release->state = RELEASE_TIMED_OUT;
	error_write(&release->words, release->words.text, "timed out after %s and %u attempts",
		duration_text(timeout).text, release->attempts);
}

void
release_all(struct release *releases, size_t count, struct apbasil *apbasil,
	release_observer *observer, void *context)
{
	struct call *calls = xcalloc(count, sizeof *calls), *call;

	for (size_t i = 0; i < count; i++)
		release_begin(&releases[i], apbasil, &calls[i]);
	while ((call = apbasil_wait(apbasil)) != NULL) {
		struct release *release = &releases[call - calls];

		release_continue(release, apbasil, call);
		observer(context, release);
		if (!call->pending)
			call_free(call);
	}
	free(calls);
}
