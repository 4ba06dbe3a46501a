#include "ask.h"

bool ask(const char *const *command, char *const *environment, char **answer, char **complaint,
	 GError **error)
{
	GSpawnFlags flags = G_SPAWN_SEARCH_PATH | (complaint ? 0 : G_SPAWN_STDERR_TO_DEV_NULL);

	/* There is no status to be had where SIGCHLD is ignored. */
	if (!g_spawn_sync(NULL, (char **)command, (char **)environment, flags, NULL, NULL, answer,
			  complaint, NULL, error))
		return false;
	g_strstrip(*answer);
	if (complaint)
		g_strstrip(*complaint);
	return true;
}
