/* What follows -l, in the words of OpenPBS, Torque and Cray. */
#include <ctype.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "describe/pbs.h"

#define LAYOUTS "select,nodes,procs"

/* The context of each phrase: the resources of its source, each name once. */
struct resources {
	struct phrase *item;
	size_t count;
};

/* The first of the source's resources that has one of these names. */
static struct phrase *
find(const struct resources *all, const char *names)
{
	for (size_t i = 0; i < all->count; i++)
		if (list_has(names, all->item[i].name))
			return &all->item[i];
	return NULL;
}

/* A whole number, then k, m, g, t or p, then b or w for words. With no unit it is bytes. */
static const char *
size_of(const struct phrase *p, const char *text)
{
	size_t length = strlen(text);
	int last = length > 0 ? tolower((unsigned char)text[length - 1]) : 0;
	const char *spelt = text;
	uint64_t bytes;

	if (last == 'w' || isdigit(last))
		spelt = pool_printf(p->pool, "%.*sb", (int)length - (last == 'w'), text);
	if (size_parse(spelt, &bytes, p->e) == 0)
		return pool_strdup(p->pool, size_text(last == 'w' ? bytes * 8 : bytes).text);
	error_write(p->e, "", "'%s' is not a size, such as 512mb or 4gb", text);
	return NULL;
}

/* creel limits memory in one way only, so the first of these that is there counts. */
static int
as_memory(struct phrase *p)
{
	static const char *const kinds[] = { "mem", "pmem", "mppmem", "vmem", "pvmem" };
	const char *const *kind = kinds;

	while (find(p->context, *kind) == NULL)
		kind++;
	if (same(p->name, *kind))
		return (p->value = size_of(p, p->value)) != NULL ? as_option(p) : -1;
	description_warn(p->job, "%s: there is one memory limit, and %s sets it", p->origin, *kind);
	return 0;
}

/* [[[D:]H:]M:]S, rounded to a second. cput has no option, and becomes a note. */
static int
as_time(struct phrase *p)
{
	char *face = pool_strdup(p->pool, p->value);
	usec_t span;

	if (words_split(p->pool, face, ":").count == 4)
		face[strcspn(face, ":")] = '-';
	if (!made_of(p->value, DIGITS ":.") || duration_parse(face, &span, p->e) == -1)
		return error_set(p->e, "'%s' is not a time of the form [[[D:]H:]M:]S", p->value);
	if ((span = (span + SECOND / 2) / SECOND) == 0)
		return error_set(p->e, "'%s' leaves no time", p->value);
	p->value = pool_printf(p->pool, "%jds", (intmax_t)span);
	if (p->option != NULL)
		return as_option(p);
	description_note(p->job, p->name, p->value);
	return 0;
}

/* Adds one chunk of a select, with what PBS implies said outright. */
static int
add_chunk(const struct phrase *p, struct buf *out, const char *chunk, uint32_t cores)
{
	struct words parts = words_split(p->pool, chunk, ":");
	bool has_mem = strstr(chunk, ":mem=") != NULL || text_after(chunk, "mem=") != NULL;
	const char *size;

	for (size_t i = 0; i < parts.count; i++) {
		const char *part = parts.word[i], *vmem = text_after(part, "vmem=");
		const char *mem = text_after(part, "mem=") ?: vmem;

		/* vmem counts only where there is no mem. */
		if (vmem != NULL && has_mem)
			continue;
		if (mem != NULL && (size = size_of(p, mem)) == NULL)
			return -1;
		buf_printf(out, "%s%s%s", i > 0 ? ":" : "", mem ? "mem=" : "", mem ? size : part);
	}
	if (strcasestr(chunk, "ncpus=") == NULL)
		buf_printf(out, ":ncpus=%u", cores);
	if (strcasestr(chunk, "mpiprocs=") == NULL)
		buf_puts(out, ":mpiprocs=1");
	return 0;
}

/* Adds one group of a Torque nodes=, such as 2:ppn=8:ib or n01:ppn=4, as a chunk. */
static int
add_nodes(const struct phrase *p, struct buf *out, const char *group, uint32_t cores)
{
	struct words parts = words_split(p->pool, group, ":");
	const char *first = parts.count > 0 ? parts.word[0] : "", *value;
	bool counted = made_of(first, DIGITS);

	if (!counted && !name_valid(first))
		return error_set(
			p->e, "'%s' is neither a number of nodes nor a node's name", first);
	buf_printf(out, counted ? "%s" : "1:host=%s", first);
	for (size_t i = 1; i < parts.count; i++) {
		const char *part = parts.word[i];

		if (same(part, "ppn=all")) {
			description_note(p->job, "ppn", "all");
			phrase_set(p, "exclusive", NULL);
		} else if ((value = text_after(part, "ppn=")) != NULL) {
			if (count_parse(value, 1, &cores, p->e) == -1)
				return -1;
		} else if ((value = text_after(part, "mem=")) != NULL) {
			if ((value = size_of(p, value)) == NULL)
				return -1;
			buf_printf(out, ":mem=%s", value);
		} else {
			buf_printf(out, ":%s%s%s", text_after(part, "gpus=") ? "n" : "", part,
				strchr(part, '=') ? "" : "=true");
		}
	}
	buf_printf(out, ":ncpus=%u:mpiprocs=%u", cores, cores);
	return 0;
}

