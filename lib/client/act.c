#include "client/act.h"
#include "base/ranges.h"
#include "client/mail.h"
#include "client/target.h"

/* How many ids from the first are rising tasks of one array, which one record can name. */
static size_t
join_tasks(const struct state *state, const struct job_id *id, size_t count, struct buf *tasks)
{
	const struct job *job = job_find(state, id->job);
	uint32_t *indices = NULL;
	size_t length = 0;

	do {
		uint32_t index = id[length].task;

		*PUSH(indices, length) = index;
	} while (length < count && id[length].has_task && id[length].job == id->job &&
		id[length].task > id[length - 1].task &&
		task_position(state, job, id[length].task) != -1);
	ranges_format(tasks, indices, length);
	free(indices);
	return length;
}

static int
check(const struct state *state, enum record_type type, struct job_id id, struct error *e)
{
	struct target target;

	if (target_find(state, id, &target, e) == -1)
		return -1;
	if (id.has_task && (type == RECORD_HOLD || type == RECORD_RELEASE))
		return error_set(
			e, "%s is a task, and a hold is on a whole array", id_text(id).text);
	return 0;
}

/* An id gets a record or an error, unless it joins the record before. */
struct fate {
	bool recorded;
	const char *error;
};

int
jobs_act(struct spool *spool, const struct record *model, const struct ids *ids,
	refusal_handler *refused, void *context, struct error *e)
{
	struct pool pool = { 0 };
	struct record *records = pool_alloc(&pool, ids->count, sizeof *records);
	struct verdict *verdicts = pool_alloc(&pool, ids->count, sizeof *verdicts);
	struct fate *fates = pool_alloc(&pool, ids->count, sizeof *fates);
	struct error why;
	size_t count = 0;
	int rc;

	for (size_t i = 0; i < ids->count; i++) {
		struct buf tasks = { 0 };

		if (check(&spool->state, model->type, ids->id[i], &why) == -1) {
			fates[i].error = pool_strdup(&pool, why.text);
			continue;
		}
		fates[i].recorded = true;
		records[count] = *model;
		records[count].job = ids->id[i].job;
		if (ids->id[i].has_task) {
			i += join_tasks(&spool->state, &ids->id[i], ids->count - i, &tasks) - 1;
			records[count].tasks = buf_keep(&tasks, &pool);
		}
		count++;
	}
	rc = mail_append(spool, records, count, verdicts, e);
	for (size_t i = 0; i < ids->count && rc == 0; i++) {
		if (fates[i].error != NULL) {
			error_write(&why, "", "%s", fates[i].error);
			refused(context, ids->id[i], REFUSED, &why);
		} else if (fates[i].recorded && verdicts->ruling != ACCEPTED) {
			error_write(&why, verdicts->why, records->tasks ? "job %u[%s]" : "job %u",
				records->job, records->tasks);
			refused(context, ids->id[i], verdicts->ruling, &why);
		}
		records += fates[i].recorded;
		verdicts += fates[i].recorded;
	}
	pool_free(&pool);
	return rc;
}
