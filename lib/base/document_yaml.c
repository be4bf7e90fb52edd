#include <yaml.h>

#include "base/document.h"

enum { DEPTH_MAX = 32, KEYS_MAX = 1000, ANCHORS_MAX = 1000, ITEM_WEIGHT = 16 };
#define WEIGHT_MAX (4 * DOCUMENT_SIZE_MAX)

/* libyaml's own loader has no limit on depth or aliases, so the tree is built from events. */
struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	const struct buf *text;
	const char *file;
	struct pool *pool;
	struct anchor {
		const char *name;
		const struct item *item;
	} * anchors;
	size_t anchor_count, weight;
	struct error *e;
};

static int
parser_error(const struct reader *r)
{
	const yaml_parser_t *parser = &r->parser;
	size_t line = parser->problem_mark.line, column = parser->problem_mark.column;
	const char *hint = "", *text = buf_text(r->text), *at = text, *end;

	/* Bad bytes are reported by offset alone. */
	if (parser->error == YAML_READER_ERROR) {
		for (size_t i = 0; i < MIN(parser->problem_offset, r->text->length); i++) {
			line += text[i] == '\n';
			column = text[i] == '\n' ? 0 : column + 1;
		}
		hint = "; save the file as UTF-8 text";
	}
	for (size_t i = 0; i < line && *(at = strchrnul(at, '\n')) != '\0'; i++)
		at++;
	end = strchrnul(at, '\n');
	if (at[strspn(at, " -")] == '\t')
		hint = "; indent with spaces, not tabs";
	else if (text_after(at, "```") != NULL)
		hint = "; leave out the ``` lines";
	else if (at + column < end && at[column] == '[')
		hint = "; inside brackets or braces, quote a text such as \"a[1-4]\"";
	else if (memmem(text, end - text, "\xc2\xa0", 2) != NULL)
		hint = "; this line or one before holds a no-break space";
	else if (strstr(parser->context ?: parser->problem, "simple key") != NULL)
		hint = "; write 'key: value', with a blank after the colon";
	else if (strstr(parser->context ?: "", "block") != NULL ||
		text_after(parser->problem, "mapping values") != NULL)
		hint = "; indent it as far as the keys beside it, and give each colon a blank";
	if (parser->context == NULL)
		return error_set(r->e, "%s:%zu:%zu: %s%s", r->file, line + 1, column + 1,
			parser->problem, hint);
	return error_set(r->e, "%s:%zu:%zu: %s %s from line %zu%s", r->file, line + 1, column + 1,
		parser->problem, parser->context, parser->context_mark.line + 1, hint);
}

static int
advance(struct reader *r)
{
	yaml_event_delete(&r->event);
	return yaml_parser_parse(&r->parser, &r->event) ? 0 : parser_error(r);
}

static struct item *
item_here(const struct reader *r)
{
	const yaml_mark_t *mark = &r->event.start_mark;
	struct item *item =
		item_new(r->pool, ITEM_NOTHING, r->file, mark->line + 1, mark->column + 1);

	item->weight = ITEM_WEIGHT;
	return item;
}

static int
read_scalar(struct reader *r, struct item *item)
{
	const char *text = (const char *)r->event.data.scalar.value;

	if (strlen(text) != r->event.data.scalar.length)
		return item_error(item, r->e, "text cannot hold a NUL");
	if (r->event.data.scalar.plain_implicit &&
		(empty(text) || same(text, "~") || strcasecmp(text, "null") == 0))
		return 0;
	item->kind = ITEM_TEXT;
	item->text = pool_strdup(r->pool, text);
	item->weight += strlen(text);
	return 0;
}

static int
read_alias(struct reader *r, struct item *item)
{
	const char *name = (const char *)r->event.data.alias.anchor;

	for (size_t i = r->anchor_count; i-- > 0;) {
		if (same(r->anchors[i].name, name)) {
			*item = *r->anchors[i].item;
			return 0;
		}
	}
	return item_error(
		item, r->e, "no &%s ends before this; quote text that starts with *", name);
}

static int
add_entry(struct reader *r, struct item *parent, struct entry entry)
{
	if (entry.key != NULL && parent->count == KEYS_MAX)
		return item_error(entry.key, r->e, "more than the limit of %d keys", KEYS_MAX);
	item_add(r->pool, parent, entry.key, entry.value);
	return 0;
}

