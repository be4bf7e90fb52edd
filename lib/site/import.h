/* Writes the cluster.yaml that comes closest to a PBS site. */
#ifndef CREEL_SITE_IMPORT_H
#define CREEL_SITE_IMPORT_H

#include "site/dump.h"

/* left gets a line, in the dump's pool, for each thing that could not be carried over. */
int import_site(struct dump *dump, struct buf *yaml, struct words *left, struct error *e);

#endif
