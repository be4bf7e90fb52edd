#include "launch/programs.h"
#include "base/units.h"
#include "launch/step.h"

#define LITERAL_HINT "if ':' is an argument, use --literal"

/* Takes "-n COUNT" off the front of a command, if it is there. */
static int
take_count(struct words *command, uint32_t *count, struct error *e)
{
	static const char spellings[] = "-n,-np,--processes";
	int64_t number;

	if (command->count >= 2 && list_has(spellings, command->word[0])) {
		if (number_parse(command->word[1], 1, STEP_RANKS_MAX, &number, e) == -1)
			return error_wrap(e, "%s", command->word[0]);
		*count = number;
		command->word += 2;
		command->count -= 2;
	}
	if (command->count == 0)
		return error_set(e, "a command is missing beside ':'; " LITERAL_HINT);
	if (command->word[0][0] == '-')
		return error_set(e, "'%s' is not a command; " LITERAL_HINT, command->word[0]);
	return 0;
}

/* As with mpirun, once a later command has a count, the leading -n is the first command's. */
static int
settle_counts(struct programs *programs, uint32_t *processes, struct error *e)
{
	uint32_t last = programs->count - 1;
	uint64_t total = 0;

	if (programs->counts[last] != 0 && programs->counts[0] == 0) {
		programs->counts[0] = *processes;
		*processes = 0;
	}
	for (uint32_t i = 0; i < last; i++)
		programs->counts[i] = MAX(programs->counts[i], 1);
	for (uint32_t i = 0; i <= last; i++)
		total += programs->counts[i];
	if (total > STEP_RANKS_MAX)
		return error_set(e, "a step has at most %d processes", STEP_RANKS_MAX);
	programs->least = total + (programs->counts[last] == 0);
	if (programs->counts[last] == 0)
		return 0;
	if (*processes != 0 && *processes != total)
		return error_set(e, "--processes is %u, but the commands ask for %u", *processes,
			(uint32_t)total);
	*processes = total;
	return 0;
}

int
programs_parse(struct programs *programs, struct pool *pool, const struct words *words,
	bool literal, uint32_t *processes, struct error *e)
{
	programs->commands = pool_alloc(pool, words->count + 1, sizeof *programs->commands);
	programs->counts = pool_alloc(pool, words->count + 1, sizeof *programs->counts);
	programs->count = 1;
	for (size_t i = 0; i < words->count; i++)
		if (!literal && same(words->word[i], ":"))
			programs->count++;
		else
			words_add(&programs->commands[programs->count - 1], pool, words->word[i]);
	if (programs->count == 1)
		return 0;
	for (uint32_t i = 0; i < programs->count; i++)
		if (take_count(&programs->commands[i], &programs->counts[i], e) == -1)
			return -1;
	return settle_counts(programs, processes, e);
}
