#include <ctype.h>

#include "model/index.h"
#include "pbs/query.h"
#include "pbs/queues.h"

/* A user may be written USER@HOST. */
static int
add_users(struct selection *selection, const char *list, struct error *e)
{
	char *copy = xstrdup(list), *rest = copy;
	int rc = 1;

	while (rc == 1 && rest != NULL) {
		char *user = strsep(&rest, ",");

		rc = selection_option(selection, SELECT_USER, strsep(&user, "@"), e);
	}
	free(copy);
	return rc;
}

int
query_option(struct query *query, int option, const char *argument, struct error *e)
{
	if (option == 'u')
		return add_users(&query->selection, argument, e);
	if (option == 'H')
		query->states = "FX";
	if (option == 'x' || option == 'H')
		query->selection.finished = true;
	else if (option == 'J')
		query->arrays_only = true;
	else
		return 0;
	return 1;
}

static void
add_target(const struct query *query, const struct state *state, const struct target *target,
	usec_t now, struct ids *found)
{
	const struct job *job = target->job;
	bool hidden = query->arrays_only && (job->array == 0 || (query->subjobs && target->array));
	struct target subjob;
	struct error unknown;

	if (!hidden &&
		(query->states == NULL || strchr(query->states, pbs_state(state, target, now))))
		*PUSH(found->id, found->count) = target->id;
	for (uint32_t i = 0; query->subjobs && target->array && i < job->tasks; i++)
		if (target_find(state, (struct job_id){ job->id, task_index(state, job, i), true },
			    &subjob, &unknown) == 0)
			add_target(query, state, &subjob, now, found);
}

static unsigned
kinds_ruled_out(const struct query *query)
{
	unsigned plain = 0, special = 0;

	for (enum job_state state = 0; query->states != NULL && state < JOB_STATES; state++) {
		/* What a special job, or a subjob of it, may show as. */
		const char *letters = job_state_final(state) ? "FX" : "BEHQRWX";

		plain |= (strchr(query->states, pbs_plain_state(state)) == NULL) << state;
		special |= (strpbrk(query->states, letters) == NULL) << state;
	}
	return KINDS_SINGLE(query->arrays_only ? STATES_ALL : 0) | KINDS_PLAIN(plain) |
		KINDS_SPECIAL(special);
}

enum pbs_code
query_find(const struct query *query, const struct state *state, const char *operand,
	struct ids *found, struct error *e)
{
	struct selection selection = query->selection;
	char *destination = xstrdup(operand ?: "");
	struct ids candidates = { 0 };
	usec_t now = clock_now();
	struct target target;
	enum pbs_code code;

	selection.kinds_ruled_out = kinds_ruled_out(query);
	if ((selection.named = isdigit((unsigned char)*destination)))
		code = pbs_ids_parse(&selection.ids, operand, e);
	else
		code = pbs_destination(state, destination, &selection.queues, e);
	if (code == PBS_OK && selection_find(&selection, state, &candidates, e) == -1)
		code = PBS_FAILED;
	for (size_t i = 0; i < candidates.count; i++) {
		if (pbs_find(state, candidates.id[i], &target, e) != PBS_OK) {
			code = PBS_UNKNOWN_JOB;
		} else if (job_live(target.job) || selection.finished) {
			add_target(query, state, &target, now, found);
		} else {
			error_write(e, "",
				"%s Job has finished, use -x or -H to obtain historical job information",
				pbs_id(state, target.id).text);
			code = PBS_FINISHED;
		}
	}
	free(candidates.id);
	free(selection.ids.id);
	free(destination);
	return code;
}
