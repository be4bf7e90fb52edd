/* For libFuzzer: what a rank says in PMI-1, and the same bytes as another node's part in a fence.
 */
#include <sys/socket.h>

#include "fuzz.h"
#include "launch/pmi.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct step_rank placed[] = { { .node = 0 }, { .node = 1 } };
	struct step step = { .ranks = placed, .size = COUNT(placed) };
	struct link link = { .fd = -1 };
	struct local_rank rank = { 0 };
	struct pmi pmi = { &step, &link, &rank, .count = 1 };
	int ends[2];

	assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	send(ends[1], data, size, MSG_DONTWAIT);
	shutdown(ends[1], SHUT_WR);
	rank.pmi.fd = ends[0];
	pmi_fenced(&pmi, &(struct frame){ .length = size, .data = (const char *)data });
	while (rank.pmi.fd != -1)
		pmi_serve(&pmi, &rank);
	close(ends[1]);
	buf_free(&rank.pmi.held);
	link_free(&link);
	pmi_free(&pmi);
	return 0;
}
