#include "toolchain/driver.h"

#include <string.h>

#include "export/recipe.h"
#include "toolchain/pattern.h"

#define COMPILER_NAME "(cc|gcc|[cg]\\+\\+|clang|clang\\+\\+|rustc|go)(-?[0-9][0-9.]*)?$"

/* To ask a program, we must run it. So a script such as build-gcc must not pass for a compiler. */
static bool is_named_as_compiler(const char *path, bool is_script)
{
	if (is_script)
		return MATCHES("^(\\w+(-\\w+)?-linux-\\w+-)?" COMPILER_NAME, basename(path));
	return MATCHES("(^|-)" COMPILER_NAME, basename(path));
}

static struct driver read_answer(const char *answer)
{
	static const struct {
		enum compiler_kind kind;
		const char *pattern;
	} answers[] = {
		{ COMPILER_GCC, "^gcc version (\\d+)\\.(\\d+)" },
		{ COMPILER_CLANG, "clang version (\\d+)\\.(\\d+)" },
		{ COMPILER_RUSTC, "^rustc (\\d+)\\.(\\d+)" },
		{ COMPILER_GO, "^go version .*?go(\\d+)\\.(\\d+)" },
	};
	struct driver driver = { .is_for_linux = !MATCHES("(?m)^Target: (?!.*linux)", answer) };

	for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
		g_auto(GStrv) parts = g_regex_split_simple(answers[i].pattern, answer,
							   G_REGEX_RAW | G_REGEX_MULTILINE, 0);

		if (g_strv_length(parts) >= 3)
			driver.compiler = (struct compiler){ answers[i].kind,
							     g_ascii_strtoull(parts[1], NULL, 10),
							     g_ascii_strtoull(parts[2], NULL, 10) };
	}
	return driver;
}

bool driver_ask(const char *command, const char *directory, char **environment,
		struct driver *driver, GError **error)
{
	const char *name = basename(command);
	const char *question = MATCHES("^go[0-9.]*$", name) ? "version"
			       : strstr(name, "rustc")	    ? "--version"
							    : "-v";
	g_auto(GStrv) in_english = g_environ_setenv(
		environment ? g_strdupv(environment) : g_get_environ(), "LC_ALL", "C", true);
	g_autofree char *output = NULL, *messages = NULL;
	g_autoptr(GError) cause = NULL;

	if (!g_spawn_sync(directory, (char *[]){ (char *)command, (char *)question, NULL },
			  in_english, G_SPAWN_SEARCH_PATH_FROM_ENVP, NULL, NULL, &output, &messages,
			  NULL, &cause))
		return fail_with(
			error, "cannot run the compiler %s: %s. Install it, or give its path.",
			command,
			cause->code == G_SPAWN_ERROR_NOENT ? "it was not found" : cause->message);

	g_autofree char *answer = g_strconcat(output, "\n", messages, NULL);

	*driver = read_answer(answer);
	return true;
}

bool driver_check_release(const struct driver *driver, const char *command, GError **error)
{
	const struct recipe *recipe = recipe_for(driver->compiler);

	if (!recipe_is_for_later_release(recipe, driver->compiler))
		return true;

	g_autofree char *found = compiler_describe(driver->compiler);
	g_autofree char *oldest =
		compiler_describe((struct compiler){ recipe->kind, recipe->major, recipe->minor });

	return fail_with(error, "%s is %s, which is too old for our profiles. Use %s or later.",
			 command, found, oldest);
}

/* The compiler's path, or its name if a launcher will search for it. NULL for other programs. */
static char *find_command(const struct newborn *newborn, unsigned int *index)
{
	const char *next = newborn->arguments->pdata[newborn->name_index + 1];
	bool is_script = newborn->name_index;

	*index = newborn->name_index;
	if (next && MATCHES("^(s?ccache|distcc|icecc)$", basename(newborn->executed)) &&
	    is_named_as_compiler(next, true)) {
		++*index;
		return strchr(next, '/') ? g_canonicalize_filename(next, newborn->directory)
					 : g_strdup(next);
	}
	if (is_named_as_compiler(newborn->executed, is_script) ||
	    is_named_as_compiler(newborn->program, false))
		return g_canonicalize_filename(newborn->executed, newborn->directory);
	return NULL;
}

const struct driver *driver_of_process(GHashTable *known, const struct newborn *newborn,
				       unsigned int *index)
{
	g_autofree char *command = find_command(newborn, index);

	if (!command)
		return NULL;

	/* A stand-in finds the real compiler on the PATH. */
	g_autofree char *key = g_strconcat(command, "\n", newborn_variable(newborn, "PATH"), NULL);
	struct driver *driver = g_hash_table_lookup(known, key);

	if (!driver) {
		driver = g_new0(struct driver, 1);
		driver_ask(command, newborn->directory, (char **)newborn->environment->pdata,
			   driver, NULL);
		g_hash_table_insert(known, g_steal_pointer(&key), driver);
	}
	return driver->compiler.kind ? driver : NULL;
}
