#include "toolchain/stripping.h"

#include <string.h>

#include "base/read.h"
#include "binary/probes.h"
#include "toolchain/pattern.h"

#define REMOVE_PROBES "--remove-section=" PROBE_SECTION, "--remove-section=" PROBE_NAMES_SECTION

static bool has_argument(const struct newborn *newborn, const char *pattern)
{
	ptr_array_for_each(const char, argument, newborn->arguments) {
		if (g_regex_match_simple(pattern, argument, G_REGEX_RAW, 0))
			return true;
	}
	return false;
}

static bool strips(const struct newborn *newborn)
{
	if (newborn->name_index ||
	    !MATCHES("(^|[/-])(strip|objcopy)(-[0-9]+)?$", newborn->executed) ||
	    has_argument(newborn, "^--only-keep-debug$"))
		return false;
	/* strip needs no option, but some make it do less. */
	return has_argument(newborn,
			    "^(-[xXpDvw]*[sSgd][xXpDvw]*|--strip-(all|debug|unneeded))$") ||
	       (strstr(basename(newborn->executed), "strip") &&
		!has_argument(newborn, "^(-N|--strip-(dwo|symbol))"));
}

/* It may be an archive. */
static bool has_probes(const char *path)
{
	g_autoptr(GBytes) file = map_regular_file(path);
	const char *bytes = file ? g_bytes_get_data(file, NULL) : NULL;

	return bytes && memmem(bytes, g_bytes_get_size(file), PROBE_NAMES_SECTION,
			       sizeof(PROBE_NAMES_SECTION));
}

static bool names_probed_file(const struct newborn *newborn)
{
	for (unsigned int i = 1; i < newborn->arguments->len; i++) {
		g_autofree char *path =
			g_canonicalize_filename(newborn->arguments->pdata[i], newborn->directory);

		if (has_probes(path))
			return true;
	}
	return false;
}

void stripping_meet(struct newborn *newborn)
{
	static const char *const removals[] = { REMOVE_PROBES };

	if (!strips(newborn) || !names_probed_file(newborn))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(removals); i++)
		g_ptr_array_insert(newborn->arguments, 1, (char *)removals[i]);
	newborn_write(newborn, NULL);
}

void stripping_finish_link(const struct invocation *invocation, const struct listener *listener)
{
	if (!invocation->links || !invocation->strips_symbols || !invocation->outputs->len ||
	    !has_probes(invocation->outputs->pdata[0]))
		return;

	const char *command[] = { "objcopy", REMOVE_PROBES, invocation->outputs->pdata[0], NULL };
	g_autoptr(GError) cause = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
			  &status, &cause) ||
	    !g_spawn_check_wait_status(status, &cause))
		tell_warning(listener,
			     "%s is stripped, but its pseudo-probes still name its functions: %s. "
			     "Remove them with strip -R '" PROBE_SECTION "*'.",
			     (char *)invocation->outputs->pdata[0], cause->message);
}
