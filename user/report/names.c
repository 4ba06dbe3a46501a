#include "report/names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/demangle.h"
#include "binary/symbols.h"

#define MAX_NAME_BYTES 2000
#define ANONYMOUS "(anonymous namespace)::"

char *name_for_people(const char *symbol)
{
	if (!symbol)
		return g_strdup("(code without a symbol)");

	const char *suffix = strstr(symbol, UNIQUE_SUFFIX) ?: strstr(symbol, ".llvm.");
	g_autofree char *stem =
		g_strndup(symbol, suffix ? (size_t)(suffix - symbol) : strlen(symbol));
	g_autofree char *name = demangle(stem);

	return g_strdup_printf("%.*s%s", MAX_NAME_BYTES, name,
			       strlen(name) > MAX_NAME_BYTES ? "..." : "");
}

/* Past the bracket that closes the one at `at`, or at the end. */
static const char *skip_brackets(const char *at)
{
	const char *first = at;

	for (int depth = 0; *at && (depth || at == first); at++) {
		if (strchr("<([", *at))
			depth++;
		else if (strchr(")]", *at) || (*at == '>' && at[-1] != '-'))
			depth--;
	}
	return at;
}

static bool is_in_word(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

/* Copies what follows the word `operator`, whose brackets and spaces are part of the name. */
static const char *copy_operator(const char *at, GString *out)
{
	/* After any other sign, a < opens template arguments. */
	size_t length = strspn(at, "<");

	length += g_str_has_prefix(at, "()") ? 2
		  : *at == ' '		     ? strcspn(at, "(<")
					     : strspn(at + length, ">=!+-*/%&|^~[],");

	g_string_append_len(out, at, (gssize)length);
	at += length;
	return at + (at[0] == ' ' && at[1] == '<');
}

/* Rust's <Type<T> as Trait>::method is Type::method, and Type may be &mut [u8; 4]. */
static void copy_rust_type(const char *at, GString *out)
{
	at += strspn(at, "<");
	while (*at && !g_str_has_prefix(at, " as ") && (*at != '>' || at[-1] == '-')) {
		if (*at == '<')
			at = skip_brackets(at);
		else
			g_string_append_c(out, *at++);
	}
}

char *name_shortened(const char *name)
{
	GString *out = g_string_new(NULL);
	const char *at = name;

	if (*at == '<') {
		copy_rust_type(at, out);
		at = skip_brackets(at);
	}
	for (bool had_parameters = false; *at;) {
		if (g_str_has_prefix(at, ANONYMOUS)) {
			at += strlen(ANONYMOUS);
		} else if (g_str_has_prefix(at, "operator") &&
			   !is_in_word(at[strlen("operator")]) &&
			   (at == name || !is_in_word(at[-1]))) {
			g_string_append(out, "operator");
			at = copy_operator(at + strlen("operator"), out);
		} else if (strchr("<([", *at) &&
			   !g_str_has_suffix(out->str, ".")) { /* not Go's .(*T). */
			had_parameters |=
				*at == '(' && out->len && strcmp(out->str, "decltype ") != 0;
			at = skip_brackets(at);
		} else if (*at == ' ' && had_parameters) {
			at += strcspn(at, ":"); /* const, noexcept, [clone] */
		} else if (*at == ' ') {
			g_string_truncate(out, 0); /* a return type */
			at++;
		} else {
			g_string_append_c(out, *at++);
		}
	}
	g_string_replace(out, "::::", "::", 0);
	if (g_str_has_suffix(out->str, "::"))
		g_string_truncate(out, out->len - 2);
	if (!out->len)
		g_string_assign(out, name);
	return g_string_free(out, false);
}

static char *without_spaces(const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n", -1);

	return g_strjoinv("", words);
}

static bool is_clone_of(const char *name, const char *original)
{
	return g_str_has_prefix(name, original) &&
	       g_regex_match_simple("^\\.(cold$|[a-z_]+\\.[0-9])", name + strlen(original),
				    G_REGEX_RAW, 0);
}

enum name_match name_compare(const char *typed, const char *symbol)
{
	g_autofree char *name = name_for_people(symbol);
	g_autofree char *trimmed = g_strstrip(g_strdup(typed));
	g_autofree char *typed_name = name_for_people(trimmed);
	g_autofree char *tight_name = without_spaces(name);
	g_autofree char *tight_typed = without_spaces(typed_name);

	if (!strcmp(tight_name, tight_typed))
		return NAME_IS_SAME;

	g_autofree char *bare = name_shortened(name);
	g_autofree char *bare_typed =
		name_shortened(typed_name + (g_str_has_prefix(typed_name, "::") ? 2 : 0));
	g_autofree char *ending = g_strconcat("::", bare_typed, NULL);
	g_autofree char *go_ending = g_strconcat(".", bare_typed, NULL);

	if ((!strcmp(bare, bare_typed) || g_str_has_suffix(bare, ending)) && strchr(typed, '<') &&
	    strstr(tight_name, tight_typed))
		return NAME_IS_INSTANCE;
	if (!strcmp(bare, trimmed) || !strcmp(bare, bare_typed) || is_clone_of(bare, bare_typed) ||
	    is_clone_of(bare_typed, bare))
		return NAME_IS_ALIKE;
	if (g_str_has_suffix(bare, ending) || g_str_has_suffix(bare, go_ending))
		return NAME_ENDS_ALIKE;
	return strcasestr(tight_name, tight_typed) ? NAME_CONTAINS : NAME_DIFFERS;
}
