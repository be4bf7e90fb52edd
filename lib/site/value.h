/* Settings' values, between how people write them and how the journal holds them. */
#ifndef CREEL_SITE_VALUE_H
#define CREEL_SITE_VALUE_H

#include "model/settings.h"

/* Each adds to out. */
int value_parse(
	struct buf *out, const struct setting_rule *rule, const char *text, struct error *e);
void value_show(struct buf *out, const struct setting_rule *rule, const char *value);

#endif
