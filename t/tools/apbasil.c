/*
 * A stand-in for Cray's apbasil. It shares no BASIL code with creel. All that it knows is
 * in the directory $APBASIL_DIR, in files that a test may read and write:
 *
 *	nodes		lines of "NIDS [ROLE [STATE]]", such as "40-47 BATCH UP"
 *	versions	the protocols that it speaks; by default 1.0 to 1.4 and 1.7
 *	held/ID		a reservation: "NIDS BATCH-ID USER SESSION"
 *	claims, claims.ID
 *			how many RELEASEs leave each reservation, or that one, still held
 *	linger		the seconds for which a reservation outlasts its first RELEASE
 *	terse		if it exists, RELEASE never counts claims
 *	script		lines of "METHOD FAULT [TEXT]", each used up by one request, but
 *			kept if the method ends in "*"; see misbehave()
 *	log		a line for each request: "MICROSECONDS PROTOCOL METHOD DETAILS"
 */
#include <err.h>
#include <expat.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/directory.h"
#include "base/ranges.h"
#include "base/units.h"

enum { NIDS = 100000, SOCKETS = 2, SEGMENTS = 2, COMPUTE_UNITS = 4, THREADS = 2 };

struct reservation {
	uint32_t id;
	const char *nids, *batch_id, *user, *session;
};

struct alps {
	struct pool pool;
	const char *protocol, *method, *id, *session, *batch_id, *user;
	struct buf nids, details;
	bool in_node_list;
	struct reservation *held;
	size_t held_count;
	uint32_t holder[NIDS];
	const char *role[NIDS], *state[NIDS];
};

#define EACH_NID(nid, list) \
	for (const char *at = (list); at != NULL; at = NULL) \
		for (struct range range; ranges_next(&at, &range);) \
			for (uint32_t nid = range.first; (nid) <= MIN(range.last, NIDS - 1); \
				(nid)++)

/* NULL if there is no such file. */
static const char *
slurp(struct alps *alps, const char *name)
{
	struct buf text = { 0 };
	struct error e;
	int rc = file_read(AT_FDCWD, name, 64 * MIB, &text, &e);
	const char *kept = buf_keep(&text, &alps->pool);

	return rc == -1 ? NULL : kept;
}

static void
store(const char *name, const char *text)
{
	struct buf bytes = { (char *)text, strlen(text), 0 };
	struct error e;

	if (file_replace(AT_FDCWD, name, &bytes, 0644, false, &e) == -1)
		errx(1, "%s", e.text);
}

static struct words
lines_of(struct alps *alps, const char *name)
{
	const char *text = slurp(alps, name);

	return words_split(&alps->pool, text != NULL ? text : "", "\n");
}

static double
number_in(struct alps *alps, const char *name, double fallback)
{
	const char *text = slurp(alps, name);

	return text != NULL ? strtod(text, NULL) : fallback;
}

static void
element_start(void *context, const char *element, const char **pair)
{
	struct alps *alps = context;

	alps->in_node_list = same(element, "NodeParam");
	if (alps->in_node_list) {
		buf_puts(&alps->details, " nodes=");
		buf_puts(&alps->nids, alps->nids.length > 0 ? "," : "");
	}
	for (; *pair != NULL; pair += 2) {
		const char *name = pair[0], *value = pool_strdup(&alps->pool, pair[1]);

		if (same(name, "protocol"))
			alps->protocol = value;
		else if (same(name, "type") || (same(name, "method") && !same(value, "QUERY")))
			alps->method = value;
		else if (!same(name, "method"))
			buf_printf(&alps->details, " %s=%s", name, value);
		if (same(name, "reservation_id"))
			alps->id = value;
		else if (same(name, same(alps->protocol, "1.0") ? "admin_cookie" : "pagg_id"))
			alps->session = value;
		else if (same(name, "batch_id"))
			alps->batch_id = value;
		else if (same(name, "user_name"))
			alps->user = value;
	}
}

static void
element_text(void *context, const char *text, int length)
{
	struct alps *alps = context;

	if (alps->in_node_list && *text != '\n') {
		buf_add(&alps->nids, text, length);
		buf_add(&alps->details, text, length);
	}
}

