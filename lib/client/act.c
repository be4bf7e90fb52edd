#include "client/act.h"
#include "base/ranges.h"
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

int
jobs_act(struct spool *spool, const struct record *model, const struct ids *ids,
	refusal_handler *refused, void *context, struct error *e)
{
	bool whole_only = model->type == RECORD_HOLD || model->type == RECORD_RELEASE;
	struct pool pool = { 0 };
	struct record *records = pool_alloc(&pool, ids->count, sizeof *records);
	struct verdict *verdicts = pool_alloc(&pool, ids->count, sizeof *verdicts);
	struct job_id *subjects = pool_alloc(&pool, ids->count, sizeof *subjects);
	struct error why;
	size_t count = 0;
	int rc;

	for (size_t i = 0; i < ids->count; i++) {
		struct job_id id = ids->id[i];
		struct buf tasks = { 0 };
		struct target target;

		rc = target_find(&spool->state, id, &target, &why);
		if (rc == 0 && id.has_task && whole_only)
			rc = error_set(&why, "%s is a task, and a hold is on a whole array",
				id_text(id).text);
		if (rc == -1) {
			refused(context, id, REFUSED, &why);
			continue;
		}
		records[count] = *model;
		records[count].job = id.job;
		if (id.has_task) {
			i += join_tasks(&spool->state, &ids->id[i], ids->count - i, &tasks) - 1;
			records[count].tasks = buf_keep(&tasks, &pool);
		}
		subjects[count++] = id;
	}
	rc = count > 0 ? spool_append(spool, records, count, verdicts, e) : 0;
	for (size_t i = 0; i < count && rc == 0; i++) {
		if (verdicts[i].ruling == ACCEPTED)
			continue;
		if (subjects[i].has_task)
			error_write(&why, verdicts[i].why, "job %u[%s]", records[i].job,
				records[i].tasks);
		else
			error_write(&why, verdicts[i].why, "job %u", records[i].job);
		refused(context, subjects[i], verdicts[i].ruling, &why);
	}
	pool_free(&pool);
	return rc;
}
