/* Sockets on which small frames go at once, and a dead peer is noticed in a few minutes. */
#ifndef CREEL_LAUNCH_TCP_H
#define CREEL_LAUNCH_TCP_H

#include <stdbool.h>

#include "base/mem.h"

#define LOOPBACK "127.0.0.1"

/* Listens on loopback or on every interface, without blocking. Sets *port to a free one. */
int tcp_listen(bool everywhere, const char **port, struct pool *pool, struct error *e);
int tcp_dial(const char *address, const char *port, struct error *e);

#endif
