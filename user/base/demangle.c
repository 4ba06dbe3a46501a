#include "base/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Fedora */
#endif

/* A name can refer back to its own parts, and so double in length with every few bytes. */
#define MAX_DEMANGLED_BYTES 8192
/* Each such reference ends in an underscore. With no more than these, a name stays small. */
#define HARMLESS_REFERENCES 20

typedef int demangler(const char *name, int options, demangle_callbackref append, void *context);

struct output {
	GString *text;
	jmp_buf when_full; /* the demanglers cannot be told to stop, and keep their state on the
			      stack */
};

static void append(const char *piece, size_t size, void *context)
{
	struct output *output = context;
	size_t room = MAX_DEMANGLED_BYTES - output->text->len;

	g_string_append_len(output->text, piece, (gssize)MIN(size, room));
	if (size <= room)
		return;
	g_string_append(output->text, "...");
	longjmp(output->when_full, 1);
}

static bool run(demangler *decode, const char *name, GString *text)
{
	struct output output = { g_string_truncate(text, 0) };

	if (setjmp(output.when_full))
		return true;
	return decode(name, DMGL_PARAMS | DMGL_ANSI, append, &output);
}

/*
 * The C++ demangler searches all of a pack expansion before it prints any, so append() cannot stop
 * it. A trial, in which codes that do print take the place of those for packs, shows the size.
 */
static bool has_huge_pack(const char *name)
{
	size_t underscores = 0;

	for (const char *at = name; (at = strchr(at, '_')); at++)
		underscores++;
	if (underscores <= HARMLESS_REFERENCES)
		return false;

	g_autoptr(GString) trial = g_string_new(name);
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned int packs = g_string_replace(trial, "Dp", "VK", 0) +
			     g_string_replace(trial, "sp", "ng", 0) +
			     g_string_replace(trial, "sZ", "sz", 0);

	return packs && (!run(cplus_demangle_v3_callback, trial->str, text) ||
			 text->len > MAX_DEMANGLED_BYTES);
}

/* Rust's demangler counts through a function type's lifetimes, also where it prints nothing. */
static bool has_countless_lifetimes(const char *name)
{
	return g_str_has_prefix(name, "_R") && (strstr(name, "FG") || strstr(name, "DG")) &&
	       g_regex_match_simple("[FD]G[0-9a-zA-Z]{4,}_", name, G_REGEX_RAW, 0);
}

char *demangle(const char *name)
{
	GString *text = g_string_new(NULL);
	/* Rust's older names are valid C++ names too. */
	bool is_rust = !has_countless_lifetimes(name) && run(rust_demangle_callback, name, text);

	if (!is_rust && (has_huge_pack(name) || !run(cplus_demangle_v3_callback, name, text)))
		g_string_assign(text, name);
	return g_string_free(text, false);
}
