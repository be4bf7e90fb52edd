#include <errno.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/units.h"
#include "node/logbook.h"

static const char *const verbs[ENTRY_KINDS] = { "job", "owner", "body", "role", "scratch",
	"variable", "default", "host", "daemon", "limit", "cpu", "share", "go", "errand", "stop",
	"shepherd", "ready", "begun", "member", "unfit", "did", "warned", "note", "exited", "drain",
	"done" };

/* In an entry's text, each of these is written as a backslash and a letter. */
static const char special[] = "\t\n\\", letters[] = "tn\\";

static void
add_escaped(struct buf *out, const char *text)
{
	for (size_t plain; text[plain = strcspn(text, special)] != '\0'; text += plain + 1) {
		buf_add(out, text, plain);
		buf_printf(out, "\\%c", letters[strchr(special, text[plain]) - special]);
	}
	buf_puts(out, text);
}

static void
unescape(char *text)
{
	const char *letter;

	for (const char *from = text; (*text = *from++) != '\0'; text++)
		if (*text == '\\' && *from != '\0' && (letter = strchr(letters, *from)) != NULL) {
			*text = special[letter - letters];
			from++;
		}
}

/* A tab starts an entry and a newline ends it, so the stump of a short write is passed over. */
void
entry_format(struct buf *out, struct entry entry)
{
	buf_putc(out, '\t');
	buf_puts(out, verbs[entry.kind]);
	for (size_t i = 0; i < COUNT(entry.value); i++) {
		buf_putc(out, ' ');
		buf_number(out, MAX(entry.value[i], 0));
	}
	buf_putc(out, ' ');
	add_escaped(out, entry.text != NULL ? entry.text : "");
	buf_putc(out, '\n');
}

static bool
entry_parse(struct entry *entry, char *line)
{
	const char *verb = strrchr(line, '\t'), *at = NULL;
	uint64_t value;

	for (int kind = 0; verb != NULL && at == NULL && kind < ENTRY_KINDS; kind++) {
		entry->kind = kind;
		at = text_after(verb + 1, verbs[kind]);
	}
	for (size_t i = 0; at != NULL && i < COUNT(entry->value); i++) {
		if (*at++ != ' ' || !digits_scan(&at, &value))
			return false;
		entry->value[i] = value;
	}
	if (at == NULL || *at != ' ')
		return false;
	unescape(line + (at - line));
	entry->text = at + 1;
	return true;
}

/* The first cause of the end is the one that counts. */
static void
settle(struct logbook *book, enum job_state state, const char *reason)
{
	if (book->ending)
		return;
	book->ending = true;
	book->result.state = state;
	if (!empty(reason))
		book->reason = reason;
}

static void
fold_stop(struct logbook *book, const int64_t *value, const char *reason)
{
	if (!book->ending && value[1] != 0)
		book->result.exit = value[1];
	settle(book, value[0], reason);
}

static void
fold_exit(struct logbook *book, const int64_t *value)
{
	struct result *result = &book->result;
	int status = value[0];
	bool well = result->ran && status == 0;

	if (book->exited)
		return;
	book->exited = true;
	if (result->ran) {
		result->exit = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
		result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	}
	if (!result->ran && book->reason == NULL && !book->ending)
		book->reason = "its process was killed before it could start the command";
	result->ended = value[1];
	result->cpu_time = value[2];
	result->peak_mem = value[3];
	/* A command on each node has ended well only once it has on all. */
	if (book->leads && !(well && book->each_node))
		settle(book, well ? JOB_DONE : JOB_FAILED, NULL);
}

static void
fold_done(struct logbook *book, const int64_t *value)
{
	struct result *result = &book->result;

	book->done = true;
	if (!book->exited || book->each_node)
		result->ended = value[0];
	result->ran = result->ran && book->exited;
	result->cpu_time = MAX(result->cpu_time, value[1]);
	result->peak_mem = MAX(result->peak_mem, (uint64_t)value[2]);
}

static void
fold_heading(struct logbook *book, enum entry_kind kind, const int64_t *value, const char *text)
{
	switch (kind) {
	case ENTRY_JOB:
		book->name = (struct output_name){ value[0], value[1], value[2], .name = text };
		book->run = value[3];
		break;
	case ENTRY_OWNER:
		book->uid = value[0];
		book->groups = text;
		break;
	case ENTRY_BODY:
		book->rerun = value[0];
		book->body = text;
		break;
	case ENTRY_ROLE:
		book->leads = value[0];
		book->each_node = value[1];
		book->on_alps = value[2];
		book->late = value[3];
		book->name.node = text;
		break;
	case ENTRY_SCRATCH:
		book->scratch = text;
		break;
	case ENTRY_VARIABLE:
		words_add(&book->variables, &book->pool, text);
		break;
	case ENTRY_DEFAULT:
		words_add(&book->defaults, &book->pool, text);
		break;
	default:
		book->incarnation = text;
		book->headed = book->scratch != NULL;
	}
}

