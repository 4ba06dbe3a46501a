/* The command lines of `go`, which is both the build tool and the compiler. */
#include <string.h>

#include "toolchain/invocation.h"
#include "toolchain/pattern.h"

/* -C must be the first flag, before the subcommand or after it. */
static char *const *skip_directory(char *const *words, const char **directory)
{
	if (*words && MATCHES("^--?C=", *words)) {
		*directory = strchr(*words, '=') + 1;
		return words + 1;
	}
	if (*words && words[1] && MATCHES("^--?C$", *words)) {
		*directory = words[1];
		return words + 2;
	}
	return words;
}

/* Without -o, Go chooses the program's name. The output is then the directory that it lies in. */
void invocation_read_go(struct invocation *invocation, char *const *words, const char *directory)
{
	const char *moved = ".", *output = ".";
	char *const *word = skip_directory(words, &moved);

	if (!*word || !MATCHES("^(build|install)$", *word))
		return;
	word = skip_directory(word + 1, &moved);
	invocation->compiles = invocation->is_optimized = true;
	/* Flags end at the first package, so ours cannot come last. */
	invocation->last = invocation->first += word - words;
	for (; *word; word++) {
		if (MATCHES("^--?o=", *word))
			output = strchr(*word, '=') + 1;
		else if (word[1] && MATCHES("^--?o$", *word))
			output = *++word;
	}

	g_autofree char *start = g_canonicalize_filename(moved, directory);

	g_ptr_array_add(invocation->outputs, g_canonicalize_filename(output, start));
}
