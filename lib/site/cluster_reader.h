/* What the files behind cluster.h share. */
#ifndef CREEL_SITE_CLUSTER_READER_H
#define CREEL_SITE_CLUSTER_READER_H

#include "base/document.h"
#include "site/cluster.h"

struct reader {
	struct cluster *cluster;
	struct pool *pool;
	struct spot {
		const char *node;
		const struct item *item;
	} * declared; /* cluster->node_count of them */
	struct words resources;
	struct error *e;
};

/* cluster.c */
/* Puts the item's place and key before the message that is there. */
int reader_blame(const struct reader *r, const struct item *item, const char *key);
int reader_refuse_unknown(const struct reader *r, const struct item *key, struct words keys);
/* One text, or a list's texts with commas between them; or NULL. */
const char *reader_joined(struct reader *r, const struct item *item, const char *key);

/* cluster_nodes.c. The last needs the order that the one before it leaves. */
int nodes_read(struct reader *r, const struct item *nodes);
int nodes_check_once(struct reader *r);
int nodes_check_queues(struct reader *r, const struct item *queues);

#endif