static void
fold_order(struct logbook *book, enum entry_kind kind, const int64_t *value, const char *text)
{
	switch (kind) {
	case ENTRY_DAEMON:
		book->daemon = value[0];
		break;
	case ENTRY_LIMIT:
		book->limit = value[0];
		book->grace = value[1];
		book->warn_before = value[2];
		book->warn_signal = value[3];
		break;
	case ENTRY_CPU:
		book->cpu_limit = value[0];
		break;
	case ENTRY_SHARE:
		book->shares++;
		book->mem = value[0];
		book->share_awaited = value[1];
		book->cpus = text;
		break;
	case ENTRY_GO:
		book->go = true;
		break;
	case ENTRY_ERRAND:
		/* A daemon that was stopped while its successor ordered this may do so again. */
		if ((uint64_t)value[0] > book->last_errand)
			*PUSH(book->chores, book->chore_count) =
				(struct chore){ value[0], value[1], text };
		book->last_errand = MAX(book->last_errand, (uint64_t)value[0]);
		break;
	default:
		fold_stop(book, value, text);
	}
}

static void
fold_event(struct logbook *book, enum entry_kind kind, const int64_t *value, const char *text)
{
	switch (kind) {
	case ENTRY_SHEPHERD:
		book->shepherd = value[0];
		if (book->shepherds++ == 0) {
			book->cgroup_used = value[1];
			book->cgroup = text;
		}
		break;
	case ENTRY_READY:
		book->shares_taken = value[0];
		break;
	case ENTRY_BEGUN:
		book->command = value[0];
		book->begun = value[1];
		book->result.started = value[2];
		book->begun_since_boot = value[3];
		book->result.ran = true;
		break;
	case ENTRY_MEMBER:
		book->membership = (struct membership){ book->uid, value[0], text };
		break;
	case ENTRY_UNFIT:
		book->result.ran = false;
		book->reason = book->ending ? book->reason : text;
		break;
	case ENTRY_DID:
		book->chores_done = MIN(book->chores_done + 1, book->chore_count);
		break;
	case ENTRY_WARNED:
		book->warned = value[0];
		break;
	case ENTRY_NOTE:
		book->reason = book->reason != NULL ? book->reason : text;
		break;
	case ENTRY_EXITED:
		fold_exit(book, value);
		break;
	case ENTRY_DRAIN:
		book->drain = text;
		break;
	default:
		fold_done(book, value);
	}
}

void
logbook_fold(struct logbook *book, struct entry entry)
{
	const char *text = empty(entry.text) ? "" : pool_strdup(&book->pool, entry.text);

	if (entry.kind <= ENTRY_HOST)
		fold_heading(book, entry.kind, entry.value, text);
	else if (entry.kind <= ENTRY_STOP)
		fold_order(book, entry.kind, entry.value, text);
	else
		fold_event(book, entry.kind, entry.value, text);
}

int
logbook_read(struct logbook *book, int fd)
{
	enum { CHUNK = 2048 };
	struct buf text = { 0 };
	struct entry entry;
	ssize_t got;

	do {
		got = pread(fd, buf_reserve(&text, CHUNK), CHUNK, book->folded + text.length);
		buf_resize(&text, text.length + MAX(got, 0));
	} while (got == CHUNK);
	for (char *line = text.data, *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
		*end = '\0';
		book->folded += end + 1 - line;
		if (entry_parse(&entry, line))
			logbook_fold(book, entry);
	}
	buf_free(&text);
	return got == -1 ? -1 : 0;
}

int
entry_write(int fd, struct entry entry)
{
	struct buf line = { 0 };
	int rc;

	entry_format(&line, entry);
	rc = write_all(fd, line.data, line.length);
	buf_free(&line);
	return rc;
}

void
entry_insist(int fd, struct entry entry)
{
	while (entry_write(fd, entry) == -1)
		clock_sleep(SECOND);
}

void
logbook_add(struct logbook *book, int fd, struct entry entry)
{
	entry_insist(fd, entry);
	while (logbook_read(book, fd) == -1)
		clock_sleep(SECOND);
}

void
logbook_free(struct logbook *book)
{
	pool_free(&book->pool);
	free(book->chores);
	*book = (struct logbook){ 0 };
}
