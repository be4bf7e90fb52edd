/* This host's settings: creel.conf(5). */
#ifndef CREEL_SPOOL_CONF_H
#define CREEL_SPOOL_CONF_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/clock.h"

/* A string is NULL where it is not set. */
struct conf {
	const char *path;  /* of the file that was read */
	const char *spool; /* absolute, and never NULL: $CREEL_SPOOL, the file's, or the default */
	const char *state_dir, *tmp_dir;
	const char *prologue, *epilogue, *health_check;
	usec_t hook_timeout, health_interval;
	const char *sendmail; /* never NULL */
	const char *apbasil;
	usec_t alps_release_wait_time, alps_release_jitter, alps_release_timeout;
	usec_t alps_request_timeout, alps_inventory_interval;
	int64_t alps_max_requests;
	bool no_cgroups;
	struct pool pool;
};

/* Reads $CREEL_CONF, else the user's file, else the system's, else takes the defaults. */
int conf_load(struct conf *conf, struct error *e);
/* Overrides a key, as a line of the file would. */
int conf_set(struct conf *conf, const char *name, const char *value, struct error *e);
void conf_free(struct conf *conf);

/* Opens a directory on this host's own disk, private to the effective user. path may be NULL. */
int conf_private_dir(const struct conf *conf, const char *name, struct buf *path, struct error *e);
/* One that goes with the spool's path, found without touching the spool, which may hang. */
int conf_host_dir(const struct conf *conf, struct buf *path, struct error *e);

#endif
