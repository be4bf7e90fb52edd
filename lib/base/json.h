/* Users' text in JSON, which can hold only UTF-8: other text is made printable first. */
#ifndef CREEL_BASE_JSON_H
#define CREEL_BASE_JSON_H

#include <jansson.h>

#include "base/buf.h"

json_t *json_of_text(const char *text);
/* Adds a value as ASCII, with jansson's flags, and lets go of it. */
void json_write(struct buf *out, json_t *value, size_t flags);
/* Adds text as a JSON string. */
void text_json(struct buf *out, const char *text);

#endif
