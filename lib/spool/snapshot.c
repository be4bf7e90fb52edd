/*
 * The state as a memory image, which a command maps rather than reads. It is two files:
 * a base with every store in full, written seldom, and a head with the pages that have
 * changed since. So opening the spool, and saving it, cost what has changed of late.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "layout.h"
#include "spool/journal.h"
#include "spool/private.h"

#define HEAD_PATH "cache/" LAYOUT
/* Other hosts may have a replaced base mapped; see REMAP_AFTER. */
#define REMOTE_KEEP (10 * MINUTE)

enum { ALIGNMENT = 65536, HEADROOM = 4 * ALIGNMENT, PATCHES_MAX = 250 };

/* A run of changed pages. They follow the header in the order of its patches. */
struct patch {
	uint32_t store, first, count;
};

struct header {
	uint64_t checksum; /* of the rest */
	struct token spool, base;
	uint64_t appends;
	struct root root;
	uint64_t sizes[STORES], base_sizes[STORES];
	uint32_t patch_count, page_count;
	struct patch patches[PATCHES_MAX];
};

#define HEADER_BYTES roundup(sizeof(struct header), STORE_PAGE)

struct base_path {
	char text[64];
};

static struct base_path
base_path(struct token base)
{
	struct base_path path;

	snprintf(path.text, sizeof path.text, HEAD_PATH ".%s", base.text);
	return path;
}

static uint64_t
header_checksum(const struct header *header)
{
	return XXH64(&header->spool, sizeof *header - offsetof(struct header, spool), 0);
}

static bool
size_is(int fd, uint64_t size)
{
	struct stat info;

	return fstat(fd, &info) == 0 && (uint64_t)info.st_size == size;
}

/* Returns the head file, open, or -1 if there is no sound one. */
static int
header_read(const struct spool *spool, struct header *header)
{
	int fd = openat(spool->dir, HEAD_PATH, O_RDONLY | O_CLOEXEC);

	if (fd != -1 && read(fd, header, sizeof *header) == sizeof *header &&
		header->checksum == header_checksum(header) &&
		same(header->spool.text, spool->id.text) &&
		size_is(fd, HEADER_BYTES + (uint64_t)header->page_count * STORE_PAGE))
		return fd;
	close_quietly(fd);
	return -1;
}

static size_t
capacity_for(uint64_t size)
{
	return roundup(size + size / 4, ALIGNMENT) + HEADROOM;
}

static bool
map_over(char *at, size_t length, int fd, off_t offset)
{
	return length == 0 ||
		mmap(at, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
			fd, offset) != MAP_FAILED;
}

static bool
base_map(struct state *state, char *at, const struct header *header, int base)
{
	uint64_t offset = 0;

	for (size_t i = 0; i < STORES; i++) {
		size_t length = roundup(header->base_sizes[i], ALIGNMENT);

		store_borrow(
			&state->stores[i], at, header->sizes[i], capacity_for(header->sizes[i]));
		if (!map_over(at, length, base, offset))
			return false;
		at += state->stores[i].capacity;
		offset += length;
	}
	return size_is(base, offset);
}

/* A head is soon replaced, and a mapping of a file that another host removed would fault. */
static bool
patches_map(struct state *state, const struct header *header, int head, bool remote)
{
	bool copy = remote || getpagesize() != STORE_PAGE;
	off_t offset = HEADER_BYTES;

	for (uint32_t i = 0; i < header->patch_count; i++) {
		const struct patch *patch = &header->patches[i];
		struct store *store = &state->stores[patch->store];
		ssize_t length = (ssize_t)patch->count * STORE_PAGE;
		char *at =
			store_edit(store, store->bytes + (size_t)patch->first * STORE_PAGE, length);

		if (copy ? pread(head, at, length, offset) != length
			 : !map_over(at, length, head, offset))
			return false;
		offset += length;
	}
	return true;
}

