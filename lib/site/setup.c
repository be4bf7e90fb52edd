#include <errno.h>

#include "node/hardware.h"
#include "site/setup.h"
#include "site/sharing.h"

static void
invent_nodes(struct buf *text, const char *names, uint32_t cores)
{
	buf_printf(text, "  - names: %s\n", names);
	if (cores > 0)
		buf_printf(text, "    cores: %u\n", cores);
}

static int
invent(struct config *config, uint32_t nodes, uint32_t cores, struct error *e)
{
	struct pool *pool = &config->cluster.pool;
	struct buf *text = &config->text;

	buf_puts(text,
		"# See cluster.yaml(5). A node's daemon detects whatever is not declared.\n"
		"nodes:\n");
	invent_nodes(text, nodes == 0 ? host_node_name(NULL, pool) : "n1", cores);
	if (nodes > 1) {
		invent_nodes(text, nodes == 2 ? "n2" : pool_printf(pool, "n[2-%u]", nodes), cores);
		buf_puts(text, "    gpus: 0 # any that this machine has are n1's\n");
	}
	return cluster_parse(&config->cluster, CLUSTER_FILE, text, e);
}

/* Returns 1 if it is new. */
static int
create(const struct setup *setup, struct conf *conf, struct error *e)
{
	const char *account = setup->account;
	int rc;

	if (account != NULL && conf->path == NULL && empty(getenv("CREEL_SPOOL")))
		return error_set(e,
			"first say where it goes, with a line such as "
			"spool = \"/shared/creel\" in " SYSCONFDIR "/creel.conf");
	if (account != NULL && sharing_prepare(account, conf->spool, &conf->pool, e) == -1)
		return -1;
	rc = spool_create(conf->spool, account != NULL, e);
	if (rc == -1 && account != NULL && (errno == EACCES || errno == EPERM))
		return error_set(e,
			"the account %s cannot write to %s; name a directory that all hosts share as "
			"'spool' in " SYSCONFDIR
			"/creel.conf, and on the file server give it to %s",
			account, conf->spool, account);
	return rc == -1 ? -1 : !rc;
}

static int
check_ownership(const struct spool *spool, const struct setup *setup, struct error *e)
{
	const char *path = spool->conf.spool;

	if (spool->shared && setup->account == NULL)
		return error_set(e,
			"%s is a shared spool; for one of your own, set CREEL_SPOOL to a new directory",
			path);
	if (!spool->shared && setup->account != NULL)
		return error_set(e, PERSONAL_ALREADY, path);
	if (spool->owner != geteuid())
		return error_set(e, "%s belongs to user %u, not %u", path, spool->owner, geteuid());
	return 0;
}

/* How many of n1, n2, ... it has. */
static uint32_t
numbered_nodes(const struct state *state, struct pool *pool)
{
	const struct node *next;
	uint32_t count = 0;

	while ((next = node_find(state, pool_printf(pool, "n%u", count + 1))) && next->configured)
		count++;
	return count;
}

/* A spool that was given nothing, and never had anything, takes the file in it or this host. */
static int
configure(struct spool *spool, const struct setup *setup, struct config *config, struct error *e)
{
	int rc = 0;

	if (setup->nodes > 0 || setup->cores > 0) {
		rc = invent(config,
			setup->nodes ?: numbered_nodes(&spool->state, &config->cluster.pool),
			setup->cores, e);
	} else if (setup->file == NULL) {
		if (spool->state.root.config != 0)
			return 0;
		rc = faccessat(spool->dir, CLUSTER_FILE, F_OK, AT_EACCESS) == 0
			? config_read(config, &spool->conf, NULL, e)
			: invent(config, 0, 0, e);
	}
	return rc == -1 ? -1 : config_load(spool, config, e);
}

int
spool_set_up(struct spool *spool, const struct setup *setup, struct error *e)
{
	struct config config = { 0 };
	struct conf conf;
	int rc = conf_load(&conf, e);

	/* A bad file is refused before anything is made. */
	if (rc == 0 && setup->file != NULL)
		rc = config_read(&config, &conf, setup->file, e);
	if (rc == 0 && (rc = create(setup, &conf, e)) != -1 &&
		(spool_open(spool, e) == -1 || check_ownership(spool, setup, e) == -1 ||
			configure(spool, setup, &config, e) == -1)) {
		spool_close(spool);
		rc = -1;
	}
	config_free(&config);
	conf_free(&conf);
	return rc;
}
