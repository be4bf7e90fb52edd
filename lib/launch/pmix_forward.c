/* libpmix cannot be handed a socket, so a thread for each caller copies its bytes to and fro. */
#include <pthread.h>
#include <sys/socket.h>

#include "launch/pmix_library.h"
#include "launch/standby.h"
#include "launch/tcp.h"

static void *
copy(void *pair)
{
	struct pollfd *ends = pair;
	char bytes[64 * 1024];
	bool open = true;
	ssize_t got;

	while (open && poll(ends, 2, -1) > 0)
		for (int i = 0; open && i < 2; i++)
			if (ends[i].revents != 0)
				open = (got = read(ends[i].fd, bytes, sizeof bytes)) > 0 &&
					write_all(ends[!i].fd, bytes, got) == 0;
	close(ends[0].fd);
	close(ends[1].fd);
	free(ends);
	return NULL;
}

static bool
detach(void *(*work)(void *), void *argument)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, work, argument) == 0 && pthread_detach(thread) == 0;
}

/* A caller that cannot be served is hung up on, and reports that itself. */
static void *
admit(void *port)
{
	while (poll(&(struct pollfd){ STANDBY_LISTENER, POLLIN, 0 }, 1, -1) > 0) {
		struct pollfd *ends = xcalloc(2, sizeof *ends);
		struct error ignored;

		ends[0] = (struct pollfd){ accept(STANDBY_LISTENER, NULL, NULL), POLLIN, 0 };
		ends[1] = (struct pollfd){ -1, POLLIN, 0 };
		if (ends[0].fd != -1 && (ends[1].fd = tcp_dial(LOOPBACK, port, &ignored)) != -1 &&
			detach(copy, ends))
			continue;
		close_quietly(ends[0].fd);
		close_quietly(ends[1].fd);
		free(ends);
		clock_sleep(MILLISECOND);
	}
	return NULL;
}

int
library_forward(const pmix_proc_t *self, struct error *e)
{
	pmix_value_t *uri;
	char *colon;

	if (PMIx_Get(self, PMIX_SERVER_URI, NULL, 0, &uri) != PMIX_SUCCESS ||
		(colon = strrchr(uri->data.string, ':')) == NULL)
		return error_set(e, "libpmix does not say where it listens");
	return detach(admit, colon + 1) ? 0 : error_set(e, "cannot start a thread");
}
