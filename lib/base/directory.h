/* Whole directories. Names are as in file.h, and on failure errno says why. */
#ifndef CREEL_BASE_DIRECTORY_H
#define CREEL_BASE_DIRECTORY_H

#include "base/file.h"

int directory_sync(int dir, const char *name, struct error *e);
/* Adds the names in a directory, but for "." and "..", in no order. */
int directory_list(
	int dir, const char *name, struct words *names, struct pool *pool, struct error *e);
/* Like mkdir -p; the mode is for the last part, and only if that is new. */
int directory_make(const char *path, mode_t mode, struct error *e);
/*
 * Asks the file system to place each directory made in this one apart from the others. ext4 is
 * slow to make files where many were just removed. It is only a hint, and cannot fail.
 */
void directory_spread(int dir, const char *name);
/*
 * Asks the file server about each part of a path. Otherwise NFS may go on for a minute missing a
 * name that another host has made, or taking one to a directory that has been renamed since.
 */
void path_refresh(const char *path);
/* Like rm -rf, to any depth, also through read-only directories, and through no link. */
int tree_remove(int dir, const char *name, struct error *e);

#endif
