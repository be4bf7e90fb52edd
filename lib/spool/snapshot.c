/*
 * The state as a memory image, which a command maps rather than reads. It is a head, with the
 * pages that have changed of late, laid over the files that layer.h describes. So opening the
 * spool, and saving it, cost what has changed, and not what is kept.
 *
 * The head's file has three slots. The first is written with the file, and synced. On a local
 * disk the other two are then overwritten in turn, with no sync: a reader takes the newest slot
 * whose checksums hold, so a writer at work, a crash or a power cut only makes it fold more.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/directory.h"
#include "layout.h"
#include "spool/layer.h"
#include "spool/private.h"

#define HEAD_PATH "cache/" LAYOUT
/* Other hosts may have a replaced layer mapped; see REMAP_AFTER. */
#define REMOTE_KEEP (10 * MINUTE)

enum { SLOTS = 3 };

struct header {
	uint64_t checksum; /* of the rest */
	uint64_t pages_checksum;
	struct token spool, files[LEVEL_HEAD];
	uint64_t appends; /* 0 in a slot that is empty or unsound */
	struct root root;
	uint64_t sizes[STORES];
	struct layers layers;
};

/* The file starts with each slot's header, and then has room for each one's pages. */
struct head {
	int fd;
	struct header slots[SLOTS];
};

static off_t
slot_offset(ptrdiff_t slot)
{
	return roundup(SLOTS * sizeof(struct header), STORE_PAGE) + slot * HEAD_PAGES * STORE_PAGE;
}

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
	return XXH3_64bits(&header->pages_checksum, sizeof *header - sizeof header->checksum);
}

/* Returns the newest header with from least to most appends, or NULL. */
static struct header *
slot_newest(struct head *head, uint64_t least, uint64_t most)
{
	struct header *newest = NULL;

	for (struct header *slot = head->slots; slot < head->slots + SLOTS; slot++)
		if (slot->appends >= MAX(least, 1) && slot->appends <= most &&
			(newest == NULL || slot->appends > newest->appends))
			newest = slot;
	return newest;
}

/* The caller closes head->fd, which may be -1. */
static void
head_open(const struct spool *spool, struct head *head, int mode)
{
	bool whole = (head->fd = openat(spool->dir, HEAD_PATH, mode | O_CLOEXEC)) != -1 &&
		read(head->fd, head->slots, sizeof head->slots) == sizeof head->slots;

	for (struct header *slot = head->slots; slot < head->slots + SLOTS; slot++)
		if (!whole || slot->checksum != header_checksum(slot) ||
			!same(slot->spool.text, spool->id.text))
			slot->appends = 0;
}

/* Whether the files under the head are whole. Given an image to set, it maps them too. */
static bool
files_open(const struct spool *spool, const struct header *header, char **image)
{
	bool whole = true;

	for (enum level level = LEVEL_BASE; whole && level < LEVEL_HEAD && has_file(header, level);
		level++) {
		int fd = openat(
			spool->dir, layer_path(header->files[level]).text, O_RDONLY | O_CLOEXEC);
		struct stat info;

		whole = fd != -1 && fstat(fd, &info) == 0 &&
			(uint64_t)info.st_size == layers_offset(&header->layers, STORES) &&
			(image == NULL || layer_map(&header->layers, level, image, fd));
		close_quietly(fd);
	}
	return whole;
}