static void
read_request(struct alps *alps)
{
	XML_Parser parser = XML_ParserCreate(NULL);
	struct buf request = { 0 };
	FILE *log = fopen("log", "ae");

	alps->protocol = alps->method = alps->id = "";
	XML_SetUserData(parser, alps);
	XML_SetStartElementHandler(parser, element_start);
	XML_SetCharacterDataHandler(parser, element_text);
	if (log == NULL || read_all(STDIN_FILENO, MIB, &request) == -1 ||
		XML_Parse(parser, request.data, request.length, true) == XML_STATUS_ERROR)
		errx(1, "cannot read and log the request");
	fprintf(log, "%lld %s %s%s\n", (long long)clock_steady(), alps->protocol, alps->method,
		buf_text(&alps->details));
	fclose(log);
	XML_ParserFree(parser);
	buf_free(&request);
}

static void
read_machine(struct alps *alps)
{
	struct words lines = lines_of(alps, "nodes"), ids = { 0 };
	struct error e;

	for (size_t i = 0; i < lines.count; i++) {
		struct words field = words_split(&alps->pool, lines.word[i], " ");

		EACH_NID (nid, field.word[0]) {
			alps->role[nid] = field.count > 1 ? field.word[1] : "BATCH";
			alps->state[nid] = field.count > 2 ? field.word[2] : "UP";
		}
	}
	if (directory_list(AT_FDCWD, "held", &ids, &alps->pool, &e) == -1)
		errx(1, "%s", e.text);
	alps->held = pool_alloc(&alps->pool, ids.count, sizeof *alps->held);
	for (size_t i = 0; i < ids.count; i++) {
		const char *text = slurp(alps, pool_printf(&alps->pool, "held/%s", ids.word[i]));
		struct words field = words_split(&alps->pool, text != NULL ? text : "", " \n");
		uint32_t id = strtoul(ids.word[i], NULL, 10);

		if (field.count < 4 || id == 0)
			continue;
		alps->held[alps->held_count++] = (struct reservation){ id, field.word[0],
			field.word[1], field.word[2], field.word[3] };
		EACH_NID (nid, field.word[0])
			alps->holder[nid] = id;
	}
}

static void
respond(const struct alps *alps, const char *status, const char *more, const char *body)
{
	printf("<?xml version=\"1.0\"?>\n<BasilResponse protocol=\"%s\">\n"
	       " <ResponseData status=\"%s\" method=\"%s\"%s>\n  %s\n"
	       " </ResponseData>\n</BasilResponse>\n",
		alps->protocol, status,
		list_has("ENGINE,INVENTORY", alps->method) ? "QUERY" : alps->method, more, body);
}

#define succeed(alps, ...) respond(alps, "SUCCESS", "", pool_printf(&(alps)->pool, __VA_ARGS__))

static void
refuse(struct alps *alps, const char *class, const char *source, const char *words)
{
	respond(alps, "FAILURE",
		pool_printf(&alps->pool, " error_class=\"%s\" error_source=\"%s\"", class, source),
		empty(words) ? ""
			     : pool_printf(&alps->pool, "<Message severity=\"ERROR\">%s</Message>",
				       words));
}

#define apsched_refuse(alps, ...) \
	refuse(alps, "PERMANENT", "BACKEND", \
		pool_printf(&(alps)->pool, "ALPS error: apsched: " __VA_ARGS__))

static void
add_segment(struct buf *out, int ordinal, uint32_t holder, bool has_compute_units)
{
	buf_printf(out, "      <Segment ordinal=\"%d\">\n", ordinal);
	buf_puts(out, has_compute_units ? "       <ComputeUnitArray>\n" : "<ProcessorArray>\n");
	for (int unit = 0; unit < COMPUTE_UNITS; unit++) {
		if (has_compute_units)
			buf_printf(out,
				"       <ComputeUnit ordinal=\"%d\">\n        <ProcessorArray>\n",
				unit);
		for (int thread = 0; thread < THREADS; thread++) {
			buf_printf(out, "        <Processor ordinal=\"%d\"", thread);
			if (holder != 0)
				buf_printf(out,
					"><ProcessorAllocation reservation_id=\"%u\"/></Processor",
					holder);
			buf_puts(out, holder != 0 ? ">\n" : "/>\n");
		}
		if (has_compute_units)
			buf_puts(out, "        </ProcessorArray>\n       </ComputeUnit>\n");
	}
	buf_puts(out, has_compute_units ? "       </ComputeUnitArray>\n" : "</ProcessorArray>\n");
	buf_puts(out,
		"      <MemoryArray>\n       <Memory type=\"OS\" page_size_kb=\"4\" "
		"page_count=\"2097152\"/>\n      </MemoryArray>\n      <LabelArray/>\n      </Segment>\n");
}

