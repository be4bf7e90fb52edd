/* What the PBS commands share. */
#ifndef CREEL_BIN_PBS_H
#define CREEL_BIN_PBS_H

#include "cli.h"
#include "pbs/pbs.h"

static const struct option pbs_options[] = { COMMON_OPTIONS };

/* By these words Cylc tells an outage from its jobs being gone. */
static inline void
connect_to_server(struct spool *spool, bool writing)
{
	struct error e;

	if ((writing ? spool_open_writer : spool_open)(spool, &e) == -1)
		errx(PBS_FAILED, "cannot connect to server " PBS_SERVER ": %s", e.text);
}

/* Goes on past a bad operand. */
static inline enum pbs_code
parse_operands(struct ids *ids, char *const *operands)
{
	enum pbs_code code = PBS_OK;
	struct error e;

	if (*operands == NULL)
		misused("name at least one job");
	for (; *operands != NULL; operands++) {
		if (pbs_ids_parse(ids, *operands, &e) != PBS_OK) {
			warnx("%s", e.text);
			code = PBS_FAILED;
		}
	}
	return code;
}

/* Returns the code of the last failure. */
static inline int
act_on_operands(const struct record *model, char *const *operands, enum pbs_code ignored)
{
	struct ids ids = { 0 };
	enum pbs_code malformed = parse_operands(&ids, operands), code;
	struct spool spool;

	connect_to_server(&spool, true);
	code = pbs_act(&spool, model, &ids, ignored, warnx);
	free(ids.id);
	spool_close(&spool);
	return code != PBS_OK ? code : malformed;
}

/* The main function of qhold and qrls. A job has one hold, whichever types are named. */
static inline int
change_hold(int argc, char *argv[], enum record_type type, const char *help)
{
	int option;

	while ((option = getopt_long(argc, argv, "h:", pbs_options, NULL)) != -1) {
		if (option != 'h')
			common_option(option, help);
		if (!made_of(optarg, "uos"))
			misused("-h takes the letters u, o and s");
	}
	return finish(act_on_operands(&(struct record){ .type = type }, argv + optind, PBS_OK));
}

#endif
