#include "report/usage.h"

#include <string.h>

#include "base/json.h"
#include "base/shell.h"

static char *describe_next(const char *profile, const struct recipe *recipe, const json_t *verdict)
{
	if (!text_at(verdict, "build_id"))
		return NULL;
	if (profile)
		return g_strdup_printf("The profile is %s.", profile);
	if (!recipe)
		return g_strdup(
			"No profile was written for these counts, and none can be made until "
			"the binary that ran and its debug info are found.");
	return g_strdup_printf(
		"No link leads to a profile of just these counts. To write one, give spgo-bpf "
		"export the same inputs, this build as --binary, and -o profile.%s.",
		recipe->extension);
}

/* NULL if the recorder was told to write another compiler's format. */
static char *describe_command(const char *profile, struct toolchain toolchain)
{
	const struct recipe *recipe = toolchain.recipe;
	g_autofree char *ending = g_strconcat(".", recipe->extension, NULL);
	g_autofree char *exported = g_strconcat("profile", ending, NULL);
	g_autofree char *path = shell_word(profile ?: exported);

	if (profile && !g_str_has_suffix(profile, ending))
		return NULL;
	if (toolchain.is_kernel)
		return g_strconcat(KBUILD_COMMAND " " KBUILD_USE, profile ? "" : "$PWD/", path,
				   NULL);
	return g_strchug(g_strdup_printf("%s %s %s%s", recipe->environment ?: "", recipe->driver,
					 recipe_use_flags(recipe, toolchain.kind), path));
}

void usage_describe(const char *link, struct toolchain toolchain, json_t *verdict)
{
	/* Builds run in other directories, and pages are read there. */
	g_autofree char *profile = link ? g_canonicalize_filename(link, NULL) : NULL;
	g_autofree char *next = describe_next(profile, toolchain.recipe, verdict);
	g_autofree char *command = toolchain.recipe && is_true_at(verdict, "enough")
					   ? describe_command(profile, toolchain)
					   : NULL;

	json_object_set_new(verdict, "profile", json_text(profile));
	json_object_set_new(verdict, "next", json_text(next));
	json_object_set_new(verdict, "build_with", json_text(command));
}
