/* Whole files. A name is relative to dir, which may be AT_FDCWD. */
#ifndef CREEL_BASE_FILE_H
#define CREEL_BASE_FILE_H

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/text.h"

/* 64 random bits in hexadecimal: a name that no other process on any host will choose. */
struct token {
	char text[17];
};

struct token token_new(void);
struct token token_of(uint64_t bits);
bool token_valid(const char *text);

char *path_join(struct pool *pool, const char *dir, const char *name);
/* The path as it is if it is absolute, and otherwise joined to dir. */
char *path_from(struct pool *pool, const char *dir, const char *path);
/* The current directory, or NULL. */
const char *path_here(struct pool *pool, struct error *e);

/* These two set errno alone. read_all adds to out, and fails with EFBIG past the limit. */
int write_all(int fd, const void *bytes, size_t length);
int read_all(int fd, size_t limit, struct buf *out);
/* Closes fd unless it is -1, and keeps errno. */
void close_quietly(int fd);
/* Allows as many open files as may be had, and returns the limit as it was. */
struct rlimit files_unlimit(void);
/* Opens /dev/null on any standard stream that is closed, or another file would take its number. */
int streams_fill(struct error *e);

/* Adds the file's bytes to out. On failure errno says why, as it does for all below. */
int file_read(int dir, const char *name, size_t limit, struct buf *out, struct error *e);
/* The same for a file that a user names, where "-" is standard input; and its name in messages. */
int input_read(const char *path, size_t limit, struct buf *out, struct error *e);
const char *input_name(const char *path);
/* Replaces the file, all or nothing. If durable, a power cut cannot undo it. */
int file_replace(int dir, const char *name, const struct buf *bytes, mode_t mode, bool durable,
	struct error *e);

#endif
