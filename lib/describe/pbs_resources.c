/* What follows -l, in the words of OpenPBS, Torque and Cray. */
#include <ctype.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "describe/notes.h"
#include "describe/pbs.h"

struct resource {
	const char *name, *value; /* value is NULL for a bare word */
	const struct directive *at;
};

/* The resources of one source, each name once. */
struct resources {
	struct description *job;
	struct resource *item;
	size_t count;
	struct error *e;
};

static const struct {
	const char *names, *option;
} synonyms[] = { { "place", "place" }, { "ngpus,gpus", "gpus" }, { "mppwidth", "processes" },
	{ "mppnppn", "per-machine" }, { "mppdepth,ompthreads", "threads" },
	{ "mpiprocs", "processes" } };

static struct resource *
find(const struct resources *all, const char *name)
{
	for (size_t i = 0; i < all->count; i++)
		if (same(all->item[i].name, name))
			return &all->item[i];
	return NULL;
}

/* A whole number, then k, m, g, t or p, then b or w for words. With no unit it is bytes. */
static const char *
size_of(struct pool *pool, const char *text, struct error *e)
{
	size_t length = strlen(text);
	int last = length > 0 ? tolower((unsigned char)text[length - 1]) : 0;
	const char *spelt = text;
	uint64_t bytes;

	if (last == 'w' || isdigit(last))
		spelt = pool_printf(pool, "%.*sb", (int)length - (last == 'w'), text);
	if (size_parse(spelt, &bytes, e) == 0)
		return pool_strdup(pool, size_text(last == 'w' ? bytes * 8 : bytes).text);
	error_write(e, "", "'%s' is not a size, such as 512mb or 4gb", text);
	return NULL;
}

static int
set_size(const struct resources *all, const char *option, const char *text)
{
	const char *size = size_of(&all->job->pool, text, all->e);

	return size != NULL ? description_set(all->job, option, size, all->e) : -1;
}

/* [[[D:]H:]M:]S, rounded to a second. */
static int
set_time(const struct resources *all, const char *name, const char *text)
{
	struct description *job = all->job;
	char *face = pool_strdup(&job->pool, text);
	size_t colons = 0;
	usec_t span;

	for (const char *at = text; *at != '\0'; at++)
		colons += *at == ':';
	if (colons == 3)
		face[strcspn(face, ":")] = '-';
	if (text[strspn(text, "0123456789:.")] != '\0' || duration_parse(face, &span, all->e) == -1)
		return error_set(all->e, "'%s' is not a time of the form [[[D:]H:]M:]S", text);
	if ((span = (span + SECOND / 2) / SECOND) == 0)
		return error_set(all->e, "'%s' leaves no time", text);
	face = pool_printf(&job->pool, "%llds", (long long)span);
	if (same(name, "walltime"))
		return description_set(job, "time", face, all->e);
	if (note_get(&job->pool, job->spec.notes, name) == NULL)
		note_set(&job->pool, &job->spec.notes, name, face);
	return 0;
}

