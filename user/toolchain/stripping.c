#include "toolchain/stripping.h"

#include <string.h>

#include "base/read.h"
#include "binary/elf_file.h"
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
	if (MATCHES("/(\\w+-linux-\\w+-)?strip$", newborn->program))
		return !has_argument(newborn, "^--only-keep-debug$");
	return MATCHES("/(\\w+-linux-\\w+-)?objcopy$", newborn->program) &&
	       has_argument(newborn, "^(-[Sg]|--strip-(all|debug|unneeded))$");
}

void stripping_meet(struct newborn *newborn)
{
	static const char *const removals[] = { REMOVE_PROBES };

	if (!strips(newborn))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(removals); i++)
		g_ptr_array_insert(newborn->arguments, 1, (char *)removals[i]);
	newborn_write(newborn, NULL);
}

static bool has_probes(const char *path)
{
	auto_fd int fd = open_regular_file(path);
	g_autoptr(Elf) elf = fd < 0 ? NULL : elf_file_begin(fd, ELF_C_READ);

	return elf && elf_section_named(elf, PROBE_NAMES_SECTION);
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
