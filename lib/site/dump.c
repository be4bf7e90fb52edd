#include <ctype.h>

#include "base/file.h"
#include "base/units.h"
#include "site/dump.h"

#define BLANKS " \t\r"
#define DUMP_SIZE_MAX (64 * MIB)

enum { OBJECTS_MAX = 20000, ATTRIBUTES_MAX = 1000, VALUE_MAX = 65536 };

bool
dump_next(const struct dump *dump, enum object_kind kind, const struct object **at)
{
	for (size_t i = *at != NULL ? *at - dump->objects + 1 : 0; i < dump->count; i++)
		if ((*at = &dump->objects[i])->kind == kind)
			return true;
	return false;
}

struct object *
dump_find(const struct dump *dump, enum object_kind kind, const char *name)
{
	for (size_t i = dump->count; i-- > 0;)
		if (dump->objects[i].kind == kind && same(dump->objects[i].name, name))
			return &dump->objects[i];
	return NULL;
}

struct attribute *
object_find(const struct object *object, const char *name)
{
	for (size_t i = 0; object != NULL && i < object->count; i++)
		if (strcasecmp(object->attributes[i].name, name) == 0)
			return &object->attributes[i];
	return NULL;
}

const char *
object_take(const struct object *object, const char *name)
{
	struct attribute *attribute = object_find(object, name);

	if (attribute == NULL)
		return NULL;
	attribute->taken = true;
	return attribute->value;
}

static char *
next_word(char **rest)
{
	char *word = *rest + strspn(*rest, BLANKS), *end = word + strcspn(word, BLANKS);

	*rest = end + (*end != '\0');
	*end = '\0';
	return word;
}

static struct object *
object_named(struct dump *dump, enum object_kind kind, const char *name)
{
	struct object *object = dump_find(dump, kind, name);

	if (object == NULL)
		*(object = PUSH(dump->objects, dump->count)) =
			(struct object){ kind, .name = name };
	return object;
}

/* Reads "name = value" or "name += value". */
static int
assign(struct dump *dump, struct object *object, char *text, struct error *e)
{
	char *equals = strchr(text, '='), *name, *value;
	struct attribute *attribute;
	bool adds;

	if (object == NULL || equals == NULL)
		return error_set(
			e, "'%.60s' is not output of pbsnodes -a or of qmgr's print", text);
	adds = equals > text && equals[-1] == '+';
	*equals = '\0';
	name = text_trimmed(&dump->pool, text, BLANKS "+");
	value = text_trimmed(&dump->pool, equals + 1, BLANKS "\"");
	if ((attribute = object_find(object, name)) == NULL)
		*PUSH(object->attributes, object->count) =
			(struct attribute){ name, .value = value };
	else if (adds && strlen(attribute->value) > VALUE_MAX)
		return error_set(e, "%s is longer than the limit of %d bytes", name, VALUE_MAX);
	else
		attribute->value =
			adds ? pool_printf(&dump->pool, "%s,%s", attribute->value, value) : value;
	if (object->count > ATTRIBUTES_MAX)
		return error_set(e, "more than the limit of %d attributes", ATTRIBUTES_MAX);
	return 0;
}

/* Reads what follows qmgr's "create" or "set". */
static int
read_directive(struct dump *dump, char *rest, bool sets, struct error *e)
{
	const char *type = next_word(&rest), *name = "";
	enum object_kind kind = same(type, "node") ? OBJECT_NODE
		: same(type, "queue")              ? OBJECT_QUEUE
		: same(type, "resource")           ? OBJECT_RESOURCE
		: list_has("server,sched", type)   ? OBJECT_SERVER
						   : OBJECT_OTHER;
	const char *first = rest + strspn(rest, BLANKS);
	const char *second = first + strcspn(first, BLANKS "=");
	struct object *object;

	/* The server and the scheduler may be named too, before the attribute. */
	if (kind != OBJECT_SERVER)
		name = next_word(&rest);
	else if (isalpha((unsigned char)second[strspn(second, BLANKS)]))
		next_word(&rest);
	if (kind == OBJECT_OTHER)
		name = pool_printf(&dump->pool, "%s %s", type, name);
	object = object_named(dump, kind, name);
	return sets ? assign(dump, object, rest, e) : 0;
}

/* node is the name of the one whose attributes pbsnodes is listing. */
static int
read_line(struct dump *dump, char *line, const char **node, struct error *e)
{
	if (*line == '\0' || *line == '#')
		return 0;
	if (text_after(line, "create ") != NULL || text_after(line, "set ") != NULL)
		return read_directive(dump, strchr(line, ' '), *line == 's', e);
	if (strpbrk(line, BLANKS "=<{") != NULL)
		return assign(dump, dump_find(dump, OBJECT_NODE, *node), line, e);
	*node = object_named(dump, OBJECT_NODE, line)->name;
	return 0;
}

int
dump_parse(struct dump *dump, const char *file, const struct buf *text, struct error *e)
{
	const char *start = text_of_file(text, file, e), *node = "";
	char *rest = pool_strdup(&dump->pool, start ?: "");
	const char *line_end = text_line_end(rest);

	for (unsigned number = 1; start != NULL && rest != NULL; number++) {
		if (read_line(dump, text_trimmed(&dump->pool, strsep(&rest, line_end), BLANKS),
			    &node, e) == -1)
			return error_wrap(e, "%s:%u", file, number);
		if (dump->count > OBJECTS_MAX)
			return error_set(
				e, "%s: more than the limit of %d nodes", file, OBJECTS_MAX);
	}
	return start != NULL ? 0 : -1;
}

int
dump_read(struct dump *dump, const char *path, struct error *e)
{
	struct buf text = { 0 };
	int rc = input_read(path, DUMP_SIZE_MAX, &text, e);

	if (rc == 0)
		rc = dump_parse(dump, input_name(path), &text, e);
	buf_free(&text);
	return rc;
}

void
dump_free(struct dump *dump)
{
	for (size_t i = 0; i < dump->count; i++)
		free(dump->objects[i].attributes);
	free(dump->objects);
	pool_free(&dump->pool);
}
