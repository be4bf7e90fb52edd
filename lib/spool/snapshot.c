/*
 * The state as a memory image, which a command maps rather than reads. It is a head, with the
 * pages that have changed of late, laid over the files that layer.h describes. So opening the
 * spool, and saving it, cost what has changed, and not what is kept.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "layout.h"
#include "spool/journal.h"
#include "spool/layer.h"
#include "spool/private.h"

#define HEAD_PATH "cache/" LAYOUT
/* Other hosts may have a replaced layer mapped; see REMAP_AFTER. */
#define REMOTE_KEEP (10 * MINUTE)

enum { HEADROOM = 4 * LAYER_GRAIN * STORE_PAGE };

/* The head's pages follow it. */
struct header {
	uint64_t checksum; /* of the rest */
	struct token spool, files[LEVEL_HEAD];
	uint64_t appends;
	struct root root;
	uint64_t sizes[STORES];
	struct layers layers;
};

#define HEADER_BYTES roundup(sizeof(struct header), STORE_PAGE)

struct layer_path {
	char text[64];
};

static struct layer_path
layer_path(struct token file)
{
	struct layer_path path;

	snprintf(path.text, sizeof path.text, HEAD_PATH ".%s", file.text);
	return path;
}

static bool
has_file(const struct header *header, enum level level)
{
	return *header->files[level].text != '\0';
}

/* The file just under the head, which stands for all that the head is laid over. */
static struct token
footing(const struct header *header)
{
	return header->files[has_file(header, LEVEL_MIDDLE) ? LEVEL_MIDDLE : LEVEL_BASE];
}

static uint64_t
header_checksum(const struct header *header)
{
	return XXH64(&header->spool, sizeof *header - offsetof(struct header, spool), 0);
}

static bool
holds(int fd, uint64_t before, const struct layer *layer)
{
	struct stat info;

	return fstat(fd, &info) == 0 &&
		(uint64_t)info.st_size == before + (uint64_t)layer->pages * STORE_PAGE;
}

/* Returns the head file, open, or -1 if there is no sound one. */
static int
header_read(const struct spool *spool, struct header *header)
{
	int fd = openat(spool->dir, HEAD_PATH, O_RDONLY | O_CLOEXEC);

	if (fd != -1 && read(fd, header, sizeof *header) == sizeof *header &&
		header->checksum == header_checksum(header) &&
		same(header->spool.text, spool->id.text) &&
		holds(fd, HEADER_BYTES, &header->layers.at[LEVEL_HEAD]))
		return fd;
	close_quietly(fd);
	return -1;
}

/* Whether the files under the head are whole. Given a state, it maps them too. */
static bool
files_open(const struct spool *spool, const struct header *header, struct state *state)
{
	bool whole = true;

	for (enum level level = LEVEL_BASE; whole && level < LEVEL_HEAD && has_file(header, level);
		level++) {
		const struct layer *layer = &header->layers.at[level];
		int fd = openat(
			spool->dir, layer_path(header->files[level]).text, O_RDONLY | O_CLOEXEC);

		whole = fd != -1 && holds(fd, 0, layer) &&
			(state == NULL || layer_map(layer, state, fd, 0));
		close_quietly(fd);
	}
	return whole;
}

static size_t
capacity_for(uint64_t size)
{
	return roundup(size + size / 4, LAYER_GRAIN * STORE_PAGE) + HEADROOM;
}

