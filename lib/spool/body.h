/* A job's private part, in a file that only its owner can read. It never changes. */
#ifndef CREEL_SPOOL_BODY_H
#define CREEL_SPOOL_BODY_H

#include "spool/spool.h"

#define BODY_SCRIPT_MAX ((size_t)1 << 30)

enum body_kind {
	BODY_COMMAND, /* arguments is the command */
	BODY_SCRIPT,  /* script is run with arguments */
	BODY_LINES    /* task N runs line N of script with /bin/sh */
};

struct body {
	enum body_kind kind;
	struct words arguments, environment;
	const char *script;
	size_t script_length;
	const char *interpreter; /* for a script with no #! line; NULL for /bin/sh */
	const char *directory;
	const char *input, *output, *error; /* as given, with %j unexpanded; NULL for defaults */
	const char *spmd;                   /* NULL for "single" */
	mode_t umask;
};

/* Bodies are spread over folders by the first two digits of their tokens. */
#define BODIES "bodies"
#define BODY_FOLDERS 256

struct body_path {
	char text[32];
};

struct body_path body_path(const char *token);
struct body_path body_folder(unsigned index);
struct body_path body_folder_of(const char *token);

/* Writes a body under a new token. The next spool_append makes it durable first. */
int body_write(struct spool *spool, const struct body *body, struct token *token, struct error *e);
/*
 * Reads a body, which must be a file of this user's. Its strings live in the pool. Of
 * BODY_LINES, script is this task's line alone, without its newline; task 0 gets them all.
 */
int body_read(int spool_dir, const char *token, uid_t owner, uint32_t task, struct body *body,
	struct pool *pool, struct error *e);
/* For a body that no accepted record names. */
void body_remove(int spool_dir, const char *token);

#endif
