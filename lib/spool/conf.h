/* This host's settings: creel.conf(5). */
#ifndef CREEL_SPOOL_CONF_H
#define CREEL_SPOOL_CONF_H

#include "base/clock.h"
#include "base/mem.h"

/* A string is NULL where it is not set. */
struct conf {
	const char *path;  /* of the file that was read */
	const char *spool; /* absolute, and never NULL: $CREEL_SPOOL, the file's, or the default */
	const char *state_dir;
	const char *prologue, *epilogue, *health_check;
	usec_t hook_timeout, health_interval;
	const char *sendmail;
	const char *apbasil;
	usec_t alps_release_wait_time, alps_release_jitter, alps_release_timeout;
	struct pool pool;
};

/* Reads $CREEL_CONF, else the user's file, else the system's, else takes the defaults. */
int conf_load(struct conf *conf, struct error *e);
void conf_free(struct conf *conf);

#endif
