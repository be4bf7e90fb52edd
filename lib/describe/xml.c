#include <expat.h>

#include "describe/xml.h"

enum { ELEMENTS_MAX = 200000 };

struct builder {
	XML_Parser parser;
	struct pool *pool;
	const char *file, *fault;
	struct element *open;
	struct buf *texts; /* of each element that is open */
	unsigned depth, depth_max, count;
};

static char *
local_name(struct pool *pool, const char *name)
{
	const char *colon = strchr(name, ':');

	return pool_strdup(pool, colon != NULL ? colon + 1 : name);
}

static void
give_up(struct builder *builder, const char *fault)
{
	builder->fault = fault;
	XML_StopParser(builder->parser, XML_FALSE);
}

static struct item
position(const struct builder *builder, const char *text)
{
	return (struct item){ .kind = ITEM_TEXT,
		.text = text,
		.file = builder->file,
		.line = XML_GetCurrentLineNumber(builder->parser),
		.column = XML_GetCurrentColumnNumber(builder->parser) + 1 };
}

static void
on_start(void *context, const char *name, const char **attributes)
{
	struct builder *builder = context;
	struct element *parent = builder->open, *element;

	if (builder->depth == builder->depth_max || ++builder->count > ELEMENTS_MAX) {
		give_up(builder,
			pool_printf(builder->pool, "beyond the limit of %d elements, %u deep",
				ELEMENTS_MAX, builder->depth_max));
		return;
	}
	element = pool_alloc(builder->pool, 1, sizeof *element);
	element->name = position(builder, local_name(builder->pool, name));
	for (; *attributes != NULL; attributes += 2) {
		if (text_after(attributes[0], "xmlns") != NULL)
			continue;
		words_add(&element->attributes, builder->pool,
			local_name(builder->pool, attributes[0]));
		words_add(&element->attributes, builder->pool,
			pool_strdup(builder->pool, attributes[1]));
	}
	element->parent = parent;
	*(parent->last != NULL ? &parent->last->next : &parent->first) = element;
	builder->open = parent->last = element;
	builder->depth++;
}

static void
on_text(void *context, const char *text, int length)
{
	struct builder *builder = context;

	buf_add(&builder->texts[builder->depth], text, length);
}

static void
on_end(void *context, const char *name)
{
	struct builder *builder = context;

	(void)name;
	if (builder->fault != NULL)
		return;
	builder->open->text = buf_keep(&builder->texts[builder->depth--], builder->pool);
	builder->open = builder->open->parent;
}

static void
on_doctype(void *context, const char *name, const char *system, const char *public, int subset)
{
	(void)name, (void)system, (void)public, (void)subset;
	give_up(context, "a DOCTYPE is not allowed, as creel reads no entities: remove it");
}

static void
report(const struct builder *builder, struct error *e)
{
	enum XML_Error code = XML_GetErrorCode(builder->parser);
	const struct item where = position(builder, "");

	if (builder->fault != NULL)
		(void)item_error(&where, e, "%s", builder->fault);
	else if (builder->depth > 0 &&
		(code == XML_ERROR_TAG_MISMATCH || code == XML_ERROR_NO_ELEMENTS))
		(void)item_error(&where, e, "malformed XML: %.80s (line %u) is never closed",
			builder->open->name.text, builder->open->name.line);
	else
		(void)item_error(&where, e, "malformed XML: %s", XML_ErrorString(code));
}

const struct element *
xml_parse(struct pool *pool, const char *file, const struct buf *text, unsigned depth_max,
	struct error *e)
{
	struct element *top = pool_alloc(pool, 1, sizeof *top);
	struct builder builder = { XML_ParserCreate(NULL), pool, file, NULL, top,
		pool_alloc(pool, depth_max + 1, sizeof(struct buf)), 0, depth_max, 0 };

	if (builder.parser == NULL)
		abort();
	XML_SetUserData(builder.parser, &builder);
	XML_SetElementHandler(builder.parser, on_start, on_end);
	XML_SetCharacterDataHandler(builder.parser, on_text);
	XML_SetStartDoctypeDeclHandler(builder.parser, on_doctype);
	if (XML_Parse(builder.parser, buf_text(text), text->length, XML_TRUE) != XML_STATUS_OK) {
		report(&builder, e);
		top->first = NULL;
	}
	for (unsigned depth = 0; depth <= builder.depth; depth++)
		buf_free(&builder.texts[depth]);
	XML_ParserFree(builder.parser);
	return top->first;
}

const char *
element_attribute(const struct element *element, const char *name)
{
	for (size_t i = 0; i < element->attributes.count; i += 2)
		if (strcasecmp(element->attributes.word[i], name) == 0)
			return element->attributes.word[i + 1];
	return NULL;
}

const char *
element_word(const struct element *element, struct pool *pool)
{
	const char *start = element->text + strspn(element->text, " \t\r\n");
	size_t length = strlen(start);

	while (length > 0 && strchr(" \t\r\n", start[length - 1]) != NULL)
		length--;
	return pool_strndup(pool, start, length);
}
