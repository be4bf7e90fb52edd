/*
 * The file is a header, NUL-terminated strings, the script and, for BODY_LINES, an index
 * with an extent for each line, so that a task reads its own and no other. Numbers are
 * little-endian. Checksums are seeded with the token, which ties the file to its name.
 */
#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "spool/body.h"

#define MAGIC "creel body 1\n"

struct extent {
	uint32_t offset, length, checksum;
};

struct header {
	char magic[16];
	uint32_t kind, umask, arguments, variables, lines;
	struct extent strings, script;
	uint32_t checksum; /* of all the above */
};

/* The strings that come before the arguments and the environment. NULL is stored as "". */
static const size_t named_strings[] = { offsetof(struct body, interpreter),
	offsetof(struct body, directory), offsetof(struct body, input),
	offsetof(struct body, output), offsetof(struct body, error), offsetof(struct body, spmd) };

struct reader {
	int fd;
	uint64_t size, seed;
	struct pool *pool;
};

struct body_path
body_path(const char *token)
{
	struct body_path path;

	snprintf(path.text, sizeof path.text, BODIES "/%.2s/%.16s", token, token);
	return path;
}

struct body_path
body_folder(unsigned index)
{
	struct body_path path;

	snprintf(path.text, sizeof path.text, BODIES "/%02x", index % BODY_FOLDERS);
	return path;
}

struct body_path
body_folder_of(const char *token)
{
	struct body_path path = body_path(token);

	*strrchr(path.text, '/') = '\0';
	return path;
}

static uint64_t
seed_of(const char *token)
{
	return strtoull(token, NULL, 16);
}

static uint32_t
checksum(const void *bytes, size_t length, uint64_t seed)
{
	return htole32((uint32_t)XXH64(bytes, length, seed));
}

static struct extent
extent_of(const struct buf *file, size_t start, size_t end, uint64_t seed)
{
	return (struct extent){ htole32(start), htole32(end - start),
		checksum(file->data + start, end - start, seed) };
}

static void
add_string(struct buf *file, const char *text)
{
	buf_puts(file, text != NULL ? text : "");
	buf_putc(file, '\0');
}

/* Indexes the lines from start to the end of the file, and counts them. */
static uint32_t
add_index(struct buf *file, size_t start, uint64_t seed)
{
	uint32_t lines = 0;

	for (size_t end = file->length; start < end; lines++) {
		const char *newline = memchr(file->data + start, '\n', end - start);
		size_t stop = newline != NULL ? (size_t)(newline - file->data) : end;
		struct extent line = extent_of(file, start, stop, seed);

		buf_add(file, &line, sizeof line);
		start = stop + 1;
	}
	return lines;
}

static void
encode(struct buf *file, const struct body *body, uint64_t seed)
{
	struct header header = { .magic = MAGIC,
		.kind = htole32(body->kind),
		.umask = htole32(body->umask),
		.arguments = htole32(body->arguments.count),
		.variables = htole32(body->environment.count) };
	size_t script;

	buf_add(file, &header, sizeof header);
	for (size_t i = 0; i < COUNT(named_strings); i++)
		add_string(file, *(const char *const *)((const char *)body + named_strings[i]));
	for (size_t i = 0; i < body->arguments.count; i++)
		add_string(file, body->arguments.word[i]);
	for (size_t i = 0; i < body->environment.count; i++)
		add_string(file, body->environment.word[i]);
	script = file->length;
	buf_add(file, body->script, body->script_length);
	header.strings = extent_of(file, sizeof header, script, seed);
	header.script = extent_of(file, script, file->length, seed);
	if (body->kind == BODY_LINES)
		header.lines = htole32(add_index(file, script, seed));
	header.checksum = checksum(&header, offsetof(struct header, checksum), seed);
	memcpy(file->data, &header, sizeof header);
}

