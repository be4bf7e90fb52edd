/* Requests as text. */
#include <ctype.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "model/request.h"

enum { NEEDS_MAX = 32, VALUE_LENGTH_MAX = 4096 };

static const char *const arrangement_names[] = { "free", "pack", "scatter" };

/* The numbers of a topology, under their names in the journal. */
static const struct {
	const char *name;
	size_t offset;
} topology_fields[] = {
	{ "processes=", offsetof(struct topology, processes) },
	{ "per_machine=", offsetof(struct topology, per_machine) },
	{ "per_slot=", offsetof(struct topology, per_slot) },
	{ "per_core=", offsetof(struct topology, per_core) },
	{ "threads=", offsetof(struct topology, threads) },
};

static bool
is(const char *typed, const char *word)
{
	return strcasecmp(typed, word) == 0;
}

/* Reads up to one of the stops, without the blanks around it. Quotes hide stops. */
static char *
word_scan(const char **at, const char *stops, struct pool *pool, struct error *e)
{
	const char *start = *at + strspn(*at, " \t"), *end;

	if (*start == '"' || *start == '\'') {
		end = strchr(start + 1, *start);
		*at = end != NULL ? end + 1 + strspn(end + 1, " \t") : NULL;
		if (*at == NULL || strchr(stops, **at) == NULL) {
			error_write(e, "", "the quotes in %s must enclose a whole value", start);
			return NULL;
		}
		start++;
	} else {
		for (end = *at = start + strcspn(start, stops);
			end > start && isspace((unsigned char)end[-1]);)
			end--;
	}
	if (end == start || end - start > VALUE_LENGTH_MAX) {
		error_write(e, "", "a count, name or value is %s",
			end == start ? "missing" : "longer than 4096 bytes");
		return NULL;
	}
	return pool_strndup(pool, start, end - start);
}

static int
amount_parse(const char *text, uint32_t least, uint32_t *amount, struct error *e)
{
	int64_t number;

	if (number_parse(text, least, AMOUNT_MAX, &number, e) == -1)
		return -1;
	*amount = number;
	return 0;
}

static int
label_parse(const char *text, const char **label, struct error *e)
{
	if (strchr(text, '=') != NULL)
		return error_set(
			e, "name the label alone, or ask for one value with --resource %s", text);
	if (!name_valid(text))
		return error_set(e, "'%s' is not the name of a label", text);
	*label = text;
	return 0;
}

static int
need_add(struct term *term, struct pool *pool, const char *name, const char *value, struct error *e)
{
	struct need *needs;

	if (term->need_count == NEEDS_MAX)
		return error_set(e, "more than the limit of %d labels in a chunk", NEEDS_MAX);
	needs = pool_alloc(pool, term->need_count + 1, sizeof *needs);
	for (size_t i = 0; i < term->need_count; i++)
		needs[i] = term->needs[i];
	term->needs = needs;
	needs[term->need_count].value = value;
	return label_parse(name, &needs[term->need_count++].name, e);
}

static int
term_set(struct term *term, struct pool *pool, const char *name, const char *value, struct error *e)
{
	if (is(name, "ncpus"))
		return amount_parse(value, 1, &term->cores, e);
	if (is(name, "ngpus"))
		return amount_parse(value, 0, &term->gpus, e);
	if (is(name, "ompthreads"))
		return amount_parse(value, 1, &term->threads, e);
	if (is(name, "mem"))
		return size_parse(value, &term->mem, e);
	if (is(name, "group"))
		return label_parse(value, &term->group, e);
	if (is(name, "walltime"))
		return error_set(e, "a time limit is for the whole job: use --time");
	if (is(name, "mpiprocs")) {
		if (amount_parse(value, 0, &term->ranks, e) == -1)
			return -1;
		term->no_ranks = term->ranks == 0;
	} else if (is(name, "host") || is(name, "vnode")) {
		term->host = value;
	} else {
		return need_add(term, pool, name, value, e);
	}
	return 0;
}

static int
term_scan(struct term *term, struct pool *pool, const char **at, struct error *e)
{
	term->count = 1;
	for (bool first = true;; first = false, ++*at) {
		const char *name = word_scan(at, "=:+", pool, e), *value;

		if (name == NULL)
			return -1;
		if (**at == '=') {
			++*at;
			if ((value = word_scan(at, ":+", pool, e)) == NULL ||
				term_set(term, pool, name, value, e) == -1)
				return error_wrap(e, "%s", name);
		} else if (!first || isalpha((unsigned char)*name)) {
			return error_set(e, "'%s' needs a value, as in 2:ncpus=4:mem=8gb", name);
		} else if (amount_parse(name, 1, &term->count, e) == -1) {
			return -1;
		}
		if (**at != ':')
			return 0;
	}
}

int
select_parse(struct request *request, struct pool *pool, const char *text, struct error *e)
{
	size_t most = 1;

	for (const char *at = text; most < TERMS_MAX && (at = strchr(at, '+')) != NULL; at++)
		most++;
	request->terms = pool_alloc(pool, most, sizeof *request->terms);
	request->term_count = 0;
	request->by_node = false;
	for (const char *at = text; request->term_count < most; at++) {
		if (term_scan(&request->terms[request->term_count++], pool, &at, e) == -1)
			return error_wrap(e, "select '%.200s'", text);
		if (*at == '\0')
			return 0;
	}
	return error_set(e, "select has more than the limit of %d terms", TERMS_MAX);
}

/* At most one word of each kind may be said. */
static int
say_once(const char **said, const char *word, struct error *e)
{
	if (*said != NULL && !is(*said, word))
		return error_set(e, "place cannot be both %s and %s", *said, word);
	*said = word;
	return 0;
}

