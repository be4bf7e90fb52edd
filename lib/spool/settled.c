#include "spool/settled.h"
#include "model/alps.h"
#include "spool/status.h"

static bool
share_settled(const struct spool *spool, const struct share *share, uint64_t record,
	struct presence *part)
{
	uint64_t run = state_run(&spool->state, share->run)->id;
	struct node_status status = { 0 };
	struct error no_news;
	bool settled =
		status_read(spool, node_name(&spool->state, share->node), &status, &no_news) == 0 &&
		status_settled(&status, run, record);

	*part = status_presence(&status, run);
	status_free(&status);
	return settled;
}

bool
status_all_settled(
	const struct spool *spool, const struct run *run, uint64_t record, uint32_t *done)
{
	struct presence part;
	uint32_t place = 0;

	EACH_SHARE_OF (share, &spool->state, run) {
		if (share->leaving || place++ < *done)
			continue;
		/* One that is down, and that the record did not add, catches up when it is back. */
		if (!state_node(&spool->state, share->node)->up && share->joined < record)
			continue;
		/* The script itself waits for the run's first reservation. */
		if (share_on_alps(&spool->state, share)
				? !share->confirmed && share->joined != run->id
				: !share_settled(spool, share, record, &part))
			return false;
		*done = place;
	}
	return true;
}

bool
run_awaits_clean(const struct state *state, const struct run *run)
{
	EACH_SHARE_OF (share, state, run)
		if (share->leaving && !share_on_alps(state, share))
			return true;
	return false;
}

bool
status_clean_record(const struct spool *spool, const struct run *run, bool all,
	struct record *record, struct pool *pool)
{
	const struct state *state = &spool->state;
	struct buf nodes = { 0 };
	struct presence part;

	*record = (struct record){ .type = RECORD_CLEAN, .run = run->id };
	/* One number must hold for all the nodes named, so each must have seen the latest. */
	EACH_SHARE_OF (share, state, run)
		record->cites = MAX(record->cites, share->leaving);
	EACH_SHARE_OF (share, state, run) {
		if (!share->leaving || share_on_alps(state, share) ||
			list_has(nodes.data, node_name(state, share->node)))
			continue;
		if (share_settled(spool, share, record->cites, &part)) {
			buf_join(&nodes, ',', node_name(state, share->node));
			record->result.cpu_time += part.cpu_time;
			record->result.peak_mem = MAX(record->result.peak_mem, part.peak_mem);
		} else if (all) {
			buf_resize(&nodes, 0);
			break;
		}
	}
	record->nodes = buf_keep(&nodes, pool);
	return !empty(record->nodes);
}
