/*
 * XML as a tree of items; expat does the parsing. Prefixes are dropped from names, since real
 * files use some that they never declare, and more than one URI for the same vocabulary.
 */
#include <expat.h>

#include "describe/jobfile.h"

enum { ELEMENTS_MAX = 200000 };

struct builder {
	XML_Parser parser;
	struct pool *pool;
	const char *file, *fault;
	struct open_element {
		struct item *name, *content;
		struct buf text;
	} open[JOBFILE_DEPTH_MAX + 1]; /* the first is the document */
	unsigned depth, count;
};

static const char *
local_name(const char *name)
{
	return strchr(name, ':') != NULL ? strchr(name, ':') + 1 : name;
}

static void
give_up(struct builder *builder, const char *fault)
{
	builder->fault = fault;
	XML_StopParser(builder->parser, XML_FALSE);
}

static struct item *
item_here(const struct builder *builder, enum item_kind kind)
{
	return item_new(builder->pool, kind, builder->file,
		XML_GetCurrentLineNumber(builder->parser),
		XML_GetCurrentColumnNumber(builder->parser) + 1);
}

static void
on_start(void *context, const char *name, const char **attributes)
{
	struct builder *builder = context;
	struct pool *pool = builder->pool;
	struct open_element element = { item_here(builder, ITEM_TEXT), item_here(builder, ITEM_MAP),
		{ 0 } };

	if (builder->depth == JOBFILE_DEPTH_MAX || ++builder->count > ELEMENTS_MAX) {
		give_up(builder,
			pool_printf(pool, "beyond the limit of %d elements, %d deep", ELEMENTS_MAX,
				JOBFILE_DEPTH_MAX));
		return;
	}
	element.name->text = pool_strdup(pool, local_name(name));
	for (; *attributes != NULL; attributes += 2)
		if (text_after(attributes[0], "xmlns") == NULL)
			words_printf(&element.content->attributes, pool, "%s=%s",
				text_lower(pool, local_name(attributes[0])), attributes[1]);
	item_add(pool, builder->open[builder->depth].content, element.name, element.content);
	builder->open[++builder->depth] = element;
}

static void
on_text(void *context, const char *text, int length)
{
	struct builder *builder = context;

	buf_add(&builder->open[builder->depth].text, text, length);
}

static void
on_end(void *context, const char *name)
{
	struct builder *builder = context;
	struct open_element *element = &builder->open[builder->depth];

	(void)name;
	if (builder->fault != NULL)
		return;
	element->content->text = buf_keep(&element->text, builder->pool);
	builder->depth--;
}

static void
on_doctype(void *context, const char *name, const char *system, const char *public, int subset)
{
	(void)name, (void)system, (void)public, (void)subset;
	give_up(context, "a DOCTYPE is not allowed, as creel reads no entities: remove it");
}

static int
report(const struct builder *builder, struct error *e)
{
	enum XML_Error code = XML_GetErrorCode(builder->parser);
	const struct item *where = item_here(builder, ITEM_NOTHING);
	const struct item *open = builder->open[builder->depth].name;

	if (builder->fault != NULL)
		return item_error(where, e, "%s", builder->fault);
	if (open != NULL && (code == XML_ERROR_TAG_MISMATCH || code == XML_ERROR_NO_ELEMENTS))
		return item_error(where, e, "malformed XML: %.80s (line %u) is never closed",
			open->text, open->line);
	return item_error(where, e, "malformed XML: %s", XML_ErrorString(code));
}

const struct item *
xml_parse(struct pool *pool, const char *file, const struct buf *text, struct error *e)
{
	struct builder builder = { XML_ParserCreate(NULL), pool, .file = file };
	int rc = 0;

	if (builder.parser == NULL)
		abort();
	builder.open->content = item_here(&builder, ITEM_MAP);
	XML_SetUserData(builder.parser, &builder);
	XML_SetElementHandler(builder.parser, on_start, on_end);
	XML_SetCharacterDataHandler(builder.parser, on_text);
	XML_SetStartDoctypeDeclHandler(builder.parser, on_doctype);
	if (XML_Parse(builder.parser, buf_text(text), text->length, XML_TRUE) != XML_STATUS_OK)
		rc = report(&builder, e);
	for (unsigned depth = 0; depth <= builder.depth; depth++)
		buf_free(&builder.open[depth].text);
	XML_ParserFree(builder.parser);
	return rc == 0 ? builder.open->content : NULL;
}