static bool
image_map(struct spool *spool, const struct head *head, const struct header *header)
{
	const struct layer *recent = &header->layers.at[LEVEL_HEAD];
	struct state state = { .root = header->root };
	size_t length = layers_offset(&header->layers, STORES);
	char *mapping = NULL;
	bool whole = files_open(spool, header, &mapping);

	if (mapping == NULL)
		return false;
	for (size_t i = 0; i < STORES; i++)
		store_borrow(&state.stores[i], mapping + layers_offset(&header->layers, i),
			header->sizes[i], header->layers.rooms[i] * STORE_PAGE);
	if (!whole ||
		!layer_copy(recent, &state, head->fd, slot_offset(header - head->slots), preadv) ||
		layer_checksum(recent, &state) != header->pages_checksum) {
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
	bool loaded = false, wanted = true;
	struct header *header;
	struct head head;

	/* A layer can be replaced between reading the head and opening it. */
	for (int tries = 0; !loaded && wanted && tries < 3; tries++) {
		head_open(spool, &head, O_RDONLY);
		wanted = slot_newest(&head, least, most) != NULL;
		while (!loaded && (header = slot_newest(&head, least, most)) != NULL) {
			loaded = image_map(spool, &head, header);
			header->appends = 0;
		}
		close_quietly(head.fd);
	}
	spool->snapshot.loaded = clock_steady();
	return loaded;
}

/* The newest header, if the files that it builds on are there too; else NULL. */
static const struct header *
header_usable(const struct spool *spool, struct head *head)
{
	const struct header *header = slot_newest(head, 0, UINT64_MAX);

	return header != NULL && files_open(spool, header, NULL) ? header : NULL;
}

static bool
is_footing(const struct spool *spool, const struct header *header)
{
	return same(footing(header).text, spool->snapshot.base.text);
}

bool
snapshot_peek(struct spool *spool)
{
	const struct header *header;
	struct head head;

	head_open(spool, &head, O_RDONLY);
	close_quietly(head.fd);
	header = header_usable(spool, &head);
	spool->snapshot.appends = header != NULL ? header->appends : 0;
	spool->snapshot.records = header != NULL ? header->root.records : 0;
	return header == NULL || is_footing(spool, header);
}

/* The header goes last, so that a reader seldom copies pages in vain. */
static bool
slot_write(const struct state *state, struct header *header, int fd, int slot)
{
	const struct layer *recent = &header->layers.at[LEVEL_HEAD];

	header->pages_checksum = layer_checksum(recent, state);
	header->checksum = header_checksum(header);
	return layer_copy(recent, state, fd, slot_offset(slot), pwritev) &&
		pwrite(fd, header, sizeof *header, slot * sizeof *header) == sizeof *header;
}

/* Makes a durable file of one level. */
static int
file_write(const struct spool *spool, struct token file, struct header *header, enum level level,
	struct error *e)
{
	struct layer_path path = layer_path(file);
	int fd = openat(spool->dir, path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	int rc = 0;

	if (fd == -1 || fchmod(fd, 0644) == -1 ||
		!(level == LEVEL_HEAD ? ftruncate(fd, slot_offset(0)) == 0 &&
					slot_write(&spool->state, header, fd, 0)
				      : layer_write(&header->layers, level, &spool->state, fd)) ||
		fsync(fd) == -1) {
		rc = error_sys(e, "write %s", path.text);
		unlinkat(spool->dir, path.text, 0);
	}
	close_quietly(fd);
	return rc;
}

/* The directory is not synced: if a power cut brings the old head back, it is only stale. */
static int
head_replace(const struct spool *spool, struct header *header, struct error *e)
{
	struct token draft = token_new();

	if (file_write(spool, draft, header, LEVEL_HEAD, e) == -1)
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
	if (file_write(spool, header->files[level], header, level, e) == -1 ||
		head_replace(spool, header, e) == -1 ||
		directory_sync(spool->dir, "cache", e) == -1)
		return -1;
	cache_sweep(spool, header);
	snapshot_load(spool, spool->appends, spool->appends);
	return 0;
}

static int
save(struct spool *spool, struct head *head, struct error *e)
{
	const struct header *old = header_usable(spool, head);
	bool based = old != NULL && is_footing(spool, old);
	struct header header = based ? *old : (struct header){ .spool = spool->id };
	int older = head->slots[1].appends <= head->slots[2].appends ? 1 : 2;
	uint64_t news = spool->appends - MIN(header.appends, spool->appends);
	enum level level;

	if (!based && mkdirat(spool->dir, "cache", 0755) == 0 &&
		fchmodat(spool->dir, "cache", 0755, 0) == -1)
		return error_sys(e, "make directory cache");
	header.appends = spool->appends;
	header.root = spool->state.root;
	for (size_t i = 0; i < STORES; i++) {
		/* A store shrinks only when jobs are forgotten, which leaves no page as it was. */
		based &= spool->state.stores[i].size >= header.sizes[i];
		header.sizes[i] = spool->state.stores[i].size;
	}
	if ((level = layers_plan(&header.layers, &spool->state, based, news)) != LEVEL_HEAD)
		return footing_write(spool, &header, level, e);
	/* On a network, a host that died while writing to a file can hold up its readers. */
	if (spool->remote)
		return head_replace(spool, &header, e);
	return slot_write(&spool->state, &header, head->fd, older)
		? 0
		: error_sys(e, "write " HEAD_PATH);
}

int
snapshot_save(struct spool *spool, struct error *e)
{
	struct head head;
	int rc;

	/* A snapshot must never outlast a power cut that its last append does not. */
	if (spool_make_durable(spool, e) == -1)
		return -1;
	head_open(spool, &head, spool->remote ? O_RDONLY : O_RDWR);
	rc = save(spool, &head, e);
	close_quietly(head.fd);
	return rc;
}
