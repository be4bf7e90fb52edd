/* The syntax of Globus's Resource Specification Language. */
#include "base/env.h"
#include "describe/jobfile.h"

#define BLANKS " \t\r\n\f\v"
#define SPECIALS "=!<>()\"'^*$#?~"

enum { VARIABLES_MAX = 1000, VALUES_MAX = 200000 };

struct scanner {
	struct pool *pool;
	struct error *e;
	const char *at;
	const char *file, *counted;
	unsigned line, column; /* of counted */
	struct words variables;
	size_t substituted, values;
	unsigned depth;
};

static int value_scan(struct scanner *scanner, struct buf *out);

static struct item *
item_here(struct scanner *scanner, enum item_kind kind)
{
	for (; scanner->counted < scanner->at; scanner->counted++) {
		scanner->line += *scanner->counted == '\n';
		scanner->column = *scanner->counted == '\n' ? 1 : scanner->column + 1;
	}
	return item_new(scanner->pool, kind, scanner->file, scanner->line, scanner->column);
}

#define scan_error(scanner, ...) \
	item_error(item_here(scanner, ITEM_NOTHING), (scanner)->e, __VA_ARGS__)

static int
unexpected(struct scanner *scanner, const char *expected)
{
	if (*scanner->at == '\0')
		return scan_error(scanner, "expected %s, but the file ends", expected);
	if (text_after(scanner->at, "(*") != NULL)
		return scan_error(scanner, "this comment is never closed");
	return scan_error(scanner, "expected %s, not '%c'", expected, *scanner->at);
}

/* Moves past blanks and comments, and returns what follows. */
static char
peek(struct scanner *scanner)
{
	for (const char *end;; scanner->at = end + 2) {
		scanner->at += strspn(scanner->at, BLANKS);
		if (text_after(scanner->at, "(*") == NULL)
			return *scanner->at;
		if ((end = strstr(scanner->at + 2, "*)")) == NULL)
			return '*';
	}
}

static bool
take(struct scanner *scanner, char token)
{
	if (peek(scanner) != token)
		return false;
	scanner->at++;
	return true;
}

static int
expect(struct scanner *scanner, char token)
{
	return take(scanner, token) ? 0 : unexpected(scanner, (char[]){ '\'', token, '\'', '\0' });
}

static int
descend(struct scanner *scanner)
{
	if (++scanner->depth <= JOBFILE_DEPTH_MAX)
		return 0;
	return scan_error(scanner, "nested deeper than the limit of %d", JOBFILE_DEPTH_MAX);
}

/* "text", 'text' or ^XtextX: a doubled delimiter stands for itself. */
static int
quoted_scan(struct scanner *scanner, struct buf *out)
{
	const char *at = scanner->at + (*scanner->at == '^');

	for (char delimiter = *at; delimiter != '\0' && *++at != '\0'; buf_putc(out, *at))
		if (*at == delimiter && *++at != delimiter) {
			scanner->at = at;
			return 0;
		}
	return scan_error(scanner, "this quotation is never closed");
}

/* $(NAME) or $(NAME default) */
static int
substitution_scan(struct scanner *scanner, struct buf *out)
{
	struct buf name = { 0 }, fallback = { 0 };
	const char *value;
	bool has_fallback = false;
	int rc = 0;

	if (descend(scanner) == -1 || expect(scanner, '$') == -1 || expect(scanner, '(') == -1 ||
		value_scan(scanner, &name) == -1 ||
		((has_fallback = peek(scanner) != ')') && value_scan(scanner, &fallback) == -1))
		rc = -1;
	else if ((value = env_get(&scanner->variables, buf_text(&name))) == NULL && !has_fallback)
		rc = scan_error(scanner, "$(%.80s) is not defined", buf_text(&name));
	else if (value != NULL && (scanner->substituted += strlen(value)) > DOCUMENT_SIZE_MAX)
		rc = scan_error(scanner, "substitutions add more than the limit of 8mb");
	else
		buf_puts(out, value != NULL ? value : buf_text(&fallback));
	buf_free(&name);
	buf_free(&fallback);
	scanner->depth--;
	return rc == -1 ? -1 : expect(scanner, ')');
}

static int
part_scan(struct scanner *scanner, struct buf *out)
{
	char first = peek(scanner);
	size_t length = strcspn(scanner->at, BLANKS SPECIALS);

	if (first == '$')
		return substitution_scan(scanner, out);
	if (first == '"' || first == '\'' || first == '^')
		return quoted_scan(scanner, out);
	if (length == 0 || first == '+' || first == '&' || first == '|')
		return unexpected(scanner, "a value (quote it if it holds special characters)");
	buf_add(out, scanner->at, length);
	scanner->at += length;
	return 0;
}

