/* Job files in YAML, JSDL or RSL, told apart by their content. See creel-jobfile(5). */
#ifndef CREEL_DESCRIBE_JOBFILE_H
#define CREEL_DESCRIBE_JOBFILE_H

#include "describe/description.h"

/* Sets options, and the command if the file has one. A path of "-" is standard input. */
int jobfile_read(struct description *job, const char *path, struct error *e);

#endif
