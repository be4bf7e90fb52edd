#include <sys/mman.h>
#include <sys/uio.h>

#include "base/file.h"
#include "spool/layer.h"

/* Every command pays for each patch, and on a network for each page of the head. */
enum { MIDDLE_PATCHES = STORES + 8, HEAD_PAGES = 192 };

/* Fewer pages than this are quicker to copy than to map. */
enum { MAPPED_LEAST = 3 };

/* A middle only grows, so a new base is due once middles have cost this many bases. */
enum { SPENT_MAX = 3 };

static struct iovec
patch_bytes(const struct patch *patch, const struct state *state)
{
	return (struct iovec){ state->stores[patch->store].bytes +
			(size_t)patch->first * STORE_PAGE,
		(size_t)patch->count * STORE_PAGE };
}

/* A patch is rounded up, and may reach past its store's end. */
static struct iovec
patch_content(const struct patch *patch, const struct state *state)
{
	struct iovec bytes = patch_bytes(patch, state);

	bytes.iov_len = MIN(bytes.iov_len,
		state->stores[patch->store].size - (size_t)patch->first * STORE_PAGE);
	return bytes;
}

void
layer_mark(const struct layer *layer, struct state *state)
{
	for (uint32_t i = 0; i < layer->count; i++) {
		struct iovec bytes = patch_content(&layer->patches[i], state);

		store_edit(&state->stores[layer->patches[i].store], bytes.iov_base, bytes.iov_len);
	}
}

/* Covers the changed pages, and gaps of up to so many. False if that takes too many patches. */
static bool
cover(struct layer *layer, const struct state *state, uint32_t grain, uint32_t gap, uint32_t most)
{
	*layer = (struct layer){ 0 };
	for (uint32_t i = 0; i < STORES; i++) {
		const struct store *store = &state->stores[i];
		struct patch *last = NULL;

		for (uint32_t page = 0; page < howmany(store->size, STORE_PAGE); page++) {
			uint32_t first, added;

			if (!store->changed[page])
				continue;
			first = page - page % grain;
			if (last == NULL || first > last->first + last->count + gap) {
				if (layer->count == most)
					return false;
				last = &layer->patches[layer->count++];
				*last = (struct patch){ i, first, 0 };
			}
			added = first + grain - (last->first + last->count);
			last->count += added;
			layer->pages += added;
		}
	}
	return true;
}

static bool
head_suffices(struct layers *layers, const struct state *state)
{
	struct layer *head = &layers->at[LEVEL_HEAD];
	uint32_t total = layers->at[LEVEL_BASE].pages;

	/* Under a small base, even a head of that size would cost more than it saves. */
	return cover(head, state, 1, 0, MIN(32 + total / 256, LAYER_PATCHES_MAX)) &&
		head->pages < MIN(64 + total / 64, HEAD_PAGES);
}

static bool
middle_suffices(struct layers *layers, struct state *state)
{
	struct layer *middle = &layers->at[LEVEL_MIDDLE];
	uint64_t total = layers->at[LEVEL_BASE].pages;

	layer_mark(middle, state);
	for (uint32_t gap = 0; !cover(middle, state, LAYER_GRAIN, gap, MIDDLE_PATCHES);)
		gap += gap / 2 + LAYER_GRAIN;
	layers->spent += middle->pages;
	return middle->pages < total / 2 && layers->spent < SPENT_MAX * total;
}

enum level
layers_plan(struct layers *layers, struct state *state, bool based)
{
	if (based && head_suffices(layers, state))
		return LEVEL_HEAD;
	layers->at[LEVEL_HEAD] = (struct layer){ 0 };
	if (based && middle_suffices(layers, state))
		return LEVEL_MIDDLE;
	*layers = (struct layers){ 0 };
	for (struct store *store = state->stores; store < state->stores + STORES; store++)
		store_edit(store, store->bytes, store->size);
	cover(&layers->at[LEVEL_BASE], state, LAYER_GRAIN, 0, STORES);
	return LEVEL_BASE;
}

bool
layer_map(const struct layer *layer, struct state *state, int fd, off_t offset)
{
	for (uint32_t i = 0; i < layer->count; i++) {
		struct iovec bytes = patch_bytes(&layer->patches[i], state);

		if (layer->patches[i].count < MAPPED_LEAST
				? pread(fd, bytes.iov_base, bytes.iov_len, offset) !=
					(ssize_t)bytes.iov_len
				: mmap(bytes.iov_base, bytes.iov_len, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd,
					  offset) == MAP_FAILED)
			return false;
		offset += (off_t)bytes.iov_len;
	}
	return true;
}

bool
layer_read(const struct layer *layer, struct state *state, int fd, off_t offset)
{
	struct iovec parts[LAYER_PATCHES_MAX];

	for (uint32_t i = 0; i < layer->count; i++)
		parts[i] = patch_bytes(&layer->patches[i], state);
	return preadv(fd, parts, (int)layer->count, offset) == (ssize_t)layer->pages * STORE_PAGE;
}

bool
layer_write(const struct layer *layer, const struct state *state, int fd, off_t offset)
{
	for (uint32_t i = 0; i < layer->count; i++) {
		struct iovec bytes = patch_content(&layer->patches[i], state);

		if (lseek(fd, offset, SEEK_SET) == -1 ||
			write_all(fd, bytes.iov_base, bytes.iov_len) == -1)
			return false;
		offset += (off_t)layer->patches[i].count * STORE_PAGE;
	}
	return ftruncate(fd, offset) == 0;
}
