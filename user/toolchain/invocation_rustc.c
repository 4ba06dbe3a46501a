/* The command lines of rustc. */
#include <string.h>

#include "toolchain/invocation.h"
#include "toolchain/pattern.h"

#define TAKES_NEXT_WORD                                                                        \
	"^-([CZLloWADF]|-(crate-(name|type)|edition|emit|print|out-dir|target|cfg|check-cfg|"  \
	"extern|sysroot|cap-lints|error-format|json|color|diagnostic-width|remap-path-prefix|" \
	"codegen|allow|warn|force-warn|deny|forbid|explain))$"

struct reading {
	struct invocation *invocation;
	const char *source;
	const char *name;
	const char *output;
	const char *output_directory;
	const char *suffix;
	GPtrArray *types;
	bool makes_no_code;
};

static void read_codegen_option(struct reading *reading, const char *option)
{
	struct invocation *invocation = reading->invocation;

	if (MATCHES("^opt[-_]level=", option))
		invocation->is_optimized = !g_str_has_suffix(option, "=0");
	else if (MATCHES("^debuginfo=", option))
		invocation->has_debug_info = MATCHES("=(1|2|limited|full)$", option);
	else if (MATCHES("^strip=", option))
		invocation->strips_symbols = g_str_has_suffix(option, "=symbols");
	else if (MATCHES("^(profile[-_](generate|use)|instrument[-_]coverage)", option))
		invocation->has_own_pgo = true;
	else if (MATCHES("^passes=.*pseudo-probe", option))
		invocation->sets_probes = true;
	else if (MATCHES("^extra[-_]filename=", option))
		reading->suffix = strchr(option, '=') + 1;
}

static void read_option(struct reading *reading, const char *name, const char *value)
{
	struct invocation *invocation = reading->invocation;

	if (!strcmp(name, "-C") || !strcmp(name, "--codegen"))
		read_codegen_option(reading, value);
	else if (!strcmp(name, "-O"))
		invocation->is_optimized = true;
	else if (!strcmp(name, "-g"))
		invocation->has_debug_info = true;
	else if (!strcmp(name, "-o"))
		reading->output = value;
	else if (!strcmp(name, "--out-dir"))
		reading->output_directory = value;
	else if (!strcmp(name, "--crate-name"))
		reading->name = value;
	else if (!strcmp(name, "--crate-type"))
		g_ptr_array_add(reading->types, (char *)value);
	else if (!strcmp(name, "--target"))
		invocation->is_for_other_system = !strstr(value, "linux");
	else if (!strcmp(name, "--remap-path-prefix"))
		invocation->maps_paths = true;

	else if (!strcmp(name, "--emit"))
		reading->makes_no_code = !MATCHES("(^|,)(link|obj)", value);
	else if (!strcmp(name, "--print") && !MATCHES("^(native-static-libs|link-args)", value))
		reading->makes_no_code = true;
}

static void add_output(const struct reading *reading, const char *type, const char *directory)
{
	const char *file = basename(reading->source);
	g_autofree char *stem = g_strndup(file, strcspn(file, "."));
	bool is_program = !strcmp(type, "bin"), is_shared = MATCHES("dylib|proc-macro", type);
	g_autofree char *path = g_strconcat(reading->output_directory, is_program ? "/" : "/lib",
					    reading->name ?: stem, reading->suffix,
					    is_program		     ? ""
					    : is_shared		     ? ".so"
					    : strstr(type, "static") ? ".a"
								     : ".rlib",
					    NULL);

	reading->invocation->links |= is_program || is_shared;
	g_ptr_array_add(reading->invocation->outputs,
			g_canonicalize_filename(reading->output ?: path, directory));
}

void invocation_read_rustc(struct invocation *invocation, char *const *words, const char *directory)
{
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	struct reading reading = { invocation, .output_directory = ".", .suffix = "", types };

	for (; *words; words++) {
		const char *word = *words;
		size_t length =
			word[0] == '-' && word[1] != '-' ? strnlen(word, 2) : strcspn(word, "=");
		g_autofree char *name = g_strndup(word, length);

		if (*word != '-' && g_str_has_suffix(word, ".rs"))
			reading.source = word;
		else if (words[1] && MATCHES(TAKES_NEXT_WORD, word))
			read_option(&reading, name, *++words);
		else if (*word == '-')
			read_option(&reading, name, word + length + (word[length] == '='));
	}
	if (!reading.source || reading.makes_no_code)
		return;
	invocation->compiles = true;

	g_array_append_vals(
		invocation->sources,
		&(struct source_file){ g_canonicalize_filename(reading.source, directory) }, 1);
	if (!types->len)
		g_ptr_array_add(types, "bin");
	ptr_array_for_each(const char, type, types)
		add_output(&reading, type, directory);
}