/* The select that a nodes=, select= or procs= means, with so many cores where it names none. */
static const char *
chunks_of(const struct phrase *p, uint32_t cores)
{
	char *rest = pool_strdup(p->pool, p->value), *part;
	struct buf out = { 0 };
	const char *select;
	int rc = 0;

	while (rc == 0 && (part = strsep(&rest, "+")) != NULL) {
		buf_join(&out, '+', "");
		rc = (same(p->name, "nodes") ? add_nodes : add_chunk)(p, &out, part, cores);
	}
	select = buf_keep(&out, p->pool);
	return rc == 0 ? select : NULL;
}

/* A job-wide ncpus goes to the chunks that name no cores, and must then add up. */
static int
spread_ncpus(const struct phrase *p, const char *ncpus)
{
	uint32_t wanted;
	uint64_t chunks = 0;

	if (count_parse(ncpus, 1, &wanted, p->e) == -1)
		return -1;
	/* The first try gives each one core, and counts the chunks for the second. */
	for (int tries = 0; tries < 2; tries++) {
		const char *select = chunks_of(p, chunks > 0 ? MAX(wanted / chunks, 1) : 1);
		struct request request = { 0 };
		uint64_t cores = 0;

		if (select == NULL || select_parse(&request, p->pool, select, p->e) == -1)
			return -1;
		for (size_t i = 0; i < request.term_count; i++) {
			chunks += request.terms[i].count;
			cores += (uint64_t)request.terms[i].count * request.terms[i].cores;
		}
		if (cores == wanted)
			return phrase_set(p, "select", select);
	}
	return error_set(p->e, "this does not add up to ncpus=%s: leave one out", ncpus);
}

static int
as_layout(struct phrase *p)
{
	const struct phrase *ncpus = find(p->context, "ncpus"), *first = find(p->context, LAYOUTS);

	if (!same(first->name, p->name))
		return error_set(p->e, "this cannot go with %s=: leave one out", first->name);
	if (description_settled(p->job, "select"))
		return 0;
	p->job->scatter = same(p->name, "nodes");
	if (ncpus != NULL && ncpus->value != NULL)
		return spread_ncpus(p, ncpus->value);
	return (p->value = chunks_of(p, 1)) != NULL ? as_option(p) : -1;
}

static int
as_ncpus(struct phrase *p)
{
	return find(p->context, LAYOUTS) != NULL ? 0 : as_option(p);
}

static int
as_site_resource(struct phrase *p)
{
	return phrase_setf(p, "resource", "%s=%s", p->name, p->value);
}

static const struct meaning resources[] = {
	{ LAYOUTS, as_layout, "select" },
	{ "place", as_option, "place" },
	{ "ncpus", as_ncpus, "cores" },
	{ "ngpus,gpus", as_option, "gpus" },
	{ "mppwidth,mpiprocs", as_option, "processes" },
	{ "mppnppn", as_option, "per-machine" },
	{ "mppdepth,ompthreads", as_option, "threads" },
	{ "mem,vmem", as_memory, "total-mem" },
	{ "pmem,mppmem,pvmem", as_memory, "mem-per-core" },
	{ "walltime", as_time, "time" },
	{ "cput", as_time, NULL },
	{ "pcput", as_unmet, "only a whole job's CPU time has a limit, cput" },
	{ "wd", as_option, "chdir" },
	{ NULL, as_site_resource, NULL },
};

/* PBS's own resources are known in any letter case. */
static const char *
resource_name(struct pool *pool, const char *typed)
{
	const char *lower = text_lower(pool, typed);

	return meaning_find(resources, lower)->names != NULL ? lower : typed;
}

/* Of a repeated resource, a script's first counts, and a command line's last. */
static void
gather(struct resources *all, struct phrase whole, bool in_script)
{
	struct words items = pbs_split(whole.pool, whole.value);

	for (size_t i = 0; i < items.count; i++) {
		char *value = items.word[i];
		const char *name = resource_name(whole.pool, strsep(&value, "="));
		struct phrase *earlier = find(all, name);
		struct phrase part = pbs_part(whole, name, same(name, "wd") ? "." : value);

		if (earlier != NULL && !in_script) {
			*earlier = part;
		} else if (earlier == NULL && !list_has(whole.job->ignored, name)) {
			all->item = pool_extend(whole.pool, all->item, all->count, sizeof part);
			all->item[all->count++] = part;
		}
	}
}

int
pbs_resources(struct description *job, const struct directives *list, struct error *e)
{
	struct resources all = { 0 };

	for (size_t i = 0; i < list->count; i++)
		if (same(list->item[i].name, "l"))
			gather(&all, directive_phrase(job, &list->item[i], &all, e),
				list->item[i].line != NULL);
	for (size_t i = 0; i < all.count; i++) {
		const struct phrase *p = &all.item[i];

		if (empty(p->value))
			error_write(e, "", "%s: a value is missing", p->origin);
		else if (phrase_translate(*p, meaning_find(resources, p->name)) == 0)
			continue;
		job->fault = FAULT_VALUE;
		return -1;
	}
	return 0;
}
