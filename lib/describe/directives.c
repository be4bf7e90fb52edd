#include <ctype.h>

#include "describe/directives.h"
#include "describe/options.h"

#define BLANKS " \t\r"

struct scanner {
	const char *at; /* the start of the next line */
	unsigned line;
	const char *prefix;
	struct pool *pool;
};

void
directives_add(struct directives *list, struct pool *pool, const char *name, const char *value)
{
	list->item = pool_extend(pool, list->item, list->count, sizeof *list->item);
	list->item[list->count++] = (struct directive){ name, value, NULL };
}

struct phrase
directive_phrase(
	struct description *job, const struct directive *at, void *context, struct error *e)
{
	const char *origin = pool_printf(&job->pool, "%s%s%s%s", at->line ?: "",
		at->line ? " " : "", strlen(at->name) == 1 ? "-" : "--", at->name);

	return (struct phrase){ job, &job->pool, e, origin, at->name, at->value,
		.context = context };
}

/* Reads a word and moves past it. False if a quote is left open. */
static bool
word_scan(const char **at, struct buf *word)
{
	const char *scan = *at;
	char quote = '\0';

	for (; *scan != '\0' && (quote != '\0' || strchr(BLANKS, *scan) == NULL); scan++) {
		if (*scan == '\\' && scan[1] != '\0' &&
			(quote == '\0' || (quote == '"' && strchr("\"\\$`", scan[1]) != NULL)))
			buf_putc(word, *++scan);
		else if (*scan == quote)
			quote = '\0';
		else if (quote == '\0' && (*scan == '"' || *scan == '\''))
			quote = *scan;
		else
			buf_putc(word, *scan);
	}
	*at = scan;
	return quote == '\0';
}

/* "//" starts a comment too, except where it can be a path: after -o or -e. */
static bool
comment_starts(const char *at, const struct words *before)
{
	if (text_after(at, "//") == NULL)
		return *at == '#';
	return before->count == 0 || !list_has("-o,-e", before->word[before->count - 1]);
}

int
words_unquote(
	struct words *words, struct pool *pool, const char *text, bool commented, struct error *e)
{
	while (*(text += strspn(text, BLANKS)) != '\0' &&
		!(commented && comment_starts(text, words))) {
		struct buf word = { 0 };
		bool closed = word_scan(&text, &word);

		words_add(words, pool, buf_keep(&word, pool));
		if (!closed)
			return error_set(e, "a quote is not closed");
	}
	return 0;
}

static bool
looks_like_option(const char *word)
{
	return *word == '-' && word[1] != '\0' && !isdigit((unsigned char)word[1]);
}

static int
refuse_stray(const char *word, struct error *e)
{
	/* U+2010 to U+2015, and the minus sign. */
	if ((text_after(word, "\xe2\x80") != NULL && (unsigned char)(word[2] - '\x90') <= 5) ||
		text_after(word, "\xe2\x88\x92") != NULL)
		return error_set(e, "'%s' starts with a typographic dash: type a plain -", word);
	return error_set(e,
		"'%s' is not an option: quote a value with blanks, and put # before a comment",
		word);
}

/* Not getopt, since an unknown option must get as far as the site's list of what to ignore. */
static int
add_options(struct directives *list, struct pool *pool, const struct words *words,
	const struct syntax *syntax, struct error *e)
{
	for (size_t i = 0; i < words->count; i++) {
		char *word = words->word[i], *value = word + 2;
		const char *name;

		if (!looks_like_option(word) || same(word, "--"))
			return refuse_stray(word, e);
		if (word[1] == '-') {
			name = strsep(&value, "=");
		} else {
			name = pool_strndup(pool, word + 1, 1);
			for (; *value != '\0' && syntax->is_flag(name); value++) {
				directives_add(list, pool, name, NULL);
				name = pool_strndup(pool, value, 1);
			}
			value = *value != '\0' ? value : NULL;
		}
		if (value == NULL && !syntax->is_flag(name) && i + 1 < words->count &&
			!looks_like_option(words->word[i + 1]))
			value = words->word[++i];
		directives_add(list, pool, name, value);
	}
	return 0;
}

static char *
next_line(struct scanner *scanner)
{
	size_t length = strcspn(scanner->at, "\n");
	const char *line = scanner->at;

	scanner->at += length + (line[length] == '\n');
	scanner->line++;
	while (length > 0 && strchr(BLANKS, line[length - 1]) != NULL)
		length--;
	return pool_strndup(scanner->pool, line, length);
}

/* What follows the prefix, or NULL if the line is no directive. */
static const char *
after_prefix(const char *line, const char *prefix)
{
	const char *rest = text_after(line + strspn(line, BLANKS), prefix);

	return rest != NULL && !isalnum((unsigned char)*rest) && *rest != '_' ? rest : NULL;
}