/* What the map says itself wins, and then what is merged first. */
static int
merge(struct reader *r, struct item *map, const struct item *from)
{
	if (from->kind != ITEM_LIST && item_expect(from, ITEM_MAP, "<<", r->e) == -1)
		return -1;
	for (size_t i = 0; i < from->count; i++) {
		struct entry entry = from->entries[i];

		if (entry.key == NULL ? merge(r, map, entry.value) == -1
				      : item_find(map, entry.key->text) == NULL &&
					add_entry(r, map, entry) == -1)
			return -1;
	}
	return 0;
}

static const struct item *read_item(struct reader *r, int depth);

static int
read_list(struct reader *r, struct item *list, int depth)
{
	list->kind = ITEM_LIST;
	while (advance(r) == 0) {
		struct entry entry = { 0 };

		if (r->event.type == YAML_SEQUENCE_END_EVENT)
			return 0;
		if ((entry.value = read_item(r, depth)) == NULL || add_entry(r, list, entry) == -1)
			break;
	}
	return -1;
}

static int
read_map(struct reader *r, struct item *map, int depth)
{
	const struct item *merged = NULL, *earlier;
	struct entry entry;

	map->kind = ITEM_MAP;
	while (advance(r) == 0) {
		if (r->event.type == YAML_MAPPING_END_EVENT)
			return merged != NULL ? merge(r, map, merged) : 0;
		if ((entry.key = read_item(r, depth)) == NULL ||
			item_expect(entry.key, ITEM_TEXT, "a key", r->e) == -1 ||
			advance(r) == -1 || (entry.value = read_item(r, depth)) == NULL)
			break;
		earlier = same(entry.key->text, "<<") ? merged : item_find(map, entry.key->text);
		if (earlier != NULL)
			return item_error(entry.key, r->e, "'%s' was already given on line %u",
				entry.key->text, earlier->line);
		if (same(entry.key->text, "<<"))
			merged = entry.value;
		else if (add_entry(r, map, entry) == -1)
			break;
	}
	return -1;
}

static int
fill_item(struct reader *r, struct item *item, int depth)
{
	size_t before = r->weight;
	int rc;

	if (depth > DEPTH_MAX)
		return item_error(item, r->e, "nested deeper than the limit of %d", DEPTH_MAX);
	if (r->event.type == YAML_ALIAS_EVENT)
		rc = read_alias(r, item);
	else if (r->event.type == YAML_SCALAR_EVENT)
		rc = read_scalar(r, item);
	else if (r->event.type == YAML_SEQUENCE_START_EVENT)
		rc = read_list(r, item, depth + 1);
	else
		rc = read_map(r, item, depth + 1);
	r->weight += item->weight;
	item->weight = r->weight - before;
	if (rc == 0 && r->weight > WEIGHT_MAX)
		return item_error(item, r->e,
			"with its aliases written out, the file passes the limit of %zu MiB",
			WEIGHT_MAX >> 20);
	return rc;
}

static const struct item *
read_item(struct reader *r, int depth)
{
	const yaml_event_t *event = &r->event;
	const yaml_char_t *anchor = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
		: event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
		: event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
							   : NULL;
	const char *name = anchor != NULL ? pool_strdup(r->pool, (const char *)anchor) : NULL;
	struct item *item = item_here(r);
	int rc = fill_item(r, item, depth);

	if (rc == 0 && name != NULL && r->anchor_count == ANCHORS_MAX)
		rc = item_error(item, r->e, "more than the limit of %d anchors", ANCHORS_MAX);
	else if (name != NULL)
		*PUSH(r->anchors, r->anchor_count) = (struct anchor){ name, item };
	return rc == 0 ? item : NULL;
}

/* Empty documents, such as a "---" on the last line makes, do not count. */
static int
read_stream(struct reader *r, const struct item **root)
{
	while (advance(r) == 0) {
		const struct item *item;

		if (r->event.type == YAML_STREAM_END_EVENT)
			return 0;
		if (r->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (advance(r) == -1 || (item = read_item(r, 0)) == NULL)
			break;
		if ((*root)->kind == ITEM_NOTHING)
			*root = item;
		else if (item->kind != ITEM_NOTHING)
			return item_error(
				item, r->e, "a second document; remove the '---' above it");
	}
	return -1;
}

const struct item *
document_parse(struct pool *pool, const char *file, const struct buf *text, struct error *e)
{
	struct reader r = { .text = text, .file = pool_strdup(pool, file), .pool = pool, .e = e };
	const struct item *root = item_here(&r);
	int rc;

	if (!yaml_parser_initialize(&r.parser))
		abort();
	yaml_parser_set_input_string(&r.parser, (const yaml_char_t *)buf_text(text), text->length);
	rc = read_stream(&r, &root);
	yaml_event_delete(&r.event);
	yaml_parser_delete(&r.parser);
	free(r.anchors);
	return rc == 0 ? root : NULL;
}
