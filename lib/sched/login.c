#include "sched/login.h"
#include "base/hostlist.h"
#include "model/alps.h"
#include "model/share.h"

struct logins
logins_survey(const struct state *state, usec_t now, struct pool *pool)
{
	struct logins logins = { 0 };
	struct words names = { 0 };
	struct error ignored; /* the list was checked when it was loaded */

	hostlist_expand(&names, pool, setting_text(state, ALPS_LOGIN_NODES), &ignored);
	logins.open = pool_alloc(pool, names.count, sizeof *logins.open);
	for (size_t i = 0; i < names.count; i++) {
		const struct node *node = node_find(state, names.word[i]);
		struct login *login = &logins.open[logins.count];

		if (node == NULL || node->alps || !node_open(node, now))
			continue;
		login->node = node_row(state, node);
		EACH_SHARE_ON (share, state, node)
			login->scripts++;
		logins.count++;
	}
	logins.lacking = logins.count == 0;
	return logins;
}

const char *
login_prepend(
	struct logins *logins, const struct state *state, const char *shares, struct pool *pool)
{
	struct login *least = logins->open;
	struct buf all = { 0 };

	if (logins->count == 0)
		return shares;
	for (size_t i = 1; i < logins->count; i++)
		if (logins->open[i].scripts < least->scripts)
			least = &logins->open[i];
	least->scripts++;
	share_format(&all, state, &(struct share){ .node = least->node });
	buf_join(&all, '+', shares);
	return buf_keep(&all, pool);
}