/* Adds the lines that a final backslash draws in. They may repeat the prefix. */
static const char *
continued(struct scanner *scanner, const char *text)
{
	struct buf whole = { 0 };

	buf_puts(&whole, text);
	while (whole.length > 0 && whole.data[whole.length - 1] == '\\') {
		const char *line = next_line(scanner), *rest = after_prefix(line, scanner->prefix);

		buf_resize(&whole, whole.length - 1);
		if (rest != NULL && !looks_like_option(rest + strspn(rest, BLANKS)))
			rest += strspn(rest, BLANKS);
		buf_puts(&whole, rest != NULL ? rest : line);
	}
	return buf_keep(&whole, scanner->pool);
}

/* A here-document may well hold another job's script. */
static void
warn_if_late(struct description *job, const char *file, struct scanner *scanner)
{
	const char *late =
		strstr(scanner->at - 1, pool_printf(&job->pool, "\n%s ", scanner->prefix));

	if (late == NULL || memmem(job->body.script, late - job->body.script, "<<", 2) != NULL)
		return;
	description_warn(job,
		"%s:%u: this command ends the directives, so the %s after it is a comment", file,
		scanner->line, scanner->prefix);
}

/* Such as "#sbatch -t 10". */
static bool
in_other_case(const char *line, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncasecmp(line, prefix, length) == 0 &&
		looks_like_option(line + length + strspn(line + length, BLANKS));
}

static int
scan(struct directives *list, struct description *job, const char *file,
	const struct syntax *syntax, struct error *e)
{
	struct scanner scanner = { job->body.script, 0, syntax->prefix, &job->pool };

	while (*scanner.at != '\0') {
		const char *line = next_line(&scanner), *start = line + strspn(line, BLANKS);
		const char *text = after_prefix(line, syntax->prefix), *origin;
		struct words words = { 0 };
		size_t first = list->count;

		if (text == NULL && strchr("#:", *start) == NULL) {
			warn_if_late(job, file, &scanner);
			break;
		}
		if (text == NULL && in_other_case(start, syntax->prefix))
			description_warn(job,
				"%s:%u: this is a comment: a directive starts with %s", file,
				scanner.line, syntax->prefix);
		if (text == NULL)
			continue;
		origin = pool_printf(&job->pool, "%s:%u: %s", file, scanner.line, syntax->prefix);
		if (start != line && !syntax->indented)
			description_warn(job, "%s is indented, so it is a comment", origin);
		else if (words_unquote(&words, &job->pool, continued(&scanner, text), true, e) ==
				-1 ||
			add_options(list, &job->pool, &words, syntax, e) == -1)
			return error_wrap(e, "%s", origin);
		for (; first < list->count; first++)
			list->item[first].line = origin;
	}
	return 0;
}

int
directives_obey(struct description *job, const char *file, struct error *e)
{
	enum { CREEL, PBS, SLURM, SYSTEMS };
	static const char *const names[] = { "creel", "pbs", "slurm" };
	struct syntax syntax[] = { creel_syntax, pbs_syntax, slurm_syntax };
	struct directives found[SYSTEMS] = { 0 };
	const char *only = job->directives;

	if (only != NULL && same(only, "none"))
		return 0;
	syntax[PBS].prefix = job->pbs_prefix ?: syntax[PBS].prefix;
	for (int i = CREEL; i < SYSTEMS; i++)
		if ((i == CREEL || only == NULL || same(only, names[i])) &&
			scan(&found[i], job, file, &syntax[i], e) == -1)
			return -1;
	if (found[PBS].count > 0 && found[SLURM].count > 0)
		return error_set(e,
			"%s has both #PBS and #SBATCH lines: "
			"choose with --directives pbs or --directives slurm",
			file);
	if (job->qsub && found[PBS].count == 0 && strstr(job->body.script, "\n#SBATCH ") != NULL)
		description_warn(
			job, "the #SBATCH lines of %s are not read: creel-submit reads them", file);
	for (int i = CREEL; i < SYSTEMS; i++) {
		description_next_source(job);
		if (found[i].count > 0 && syntax[i].apply(job, &found[i], e) == -1)
			return -1;
	}
	return 0;
}

static bool
is_native_flag(const char *name)
{
	return option_find(name) != NULL && option_find(name)->operand == NULL;
}

static int
apply_native(struct description *job, const struct directives *list, struct error *e)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct directive *at = &list->item[i];

		if (at->line != NULL && list_has("f,file,each-line,directives", at->name))
			return error_set(e, "%s belongs on the command line",
				directive_phrase(job, at, NULL, e).origin);
		if (description_take(job, at->name, at->value, e) == -1)
			return at->line != NULL ? error_wrap(e, "%s", at->line) : -1;
	}
	return 0;
}

const struct syntax creel_syntax = { "#CREEL", is_native_flag, true, apply_native };