/* Parts are joined by '#', or by touching a substitution. */
static int
value_scan(struct scanner *scanner, struct buf *out)
{
	for (;;) {
		bool substituted = peek(scanner) == '$', touches;

		if (part_scan(scanner, out) == -1)
			return -1;
		touches = *scanner->at == '$' ||
			(substituted && strchr(BLANKS "()=#", *scanner->at) == NULL);
		if (!touches && !take(scanner, '#'))
			return 0;
	}
}

static struct item *
text_scan(struct scanner *scanner)
{
	struct buf text = { 0 };
	struct item *item;
	int rc;

	peek(scanner);
	item = item_here(scanner, ITEM_TEXT);
	rc = value_scan(scanner, &text);
	item->text = buf_keep(&text, scanner->pool);
	return rc == 0 ? item : NULL;
}

const char *
rsl_pair(struct pool *pool, const struct item *item)
{
	const struct entry *pair = item->entries;

	if (item->count != 2 || pair[0].value->kind != ITEM_TEXT ||
		pair[1].value->kind != ITEM_TEXT)
		return NULL;
	return pool_printf(pool, "%s=%s", pair[0].value->text, pair[1].value->text);
}

static int
variable_define(struct scanner *scanner, const struct item *item)
{
	const char *pair = rsl_pair(scanner->pool, item);

	if (pair == NULL)
		return item_error(item, scanner->e, "a substitution is a pair: (NAME value)");
	if (scanner->variables.count >= VARIABLES_MAX)
		return item_error(
			item, scanner->e, "more than the limit of %d substitutions", VARIABLES_MAX);
	env_put(&scanner->variables, scanner->pool, pair);
	return 0;
}

/* The values up to and with a ')'. If they define variables, each is in force for the next. */
static struct item *
sequence_scan(struct scanner *scanner, bool defining)
{
	struct item *list = item_here(scanner, ITEM_LIST);

	if (descend(scanner) == -1)
		return NULL;
	while (!take(scanner, ')')) {
		const struct item *value = NULL;

		if (peek(scanner) == '\0')
			unexpected(scanner, "')'");
		else if (++scanner->values > VALUES_MAX)
			(void)scan_error(scanner, "more than the limit of %d values", VALUES_MAX);
		else
			value = take(scanner, '(') ? sequence_scan(scanner, false)
						   : text_scan(scanner);
		if (value == NULL || (defining && variable_define(scanner, value) == -1))
			return NULL;
		item_add(scanner->pool, list, NULL, value);
	}
	scanner->depth--;
	return list;
}

static int
relation_scan(struct scanner *scanner, struct item *map)
{
	const struct item *name = text_scan(scanner), *values;
	bool defining;

	if (name == NULL)
		return -1;
	if (peek(scanner) == '!' || peek(scanner) == '<' || peek(scanner) == '>')
		return scan_error(
			scanner, "%.80s: creel takes only '=', not a comparison", name->text);
	defining = list_has_alike("rsl_substitution", name->text);
	if (expect(scanner, '=') == -1 || (values = sequence_scan(scanner, defining)) == NULL)
		return -1;
	if (!defining)
		item_add(scanner->pool, map, name, values);
	return 0;
}

static int
conjunction_scan(struct scanner *scanner, struct item *map)
{
	if (peek(scanner) == '+')
		return scan_error(scanner, "'+' makes a multi-request: submit each job by itself");
	if (peek(scanner) == '|')
		return scan_error(
			scanner, "'|' leaves a choice that creel cannot make: keep one part");
	take(scanner, '&');
	if (descend(scanner) == -1)
		return -1;
	do {
		if (expect(scanner, '(') == -1)
			return -1;
		if (peek(scanner) == '\0' || strchr("&+|", peek(scanner)) == NULL) {
			if (relation_scan(scanner, map) == -1)
				return -1;
		} else if (conjunction_scan(scanner, map) == -1 || expect(scanner, ')') == -1) {
			return -1;
		}
	} while (peek(scanner) == '(');
	scanner->depth--;
	return 0;
}

const struct item *
rsl_parse(struct pool *pool, const char *file, const struct buf *text, struct words variables,
	struct error *e)
{
	const char *start = text_of_file(text, file, e);
	struct scanner scanner = { pool, e, start, file, start, 1, 1, .variables = variables };
	struct item *map = item_here(&scanner, ITEM_MAP);

	if (start == NULL || conjunction_scan(&scanner, map) == -1 ||
		(peek(&scanner) != '\0' && unexpected(&scanner, "'(' or the end") == -1))
		return NULL;
	return map;
}
