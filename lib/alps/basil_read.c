#include <ctype.h>
#include <expat.h>
#include <regex.h>

#include "alps/basil.h"
#include "base/text.h"
#include "base/units.h"

#define REPLY_MAX GIB
#define NESTING_MAX 64
#define MESSAGE_MAX 600

/* What a success says of itself, and the element without which it is no answer. */
static const struct {
	const char *method, *body;
} expected[] = {
	[BASIL_ENGINE] = { "QUERY", "Engine" },
	[BASIL_INVENTORY] = { "QUERY", "Inventory" },
	[BASIL_RESERVE] = { "RESERVE", "Reserved" },
	[BASIL_CONFIRM] = { "CONFIRM", NULL },
	[BASIL_RELEASE] = { "RELEASE", NULL },
};

struct basil_reader {
	XML_Parser parser;
	struct basil_reply *reply;
	enum basil_method asked;
	enum basil_status status; /* the reply's, if it turns out whole */
	uint64_t length;
	/* The nesting now, and that of the open element of each kind, or 0. */
	unsigned depth, unknown_depth, node_depth, message_depth;
	const char **attributes; /* of the element that is starting */
	struct buf message;
	bool has_body, whole, spoilt;
};

#define spoil(reader, ...) (error_write(&(reader)->reply->words, "", __VA_ARGS__), stop(reader))

static void
stop(struct basil_reader *reader)
{
	reader->spoilt = !reader->whole;
	XML_StopParser(reader->parser, XML_FALSE);
}

static const char *
attribute(const struct basil_reader *reader, const char *name)
{
	for (const char **pair = reader->attributes; *pair != NULL; pair += 2)
		if (same(pair[0], name))
			return pair[1];
	return "";
}

static bool
says(const struct basil_reader *reader, const char *name, const char *value)
{
	return strcasecmp(attribute(reader, name), value) == 0;
}

static uint32_t
number(struct basil_reader *reader, const char *name)
{
	const char *text = attribute(reader, name), *at = text;
	uint64_t value;

	if (digits_scan(&at, &value) && *at == '\0' && value <= UINT32_MAX)
		return value;
	spoil(reader, "the reply has %s=\"%.40s\", which is not a number", name, text);
	return 0;
}

static const char *
kept(const struct basil_reader *reader, const char *name)
{
	return pool_strdup(&reader->reply->pool, attribute(reader, name));
}

static struct basil_node *
open_node(const struct basil_reader *reader)
{
	return &reader->reply->nodes[reader->reply->node_count - 1];
}

static void
read_verdict(struct basil_reader *reader)
{
	if (says(reader, "status", "FAILURE")) {
		reader->status = says(reader, "error_class", "TRANSIENT") ? BASIL_TRANSIENT
									  : BASIL_PERMANENT;
		reader->reply->from_backend = says(reader, "error_source", "BACKEND");
		error_write(&reader->reply->words, "",
			"FAILURE with no message (class %s, source %s)",
			attribute(reader, "error_class"), attribute(reader, "error_source"));
	} else if (says(reader, "status", "SUCCESS") && reader->status == BASIL_NO_ANSWER &&
		(says(reader, "method", expected[reader->asked].method) ||
			says(reader, "method", ""))) {
		reader->status = BASIL_SUCCESS;
	}
}

static void
read_message(struct basil_reader *reader)
{
	reader->message_depth = reader->depth;
	if (reader->message.length > 0)
		buf_puts(&reader->message, "; ");
}

static void
read_engine(struct basil_reader *reader)
{
	struct words listed =
		words_split(&reader->reply->pool, attribute(reader, "basil_support"), ", ");

	for (size_t i = 0; i < listed.count; i++) {
		const char *minor = text_after(listed.word[i], "1.");

		if (minor != NULL && isdigit((unsigned char)minor[0]) && minor[1] == '\0')
			reader->reply->versions |= 1U << (minor[0] - '0');
	}
}

