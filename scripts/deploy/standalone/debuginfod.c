/* Takes the place of user/binary/debuginfod.c, which loads libdebuginfod. */
#include "binary/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ask.h"

#define CLIENT "debuginfod-find"

char *debuginfod_fetch(enum debuginfod_kind kind, const char *build_id,
		       const struct listener *listener)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	if (!urls || !*urls)
		return NULL;

	const char *const command[] = { CLIENT,
					kind == DEBUGINFOD_EXECUTABLE ? "executable" : "debuginfo",
					build_id, NULL };
	/* Its last words are all that tells a missing file from a failure. */
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
	g_autofree char *path = NULL, *complaint = NULL;
	g_autoptr(GError) error = NULL;

	if (!ask(command, environment, &path, &complaint, &error)) {
		tell_warning(listener,
			     "cannot use " DEBUGINFOD_URLS_ENV_VAR ": %s. Install " CLIENT
			     ", from the package debuginfod or elfutils-debuginfod-client.",
			     error->message);
		return NULL;
	}
	if (*path)
		return g_steal_pointer(&path);

	const char *last_line = strrchr(complaint, '\n');

	if (!g_str_has_suffix(complaint, g_strerror(ENOENT)))
		tell_warning(
			listener,
			"cannot get build id %s from debuginfod: %s. Check " DEBUGINFOD_URLS_ENV_VAR
			", and that its cache directory is writable.",
			build_id, last_line ? last_line + 1 : complaint);
	return NULL;
}
