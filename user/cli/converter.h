/* Standing in for create_gcov, create_llvm_prof and llvm-profgen: see docs/guides/perf.md. */
#pragma once

#include "export/request.h"

/* What the flags have said so far. Unlike export's options, a later one replaces an earlier. */
struct conversion {
	struct export_request request;
	const char *input;
	const char *binary;
	const char *output;

	bool is_of_kernel;
	bool skips_symbolization;
	bool uses_offsets; /* rather than addresses */
};

struct flag {
	const char *name;
	bool takes_value;
	option_setter *action; /* it gets "true" or "false" for a switch */
	size_t offset;	       /* of its field in struct conversion */
	const char *preset;    /* the value if the flag is not given, or NULL */
	const char *help;      /* NULL hides it; without an action, why it is refused */
};

struct converter {
	const char *name;
	const struct flag *flags;	 /* ends with an empty one */
	const struct flag *shared_flags; /* likewise; may be NULL */
	const struct format *format;
	bool (*finish)(struct conversion *conversion, GError **error); /* checks them together */
};

/* The converter that this command or path names, or NULL. */
const struct converter *converter_find(const char *command);

/* As a command of cli/commands.h. */
int converter_run(const struct converter *converter, int argc, char **argv, GError **error);