/* Adds one chunk of a select, with what PBS implies said outright. */
static int
add_chunk(const struct resources *all, struct buf *out, const char *chunk, uint32_t cores)
{
	struct pool *pool = &all->job->pool;
	struct words parts = words_split(pool, chunk, ":");
	const char *size;

	for (size_t i = 0; i < parts.count; i++) {
		const char *part = parts.word[i], *mem = text_after(part, "mem=");

		if (mem == NULL && (mem = text_after(part, "vmem=")) != NULL &&
			(strstr(chunk, ":mem=") != NULL || text_after(chunk, "mem=") != NULL))
			continue;
		if (mem != NULL && (size = size_of(pool, mem, all->e)) == NULL)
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
add_nodes(const struct resources *all, struct buf *out, const char *group, uint32_t cores)
{
	struct description *job = all->job;
	struct words parts = words_split(&job->pool, group, ":");
	const char *first = parts.count > 0 ? parts.word[0] : "", *value;
	bool counted = *first != '\0' && first[strspn(first, "0123456789")] == '\0';
	int64_t ppn = cores;

	if (!counted && !name_valid(first))
		return error_set(
			all->e, "'%s' is neither a number of nodes nor a node's name", first);
	buf_printf(out, counted ? "%s" : "1:host=%s", first);
	for (size_t i = 1; i < parts.count; i++) {
		const char *part = parts.word[i];

		if (same(part, "ppn=all")) {
			note_set(&job->pool, &job->spec.notes, "ppn", "all");
			description_set(job, "exclusive", NULL, all->e);
		} else if ((value = text_after(part, "ppn=")) != NULL) {
			if (number_parse(value, 1, AMOUNT_MAX, &ppn, all->e) == -1)
				return -1;
		} else if ((value = text_after(part, "mem=")) != NULL) {
			if ((value = size_of(&job->pool, value, all->e)) == NULL)
				return -1;
			buf_printf(out, ":mem=%s", value);
		} else {
			buf_printf(out, ":%s%s%s", text_after(part, "gpus=") ? "n" : "", part,
				strchr(part, '=') ? "" : "=true");
		}
	}
	buf_printf(out, ":ncpus=%d:mpiprocs=%d", (int)ppn, (int)ppn);
	return 0;
}

/* The select that a nodes=, select= or procs= means, with so many cores where it names none. */
static const char *
chunks_of(const struct resources *all, const struct resource *layout, uint32_t cores)
{
	struct pool *pool = &all->job->pool;
	char *rest = pool_strdup(pool, layout->value), *part;
	bool torque = same(layout->name, "nodes");
	struct buf out = { 0 };
	const char *select;
	int rc = 0;

	while (rc == 0 && (part = strsep(&rest, "+")) != NULL) {
		buf_join(&out, '+', "");
		rc = (torque ? add_nodes : add_chunk)(all, &out, part, cores);
	}
	select = buf_keep(&out, pool);
	return rc == 0 ? select : NULL;
}

/* A job-wide ncpus goes to the chunks that name no cores, and must then add up. */
static const char *
chunks_with_ncpus(const struct resources *all, const struct resource *layout, const char *ncpus)
{
	int64_t wanted, chunks = 1;

	if (number_parse(ncpus, 1, AMOUNT_MAX, &wanted, all->e) == -1)
		return NULL;
	for (int tries = 0; tries < 2; tries++) {
		const char *select = chunks_of(all, layout, tries ? MAX(wanted / chunks, 1) : 1);
		struct request request = { 0 };
		int64_t cores = 0;

		if (select == NULL || select_parse(&request, &all->job->pool, select, all->e) == -1)
			return NULL;
		chunks = 0;
		for (size_t i = 0; i < request.term_count; i++) {
			chunks += request.terms[i].count;
			cores += (int64_t)request.terms[i].count * request.terms[i].cores;
		}
		if (cores == wanted)
			return select;
		chunks = MAX(chunks, 1);
	}
	error_write(all->e, "", "this does not add up to ncpus=%s: leave one out", ncpus);
	return NULL;
}

static const struct resource *
layout_of(const struct resources *all)
{
	for (size_t i = 0; i < all->count; i++)
		if (list_has("select,nodes,procs", all->item[i].name))
			return &all->item[i];
	return NULL;
}

static int
set_layout(const struct resources *all, const struct resource *layout)
{
	const struct resource *ncpus = find(all, "ncpus"), *first = layout_of(all);
	const char *select;

	if (first != NULL && first != layout)
		return error_set(all->e, "this cannot go with %s=: leave one out", first->name);
	if (description_settled(all->job, "select"))
		return 0;
	if (ncpus != NULL && ncpus->value != NULL)
		select = chunks_with_ncpus(all, layout, ncpus->value);
	else
		select = chunks_of(all, layout, 1);
	all->job->scatter = same(layout->name, "nodes");
	return select != NULL ? description_set(all->job, "select", select, all->e) : -1;
}

/* creel limits memory in one way only, so the first of these that is there counts. */
static int
set_memory(const struct resources *all, const struct resource *asked)
{
	static const char *const kinds[] = { "mem", "pmem", "mppmem", "vmem", "pvmem" };
	struct description *job = all->job;
	size_t first = 0;

	while (first < COUNT(kinds) - 1 && find(all, kinds[first]) == NULL)
		first++;
	if (same(asked->name, kinds[first]))
		return set_size(all,
			list_has("mem,vmem", asked->name) ? "total-mem" : "mem-per-core",
			asked->value);
	words_add(&job->warnings, &job->pool,
		pool_printf(&job->pool, "%s: there is one memory limit, and %s sets it",
			directive_text(&job->pool, asked->at, asked->name), kinds[first]));
	return 0;
}

static int
set_resource(const struct resources *all, const struct resource *asked)
{
	const char *name = asked->name, *value = asked->value;
	struct description *job = all->job;

	if (same(name, "wd"))
		return description_set(job, "chdir", ".", all->e);
	if (empty(value))
		return error_set(all->e, "a value is missing");
	for (size_t i = 0; i < COUNT(synonyms); i++)
		if (list_has(synonyms[i].names, name))
			return description_set(job, synonyms[i].option, value, all->e);
	if (list_has("walltime,cput", name))
		return set_time(all, name, value);
	if (list_has("select,nodes,procs", name))
		return set_layout(all, asked);
	if (same(name, "ncpus"))
		return layout_of(all) != NULL ? 0 : description_set(job, "cores", value, all->e);
	if (list_has("mem,pmem,mppmem,vmem,pvmem", name))
		return set_memory(all, asked);
	if (!same(name, "pcput"))
		return description_setf(job, "resource", all->e, "%s=%s", name, value);
	directive_unmet(job, asked->at, name, "only a whole job's CPU time has a limit, cput");
	return 0;
}

/* Of a repeated resource, a script's first counts, and a command line's last. */
static void
gather(struct resources *all, const struct directive *at)
{
	struct words items = pbs_split(&all->job->pool, at->value);

	for (size_t i = 0; i < items.count; i++) {
		char *value = items.word[i], *name = strsep(&value, "=");
		struct resource *earlier = find(all, name);

		if (list_has(all->job->ignored, name))
			continue;
		if (earlier == NULL)
			*PUSH(all->item, all->count) = (struct resource){ name, value, at };
		else if (at->origin == NULL)
			earlier->value = value;
	}
}

int
pbs_resources(struct description *job, const struct directives *list, struct error *e)
{
	struct resources all = { .job = job, .e = e };
	int rc = 0;

	for (size_t i = 0; i < list->count; i++)
		if (same(list->item[i].name, "l"))
			gather(&all, &list->item[i]);
	for (size_t i = 0; i < all.count && rc == 0; i++) {
		if (set_resource(&all, &all.item[i]) == 0)
			continue;
		job->fault = FAULT_VALUE;
		rc = error_wrap(
			e, "%s", directive_text(&job->pool, all.item[i].at, all.item[i].name));
	}
	free(all.item);
	return rc;
}
