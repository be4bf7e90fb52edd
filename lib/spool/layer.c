#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <xxhash.h>

#include "base/file.h"
#include "spool/layer.h"

/* Every command pays for each mapping, so a gap of so many pages is cheaper to write. */
enum { MIDDLE_PATCHES = STORES + 2, MIDDLE_GAP = 128 };

/* A middle only grows, so a new base is due once middles have cost this many bases. */
enum { SPENT_MAX = 3 };

/* A new file under the head costs as much as copying so many pages, and more for its own. */
enum { FILE_COST = 1000, PAGE_COST = 2 };

/* Pages that a store can always grow by without being copied. */
enum { HEADROOM = 2 * STORE_GRAIN };

size_t
layers_offset(const struct layers *layers, unsigned store)
{
	size_t pages = 0;

	for (unsigned i = 0; i < store; i++)
		pages += layers->rooms[i];
	return pages * STORE_PAGE;
}

static off_t
patch_offset(const struct layers *layers, const struct patch *patch)
{
	return layers_offset(layers, patch->store) + patch->first * STORE_PAGE;
}

static struct iovec
patch_bytes(const struct patch *patch, const struct state *state)
{
	return (struct iovec){ state->stores[patch->store].bytes + patch->first * STORE_PAGE,
		patch->count * STORE_PAGE };
}

void
layer_mark(const struct layer *layer, struct state *state)
{
	for (uint32_t i = 0; i < layer->count; i++) {
		struct iovec bytes = patch_bytes(&layer->patches[i], state);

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

		for (size_t page = 0; (page = store_next_changed(store, page)) != SIZE_MAX;) {
			uint32_t first = page - page % grain, added;

			page = first + grain;
			if (last == NULL || first > last->first + last->count + gap) {
				if (layer->count == most)
					return false;
				last = &layer->patches[layer->count++];
				*last = (struct patch){ i, first, 0 };
			}
			added = page - (last->first + last->count);
			last->count += added;
			layer->pages += added;
		}
	}
	return true;
}

/* Each append stands for a command. The head is kept until it has cost what a middle would. */
static bool
head_suffices(struct layers *layers, const struct state *state, uint64_t appends)
{
	struct layer *head = &layers->at[LEVEL_HEAD];
	uint32_t below = layers->at[LEVEL_MIDDLE].pages;

	if (layers->busy == 0)
		layers->busy = head->pages;
	layers->waste += (head->pages - MIN(layers->busy, head->pages)) * appends;
	return layers->waste < FILE_COST + PAGE_COST * below &&
		cover(head, state, 1, 0, HEAD_PAGES) && head->pages <= HEAD_PAGES;
}

/* Where no store has anything between two patches, the middle's holes are as good as the base's. */
static bool
patch_adjoins_next(const struct patch *patch, const struct state *state)
{
	bool adjoins = patch[1].first == 0 &&
		state->stores[patch->store].size <= (patch->first + patch->count) * STORE_PAGE;

	for (uint32_t i = patch->store + 1; i < patch[1].store; i++)
		adjoins &= state->stores[i].size == 0;
	return adjoins;
}

static bool
middle_suffices(struct layers *layers, struct state *state)
{
	struct layer *middle = &layers->at[LEVEL_MIDDLE];
	uint64_t total = layers->at[LEVEL_BASE].pages;

	layer_mark(middle, state);
	for (struct store *store = state->stores; store < state->stores + STORES; store++)
		if (store->size <= MIDDLE_GAP * STORE_PAGE)
			store_edit(store, store->bytes, store->size);
	for (uint32_t gap = MIDDLE_GAP; !cover(middle, state, STORE_GRAIN, gap, MIDDLE_PATCHES);)
		gap += gap / 2;
	layers->joined = 0;
	for (uint32_t i = 0; i + 1 < middle->count; i++)
		layers->joined |= patch_adjoins_next(&middle->patches[i], state) << i;
	layers->spent += middle->pages;
	return middle->pages < total / 2 && layers->spent < SPENT_MAX * total;
}

