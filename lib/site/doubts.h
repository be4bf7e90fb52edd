/* Settings that are each valid, but that can hardly be meant together. */
#ifndef CREEL_SITE_DOUBTS_H
#define CREEL_SITE_DOUBTS_H

#include "base/text.h"
#include "model/state.h"

/* A sentence for each. */
struct words settings_doubts(const struct state *state, struct pool *pool);

#endif
