/* Brings the site's configuration into the journal. */
#ifndef CREEL_SITE_CONFIG_H
#define CREEL_SITE_CONFIG_H

#include "site/cluster.h"
#include "spool/spool.h"

/* The text of a configuration that has been found valid. Starts as { 0 }. */
struct config {
	struct buf text;
	struct cluster cluster;
	usec_t changed; /* by the file system's clock */
	bool in_spool;  /* it is the spool's own cluster.yaml */
};

/* With no path, reads the spool's cluster.yaml. */
int config_read(struct config *config, const struct conf *conf, const char *path, struct error *e);
/*
 * Records it, and makes what came from elsewhere the spool's cluster.yaml. If the caller may
 * not write that, it returns 1, and the configuration lasts until that is next edited.
 */
int config_load(struct spool *spool, struct config *config, struct error *e);
void config_free(struct config *config);

/* Watches cluster.yaml for edits. Starts as { 0 }. */
struct config_watch {
	struct token seen, refused; /* digests of its text */
	usec_t due;                 /* when to look next, by clock_steady */
	bool unsettled;             /* it has changed, and may not have stopped */
};

/* Loads an edit that was the same at the last look, and returns 1. Fails once for a bad one. */
int config_refresh(struct spool *spool, struct config_watch *watch, struct error *e);

#endif