static int
store(struct spool *spool, const char *token, const struct buf *file)
{
	int dir = openat(spool->dir, body_folder_of(token).text,
		O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	int fd = -1;

	if (dir != -1)
		fd = openat(dir, token, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd == -1 || fchmod(fd, 0600) == -1 || write_all(fd, file->data, file->length) == -1) {
		close_quietly(fd);
		close_quietly(dir);
		return -1;
	}
	/* The disk can get on with this while the record is made. */
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	spool_sync_first(spool, fd);
	spool_sync_first(spool, dir);
	return 0;
}

int
body_write(struct spool *spool, const struct body *body, struct token *token, struct error *e)
{
	struct buf file = { 0 };
	int rc = 0;

	*token = token_new();
	encode(&file, body, seed_of(token->text));
	if (file.length > UINT32_MAX) {
		rc = error_set(e, "the job's script and environment exceed the limit of 4gb");
	} else if (store(spool, token->text, &file) == -1) {
		rc = error_sys(e, "write %s/%s", spool->conf.spool, body_path(token->text).text);
		body_remove(spool->dir, token->text);
	}
	buf_free(&file);
	return rc;
}

void
body_remove(int spool_dir, const char *token)
{
	int saved = errno;

	if (token_valid(token))
		unlinkat(spool_dir, body_path(token).text, 0);
	errno = saved;
}

/* Below, errno is EBADMSG where the file is damaged. */
static bool
intact(bool sound)
{
	if (!sound)
		errno = EBADMSG;
	return sound;
}

static bool
read_at(const struct reader *reader, void *bytes, size_t length, uint64_t offset)
{
	for (size_t done = 0; done < length;) {
		ssize_t got = pread(reader->fd, (char *)bytes + done, length - done, offset + done);

		if (!intact(got != 0) || (got == -1 && errno != EINTR))
			return false;
		done += MAX(got, 0);
	}
	return true;
}

/* The bytes of an extent, followed by a NUL. */
static char *
read_extent(const struct reader *reader, struct extent extent)
{
	uint64_t offset = le32toh(extent.offset), length = le32toh(extent.length);
	char *bytes;

	if (!intact(offset + length <= reader->size))
		return NULL;
	bytes = pool_alloc(reader->pool, length + 1, 1);
	if (!read_at(reader, bytes, length, offset) ||
		!intact(checksum(bytes, length, reader->seed) == extent.checksum))
		return NULL;
	return bytes;
}

static bool
decode_strings(const struct reader *reader, const struct header *header, struct body *body)
{
	char *at = read_extent(reader, header->strings), *end;
	uint64_t first_variable = COUNT(named_strings) + le32toh(header->arguments), seen = 0;

	if (at == NULL)
		return false;
	body->arguments.word = pool_alloc(reader->pool, 1, sizeof(char *));
	body->environment.word = pool_alloc(reader->pool, 1, sizeof(char *));
	for (end = at + le32toh(header->strings.length); at < end; at += strlen(at) + 1, seen++) {
		if (seen >= COUNT(named_strings))
			words_add(seen < first_variable ? &body->arguments : &body->environment,
				reader->pool, at);
		else if (*at != '\0')
			*(const char **)((char *)body + named_strings[seen]) = at;
	}
	return intact(seen == first_variable + le32toh(header->variables));
}

static bool
decode(const struct reader *reader, uint32_t task, struct body *body)
{
	struct header header;
	struct extent script;

	if (!read_at(reader, &header, sizeof header, 0) ||
		!intact(memcmp(header.magic, MAGIC, sizeof MAGIC) == 0 &&
			le32toh(header.kind) <= BODY_LINES &&
			checksum(&header, offsetof(struct header, checksum), reader->seed) ==
				header.checksum))
		return false;
	*body = (struct body){ .kind = le32toh(header.kind), .umask = le32toh(header.umask) };
	script = header.script;
	if (body->kind == BODY_LINES && task > 0) {
		uint64_t index = (uint64_t)le32toh(script.offset) + le32toh(script.length);

		if (!intact(task <= le32toh(header.lines)) ||
			!read_at(
				reader, &script, sizeof script, index + (task - 1) * sizeof script))
			return false;
	}
	body->script_length = le32toh(script.length);
	body->script = read_extent(reader, script);
	return body->script != NULL && decode_strings(reader, &header, body) &&
		intact(body->kind != BODY_COMMAND || body->arguments.count > 0);
}

int
body_read(int spool_dir, const char *token, uid_t owner, uint32_t task, struct body *body,
	struct pool *pool, struct error *e)
{
	struct reader reader = { .seed = seed_of(token), .pool = pool };
	struct body_path path = body_path(token);
	struct stat file;
	int rc = 0;

	if (!token_valid(token))
		return error_set(e, "'%s' is not the name of a job file", token);
	reader.fd = openat(spool_dir, path.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (reader.fd == -1 || fstat(reader.fd, &file) == -1) {
		rc = error_sys(e, "job file %s", path.text);
	} else if (!S_ISREG(file.st_mode) || file.st_uid != owner) {
		errno = EPERM;
		rc = error_set(e, "job file %s is not a plain file of the job's owner", path.text);
	} else {
		reader.size = file.st_size;
		if (!decode(&reader, task, body))
			rc = errno == EBADMSG ? error_set(e, "job file %s is damaged", path.text)
					      : error_sys(e, "job file %s", path.text);
	}
	close_quietly(reader.fd);
	return rc;
}
