/* The file is a body, whose arguments are the step's fields in the order of code_step. */
#include <inttypes.h>

#include "base/units.h"
#include "launch/step.h"
#include "spool/body.h"

#define STEP_FORMAT "step 1"

/* Writes fields to words, or reads them back: one list of the fields then serves for both. */
struct codec {
	struct pool *pool;
	struct words words;
	bool reading, damaged;
	size_t next;
};

static const char *
code_text(struct codec *c, const char *text)
{
	if (!c->reading) {
		words_add(&c->words, c->pool, text);
		return text;
	}
	c->damaged |= c->next == c->words.count;
	return c->damaged ? "" : c->words.word[c->next++];
}

static uint64_t
code_number(struct codec *c, uint64_t number, uint64_t bound)
{
	const char *text =
		code_text(c, c->reading ? NULL : pool_printf(c->pool, "%" PRIu64, number));

	if (c->reading)
		c->damaged |= !digits_scan(&text, &number) || number >= bound;
	return c->damaged ? 0 : number;
}

static void
code_words(struct codec *c, struct words *words)
{
	size_t count = code_number(c, words->count, c->words.count);

	for (size_t i = 0; i < count; i++)
		if (c->reading)
			words_add(words, c->pool, code_text(c, NULL));
		else
			code_text(c, words->word[i]);
}

static void
code_step(struct codec *c, struct step *step)
{
	c->damaged |= !same(code_text(c, STEP_FORMAT), STEP_FORMAT);
	step->address = code_text(c, step->address);
	step->port = code_text(c, step->port);
	step->secret = code_text(c, step->secret);
	step->answer = code_text(c, step->answer);
	step->keeper = code_text(c, step->keeper);
	step->run = code_number(c, step->run, UINT64_MAX);
	step->flags = code_number(c, step->flags, UINT32_MAX);
	step->window = code_number(c, step->window, UINT64_MAX);
	step->grace = code_number(c, step->grace, FOREVER);
	step->command_count = code_number(c, step->command_count, c->words.count);
	step->size = code_number(c, step->size, c->words.count);
	for (size_t i = 0; i < COUNT(step->limits); i++)
		step->limits[i] = code_number(c, step->limits[i], UINT64_MAX);
	code_words(c, &step->nodes);
	code_words(c, &step->slots);
	if (c->reading) {
		step->commands = pool_alloc(c->pool, step->command_count, sizeof *step->commands);
		step->ranks = pool_alloc(c->pool, step->size, sizeof *step->ranks);
	}
	for (uint32_t i = 0; i < step->command_count; i++) {
		code_words(c, &step->commands[i]);
		c->damaged |= step->commands[i].count == 0;
	}
	for (struct step_rank *rank = step->ranks; rank < step->ranks + step->size; rank++) {
		rank->node = code_number(c, rank->node, step->nodes.count);
		rank->command = code_number(c, rank->command, step->command_count);
		rank->threads = code_number(c, rank->threads, UINT32_MAX);
		rank->cores = code_text(c, rank->cores);
	}
}

int
step_publish(struct spool *spool, struct step *step, struct error *e)
{
	struct body body = {
		.environment = step->environment, .directory = step->directory, .umask = step->umask
	};
	struct record record = { .type = RECORD_STEP, .run = step->run, .value = step->token.text };
	struct codec out = { .pool = &step->pool };
	struct verdict verdict;

	record.nodes = words_join(&step->pool, &step->nodes, ',');
	code_step(&out, step);
	body.arguments = out.words;
	if (body_write(spool, &body, &step->token, e) == -1 ||
		spool_append(spool, &record, 1, &verdict, e) == -1)
		return -1;
	return verdict.ruling == ACCEPTED ? 0 : error_set(e, "nothing started: %s", verdict.why);
}

int
step_read(int spool_dir, const char *token, struct step *step, struct error *e)
{
	struct codec in = { &step->pool, .reading = true };
	struct body body;

	*step = (struct step){ 0 };
	if (body_read(spool_dir, token, getuid(), 0, &body, &step->pool, e) == -1)
		return -1;
	in.words = body.arguments;
	code_step(&in, step);
	if (in.damaged || body.directory == NULL)
		return error_set(e, "step %s was not written by this version of creel-run", token);
	memcpy(step->token.text, token, sizeof step->token.text);
	step->environment = body.environment;
	step->directory = body.directory;
	step->umask = body.umask;
	return 0;
}

int
step_load(const char *token, struct step *step, uint32_t *node, struct error *e)
{
	const char *spool = getenv("CREEL_SPOOL"), *name = getenv("CREEL_NODE");
	int dir, rc;

	*step = (struct step){ 0 };
	if (spool == NULL || name == NULL)
		return error_set(e, "not inside a job: use creel-run");
	if ((dir = open(spool, O_PATH | O_DIRECTORY | O_CLOEXEC)) == -1)
		return error_sys(e, "%s", spool);
	rc = step_read(dir, token, step, e);
	close(dir);
	if (rc == -1)
		return -1;
	for (*node = 0; *node < step->nodes.count; ++*node)
		if (same(step->nodes.word[*node], name))
			return 0;
	return error_set(e, "step %s has no rank on %s", token, name);
}

void
step_free(struct step *step)
{
	pool_free(&step->pool);
}