static bool
image_map(struct spool *spool, const struct header *header, int head)
{
	int base = openat(spool->dir, base_path(header->base).text, O_RDONLY | O_CLOEXEC);
	struct state state = { .root = header->root };
	size_t length = 0;
	char *mapping;
	bool mapped;

	for (size_t i = 0; i < STORES; i++)
		length += capacity_for(header->sizes[i]);
	mapping = mmap(NULL, length, PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	mapped = base != -1 && mapping != MAP_FAILED && base_map(&state, mapping, header, base) &&
		patches_map(&state, header, head, spool->remote);
	close_quietly(base);
	if (!mapped) {
		state_free(&state);
		if (mapping != MAP_FAILED)
			munmap(mapping, length);
		return false;
	}
	spool_disown(spool);
	spool->state = state;
	spool->appends = header->appends;
	spool->snapshot = (struct snapshot){ mapping, length, header->base, header->appends,
		header->root.records, clock_steady() };
	return true;
}

bool
snapshot_load(struct spool *spool, uint64_t least, uint64_t most)
{
	struct header header;
	bool loaded = false;

	/* A base can be replaced between reading the head and opening it. */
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

/* Reads the newest header, if the base that it builds on is there too. */
static bool
header_usable(const struct spool *spool, struct header *header)
{
	int head = header_read(spool, header), base = -1;
	uint64_t size = 0;
	bool usable;

	if (head != -1) {
		base = openat(spool->dir, base_path(header->base).text, O_RDONLY | O_CLOEXEC);
		for (size_t i = 0; i < STORES; i++)
			size += roundup(header->base_sizes[i], ALIGNMENT);
	}
	usable = base != -1 && size_is(base, size);
	close_quietly(head);
	close_quietly(base);
	return usable;
}

bool
snapshot_peek(struct spool *spool)
{
	struct header header;
	bool usable = header_usable(spool, &header);

	spool->snapshot.appends = usable ? header.appends : 0;
	spool->snapshot.records = usable ? header.root.records : 0;
	return !usable || same(header.base.text, spool->snapshot.base.text);
}

/* False if so much has changed that a new base is the cheaper. */
static bool
patches_find(const struct state *state, struct header *header)
{
	uint64_t total = 0;

	for (uint32_t i = 0; i < STORES; i++) {
		const struct store *store = &state->stores[i];

		if (store->size < header->base_sizes[i])
			return false; /* jobs were forgotten */
		total += howmany(store->size, STORE_PAGE);
		for (uint32_t page = 0; page < howmany(store->size, STORE_PAGE); page++) {
			if (!store->changed[page])
				continue;
			if (page == 0 || !store->changed[page - 1]) {
				if (header->patch_count == PATCHES_MAX)
					return false;
				header->patches[header->patch_count++] =
					(struct patch){ i, page, 0 };
			}
			header->patches[header->patch_count - 1].count++;
			header->page_count++;
		}
	}
	return header->page_count < 64 + total / 64 && header->patch_count < 32 + total / 256;
}

static int
base_write(struct spool *spool, struct header *header, struct error *e)
{
	struct base_path path = base_path(header->base = token_new());
	int fd = openat(spool->dir, path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	int rc = fd == -1 ? -1 : fchmod(fd, 0644);
	off_t offset = 0;

	header->patch_count = header->page_count = 0;
	for (size_t i = 0; rc == 0 && i < STORES; i++) {
		const struct store *store = &spool->state.stores[i];

		header->base_sizes[i] = store->size;
		offset += roundup(store->size, ALIGNMENT);
		if (write_all(fd, store->bytes, store->size) == -1 ||
			lseek(fd, offset, SEEK_SET) == -1)
			rc = -1;
	}
	if (rc == -1 || ftruncate(fd, offset) == -1 || fsync(fd) == -1) {
		rc = error_sys(e, "write %s", path.text);
		unlinkat(spool->dir, path.text, 0);
	}
	close_quietly(fd);
	return rc;
}

/* Removes old bases, and what other builds and crashes left. Ages are by the files' own clock. */
static void
cache_sweep(const struct spool *spool, struct token base)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	struct stat newest, other;
	struct error e;

	if (fstatat(spool->dir, base_path(base).text, &newest, 0) == 0)
		directory_list(spool->dir, "cache", &names, &pool, &e);
	for (size_t i = 0; i < names.count; i++) {
		const char *path = pool_printf(&pool, "cache/%s", names.word[i]);
		usec_t keep = !text_after(path, HEAD_PATH) ? DAY : spool->remote ? REMOTE_KEEP : 0;

		if (!same(path, HEAD_PATH) && !same(path, base_path(base).text) &&
			fstatat(spool->dir, path, &other, 0) == 0 &&
			usec_of(newest.st_mtim) - usec_of(other.st_mtim) >= keep)
			unlinkat(spool->dir, path, 0);
	}
	pool_free(&pool);
}

static int
head_write(const struct spool *spool, struct header *header, struct error *e)
{
	struct buf bytes = { 0 };
	int rc;

	header->checksum = header_checksum(header);
	memset(buf_reserve(&bytes, HEADER_BYTES + (size_t)header->page_count * STORE_PAGE), 0,
		HEADER_BYTES);
	buf_add(&bytes, header, sizeof *header);
	bytes.length = HEADER_BYTES;
	for (const struct patch *patch = header->patches;
		patch < header->patches + header->patch_count; patch++)
		buf_add(&bytes,
			spool->state.stores[patch->store].bytes + (size_t)patch->first * STORE_PAGE,
			(size_t)patch->count * STORE_PAGE);
	rc = file_replace(spool->dir, HEAD_PATH, &bytes, 0644, true, e);
	buf_free(&bytes);
	return rc;
}

int
snapshot_save(struct spool *spool, struct error *e)
{
	struct header header;
	bool based =
		header_usable(spool, &header) && same(header.base.text, spool->snapshot.base.text);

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
	header.patch_count = header.page_count = 0;
	for (size_t i = 0; i < STORES; i++)
		header.sizes[i] = spool->state.stores[i].size;
	if (based && patches_find(&spool->state, &header))
		return head_write(spool, &header, e);
	if (based)
		utimensat(spool->dir, base_path(header.base).text, NULL,
			0); /* its age counts from now */
	if (base_write(spool, &header, e) == -1 || head_write(spool, &header, e) == -1)
		return -1;
	cache_sweep(spool, header.base);
	snapshot_load(spool, spool->appends, spool->appends);
	return 0;
}
