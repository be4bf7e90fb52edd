/*
 * A snapshot's pages lie in three layers, each over the one before. The base has them all.
 * The middle has the regions that have changed since, which in a long history are a small
 * part: the live jobs, the nodes and the tables' ends. The head has the latest few pages.
 *
 * The files of the base and the middle are laid out as memory is, with holes for what they lack
 * and for each store to grow into. So one call maps the whole base, and one the middle's small
 * stores.
 */
#ifndef CREEL_SPOOL_LAYER_H
#define CREEL_SPOOL_LAYER_H

#include <sys/uio.h>

#include "model/state.h"

/* Every command copies the whole head, but each time that it overflows costs a middle. */
enum { HEAD_PAGES = 80 };

enum level { LEVEL_BASE, LEVEL_MIDDLE, LEVEL_HEAD, LEVELS };

/* A run of one store's pages: below the head, whole grains. */
struct patch {
	uint32_t store, first, count;
};

struct layer {
	uint32_t count, pages;
	struct patch patches[HEAD_PAGES];
};

struct layers {
	struct layer at[LEVELS];
	uint32_t rooms[STORES]; /* each store's capacity in pages, for as long as this base lasts */
	uint32_t joined; /* a bit for each patch of the middle that is mapped with the next */
	uint64_t spent;  /* pages written in middles since the base */
	uint32_t busy;   /* pages in the first head over this middle */
	uint64_t waste;  /* copies that commands have made of the later heads' other pages */
};

/*
 * Chooses the highest level that can take the state's changes, plans it, and empties those
 * above. Unless the state is based on these layers, that is the base. appends says how many
 * have come since they were planned.
 */
enum level layers_plan(struct layers *layers, struct state *state, bool based, uint64_t appends);

/* Where a store starts; for STORES, the length of all. */
size_t layers_offset(const struct layers *layers, unsigned store);

/* Notes its pages as changed. */
void layer_mark(const struct layer *layer, struct state *state);

uint64_t layer_checksum(const struct layer *layer, const struct state *state);

/* These set errno alone. A head is copied, by preadv or pwritev; the others are mapped. */
bool layer_copy(const struct layer *layer, const struct state *state, int fd, off_t offset,
	ssize_t (*copy)(int, const struct iovec *, int, off_t));
/* The base sets *image, and the middle goes over that. */
bool layer_map(const struct layers *layers, enum level level, char **image, int fd);
bool layer_write(const struct layers *layers, enum level level, const struct state *state, int fd);

#endif