/* A cabinet has 3 chassis of 16 blades of 4 nodes. */
static void
add_node(struct buf *out, const struct alps *alps, uint32_t nid)
{
	bool has_sockets = strcmp(alps->protocol, "1.3") >= 0;

	buf_printf(out,
		"    <Node node_id=\"%u\" name=\"c%u-0c%us%un%u\" architecture=\"XT\" "
		"role=\"%s\" state=\"%s\">\n",
		nid, nid / 192, nid / 64 % 3, nid / 4 % 16, nid % 4, alps->role[nid],
		alps->state[nid]);
	buf_puts(out, has_sockets ? "     <SocketArray>\n" : "<SegmentArray>\n");
	for (int socket = 0; socket < SOCKETS; socket++) {
		if (has_sockets)
			buf_printf(out,
				"     <Socket ordinal=\"%d\" architecture=\"x86_64\" "
				"clock_mhz=\"2300\">\n      <SegmentArray>\n",
				socket);
		for (int segment = 0; segment < SEGMENTS; segment++)
			add_segment(out, segment, alps->holder[nid], has_sockets);
		if (has_sockets)
			buf_puts(out, "      </SegmentArray>\n     </Socket>\n");
	}
	buf_puts(out,
		has_sockets ? "     </SocketArray>\n    </Node>\n" : "</SegmentArray></Node>\n");
}

static void
inventory(struct alps *alps)
{
	struct buf out = { 0 };

	buf_puts(&out, "<Inventory mpp_host=\"stand-in\"><NodeArray>\n");
	for (uint32_t nid = 0; nid < NIDS; nid++)
		if (alps->role[nid] != NULL)
			add_node(&out, alps, nid);
	buf_puts(&out, "</NodeArray><ReservationArray>\n");
	for (size_t i = 0; i < alps->held_count; i++)
		buf_printf(&out,
			"<Reservation reservation_id=\"%u\" user_name=\"%s\" batch_id=\"%s\"/>\n",
			alps->held[i].id, alps->held[i].user, alps->held[i].batch_id);
	buf_puts(&out, "</ReservationArray></Inventory>");
	respond(alps, "SUCCESS", "", out.data);
	buf_free(&out);
}

static void
hold(struct alps *alps, struct reservation r)
{
	store(pool_printf(&alps->pool, "held/%u", r.id),
		pool_printf(&alps->pool, "%s %s %s %s\n", r.nids, r.batch_id, r.user, r.session));
}

static void
reserve(struct alps *alps)
{
	uint32_t id = number_in(alps, "last", 0) + 1;

	EACH_NID (nid, buf_text(&alps->nids))
		if (alps->role[nid] == NULL || !same(alps->role[nid], "BATCH") ||
			!same(alps->state[nid], "UP") || alps->holder[nid] != 0) {
			apsched_refuse(alps, "node %u is not available", nid);
			return;
		}
	store("last", pool_printf(&alps->pool, "%u\n", id));
	hold(alps,
		(struct reservation){ id, buf_text(&alps->nids), alps->batch_id, alps->user, "-" });
	succeed(alps, "<Reserved reservation_id=\"%u\"/>", id);
}

static void
confirm(struct alps *alps)
{
	for (struct reservation *r = alps->held; r < alps->held + alps->held_count; r++) {
		if (r->id != strtoul(alps->id, NULL, 10))
			continue;
		if (alps->session == NULL || !same(r->session, "-")) {
			apsched_refuse(
				alps, "resId %u is confirmed, or no session was given", r->id);
			return;
		}
		r->session = alps->session;
		hold(alps, *r);
		succeed(alps, "<Confirmed reservation_id=\"%u\" pagg_id=\"%s\"/>", r->id,
			r->session);
		return;
	}
	apsched_refuse(alps, "cannot find resId %s", alps->id);
}

static void
release(struct alps *alps)
{
	const char *held = pool_printf(&alps->pool, "held/%s", alps->id);
	const char *counter = pool_printf(&alps->pool, "claims.%s", alps->id);
	const char *stamp = pool_printf(&alps->pool, "asked.%s", alps->id);
	int claims = number_in(alps, counter, number_in(alps, "claims", 0));
	usec_t first_asked = number_in(alps, stamp, clock_steady());

	if (access(held, F_OK) == -1) {
		apsched_refuse(alps, "No entry for resId %s", alps->id);
		return;
	}
	if (access(stamp, F_OK) == -1)
		store(stamp, pool_printf(&alps->pool, "%lld\n", (long long)first_asked));
	if (claims > 0)
		store(counter, pool_printf(&alps->pool, "%d\n", claims - 1));
	else
		claims = clock_steady() - first_asked < number_in(alps, "linger", 0) * SECOND;
	if (claims == 0)
		unlink(held);
	if (access("terse", F_OK) == 0)
		succeed(alps, "<Released/>");
	else
		succeed(alps, "<Released reservation_id=\"%s\" claims=\"%d\"/>", alps->id, claims);
}

