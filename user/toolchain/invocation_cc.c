/* The command lines of GCC and clang. */
#include <string.h>

#include "binary/probes.h"
#include "toolchain/invocation.h"
#include "toolchain/pattern.h"

#define TAKES_NEXT_WORD                                                                            \
	"^-([oxIDULlTuzeBFA]|M[FTQJ]|X(linker|assembler|preprocessor|clang|analyzer)|mllvm|"       \
	"target|arch|specs|wrapper|aux-info|dump(base|base-ext|dir)|include(-pch)?|imacros|"       \
	"i(system|quote|dirafter|sysroot|prefix|withprefix|withprefixbefore|multilib|vfsoverlay)|" \
	"resource-dir|rpath|-(param|sysroot|output|config|serialize-diagnostics))$"
#define MAKES_NO_CODE                                                                            \
	"^-(E|MM?|fsyntax-only|###|cc1(as)?|-?print-.*|dump(version|fullversion|machine|specs)|" \
	"-(version|help.*|analyze|preprocess))$"
/* The GNU assembler does not know probes, and a freestanding program's link may not expect them. */
#define BARS_PROBES                                                                                \
	"^-f?no-integrated-as$|^-f(freestanding|embed-bitcode(=.*)?|no-(function-sections|pseudo-" \
	"probe-for-profiling))$"
#define LINKER_STRIPS "-s|-S|--strip-all|--strip-debug"
#define CXX_EXTENSION "cc|cp|cxx|cpp|CPP|c\\+\\+|C|ii|cppm|ccm|cxxm"
/* Where autoconf, CMake and Meson put their trial programs, and devices, but not /dev/shm. */
#define TRIAL_PATH                                                                               \
	"/conftest[^/]*$|/meson-private/|^/dev/(fd/)?[^/]*$|/CMakeFiles/(CMakeTmp|CMakeScratch|" \
	"_CMakeLTOTest[^/]*|[0-9][^/]*/CompilerId[^/]*)/"

struct reading {
	struct invocation *invocation;
	const char *directory;
	const char *output;
	const char *language; /* of -x; NULL to go by extensions */
	bool has_input;
	bool has_linkable_input;
	bool stops_at_object;
	bool stops_at_assembly; /* or at a module's interface */
	bool makes_no_code;
};

bool argument_strips(const char *argument)
{
	return MATCHES("^(-s|-Wl,(" LINKER_STRIPS "))$", argument);
}

static void read_input(struct reading *reading, const char *word)
{
	struct invocation *invocation = reading->invocation;
	const char *language = reading->language;
	g_autofree char *path = g_canonicalize_filename(strcmp(word, "-") ? word : "/dev/stdin",
							reading->directory);
	bool is_header = language ? MATCHES("^c(\\+\\+)?-header$", language)
				  : MATCHES("\\.(h|hh|H|hp|hxx|hpp|h\\+\\+|tcc)$", word);
	bool is_cxx = language ? MATCHES("^c\\+\\+(-cpp-output|-module)?$", language)
			       : MATCHES("\\.(" CXX_EXTENSION ")$", word);
	bool is_c = language ? MATCHES("^(c|cpp-output)$", language) : MATCHES("\\.[ci]$", word);

	reading->has_input = true;
	reading->has_linkable_input |= !is_header;
	invocation->is_cxx |= is_cxx;
	/* A precompiled header serves only compiles that have its flags. */
	invocation->compiles |= is_header || is_cxx || is_c;
	invocation->is_probe |= (is_cxx || is_c) && MATCHES(TRIAL_PATH, path);
	if (is_cxx || is_c)
		g_array_append_vals(invocation->sources,
				    &(struct source_file){ g_steal_pointer(&path) }, 1);
	else if (!language && MATCHES("\\.[oa]$", word))
		g_ptr_array_add(invocation->link_inputs, g_steal_pointer(&path));
}

