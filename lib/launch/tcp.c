#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/file.h"
#include "launch/tcp.h"

enum { QUIET_SECONDS = 60 };

/* The connections that a listener accepts inherit these options. */
static int
tuned_socket(int flags)
{
	static const struct {
		int level, name, value;
	} options[] = { { IPPROTO_TCP, TCP_NODELAY, 1 }, { SOL_SOCKET, SO_KEEPALIVE, 1 },
		{ IPPROTO_TCP, TCP_KEEPIDLE, QUIET_SECONDS },
		{ IPPROTO_TCP, TCP_KEEPINTVL, QUIET_SECONDS / 4 } };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);

	for (size_t i = 0; fd != -1 && i < COUNT(options); i++)
		setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(int));
	return fd;
}

int
tcp_listen(bool everywhere, const char **port, struct pool *pool, struct error *e)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
		.sin_addr.s_addr = htonl(everywhere ? INADDR_ANY : INADDR_LOOPBACK) };
	socklen_t length = sizeof address;
	int fd = tuned_socket(SOCK_NONBLOCK);

	if (fd == -1 || bind(fd, (struct sockaddr *)&address, length) == -1 ||
		listen(fd, SOMAXCONN) == -1 ||
		getsockname(fd, (struct sockaddr *)&address, &length) == -1) {
		close_quietly(fd);
		return error_sys(e, "listen on a TCP port");
	}
	*port = pool_printf(pool, "%u", ntohs(address.sin_port));
	return fd;
}

int
tcp_dial(const char *address, const char *port, struct error *e)
{
	struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM }, *found;
	int failure = getaddrinfo(address, port, &hints, &found), fd = -1;

	if (failure != 0)
		return error_set(e, "%s", gai_strerror(failure));
	for (const struct addrinfo *at = found; at != NULL && fd == -1; at = at->ai_next)
		if ((fd = tuned_socket(0)) == -1 ||
			connect(fd, at->ai_addr, at->ai_addrlen) == -1) {
			close_quietly(fd);
			fd = error_sys(e, "connect");
		}
	freeaddrinfo(found);
	return fd;
}
