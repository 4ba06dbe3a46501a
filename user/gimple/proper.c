#include "gimple/proper.h"

#include <limits.h>

#include "base/output_file.h"
#include "gimple/data.h"
#include "gimple/dump.h"

#define WRITES_NEXT_WORD "^-(o|MM?D|M[FQT]|aux-info)$"
#define READS_NEXT_WORD                                                                     \
	"^-([ADFIU]|dump(dir|base|base-ext)|include|imacros|i(dirafter|multiarch|multilib|" \
	"prefix|quote|sysroot|system|withprefix|withprefixbefore)|-param|-sysroot)$"
#define MAKES_NO_CODE "^-(E|fsyntax-only|-output-pch.*)$"
/* Each of these writes a file, or only takes time, or would leave out a function. */
#define IS_UNWANTED                                                                            \
	"^-(M[PGFQT]|gsplit-dwarf|f(deps-|dump-|opt-info|stack-usage|callgraph-info|analyzer|" \
	"save-optimization-record|diagnostics-(format|add-output|set-output)|compare-debug|"   \
	"time-report|auto-profile|profile-(filter|exclude)-files))"
/* A second compile would write the module's interface again. */
#define USES_MODULES "^-fmodules(-ts)?$"

/* LTO makes GCC stop early, and the places of variables would only make the dump larger. */
#define GRAPH_FLAGS                                                                 \
	DUMP_COUNTER_FLAGS " -flto -fno-fat-lto-objects -g1 -gstatement-frontiers " \
			   "-fno-var-tracking-assignments -w -o /dev/null"

#define DATA_SUFFIX ".gcda"

static bool matches(const char *pattern, const char *word)
{
	return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0);
}

static char *complete(const struct proper *proper, const char *path)
{
	return g_build_filename(*path == '/' ? "/" : proper->directory, path, NULL);
}

bool proper_is_program(const char *path)
{
	return matches("^cc1(plus)?$", basename(path));
}

const char *proper_source(const struct proper *proper)
{
	const char *source = NULL;

	for (char *const *word = proper->arguments + 1; *word; word++) {
		bool is_option = (**word == '-' && (*word)[1]) || **word == '@';

		if (is_option ? matches(MAKES_NO_CODE, *word) : source != NULL)
			return NULL;
		if (!is_option)
			source = *word;
		else if (word[1] && matches(WRITES_NEXT_WORD "|" READS_NEXT_WORD, *word))
			word++;
	}

	g_autofree char *path = source ? complete(proper, source) : NULL;

	/* A pipe can be read only once. */
	return path && !matches("^(-$|/dev/(fd/)?[^/]*$|/proc/)", source) &&
			       g_file_test(path, G_FILE_TEST_IS_REGULAR)
		       ? source
		       : NULL;
}

static void add_words(GPtrArray *list, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 0);

	for (char **word = words; *word; word++)
		g_ptr_array_add(list, g_strdup(*word));
}

/* The names of other outputs stay, because the ids of static functions depend on them. */
static bool list_graph_arguments(const struct proper *proper, GPtrArray *list, GError **error)
{
	g_ptr_array_add(list, g_strdup(proper->program));
	for (char *const *word = proper->arguments; *word; word++) {
		if (matches(USES_MODULES, *word))
			return fail_with(error,
					 "uses C++ modules, and so cannot be compiled twice.");
		if (word[1] && matches(READS_NEXT_WORD, *word)) {
			g_ptr_array_add(list, g_strdup(*word++));
			g_ptr_array_add(list, g_strdup(*word));
		} else if (word[1] && matches(WRITES_NEXT_WORD, *word)) {
			word++;
		} else if (!matches(IS_UNWANTED, *word)) {
			g_ptr_array_add(list, g_strdup(*word));
		}
	}
	add_words(list, GRAPH_FLAGS);
	return true;
}