static void
read_outcome(struct basil_reader *reader)
{
	if (reader->asked == BASIL_RESERVE || !says(reader, "reservation_id", ""))
		reader->reply->reservation = number(reader, "reservation_id");
	if (reader->asked == BASIL_RESERVE && reader->reply->reservation == 0)
		spoil(reader, "the reply gives no reservation id");
	if (!says(reader, "claims", ""))
		reader->reply->claims = number(reader, "claims");
}

static void
read_reservation(struct basil_reader *reader)
{
	*PUSH(reader->reply->reservations, reader->reply->reservation_count) =
		(struct basil_reservation){ number(reader, "reservation_id"),
			kept(reader, "batch_id") };
}

static void
read_node(struct basil_reader *reader)
{
	*PUSH(reader->reply->nodes, reader->reply->node_count) = (struct basil_node){
		.nid = number(reader, "node_id"),
		.name = kept(reader, "name"),
		.role = kept(reader, "role"),
		.state = kept(reader, "state"),
	};
	reader->node_depth = reader->depth;
}

/* Engines differ in how a node's parts nest, so they count wherever they stand. */
static bool
read_node_part(struct basil_reader *reader, const char *name)
{
	struct basil_node *node = open_node(reader);

	if (same(name, "Processor"))
		node->processors++;
	else if (same(name, "ComputeUnit"))
		node->compute_units++;
	else if (same(name, "Socket"))
		node->sockets++;
	else if (same(name, "Memory"))
		node->mem += KIB * number(reader, "page_size_kb") * number(reader, "page_count");
	else if (same(name, "Accelerator"))
		node->gpus += says(reader, "type", "GPU") && says(reader, "state", "UP");
	else if (list_has("ProcessorAllocation,MemoryAllocation,AcceleratorAllocation", name))
		node->reservation = number(reader, "reservation_id");
	else
		return same(name, "Segment");
	return true;
}

static bool
read_element(struct basil_reader *reader, const char *name)
{
	static const struct {
		const char *name;
		void (*read)(struct basil_reader *reader);
	} elements[] = {
		{ "ResponseData", read_verdict },
		{ "Message", read_message },
		{ "Engine", read_engine },
		{ "Reserved", read_outcome },
		{ "Confirmed", read_outcome },
		{ "Released", read_outcome },
		{ "Reservation", read_reservation },
		{ "Node", read_node },
	};
	const char *body = expected[reader->asked].body;

	reader->has_body |= body == NULL || same(name, body);
	for (size_t i = 0; i < COUNT(elements); i++)
		if (same(name, elements[i].name)) {
			elements[i].read(reader);
			return true;
		}
	return same(name, "Inventory") || same(name, "BasilResponse");
}

/* An array only holds others. */
static bool
read_known(struct basil_reader *reader, const char *name)
{
	size_t length = strlen(name);

	if (length > strlen("Array") && same(name + length - strlen("Array"), "Array"))
		return true;
	return reader->node_depth != 0 ? read_node_part(reader, name) : read_element(reader, name);
}

/* An unknown element is passed over with all that it holds. */
static void
element_start(void *context, const char *name, const char **attributes)
{
	struct basil_reader *reader = context;

	reader->attributes = attributes;
	if (++reader->depth > NESTING_MAX)
		spoil(reader, "the reply nests deeper than %d elements", NESTING_MAX);
	else if (reader->depth == 1 && !same(name, "BasilResponse"))
		spoil(reader, "the reply is <%.40s>, not <BasilResponse>", name);
	else if (reader->unknown_depth == 0 && !read_known(reader, name))
		reader->unknown_depth = reader->depth;
}

static void
element_end(void *context, const char *name)
{
	struct basil_reader *reader = context;

	(void)name;
	if (reader->unknown_depth == reader->depth)
		reader->unknown_depth = 0;
	if (reader->node_depth == reader->depth)
		reader->node_depth = 0;
	if (reader->message_depth == reader->depth)
		reader->message_depth = 0;
	if (--reader->depth == 0 && !reader->spoilt) {
		reader->whole = true;
		stop(reader);
	}
}

