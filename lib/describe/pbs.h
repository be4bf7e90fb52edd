/* The options of qsub and qalter, and #PBS lines. pbs_syntax applies them. */
#ifndef CREEL_DESCRIBE_PBS_H
#define CREEL_DESCRIBE_PBS_H

#include "describe/directives.h"

/* For getopt. */
#define PBS_LETTERS "a:A:c:C:d:e:fF:hIj:J:k:l:m:M:nN:o:p:P:q:r:R:S:t:u:v:Vw:W:xXz"

/* Splits a list at the commas that are outside quotes, and drops the quotes. */
struct words pbs_split(struct pool *pool, const char *list);
/* Applies all the -l of one source together. */
int pbs_resources(struct description *job, const struct directives *list, struct error *e);
/* Reads the path of -o or -e. suffix ends the file's name if the path is a directory's. */
const char *pbs_path(
	struct description *job, const char *text, const char *suffix, struct error *e);
/* For a PBS job, once its name and environment are known: sets PBS_O_* and the files. */
int pbs_complete(struct description *job, struct error *e);
/* The part of that which an altered job needs. */
void pbs_name_files(struct description *job);

#endif
