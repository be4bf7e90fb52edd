/* cluster.yaml(5), read into the node and setting records that declare it. */
#ifndef CREEL_SITE_CLUSTER_H
#define CREEL_SITE_CLUSTER_H

#include "base/text.h"
#include "model/record.h"

#define CLUSTER_FILE "cluster.yaml"
#define CORES_MAX 1000000 /* on one node */

/* Starts as { 0 }. */
struct cluster {
	struct record *records;
	size_t count, node_count;
	struct pool pool;
};

/* file is the name for messages. */
int cluster_parse(
	struct cluster *cluster, const char *file, const struct buf *text, struct error *e);
void cluster_free(struct cluster *cluster);

#endif
