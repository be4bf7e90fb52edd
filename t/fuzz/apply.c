/* For libFuzzer: records, a line each, into apply() and then a pass. "+" marks a user's. */
#include "model/apply.h"
#include "fuzz.h"
#include "model/rows.h"
#include "sched/plan.h"

#define NOW (1800000000 * SECOND)

static void
check_bookings(const struct state *state)
{
	for (uint32_t i = 0; i < state_node_count(state); i++) {
		const struct node *node = state_node(state, i);
		struct coreset taken = { 0 };
		uint64_t cores = 0;

		EACH_SHARE_ON (share, state, node) {
			assert(!coreset_overlaps(&taken, &share->chosen));
			coreset_join(&taken, &share->chosen);
			cores += share->cores;
		}
		assert(cores == node->used.cores);
	}
}

static void
check_checkpoint(const struct state *state)
{
	struct buf first = { 0 }, second = { 0 };
	struct state again;
	struct error e;
	char *copy;

	state_format(&first, state);
	state_init(&again);
	assert(state_parse(&again, copy = xstrdup(first.data), &e) == 0);
	state_format(&second, &again);
	assert(same(first.data, second.data));
	free(copy);
	state_free(&again);
	buf_free(&first);
	buf_free(&second);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *rest = text, *line;
	struct plan pass = { 0 };
	struct record record;
	struct state state;
	struct error e;

	state_init(&state);
	while ((line = strsep(&rest, "\n")) != NULL) {
		bool users = *line == '+';

		if (record_parse(&record, line + users, &e) == -1)
			continue;
		record.uid = users;
		record.at = NOW;
		apply(&state, &record);
		check_bookings(&state);
	}
	check_checkpoint(&state);
	plan(&pass, &state, &(struct observations){ 0 }, NOW + SECOND);
	plan_free(&pass);
	state_free(&state);
	free(text);
	return 0;
}
