/* Which jobs a command is about: ids, "-" for those on standard input, and filters. */
#ifndef CREEL_CLIENT_SELECT_H
#define CREEL_CLIENT_SELECT_H

#include "base/text.h"
#include "client/target.h"

/* For a command's getopt_long and its help. */
#define SELECTION_LETTERS "u:"
enum { SELECT_USER = 'u', SELECT_STATE = 520, SELECT_NAME, SELECT_QUEUE, SELECT_NODE, SELECT_ALL };
/* clang-format off */
#define SELECTION_OPTIONS \
	{ "user", required_argument, NULL, SELECT_USER }, \
	{ "state", required_argument, NULL, SELECT_STATE }, \
	{ "name", required_argument, NULL, SELECT_NAME }, \
	{ "queue", required_argument, NULL, SELECT_QUEUE }, \
	{ "node", required_argument, NULL, SELECT_NODE }, \
	{ "all", no_argument, NULL, SELECT_ALL }
/* clang-format on */
#define SELECTION_HELP \
	"  -u, --user USER,...     only these users' jobs\n" \
	"      --state STATE,...   only jobs in these states\n" \
	"      --name PATTERN      only jobs with such a name\n" \
	"      --queue QUEUE,...   only jobs in these queues\n" \
	"      --node NODE,...     only jobs and tasks that are on these nodes now\n"

/* Starts as { 0 }. Where no ids are named, it looks through the live jobs. */
struct selection {
	bool own;                 /* with no --user and no ids, only the caller's jobs */
	bool finished;            /* look through finished jobs too, as a final --state does */
	bool tasks;               /* take each task of an array by itself */
	uint32_t but;             /* a job to leave out */
	unsigned kinds_ruled_out; /* of index.h, by a caller that will test each job further */

	bool all, named;
	struct ids ids;
	uint32_t *users;
	size_t user_count;
	unsigned states; /* a bit for each */
	const char *name, *queues, *nodes;
};

/* 1 if the option is a selection's, 0 if it is not, -1 for a bad argument. */
int selection_option(
	struct selection *selection, int option, const char *argument, struct error *e);
/* Takes what ids_parse does, and those on standard input for "-". */
int selection_operands(struct selection *selection, char *const *operands, struct error *e);
/* Whether anything at all was asked for. */
bool selection_given(const struct selection *selection);
/* Fails if the list names a queue that the spool has never had. */
int queues_check(const struct state *state, const char *list, struct error *e);
/*
 * Adds what is selected, in the order named or else of id. A named id that does not exist
 * is kept, so that the command can report it and go on. Fails for an unknown queue or node.
 */
int selection_find(const struct selection *selection, const struct state *state, struct ids *found,
	struct error *e);
void selection_free(struct selection *selection);

#endif
