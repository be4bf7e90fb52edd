#include <errno.h>
#include <sys/socket.h>

#include "base/env.h"
#include "base/program.h"
#include "launch/standby.h"
#include "launch/tcp.h"

const char *
namespace_of_ranks(struct step *step)
{
	return pool_printf(&step->pool, "creel-%.16s", step->answer);
}

const char *
namespace_of_servers(struct step *step)
{
	return pool_printf(&step->pool, "creel-server-%s", step->token.text);
}

int
standby_open(struct standby *standby, struct step *step, uint32_t node, struct error *e)
{
	/* A client of any release looks for the newest of these that it knows. */
	static const char *const addresses[] = { "PMIX_SERVER_URI41", "PMIX_SERVER_URI4",
		"PMIX_SERVER_URI3", "PMIX_SERVER_URI21", "PMIX_SERVER_URI2" };
	struct words *env = &step->environment;
	struct pool *pool = &step->pool;
	const char *port;

	if (access(program_path(pool, "creel-pmix"), F_OK) == -1)
		return 0;
	if ((standby->listener = tcp_listen(false, &port, pool, e)) == -1)
		return -1;
	for (size_t i = 0; i < COUNT(addresses); i++)
		env_set(env, pool, addresses[i], "%s.%u;tcp4://" LOOPBACK ":%s",
			namespace_of_servers(step), node, port);
	env_assign(env, pool, "PMIX_NAMESPACE", namespace_of_ranks(step));
	env_assign(env, pool, "PMIX_HOSTNAME", step->nodes.word[node]);
	env_put(env, pool, "PMIX_SECURITY_MODE=native");
	env_put(env, pool, "PMIX_GDS_MODULE=hash");
	/* Without this, each rank of Open MPI 4 runs as a world of its own. */
	env_put(env, pool, "OMPI_MCA_schizo=^orte");
	return 0;
}

int
standby_wake(struct standby *standby, struct step *step, struct error *e)
{
	char *argv[] = { program_path(&step->pool, "creel-pmix"), step->token.text, NULL };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
		int files[] = {
			[STANDBY_LINK] = ends[1], -1, -1, [STANDBY_LISTENER] = standby->listener
		};

		standby->pid = program_spawn(argv, environ, -1, files);
		standby->link.fd = ends[0];
		close_quietly(ends[1]);
	}
	close_quietly(standby->listener);
	standby->listener = -1;
	return standby->pid != 0 ? 0 : error_sys(e, "has no PMIx server: %s", argv[0]);
}
