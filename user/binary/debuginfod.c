#include "binary/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdlib.h>

#include "base/cleanup.h"

#define LOOK_UP(library, function) ((typeof(function) *)dlsym(library, #function))

char *debuginfod_fetch(enum debuginfod_kind kind, const char *build_id,
		       const struct listener *listener)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	if (!urls || !*urls)
		return NULL;

	/* Linking it would load an HTTP and TLS stack into the privileged recorder too. */
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	debuginfod_client *client = library ? LOOK_UP(library, debuginfod_begin)() : NULL;

	if (!client) {
		tell_warning(listener,
			     "cannot use " DEBUGINFOD_URLS_ENV_VAR ": %s. Install libdebuginfod.",
			     library ? g_strerror(errno) : dlerror());
		return NULL;
	}

	typeof(debuginfod_find_debuginfo) *find =
		kind == DEBUGINFOD_EXECUTABLE ? LOOK_UP(library, debuginfod_find_executable)
					      : LOOK_UP(library, debuginfod_find_debuginfo);
	char *path = NULL;
	auto_fd int fd = find(client, (const unsigned char *)build_id, 0, &path);

	LOOK_UP(library, debuginfod_end)(client);
	if (fd < 0 && fd != -ENOENT)
		tell_warning(
			listener,
			"cannot get build id %s from debuginfod: %s. Check " DEBUGINFOD_URLS_ENV_VAR
			", and that its cache directory is writable.",
			build_id, g_strerror(-fd));
	return fd < 0 ? NULL : path;
}