static bool
image_map(struct spool *spool, const struct header *header, int head)
{
	const struct layer *recent = &header->layers.at[LEVEL_HEAD];
	/* A head is soon replaced, and a mapping of a file that another host removed would fault.
	 */
	bool copy = spool->remote || getpagesize() != STORE_PAGE;
	struct state state = { .root = header->root };
	size_t length = 0;
	char *mapping;

	for (size_t i = 0; i < STORES; i++)
		length += capacity_for(header->sizes[i]);
	mapping = mmap(NULL, length, PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (mapping == MAP_FAILED)
		return false;
	for (size_t i = 0, at = 0; i < STORES; at += state.stores[i++].capacity)
		store_borrow(&state.stores[i], mapping + at, header->sizes[i],
			capacity_for(header->sizes[i]));
	if (!files_open(spool, header, &state) ||
		!(copy ? layer_read : layer_map)(recent, &state, head, HEADER_BYTES)) {
		state_free(&state);
		munmap(mapping, length);
		return false;
	}
	layer_mark(recent, &state);
	spool_disown(spool);
	spool->state = state;
	spool->appends = header->appends;
	spool->snapshot = (struct snapshot){ mapping, length, footing(header), header->appends,
		header->root.records, clock_steady() };
	return true;
}

bool
snapshot_load(struct spool *spool, uint64_t least, uint64_t most)
{
	struct header header;
	bool loaded = false;

	/* A layer can be replaced between reading the head and opening it. */
	for (int tries = 0, head;
		!loaded && tries < 3 && (head = header_read(spool, &header)) != -1; tries++) {
		bool wanted = header.appends >= least && header.appends <= most;

		loaded = wanted && image_map(spool, &header, head);
		close(head);
		if (!wanted)
			break;
	}
	spool->snapshot.loaded = clock_steady();
	return loaded;
}

/* Reads the newest header, if the files that it builds on are there too. */
static bool
header_usable(const struct spool *spool, struct header *header)
{
	int head = header_read(spool, header);

	close_quietly(head);
	return head != -1 && files_open(spool, header, NULL);
}

bool
snapshot_peek(struct spool *spool)
{
	struct header header;
	bool usable = header_usable(spool, &header);

	spool->snapshot.appends = usable ? header.appends : 0;
	spool->snapshot.records = usable ? header.root.records : 0;
	return !usable || same(footing(&header).text, spool->snapshot.base.text);
}

/* Makes a durable file of the layer, after a header if there is one. */
static int
file_write(const struct spool *spool, struct token file, const struct layer *layer,
	const struct header *header, struct error *e)
{
	struct layer_path path = layer_path(file);
	int fd = openat(spool->dir, path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	int rc = 0;

	if (fd == -1 || fchmod(fd, 0644) == -1 ||
		(header != NULL && write_all(fd, header, sizeof *header) == -1) ||
		!layer_write(layer, &spool->state, fd, header != NULL ? HEADER_BYTES : 0) ||
		fsync(fd) == -1) {
		rc = error_sys(e, "write %s", path.text);
		unlinkat(spool->dir, path.text, 0);
	}
	close_quietly(fd);
	return rc;
}

/* The directory is not synced: if a power cut brings the old head back, it is only stale. */
static int
head_write(const struct spool *spool, struct header *header, struct error *e)
{
	struct token draft = token_new();

	header->checksum = header_checksum(header);
	if (file_write(spool, draft, &header->layers.at[LEVEL_HEAD], header, e) == -1)
		return -1;
	if (renameat(spool->dir, layer_path(draft).text, spool->dir, HEAD_PATH) == -1)
		return error_sys(e, "replace " HEAD_PATH);
	return 0;
}

/* Removes old layers, and what other builds and crashes left. Ages are by the files' own clock. */
static void
cache_sweep(const struct spool *spool, const struct header *header)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	struct stat newest, other;
	struct error e;

	if (fstatat(spool->dir, layer_path(footing(header)).text, &newest, 0) == 0)
		directory_list(spool->dir, "cache", &names, &pool, &e);
	for (size_t i = 0; i < names.count; i++) {
		const char *path = pool_printf(&pool, "cache/%s", names.word[i]);
		usec_t keep = !text_after(path, HEAD_PATH) ? DAY : spool->remote ? REMOTE_KEEP : 0;

		if (!same(path, HEAD_PATH) && !same(path, layer_path(footing(header)).text) &&
			!same(path, layer_path(header->files[LEVEL_BASE]).text) &&
			fstatat(spool->dir, path, &other, 0) == 0 &&
			usec_of(newest.st_mtim) - usec_of(other.st_mtim) >= keep)
			unlinkat(spool->dir, path, 0);
	}
	pool_free(&pool);
}

/* Writes a level below the head, in place of that level and those above it. */
static int
footing_write(struct spool *spool, struct header *header, enum level level, struct error *e)
{
	/* A replaced file's age counts from now. */
	for (enum level old = level; old < LEVEL_HEAD && has_file(header, old); old++) {
		utimensat(spool->dir, layer_path(header->files[old]).text, NULL, 0);
		header->files[old] = (struct token){ "" };
	}
	header->files[level] = token_new();
	if (file_write(spool, header->files[level], &header->layers.at[level], NULL, e) == -1 ||
		head_write(spool, header, e) == -1 || directory_sync(spool->dir, "cache", e) == -1)
		return -1;
	cache_sweep(spool, header);
	snapshot_load(spool, spool->appends, spool->appends);
	return 0;
}

int
snapshot_save(struct spool *spool, struct error *e)
{
	struct header header;
	bool based = header_usable(spool, &header) &&
		same(footing(&header).text, spool->snapshot.base.text);
	enum level level;

	/* A snapshot must never outlast a power cut that its last append does not. */
	if (journal_sync(spool->dir, spool->appends - 1, e) == -1)
		return -1;
	if (!based) {
		memset(&header, 0, sizeof header);
		if (mkdirat(spool->dir, "cache", 0755) == 0 &&
			fchmodat(spool->dir, "cache", 0755, 0) == -1)
			return error_sys(e, "make directory cache");
	}
	header.spool = spool->id;
	header.appends = spool->appends;
	header.root = spool->state.root;
	for (size_t i = 0; i < STORES; i++) {
		based &= spool->state.stores[i].size >=
			header.sizes[i]; /* else jobs were forgotten */
		header.sizes[i] = spool->state.stores[i].size;
	}
	level = layers_plan(&header.layers, &spool->state, based);
	return level == LEVEL_HEAD ? head_write(spool, &header, e)
				   : footing_write(spool, &header, level, e);
}
