#include <ctype.h>

#include "base/text.h"
#include "describe/spmd.h"
#include "model/settings.h"

/* For each kind: its own name, then the variations that mean it unless the site says otherwise. */
static const char *const names[] = {
	[SPMD_SINGLE] = "single,none,openmp",
	[SPMD_MULTI] = "multi,multiple",
	[SPMD_MPI] = "mpi,openmpi,mpich,mpich2,mvapich,mvapich2,intelmpi",
};

static const char *
launcher_name(const struct state *state, uint32_t setting)
{
	const char *key = state_text(state, state_setting(state, setting)->key);

	return setting_text(state, key) != NULL ? text_after(key, "launchers.") : NULL;
}

static bool
built_in(const char *name, struct spmd *spmd)
{
	char *lower = xstrdup(name);
	enum spmd_kind kind = SPMD_SINGLE;

	for (char *at = lower; *at != '\0'; at++)
		*at = tolower((unsigned char)*at);
	while (kind < SPMD_LAUNCHER && !list_has(names[kind], lower))
		kind++;
	free(lower);
	*spmd = (struct spmd){ kind, kind == SPMD_LAUNCHER ? name : NULL };
	return kind < SPMD_LAUNCHER;
}

int
spmd_resolve(const struct state *state, const char *name, struct spmd *spmd, struct error *e)
{
	const char *slash = strrchr(name, '/'), *bare = slash != NULL ? slash + 1 : name;
	struct buf known = { 0 };

	for (uint32_t i = 0; i < state_setting_count(state); i++) {
		const char *launcher = launcher_name(state, i);

		if (launcher != NULL && strcasecmp(launcher, bare) == 0) {
			built_in(setting_text(
					 state, state_text(state, state_setting(state, i)->key)),
				spmd);
			return 0;
		}
	}
	if (built_in(bare, spmd))
		return 0;
	for (uint32_t i = 0; i < state_setting_count(state); i++)
		if (launcher_name(state, i) != NULL)
			buf_printf(&known, ", %s", launcher_name(state, i));
	error_write(e, "",
		"no launcher '%s': use one of single, multi, mpi%s, or define it in cluster.yaml",
		name, buf_text(&known));
	buf_free(&known);
	return -1;
}
