#include "base/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* A name can refer back to its own parts, and so double in length with every few bytes. */
#define MAX_DEMANGLED_BYTES 8192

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

char *demangle(const char *name)
{
	GString *text = g_string_new(NULL);

	/* Rust's older names are valid C++ names too. */
	if (!run(rust_demangle_callback, name, text) &&
	    !run(cplus_demangle_v3_callback, name, text))
		g_string_assign(text, name);
	return g_string_free(text, false);
}