/* Makes one line of a message. */
static void
element_text(void *context, const char *text, int length)
{
	struct basil_reader *reader = context;
	struct buf *message = &reader->message;

	for (int i = 0; reader->message_depth && i < length && message->length < MESSAGE_MAX; i++)
		if (!isspace((unsigned char)text[i]))
			buf_putc(message, text[i]);
		else if (message->length > 0 && message->data[message->length - 1] != ' ')
			buf_putc(message, ' ');
}

struct basil_reader *
basil_reader_new(struct basil_reply *reply, enum basil_method asked)
{
	struct basil_reader *reader = xcalloc(1, sizeof *reader);

	*reply = (struct basil_reply){ .claims = -1 };
	*reader = (struct basil_reader){ XML_ParserCreate(NULL), reply, .asked = asked };
	if (reader->parser == NULL)
		abort();
	XML_SetUserData(reader->parser, reader);
	XML_SetElementHandler(reader->parser, element_start, element_end);
	XML_SetCharacterDataHandler(reader->parser, element_text);
	return reader;
}

static void
parse(struct basil_reader *reader, const char *bytes, size_t length, bool last)
{
	if (XML_Parse(reader->parser, bytes, length, last) == XML_STATUS_ERROR && !reader->whole &&
		!reader->spoilt)
		spoil(reader, "the reply is not XML (line %lu: %s)",
			XML_GetCurrentLineNumber(reader->parser),
			XML_ErrorString(XML_GetErrorCode(reader->parser)));
}

bool
basil_read(struct basil_reader *reader, const char *bytes, size_t length)
{
	/* XML allows no blank before its declaration, but nothing is gained by minding one. */
	for (; reader->length == 0 && length > 0 && isspace((unsigned char)*bytes); length--)
		bytes++;
	reader->length += length;
	if (reader->whole || reader->spoilt)
		return false;
	if (reader->length > REPLY_MAX)
		spoil(reader, "the reply is larger than %s", size_text(REPLY_MAX).text);
	else
		parse(reader, bytes, length, false);
	return !reader->whole && !reader->spoilt;
}

/* A failure needs no body. */
static bool
answers(const struct basil_reader *reader)
{
	return reader->status == BASIL_SUCCESS ? reader->has_body
					       : reader->status != BASIL_NO_ANSWER;
}

void
basil_reader_end(struct basil_reader *reader)
{
	struct basil_reply *reply = reader->reply;
	struct buf *message = &reader->message;

	if (reader->length == 0)
		spoil(reader, "there was no reply");
	else if (!reader->whole && !reader->spoilt)
		parse(reader, "", 0, true);
	if (message->length > 0 && message->data[message->length - 1] == ' ')
		buf_resize(message, message->length - 1);
	if (reader->whole && !answers(reader)) {
		error_write(&reply->words, buf_text(message), "the reply does not answer %s",
			expected[reader->asked].method);
	} else if (reader->whole) {
		reply->status = reader->status;
		if (message->length > 0)
			error_write(&reply->words, "", "%s", message->data);
	}
	XML_ParserFree(reader->parser);
	buf_free(message);
	free(reader);
}

void
basil_reply_free(struct basil_reply *reply)
{
	free(reply->nodes);
	free(reply->reservations);
	pool_free(&reply->pool);
	*reply = (struct basil_reply){ 0 };
}

bool
basil_no_entry(const struct basil_reply *reply, uint32_t reservation)
{
	char *pattern = xasprintf(
		"(no entry for|cannot find) res(ervation)? ?(id)?[ :=#]*%u([^[:alnum:]]|$)",
		reservation);
	regex_t wording;
	bool found = false;

	if (reply->status >= BASIL_TRANSIENT &&
		regcomp(&wording, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0) {
		found = regexec(&wording, reply->words.text, 0, NULL, 0) == 0;
		regfree(&wording);
	}
	free(pattern);
	return found;
}
