#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/document.h"
#include "site/config.h"

#define LOOK_INTERVAL (2 * SECOND)
#define SETTLE_TIME (250 * MILLISECOND)

static struct token
digest(const struct buf *text)
{
	return token_of(XXH3_64bits(text->data, text->length));
}

/* The time is ctime, which also moves when an older copy is renamed into place. */
static int
read_text(struct config *config, const char *path, struct error *e)
{
	struct stat file;

	if (file_read(AT_FDCWD, path, DOCUMENT_SIZE_MAX, &config->text, e) == -1)
		return -1;
	if (stat(path, &file) == -1)
		return error_sys(e, "%s", path);
	config->changed = usec_of(file.st_ctim);
	return 0;
}

static const char *
own_path(struct config *config, const struct conf *conf)
{
	return path_join(&config->cluster.pool, conf->spool, CLUSTER_FILE);
}

int
config_read(struct config *config, const struct conf *conf, const char *path, struct error *e)
{
	if ((config->in_spool = path == NULL))
		path = own_path(config, conf);
	if (read_text(config, path, e) == -1)
		return -1;
	return cluster_parse(&config->cluster, path, &config->text, e);
}

/* The closing record names the spool's cluster.yaml as it stands, so that edits show. */
static int
record(struct spool *spool, struct cluster *cluster, const struct config *file, struct error *e)
{
	struct verdict *verdicts = xcalloc(cluster->count + 1, sizeof *verdicts);
	int rc;

	*PUSH(cluster->records, cluster->count) = (struct record){ .type = RECORD_CONFIG,
		.value = pool_strdup(&cluster->pool, digest(&file->text).text),
		.when = file->changed };
	rc = spool_append(spool, cluster->records, cluster->count, verdicts, e);
	for (size_t i = 0; rc == 0 && i < cluster->count; i++) {
		const struct record *refused = &cluster->records[i];

		if (verdicts[i].ruling == FORBIDDEN)
			rc = error_set(e,
				"only a manager may load a configuration; 'creel-conf get roles' names them");
		else if (verdicts[i].ruling != ACCEPTED)
			rc = error_set(e, "cannot load %s: %s",
				refused->node ?: refused->key ?: CLUSTER_FILE, verdicts[i].why);
	}
	free(verdicts);
	return rc;
}

/* The file that is replaced may be someone's work, so it is kept, as cp --backup=numbered would. */
static int
replace_file(struct spool *spool, const struct buf *old, const struct buf *new, struct error *e)
{
	unsigned number = 0;
	char backup[32];

	if (same(digest(old).text, digest(new).text))
		return 0;
	do
		snprintf(backup, sizeof backup, CLUSTER_FILE ".~%u~", ++number);
	while (faccessat(spool->dir, backup, F_OK, AT_EACCESS) == 0);
	if (old->length > 0 && file_replace(spool->dir, backup, old, 0644, true, e) == -1)
		return -1;
	return file_replace(spool->dir, CLUSTER_FILE, new, 0644, true, e);
}

static int
install(struct spool *spool, struct config *config, struct error *e)
{
	const char *path = own_path(config, &spool->conf);
	bool writable = geteuid() == spool->owner;
	struct config file = { 0 };
	int rc = read_text(&file, path, e) == -1 && errno != ENOENT ? -1 : 0;

	if (rc == 0 && writable && (rc = replace_file(spool, &file.text, &config->text, e)) == 0) {
		config_free(&file);
		rc = read_text(&file, path, e);
	}
	if (rc == 0)
		rc = record(spool, &config->cluster, &file, e);
	config_free(&file);
	return rc == -1 ? -1 : !writable;
}

int
config_load(struct spool *spool, struct config *config, struct error *e)
{
	if (geteuid() == 0 && spool_become_owner(spool, e) == -1)
		return -1;
	return config->in_spool ? record(spool, &config->cluster, config, e)
				: install(spool, config, e);
}

void
config_free(struct config *config)
{
	buf_free(&config->text);
	cluster_free(&config->cluster);
}

/* A host's cache may still show the file from before the one that is loaded. */
static bool
edited(const struct state *state, const struct config *config, const struct token *now)
{
	return !same(now->text, state_text(state, state->root.config)) &&
		config->changed >= state->root.config_time;
}

int
config_refresh(struct spool *spool, struct config_watch *watch, struct error *e)
{
	struct config config = { .in_spool = true };
	const char *path = own_path(&config, &spool->conf);
	int rc = read_text(&config, path, e);
	struct token now = digest(&config.text);
	bool news = rc == 0 ? edited(&spool->state, &config, &now) : errno != ENOENT;

	news &= !same(now.text, watch->refused.text);
	watch->unsettled = news && !same(now.text, watch->seen.text);
	watch->due = clock_steady() + (watch->unsettled ? SETTLE_TIME : LOOK_INTERVAL);
	watch->seen = now;
	if (!news || watch->unsettled) {
		rc = 0;
	} else if (rc == -1 || cluster_parse(&config.cluster, path, &config.text, e) == -1) {
		watch->refused = now;
		rc = -1;
	} else {
		rc = config_load(spool, &config, e) == -1 ? -1 : 1;
	}
	config_free(&config);
	return rc;
}
