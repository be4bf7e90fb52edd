/* Fitting a description to the site. Whether the job could ever run is for plan_admit to say. */
#ifndef CREEL_DESCRIBE_PREPARE_H
#define CREEL_DESCRIBE_PREPARE_H

#include "describe/description.h"

/* For a new job: adds its queue's defaults, checks it, and adds this process's context. */
int description_complete(struct description *job, const struct state *state, struct error *e);
/* The check alone, which an altered job goes through again. */
int description_check(struct description *job, const struct state *state, struct error *e);
/* In resources.c: sets request and spec.request. Terms that it already has are altered. */
int description_request(struct description *job, const struct state *state, struct error *e);

#endif
