#include "describe/spmd.h"
#include "base/text.h"
#include "model/settings.h"

/* For each kind: its own name, then the variations that mean it unless the site says otherwise. */
static const char *const names[] = {
	[SPMD_SINGLE] = "single,none,openmp",
	[SPMD_MULTI] = "multi,multiple",
	[SPMD_MPI] = "mpi,openmpi,mpich,mpich2,mvapich,mvapich2,intelmpi",
};

static struct spmd
spmd_of(const char *name)
{
	struct pool pool = { 0 };
	const char *lower = text_lower(&pool, name);
	enum spmd_kind kind = SPMD_SINGLE;

	while (kind < SPMD_LAUNCHER && !list_has(names[kind], lower))
		kind++;
	pool_free(&pool);
	return (struct spmd){ kind, kind == SPMD_LAUNCHER ? name : NULL };
}

int
spmd_resolve(const struct state *state, const char *name, struct spmd *spmd, struct error *e)
{
	const char *slash = strrchr(name, '/'), *bare = slash != NULL ? slash + 1 : name;
	struct buf known = { 0 };
	bool found = (*spmd = spmd_of(bare)).kind != SPMD_LAUNCHER;

	for (uint32_t i = 0; i < state_setting_count(state); i++) {
		const char *key = state_text(state, state_setting(state, i)->key);
		const char *launcher = text_after(key, "launchers."), *command;

		if (launcher == NULL || (command = setting_text(state, key)) == NULL)
			continue;
		buf_printf(&known, ", %s", launcher);
		if (strcasecmp(launcher, bare) == 0) {
			*spmd = spmd_of(command);
			found = true;
			break;
		}
	}
	if (!found)
		error_write(e, "",
			"no launcher '%s': use one of single, multi, mpi%s, or define it in cluster.yaml",
			name, buf_text(&known));
	buf_free(&known);
	return found ? 0 : -1;
}