/* A small store gets room by the size of all, since outgrowing it costs a new base. */
static void
base_plan(struct layers *layers, struct state *state)
{
	*layers = (struct layers){ 0 };
	for (struct store *store = state->stores; store < state->stores + STORES; store++)
		store_edit(store, store->bytes, store->size);
	cover(&layers->at[LEVEL_BASE], state, STORE_GRAIN, 0, STORES);
	for (size_t i = 0; i < STORES; i++)
		layers->rooms[i] = roundup(state->stores[i].size / STORE_PAGE * 5 / 4 +
				layers->at[LEVEL_BASE].pages / 64 + 2 * HEADROOM,
			STORE_GRAIN);
}

enum level
layers_plan(struct layers *layers, struct state *state, bool based, uint64_t appends)
{
	for (size_t i = 0; i < STORES; i++)
		based &= state->stores[i].size / STORE_PAGE + HEADROOM < layers->rooms[i];
	if (based && head_suffices(layers, state, appends))
		return LEVEL_HEAD;
	layers->at[LEVEL_HEAD] = (struct layer){ 0 };
	layers->waste = layers->busy = 0;
	if (based && middle_suffices(layers, state))
		return LEVEL_MIDDLE;
	base_plan(layers, state);
	return LEVEL_BASE;
}

uint64_t
layer_checksum(const struct layer *layer, const struct state *state)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < layer->count; i++) {
		struct iovec bytes = patch_bytes(&layer->patches[i], state);

		sum = XXH3_64bits_withSeed(bytes.iov_base, bytes.iov_len, sum);
	}
	return sum;
}

static char *
map(char *at, size_t length, int fd, off_t offset)
{
	void *mapped = mmap(at, length, PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_NORESERVE | (at != NULL ? MAP_FIXED : 0), fd, offset);

	return mapped != MAP_FAILED ? mapped : NULL;
}

/* The length of the mapping that starts with patch *next of the middle, which it moves past. */
static size_t
mapping_next(const struct layers *layers, uint32_t *next, off_t *offset)
{
	const struct patch *patches = layers->at[LEVEL_MIDDLE].patches, *last;

	*offset = patch_offset(layers, &patches[*next]);
	while (layers->joined >> *next & 1)
		++*next;
	last = &patches[(*next)++];
	return patch_offset(layers, last) + last->count * STORE_PAGE - *offset;
}

bool
layer_map(const struct layers *layers, enum level level, char **image, int fd)
{
	if (level == LEVEL_BASE)
		return (*image = map(NULL, layers_offset(layers, STORES), fd, 0)) != NULL;
	for (uint32_t i = 0; i < layers->at[level].count;) {
		off_t offset;
		size_t length = mapping_next(layers, &i, &offset);

		if (map(*image + offset, length, fd, offset) == NULL)
			return false;
	}
	return true;
}

bool
layer_copy(const struct layer *layer, const struct state *state, int fd, off_t offset,
	ssize_t (*copy)(int, const struct iovec *, int, off_t))
{
	struct iovec parts[HEAD_PAGES];

	for (uint32_t i = 0; i < layer->count; i++)
		parts[i] = patch_bytes(&layer->patches[i], state);
	return copy(fd, parts, (int)layer->count, offset) == (ssize_t)(layer->pages * STORE_PAGE);
}

/* On tmpfs, even reading a mapped hole takes space, and is fatal if there is none. */
static bool
holes_fill(int fd, off_t offset, off_t length)
{
	struct statfs disk;

	return fstatfs(fd, &disk) == 0 &&
		(disk.f_type != TMPFS_MAGIC || fallocate(fd, 0, offset, length) == 0);
}

bool
layer_write(const struct layers *layers, enum level level, const struct state *state, int fd)
{
	const struct layer *layer = &layers->at[level];

	for (const struct patch *patch = layer->patches; patch < layer->patches + layer->count;
		patch++) {
		struct iovec bytes = patch_bytes(patch, state);
		size_t left = state->stores[patch->store].size - patch->first * STORE_PAGE;

		if (lseek(fd, patch_offset(layers, patch), SEEK_SET) == -1 ||
			write_all(fd, bytes.iov_base, MIN(bytes.iov_len, left)) == -1)
			return false;
	}
	for (uint32_t i = 0; level == LEVEL_MIDDLE && i < layer->count;) {
		off_t offset;
		size_t length = mapping_next(layers, &i, &offset);

		if (!holes_fill(fd, offset, length))
			return false;
	}
	return ftruncate(fd, layers_offset(layers, STORES)) == 0 &&
		(level != LEVEL_BASE || holes_fill(fd, 0, layers_offset(layers, STORES)));
}
