#include <sys/mman.h>

#include "node/health.h"
#include "node/hook.h"

static _Noreturn void
check(struct error *finding, const struct host *host, const struct conf *conf)
{
	struct pool pool = { 0 };
	struct words environment = hook_environment(&pool, conf, host->node);

	host_detach(host, -1, "creel-health");
	hook_run("health check", conf->health_check, &environment, conf->hook_timeout, finding);
	_exit(0);
}

usec_t
health_tend(struct health *health, const struct host *host, const struct conf *conf)
{
	if (conf->health_check == NULL) {
		health->fresh = health->fresh || !health->known;
		health->known = true;
		return FOREVER;
	}
	if (health->checker == 0 && clock_steady() >= health->due) {
		void *page = mmap(NULL, sizeof *health->shared, PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		pid_t child = page == MAP_FAILED ? -1 : fork();

		health->shared = page == MAP_FAILED ? NULL : page;
		if (child == 0)
			check(page, host, conf);
		health->checker = MAX(child, 0);
		health->due = clock_steady() + SECOND;
		if (child == -1)
			health_free(health);
	}
	return health->checker != 0 ? FOREVER : health->due;
}

void
health_collect(struct health *health, int wait_status, const struct conf *conf)
{
	health->checker = 0;
	/* A checker that was killed found nothing, and the check is due again. */
	if (wait_status == 0) {
		health->fault = *health->shared;
		health->known = health->fresh = true;
		health->due = clock_steady() + conf->health_interval;
	}
	health_free(health);
}

void
health_free(struct health *health)
{
	if (health->shared != NULL)
		munmap(health->shared, sizeof *health->shared);
	health->shared = NULL;
}
