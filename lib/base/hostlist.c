#include <ctype.h>
#include <stdio.h>

#include "base/hostlist.h"
#include "base/ranges.h"
#include "base/units.h"

#define SEPARATORS ", \t\r\n"

bool
name_valid(const char *name)
{
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) || name[length] == '_' ||
		(length > 0 && (name[length] == '-' || name[length] == '.')))
		length++;
	return name[length] == '\0' && length > 0 && length <= NAME_LENGTH_MAX;
}

int
name_check(const char *name, const char *what, struct error *e)
{
	if (name_valid(name))
		return 0;
	return error_set(e,
		"'%.80s' cannot name a %s: use up to %d letters, digits, '.', '-' and '_'", name,
		what, NAME_LENGTH_MAX);
}

struct walk {
	hostlist_visitor *visit;
	void *context;
	struct buf name; /* as far as it is made */
	struct pool pool;
};

/* As printf's %0*u, at a fraction of the cost. */
static void
number_pad(struct buf *out, uint32_t number, size_t width)
{
	for (uint32_t rest = number / 10; width > 1; width--, rest /= 10)
		if (rest == 0)
			buf_putc(out, '0');
	buf_number(out, number);
}

/* Appends what rest stands for to the name made so far, in every way. */
static int
expand(struct walk *walk, const char *rest, struct error *e)
{
	const char *open = strchrnul(rest, '['), *close = strchr(open, ']'), *at;
	struct buf *name = &walk->name;
	struct range range;
	size_t stem;

	buf_add(name, rest, open - rest);
	if (*open == '\0' || (stem = name->length) > NAME_LENGTH_MAX)
		return walk->visit(walk->context, name->data, e);
	at = close != NULL ? pool_strndup(&walk->pool, open + 1, close - open - 1) : "";
	do {
		size_t width = strspn(at, DIGITS);

		if (close == NULL || !ranges_next(&at, &range))
			return error_set(e, "'%s' is not a range of nodes, such as [1-4,7]", open);
		for (uint32_t n = range.first; n <= range.last; n += range.step) {
			/* Each submit walks its queue's nodes; most differ in the last digit. */
			if (close[1] == '\0' && n > range.first && n % 10 >= range.step) {
				name->data[name->length - 1] = '0' + n % 10;
			} else {
				buf_resize(name, stem);
				number_pad(name, n, width);
			}
			if ((close[1] == '\0' ? walk->visit(walk->context, name->data, e)
					      : expand(walk, close + 1, e)) == -1)
				return -1;
		}
	} while (*at != '\0');
	return 0;
}

int
hostlist_walk(const char *list, hostlist_visitor *visit, void *context, struct error *e)
{
	struct walk walk = { visit, .context = context };
	int rc = 0;

	while (rc == 0 && *(list += strspn(list, SEPARATORS)) != '\0') {
		const char *end = list;

		while (*(end += strcspn(end, "[" SEPARATORS)) == '[')
			end = strchrnul(end, ']');
		buf_resize(&walk.name, 0);
		rc = expand(&walk, pool_strndup(&walk.pool, list, end - list), e);
		list = end;
	}
	buf_free(&walk.name);
	pool_free(&walk.pool);
	return rc;
}

struct expansion {
	struct words *names;
	struct pool *pool;
};

static int
add_name(void *context, const char *name, struct error *e)
{
	struct expansion *to = context;

	if (name_check(name, "node", e) == -1)
		return -1;
	if (to->names->count >= HOSTLIST_MAX)
		return error_set(e, "more than the limit of %d nodes", HOSTLIST_MAX);
	words_add(to->names, to->pool, pool_strdup(to->pool, name));
	return 0;
}

int
hostlist_expand(struct words *names, struct pool *pool, const char *list, struct error *e)
{
	return hostlist_walk(list, add_name, &(struct expansion){ names, pool }, e);
}

/* How many names from the first differ from it only by counting up after stem bytes. */
static size_t
run_length(char *const *names, size_t count, int stem)
{
	const char *digits = names[0] + stem;
	int width = strlen(digits);
	char next[2 * NAME_LENGTH_MAX];
	size_t length = 1;
	uint64_t first;

	if (!digits_scan(&digits, &first) || first > RANGES_NUMBER_MAX - HOSTLIST_MAX)
		return 1;
	for (; length < count; length++) {
		snprintf(next, sizeof next, "%.*s%0*u", stem, names[0], width,
			(unsigned)(first + length));
		if (!same(next, names[length]))
			break;
	}
	return length;
}

void
hostlist_compress(struct buf *out, const struct words *names)
{
	for (size_t i = 0, length; i < names->count; i += length) {
		const char *name = names->word[i];
		int stem = strlen(name);

		while (stem > 0 && isdigit((unsigned char)name[stem - 1]))
			stem--;
		length = run_length(&names->word[i], names->count - i, stem);
		if (i > 0)
			buf_putc(out, ',');
		if (length == 1)
			buf_puts(out, name);
		else
			buf_printf(out, "%.*s[%s-%s]", stem, name, name + stem,
				names->word[i + length - 1] + stem);
	}
}