int
place_parse(struct request *request, struct pool *pool, const char *text, struct error *e)
{
	struct words words = words_split(pool, text, ": \t");
	const char *arrangement = NULL, *sharing = NULL, *group = NULL;

	for (size_t i = 0; i < MAX(words.count, 1); i++) {
		const char *word = i < words.count ? words.word[i] : "", **said = &arrangement;

		if (is(word, "free")) {
			request->arrangement = ARRANGE_FREE;
		} else if (is(word, "pack")) {
			request->arrangement = ARRANGE_PACK;
		} else if (is(word, "scatter") || is(word, "vscatter")) {
			request->arrangement = ARRANGE_SCATTER;
		} else if (is(word, "excl") || is(word, "exclhost") || is(word, "shared")) {
			request->exclusive = !is(word, "shared");
			said = &sharing;
		} else if (strncasecmp(word, "group=", 6) == 0) {
			if (label_parse(word + 6, &request->group, e) == -1)
				return error_wrap(e, "place %s", word);
			said = &group;
		} else {
			return error_set(e,
				"place '%s' is not free, pack, scatter, excl, shared or group=LABEL",
				word);
		}
		if (say_once(said, word, e) == -1)
			return -1;
	}
	return 0;
}

static void
value_format(struct buf *out, const char *name, const char *value)
{
	const char *quote = strchr(value != NULL ? value : "", '"') != NULL ? "'" : "\"";

	if (empty(value))
		return;
	if (strpbrk(value, ":+") == NULL && strchr(" \t'\"", *value) == NULL &&
		!isspace((unsigned char)value[strlen(value) - 1]))
		quote = "";
	buf_printf(out, ":%s=%s%s%s", name, quote, value, quote);
}

static void
amount_format(struct buf *out, const char *before, const char *name, uint32_t amount)
{
	if (amount > 0) {
		buf_puts(out, before);
		buf_puts(out, name);
		buf_number(out, amount);
	}
}

void
select_format(struct buf *out, const struct request *request)
{
	for (size_t i = 0; i < request->term_count; i++) {
		const struct term *term = &request->terms[i];

		amount_format(out, i > 0 ? "+" : "", "", MAX(term->count, 1));
		amount_format(out, ":", "ncpus=", term->cores);
		if (term->mem > 0)
			value_format(out, "mem", size_text(term->mem).text);
		amount_format(out, ":", "ngpus=", term->gpus);
		amount_format(out, ":", "mpiprocs=", term->ranks);
		if (term->no_ranks)
			buf_puts(out, ":mpiprocs=0");
		amount_format(out, ":", "ompthreads=", term->threads);
		value_format(out, "host", term->host);
		value_format(out, "group", term->group);
		for (size_t j = 0; j < term->need_count; j++)
			value_format(out, term->needs[j].name, term->needs[j].value);
	}
}

void
place_format(struct buf *out, const struct request *request)
{
	buf_puts(out, arrangement_names[request->arrangement]);
	if (request->exclusive)
		buf_puts(out, ":excl");
	value_format(out, "group", request->group);
}

/* "place=scatter nodes=2 max_nodes=4 select=2:ncpus=4": select is last, as it may hold blanks. */
void
request_format(struct buf *out, const struct request *request)
{
	buf_puts(out, "place=");
	place_format(out, request);
	if (request->by_node) {
		buf_puts(out, " nodes=");
		buf_number(out, request->terms->count);
	}
	amount_format(out, " ", "max_nodes=", request->max_nodes);
	if (request->mem_per_core > 0)
		buf_printf(out, " mem_per_core=%s", size_text(request->mem_per_core).text);
	for (size_t i = 0; i < COUNT(topology_fields); i++)
		amount_format(out, " ", topology_fields[i].name,
			*(uint32_t *)((char *)&request->topology + topology_fields[i].offset));
	if (request->topology.cyclic)
		buf_puts(out, " cyclic");
	buf_puts(out, " select=");
	select_format(out, request);
}

static int
field_parse(struct request *request, struct pool *pool, const char *word, struct error *e)
{
	const char *value;

	if ((value = text_after(word, "place=")) != NULL)
		return place_parse(request, pool, value, e);
	if ((value = text_after(word, "nodes=")) != NULL) {
		request->by_node = true;
		return amount_parse(value, 0, &request->terms->count, e);
	}
	if ((value = text_after(word, "max_nodes=")) != NULL)
		return amount_parse(value, 1, &request->max_nodes, e);
	if ((value = text_after(word, "mem_per_core=")) != NULL)
		return size_parse(value, &request->mem_per_core, e);
	for (size_t i = 0; i < COUNT(topology_fields); i++)
		if ((value = text_after(word, topology_fields[i].name)) != NULL)
			return amount_parse(value, 1,
				(uint32_t *)((char *)&request->topology +
					topology_fields[i].offset),
				e);
	if (!same(word, "cyclic"))
		return error_set(e, "'%s' is no part of a request", word);
	request->topology.cyclic = true;
	return 0;
}

int
request_parse(struct request *request, struct pool *pool, const char *text, struct error *e)
{
	const char *select = strstr(text, "select=");
	char *rest, *word;

	*request = (struct request){ 0 };
	if (select == NULL)
		return error_set(e, "the request '%s' selects nothing", text);
	if (select_parse(request, pool, select + strlen("select="), e) == -1)
		return -1;
	for (rest = pool_strndup(pool, text, select - text); (word = strsep(&rest, " ")) != NULL;)
		if (*word != '\0' && field_parse(request, pool, word, e) == -1)
			return -1;
	return request_settle(request, e);
}
