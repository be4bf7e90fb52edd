#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/units.h"

#define HEX_DIGITS DIGITS "abcdef"

struct token
token_of(uint64_t bits)
{
	struct token token = { 0 };

	for (size_t i = sizeof token.text - 1; i-- > 0; bits >>= 4)
		token.text[i] = (HEX_DIGITS)[bits & 0xf];
	return token;
}

/* Seeding arc4random would cost a command more than its few tokens do. */
struct token
token_new(void)
{
	uint64_t bits;

	if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
		abort();
	return token_of(bits);
}

bool
token_valid(const char *text)
{
	size_t length = strspn(text, HEX_DIGITS);

	return length == sizeof(struct token) - 1 && text[length] == '\0';
}

char *
path_join(struct pool *pool, const char *dir, const char *name)
{
	char *path = pool_alloc(pool, strlen(dir) + strlen(name) + 2, 1);

	stpcpy(stpcpy(stpcpy(path, dir), "/"), name);
	return path;
}

char *
path_from(struct pool *pool, const char *dir, const char *path)
{
	return *path == '/' ? pool_strdup(pool, path) : path_join(pool, dir, path);
}

/* Unlike getcwd, this keeps the name by which the user's shell knows it. */
const char *
path_here(struct pool *pool, struct error *e)
{
	char *here = get_current_dir_name();
	const char *kept = here != NULL ? pool_strdup(pool, here) : NULL;

	if (here == NULL)
		error_write(e, error_errno(), "the current directory");
	free(here);
	return kept;
}

int
write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)bytes + done, length - done);

		if (written == -1 && errno != EINTR)
			return -1;
		done += MAX(written, 0);
	}
	return 0;
}

int
read_all(int fd, size_t limit, struct buf *out)
{
	for (size_t total = 0; total <= limit;) {
		size_t room = MAX(total, 2048);
		ssize_t got = read(fd, buf_reserve(out, room), room);

		if (got == 0 || (got == -1 && errno != EINTR))
			return got;
		total += MAX(got, 0);
		buf_resize(out, out->length + MAX(got, 0));
	}
	errno = EFBIG;
	return -1;
}

void
close_quietly(int fd)
{
	int saved = errno;

	if (fd != -1)
		close(fd);
	errno = saved;
}

struct rlimit
files_unlimit(void)
{
	struct rlimit before;

	getrlimit(RLIMIT_NOFILE, &before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before.rlim_max, before.rlim_max });
	return before;
}

int
streams_fill(struct error *e)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) == -1 && open("/dev/null", O_RDWR) == -1)
			return error_sys(e, "/dev/null");
	return 0;
}

static int
read_failure(const char *name, size_t limit, struct error *e)
{
	if (errno == EFBIG)
		return error_set(
			e, "%s is larger than the limit of %s", name, size_text(limit).text);
	return error_sys(e, "%s", name);
}

int
file_read(int dir, const char *name, size_t limit, struct buf *out, struct error *e)
{
	int fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
	int rc = fd == -1 ? -1 : read_all(fd, limit, out);

	close_quietly(fd);
	return rc == -1 ? read_failure(name, limit, e) : 0;
}

const char *
input_name(const char *path)
{
	return same(path, "-") ? "standard input" : path;
}

int
input_read(const char *path, size_t limit, struct buf *out, struct error *e)
{
	if (!same(path, "-"))
		return file_read(AT_FDCWD, path, limit, out, e);
	return read_all(STDIN_FILENO, limit, out) == -1 ? read_failure(input_name(path), limit, e)
							: 0;
}

/* A network file system can fail a rename that it made: then the old name is gone. */
static int
rename_surely(int dir, const char *from, const char *to)
{
	int rc = renameat(dir, from, dir, to), why = errno;

	if (rc == -1 && faccessat(dir, from, F_OK, AT_EACCESS) == -1 && errno == ENOENT)
		return 0;
	errno = why;
	return rc;
}

int
file_replace(int dir, const char *name, const struct buf *bytes, mode_t mode, bool durable,
	struct error *e)
{
	const char *slash = strrchr(name, '/');
	int folder = slash != NULL ? slash - name + 1 : 0, rc = 0, saved;
	char *draft = xasprintf("%.*s.%s", folder, name, token_new().text);
	int fd = openat(dir, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd == -1 || fchmod(fd, mode) == -1 || write_all(fd, bytes->data, bytes->length) == -1 ||
		(durable && fsync(fd) == -1) || rename_surely(dir, draft, name) == -1) {
		rc = error_sys(e, "write %s", name);
		saved = errno;
		unlinkat(dir, draft, 0);
		errno = saved;
	} else if (durable) {
		rc = directory_sync(dir, dirname(draft), e);
	}
	close_quietly(fd);
	free(draft);
	return rc;
}
