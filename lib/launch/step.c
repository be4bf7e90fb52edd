/* The file is a body, whose arguments are the step's fields in the order of put_step. */
#include <inttypes.h>

#include "base/units.h"
#include "launch/step.h"
#include "spool/body.h"

#define STEP_FORMAT "step 1"

struct reader {
	struct words words;
	size_t next;
	bool damaged;
};

static void
put_number(struct words *out, struct pool *pool, uint64_t number)
{
	words_add(out, pool, pool_printf(pool, "%" PRIu64, number));
}

static void
put_words(struct words *out, struct pool *pool, const struct words *words)
{
	put_number(out, pool, words->count);
	for (size_t i = 0; i < words->count; i++)
		words_add(out, pool, words->word[i]);
}

static void
put_step(struct words *out, struct pool *pool, const struct step *step)
{
	const char *texts[] = { STEP_FORMAT, step->address, step->port, step->secret, step->answer,
		step->keeper };
	uint64_t numbers[] = { step->run, step->flags, step->window, step->grace,
		step->command_count, step->size };

	for (size_t i = 0; i < COUNT(texts); i++)
		words_add(out, pool, texts[i]);
	for (size_t i = 0; i < COUNT(numbers); i++)
		put_number(out, pool, numbers[i]);
	for (size_t i = 0; i < COUNT(step->limits); i++)
		put_number(out, pool, step->limits[i]);
	put_words(out, pool, &step->nodes);
	put_words(out, pool, &step->slots);
	for (uint32_t i = 0; i < step->command_count; i++)
		put_words(out, pool, &step->commands[i]);
	for (uint32_t i = 0; i < step->size; i++) {
		put_number(out, pool, step->ranks[i].host);
		put_number(out, pool, step->ranks[i].command);
		put_number(out, pool, step->ranks[i].threads);
		words_add(out, pool, step->ranks[i].cores);
	}
}

static const char *
take_text(struct reader *in)
{
	in->damaged |= in->next == in->words.count;
	return in->damaged ? "" : in->words.word[in->next++];
}

static uint64_t
take_below(struct reader *in, uint64_t limit)
{
	const char *text = take_text(in);
	uint64_t number = 0;

	in->damaged |= !digits_scan(&text, &number) || number >= limit;
	return in->damaged ? 0 : number;
}

static struct words
take_words(struct reader *in, struct pool *pool)
{
	struct words words = { 0 };

	for (size_t left = take_below(in, in->words.count); left > 0; left--)
		words_add(&words, pool, take_text(in));
	return words;
}

static void
take_step(struct reader *in, struct step *step)
{
	in->damaged |= !same(take_text(in), STEP_FORMAT);
	step->address = take_text(in);
	step->port = take_text(in);
	step->secret = take_text(in);
	step->answer = take_text(in);
	step->keeper = take_text(in);
	step->run = take_below(in, UINT64_MAX);
	step->flags = take_below(in, UINT32_MAX);
	step->window = take_below(in, UINT64_MAX);
	step->grace = take_below(in, FOREVER);
	step->command_count = take_below(in, in->words.count);
	step->size = take_below(in, in->words.count);
	for (size_t i = 0; i < COUNT(step->limits); i++)
		step->limits[i] = take_below(in, UINT64_MAX);
	step->nodes = take_words(in, &step->pool);
	step->slots = take_words(in, &step->pool);
	step->commands = pool_alloc(&step->pool, step->command_count, sizeof *step->commands);
	for (uint32_t i = 0; i < step->command_count; i++) {
		step->commands[i] = take_words(in, &step->pool);
		in->damaged |= step->commands[i].count == 0;
	}
	step->ranks = pool_alloc(&step->pool, step->size, sizeof *step->ranks);
	for (uint32_t i = 0; i < step->size; i++) {
		step->ranks[i].host = take_below(in, step->nodes.count);
		step->ranks[i].command = take_below(in, step->command_count);
		step->ranks[i].threads = take_below(in, UINT32_MAX);
		step->ranks[i].cores = take_text(in);
	}
}

int
step_publish(struct spool *spool, struct step *step, struct error *e)
{
	struct body body = {
		.environment = step->environment, .directory = step->directory, .umask = step->umask
	};
	struct record record = { .type = RECORD_STEP, .run = step->run, .value = step->token.text };
	struct verdict verdict;

	record.nodes = words_join(&step->pool, &step->nodes, ',');
	put_step(&body.arguments, &step->pool, step);
	if (body_write(spool, &body, &step->token, e) == -1 ||
		spool_append(spool, &record, 1, &verdict, e) == -1)
		return -1;
	return verdict.ruling == ACCEPTED ? 0 : error_set(e, "nothing started: %s", verdict.why);
}

int
step_read(int spool_dir, const char *token, struct step *step, struct error *e)
{
	struct reader in = { 0 };
	struct body body;

	*step = (struct step){ 0 };
	if (body_read(spool_dir, token, getuid(), 0, &body, &step->pool, e) == -1)
		return -1;
	in.words = body.arguments;
	take_step(&in, step);
	if (in.damaged || body.directory == NULL)
		return error_set(e, "step %s was not written by this version of creel-run", token);
	memcpy(step->token.text, token, sizeof step->token.text);
	step->environment = body.environment;
	step->directory = body.directory;
	step->umask = body.umask;
	return 0;
}

int
step_load(const char *token, struct step *step, uint32_t *host, struct error *e)
{
	const char *spool = getenv("CREEL_SPOOL"), *node = getenv("CREEL_NODE");
	int dir, rc;

	*step = (struct step){ 0 };
	if (spool == NULL || node == NULL)
		return error_set(e, "not inside a job: use creel-run");
	if ((dir = open(spool, O_PATH | O_DIRECTORY | O_CLOEXEC)) == -1)
		return error_sys(e, "%s", spool);
	rc = step_read(dir, token, step, e);
	close(dir);
	if (rc == -1)
		return -1;
	for (*host = 0; *host < step->nodes.count; ++*host)
		if (same(step->nodes.word[*host], node))
			return 0;
	return error_set(e, "step %s has no rank on %s", token, node);
}

void
step_free(struct step *step)
{
	pool_free(&step->pool);
}
