#include <sys/signalfd.h>

#include "launch/conduct.h"
#include "launch/door.h"
#include "launch/keeper.h"
#include "launch/launch.h"
#include "model/settings.h"

static bool
find_step(struct spool *spool, uint64_t id, const char *tag, struct step *step)
{
	const struct state *state = &spool->state;
	const struct run *run = run_find(state, id);
	struct error ignored; /* another step's file may be gone */

	EACH_LINKED (errand, errand, state, run->last_errand, previous) {
		if (errand->token == 0)
			continue;
		if (step_read(spool->dir, state_text(state, errand->token), step, &ignored) == 0 &&
			same(step->keeper, tag))
			return true;
		step_free(step);
	}
	return false;
}

static int
await_step(struct spool *spool, const char *tag, struct step *step, teller *tell, struct error *e)
{
	usec_t deadline = clock_steady() + setting_number(&spool->state, "scheduler.node_timeout");
	uint64_t run;

	if (launch_find(&spool->state, NULL, &run, e) == -1)
		return -1;
	while (!find_step(spool, run, tag, step)) {
		if (clock_steady() >= deadline) {
			abandon_job(spool,
				state_job(&spool->state, run_find(&spool->state, run)->job)->id,
				"its submitter is gone", tell);
			return error_set(e, "the job's submitter is gone");
		}
		if (spool_await(spool, deadline - clock_steady(), e) == -1)
			return -1;
	}
	return 0;
}

/* Signals for the job, such as that of --warn, come to its command: the ranks should get them. */
static int
keep(struct link *link, const struct console *console)
{
	struct frame frame;

	while (!link->closed) {
		struct pollfd fds[] = { link_poll(link), { console->signals, POLLIN, 0 } };

		poll(fds, COUNT(fds), -1);
		for (int signal; (signal = console_signal(console)) != 0;)
			link_send(link, &(struct frame){ .type = FRAME_SIGNAL, .value = signal });
		link_serve(link, fds[0].revents);
		if (link_next(link, &frame))
			return frame.value;
	}
	return 128 + SIGHUP;
}

int
keeper_run(const char *tag, teller *tell, struct error *e)
{
	struct link link = { .fd = -1 };
	struct step step = { 0 };
	struct console console;
	struct spool spool;
	int status = -1;

	if (spool_open(&spool, e) == 0 && await_step(&spool, tag, &step, tell, e) == 0 &&
		console_open(&console, tell, e) == 0) {
		if (door_call(&step, step.nodes.count, &link, e) == 0)
			status = keep(&link, &console);
		console_close(&console);
	}
	link_free(&link);
	step_free(&step);
	spool_close(&spool);
	return status;
}
