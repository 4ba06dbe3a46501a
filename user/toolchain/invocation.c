#include "toolchain/invocation.h"

#include <string.h>

#include "base/read.h"

/* libiberty's own header clashes with glibc's basename(). */
char **buildargv(const char *text);

#define MAX_RESPONSE_BYTES (64 << 20)
/* GCC's own limit is 2,000, which also ends a file that names itself. */
#define MAX_RESPONSE_FILES 2000

struct expansion {
	GPtrArray *words;
	const char *directory;
	bool has_word_per_line;
	unsigned int files;
};

/* Response files are only read. The compiler gets them as they are. */
static void expand(struct expansion *expansion, char *const *arguments)
{
	for (; *arguments; arguments++) {
		bool may_be_file = **arguments == '@' && expansion->files++ < MAX_RESPONSE_FILES;
		g_autofree char *path =
			may_be_file ? g_canonicalize_filename(*arguments + 1, expansion->directory)
				    : NULL;
		g_autoptr(GString) text =
			path ? read_untrusted_file(path, MAX_RESPONSE_BYTES) : NULL;

		if (!text) {
			g_ptr_array_add(expansion->words, g_strdup(*arguments));
			continue;
		}

		g_auto(GStrv) inner =
			expansion->has_word_per_line
				? g_regex_split_simple("\r?\n", text->str, G_REGEX_RAW, 0)
				: buildargv(text->str);

		expand(expansion, inner);
	}
}

void source_file_deinit(void *source)
{
	g_free(((struct source_file *)source)->path);
	g_free(((struct source_file *)source)->object);
}

struct invocation *invocation_read(const struct newborn *newborn, unsigned int index,
				   struct compiler compiler)
{
	struct invocation *invocation = g_new(struct invocation, 1);
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, g_free, true);
	char *const *arguments = (char **)newborn->arguments->pdata;
	struct expansion expansion = { words, newborn->directory, compiler.kind == COMPILER_RUSTC };

	*invocation = (struct invocation){
		.compiler = compiler,
		.is_cxx = strstr(basename(arguments[index]), "++"),
		.is_from_cargo = compiler.kind == COMPILER_RUSTC &&
				 newborn_variable(newborn, "CARGO_MANIFEST_DIR"),
		.first = index + 1,
		.last = index + 1,
		.sources = array_create(struct source_file),
		.outputs = owning_list_create(),
		.link_inputs = owning_list_create(),
	};
	g_array_set_clear_func(invocation->sources, source_file_deinit);
	while (arguments[invocation->last] && strcmp(arguments[invocation->last], "--") != 0)
		invocation->last++;
	expand(&expansion, &arguments[index + 1]);
	if (compiler.kind == COMPILER_GO)
		invocation_read_go(invocation, &arguments[index + 1], newborn->directory);
	else if (compiler.kind == COMPILER_RUSTC)
		invocation_read_rustc(invocation, (char **)words->pdata, newborn->directory);
	else
		invocation_read_cc(invocation, (char **)words->pdata, newborn->directory);
	return invocation;
}

void invocation_destroy(struct invocation *invocation)
{
	if (!invocation)
		return;
	g_array_unref(invocation->sources);
	g_ptr_array_unref(invocation->outputs);
	g_ptr_array_unref(invocation->link_inputs);
	g_free(invocation);
}