bool proper_write_graphs(const struct proper *proper, const char *dump_path, const char *notes_path,
			 GError **error)
{
	g_autoptr(GPtrArray) arguments = g_ptr_array_new_null_terminated(1, g_free, true);
	g_auto(GStrv) environment = g_strdupv((char **)proper->environment);
	g_autofree char *scratch = g_path_get_dirname(notes_path);
	g_autofree char *messages = NULL;
	g_autoptr(GError) cause = NULL;
	int status;

	if (!list_graph_arguments(proper, arguments, error))
		return false;
	g_ptr_array_add(arguments, g_strconcat(DUMP_FLAG "=", dump_path, NULL));
	g_ptr_array_add(arguments, g_strconcat("-fprofile-note=", notes_path, NULL));
	/* With -frandom-seed, GCC removes the .gcda file that an instrumented run would write. */
	g_ptr_array_add(arguments, g_strconcat("-fprofile-dir=", scratch, NULL));
	environment = g_environ_unsetenv(environment, "DEPENDENCIES_OUTPUT");
	environment = g_environ_unsetenv(environment, "SUNPRO_DEPENDENCIES");
	if (g_spawn_sync(proper->directory, (char **)arguments->pdata, environment,
			 G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL |
				 G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
			 NULL, NULL, NULL, &messages, &status, &cause) &&
	    g_spawn_check_wait_status(status, &cause))
		return true;

	const char *complaint = (messages ? strstr(messages, "error") : NULL) ?: cause->message;

	return fail_with(error, "gave no flow graphs: %.*s.", (int)strcspn(complaint, "\n"),
			 complaint);
}

static const char *value_of(const struct proper *proper, const char *option)
{
	const char *value = "";

	for (char *const *word = proper->arguments; *word && word[1]; word++)
		value = !strcmp(*word, option) ? word[1] : value;
	return value;
}

/* GCC's manual calls this the base of auxiliary outputs, under -dumpbase. */
static char *unit_name(const struct proper *proper)
{
	const char *base = value_of(proper, "-dumpbase");
	const char *extension = value_of(proper, "-dumpbase-ext");
	char *name = g_strconcat(strchr(base, '/') ? "" : value_of(proper, "-dumpdir"), base, NULL);

	if (strlen(name) > strlen(extension) && g_str_has_suffix(name, extension))
		name[strlen(name) - strlen(extension)] = '\0';
	return name;
}

/* Like a shell, GCC keeps the links in its path. */
static const char *working_directory(const struct proper *proper)
{
	const char *spelled = g_environ_getenv((char **)proper->environment, "PWD");

	return spelled && *spelled == '/' && output_is_same_file(spelled, proper->directory)
		       ? spelled
		       : proper->directory;
}

/* A path as the name of one file. GCC's manual has the rule under -fprofile-dir. */
static char *flatten(const char *path)
{
	g_auto(GStrv) components = g_strsplit(path + strspn(path, "/"), "/", 0);

	for (char **component = components; *component; component++) {
		if (!strcmp(*component, ".."))
			g_strlcpy(*component, "^", sizeof(".."));
	}
	return g_strjoinv("#", components);
}

char *proper_add_use_flags(const struct proper *proper, const char *directory, GPtrArray *flags)
{
	g_autofree char *name = unit_name(proper);
	g_autofree char *whole = g_strconcat(working_directory(proper), "/", name, NULL);
	/* GCC warns if the path does not start with the prefix, and the root is always right. */
	bool is_long = strlen(whole) + strlen(DATA_SUFFIX) > NAME_MAX;
	g_autofree char *flat = flatten(is_long ? name : whole);

	g_ptr_array_add(flags, g_strconcat("-fprofile-use=", directory, NULL));
	g_ptr_array_add(flags, g_strconcat("-fprofile-prefix-path=",
					   is_long ? working_directory(proper) : "/", NULL));
	add_words(flags, DATA_USE_FLAGS);
	return g_strconcat(directory, "/", *name == '/' ? name : flat, DATA_SUFFIX, NULL);
}