static void
answer(struct alps *alps)
{
	struct words listed = lines_of(alps, "versions");
	const char *versions = listed.count > 0 ? listed.word[0] : "1.7,1.4,1.3,1.2,1.1,1.0";

	if (!same(alps->method, "RELEASE"))
		read_machine(alps);
	if (!list_has(versions, alps->protocol)) {
		alps->protocol = "";
		alps->method = "UNDEFINED";
		refuse(alps, "PERMANENT", "SYNTAX", "unsupported protocol");
	} else if (same(alps->method, "ENGINE")) {
		succeed(alps, "<Engine name=\"ALPS\" version=\"5.2.0\" basil_support=\"%s\"/>",
			versions);
	} else if (same(alps->method, "INVENTORY")) {
		inventory(alps);
	} else if (same(alps->method, "RESERVE")) {
		reserve(alps);
	} else if (same(alps->method, "CONFIRM")) {
		confirm(alps);
	} else if (same(alps->method, "RELEASE")) {
		release(alps);
	} else {
		refuse(alps, "PERMANENT", "SYNTAX", "unknown method");
	}
}

/* The script's first line for this method, without the method; "" if there is none. */
static const char *
take_fault(struct alps *alps)
{
	struct words lines = lines_of(alps, "script");
	struct buf rest = { 0 };
	const char *fault = NULL, *kept;

	for (size_t i = 0; i < lines.count; i++)
		if (fault != NULL || (fault = text_after(lines.word[i], alps->method)) == NULL)
			buf_printf(&rest, "%s\n", lines.word[i]);
	kept = buf_keep(&rest, &alps->pool);
	if (fault != NULL && *fault != '*')
		store("script", kept);
	return fault != NULL ? fault + strspn(fault, "* ") : "";
}

/* Returns whether the request should still be answered. */
static bool
misbehave(struct alps *alps, const char *fault)
{
	const char *text = fault + strcspn(fault, " ");

	text += *text == ' ';
	if (text_after(fault, "delay "))
		clock_sleep(strtod(text, NULL) * SECOND);
	else if (text_after(fault, "until "))
		while (access(text, F_OK) == -1)
			clock_sleep(10 * MILLISECOND);
	else if (same(fault, "hang"))
		pause();
	else if (same(fault, "crash"))
		raise(SIGKILL);
	else if (text_after(fault, "say"))
		puts(text);
	else if (text_after(fault, "file "))
		fputs(slurp(alps, text), stdout);
	else if (text_after(fault, "transient"))
		refuse(alps, "TRANSIENT", "BACKEND", text);
	else if (text_after(fault, "permanent"))
		refuse(alps, "PERMANENT", "BACKEND", text);
	else if (text_after(fault, "syntax"))
		refuse(alps, "PERMANENT", "SYNTAX", text);
	else if (!empty(fault))
		errx(1, "unknown fault: %s", fault);
	return empty(fault) || text_after(fault, "delay ") || text_after(fault, "until ");
}

/* With "then" before it, a fault strikes after ALPS has acted but before it has said so. */
int
main(void)
{
	static struct alps alps;
	static char held_back[BUFSIZ];
	const char *directory = getenv("APBASIL_DIR"), *fault, *late;
	struct error e;
	int lock;

	if (directory == NULL || chdir(directory) == -1 || directory_make("held", 0755, &e) == -1 ||
		(lock = open(".", O_RDONLY)) == -1)
		errx(1, "APBASIL_DIR must name a directory");
	setvbuf(stdout, held_back, _IOFBF, sizeof held_back);
	flock(lock, LOCK_EX);
	read_request(&alps);
	late = text_after(fault = take_fault(&alps), "then ");
	flock(lock, LOCK_UN);
	if (late != NULL || misbehave(&alps, fault)) {
		flock(lock, LOCK_EX);
		answer(&alps);
		flock(lock, LOCK_UN);
	}
	if (late != NULL)
		misbehave(&alps, late);
	return 0;
}
