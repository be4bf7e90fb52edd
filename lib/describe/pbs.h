/* The options of qsub and qalter, and #PBS lines. pbs_syntax applies them. */
#ifndef CREEL_DESCRIBE_PBS_H
#define CREEL_DESCRIBE_PBS_H

#include "describe/directives.h"

/* For getopt. */
#define PBS_LETTERS "a:A:c:C:d:e:fF:hIj:J:k:l:m:M:nN:o:p:P:q:r:R:S:t:u:v:Vw:W:xXz"

/* Splits a list at the commas that are outside quotes, and drops the quotes. */
struct words pbs_split(struct pool *pool, const char *list);
/* One NAME=VALUE of -l or -W, as a phrase of its own. */
struct phrase pbs_part(struct phrase whole, const char *name, const char *value);
/* Applies all the -l of one source together. */
int pbs_resources(struct description *job, const struct directives *list, struct error *e);
/* The path of -o or -e. */
translator as_pbs_stream;
/* For a PBS job, once its name and environment are known: sets PBS_O_* and the files. */
int pbs_complete(struct description *job, struct error *e);
/* The part of that which an altered job needs too: its shell, and the names of its files. */
void pbs_settle_body(struct description *job);

#endif