static void read_code_option(struct invocation *invocation, const char *word)
{
	if (word[1] == 'O')
		invocation->is_optimized = strcmp(word, "-O0") != 0;
	else if (MATCHES("^-g((gdb|lldb)?[0-3]?|dwarf(-[2-5])?|line-tables-only|mlt)$", word))
		invocation->has_debug_info = !g_str_has_suffix(word, "0");
	else if (MATCHES("^-f(no-)?lto(=.*)?$", word))
		invocation->has_lto = word[2] != 'n';
	else if (MATCHES("^-f(cs-)?profile-(instr-)?(generate|use|arcs)|^--?coverage$", word))
		invocation->has_own_pgo = true;
	else if (!strcmp(word, PROBE_FLAG))
		invocation->sets_probes = true;
	else if (MATCHES(BARS_PROBES, word))
		invocation->bars_probes = true;
	else if (g_str_has_prefix(word, "-fuse-ld="))
		invocation->uses_lld = g_str_has_suffix(word, "lld");
	else if (MATCHES("^-s$|^-Wl,(.*,)?(" LINKER_STRIPS ")(,|$)", word))
		invocation->strips_symbols = true;
	else if (MATCHES("^-f(no-)?unique-internal-linkage-names$", word))
		invocation->has_unique_names = word[2] != 'n';
	else if (MATCHES("^-(Werror|pedantic-errors)", word))
		invocation->makes_errors = true;
	else if (MATCHES("^-f(file|debug)-prefix-map=", word))
		invocation->maps_paths = true;
	else if (MATCHES("^-(r$|nostdlib$|T|Wl,(.*,)?(-T|--script|-r$))", word))
		invocation->has_own_layout = true;
}

/* `value` is the next word, if the option takes that. */
static void read_option(struct reading *reading, const char *word, const char *value)
{
	reading->invocation->writes_assembly |= !strcmp(word, "-S");
	if (!strcmp(word, "-c"))
		reading->stops_at_object = true;
	else if (!strcmp(word, "-S") || !strcmp(word, "--precompile"))
		reading->stops_at_assembly = true;
	else if (word[1] == 'o' || !strcmp(word, "--output"))
		reading->output = value ?: word + strlen("-o");
	else if (word[1] == 'x')
		reading->language = strcmp(value ?: word + 2, "none") ? value ?: word + 2 : NULL;
	else if (MATCHES("^(-target$|--target=)", word))
		reading->invocation->is_for_other_system = !strstr(value ?: word, "linux");
	else if (MATCHES(MAKES_NO_CODE, word))
		reading->makes_no_code = true;
	else
		read_code_option(reading->invocation, word);
}

static char *default_output(const struct reading *reading, const char *source)
{
	const char *name = basename(source);

	return g_strdup_printf("%s/%.*s.%c", reading->directory,
			       (int)((strrchr(name, '.') ?: strchr(name, 0)) - name), name,
			       reading->stops_at_assembly ? 's' : 'o');
}

static void find_outputs(const struct reading *reading)
{
	struct invocation *invocation = reading->invocation;
	const char *named = reading->output ?: invocation->links ? "a.out" : NULL;

	if (named) {
		char *path = g_canonicalize_filename(named, reading->directory);

		invocation->is_probe |= MATCHES(TRIAL_PATH, path);
		g_ptr_array_add(invocation->outputs, path);
	}
	array_for_each(struct source_file, source, invocation->sources) {
		if (!named)
			g_ptr_array_add(invocation->outputs, default_output(reading, source->path));
		if (!invocation->links && !reading->stops_at_assembly && !invocation->has_lto)
			source->object =
				g_strdup(invocation->outputs->pdata[invocation->outputs->len - 1]);
	}
}

void invocation_read_cc(struct invocation *invocation, char *const *words, const char *directory)
{
	struct reading reading = { invocation, directory };

	for (; *words; words++) {
		const char *word = *words;

		if (*word == '-' && word[1])
			read_option(&reading, word,
				    words[1] && MATCHES(TAKES_NEXT_WORD, word) ? *++words : NULL);
		else if (*word)
			read_input(&reading, word);
	}
	if (reading.makes_no_code || !reading.has_input) {
		invocation->compiles = false;
		return;
	}
	/* Its assembly may go to the GNU assembler. */
	invocation->bars_probes |= invocation->writes_assembly;
	invocation->bars_probes &= !invocation->sets_probes;
	invocation->links = reading.has_linkable_input && !reading.stops_at_object &&
			    !reading.stops_at_assembly;
	find_outputs(&reading);
}
