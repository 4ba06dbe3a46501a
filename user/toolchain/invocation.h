/* What one command line asks of a compiler. */
#pragma once

#include "dwarf/compiler.h"
#include "process/newborn.h"

/* A source file that is compiled. Paths are absolute. */
struct source_file {
	char *path;
	char *object; /* NULL if none is kept, or it is not machine code */
};

void source_file_deinit(void *source);

struct invocation {
	struct compiler compiler;
	bool compiles; /* C, C++, a header of those, Rust or Go; and not only assembly */
	bool links;
	bool writes_assembly;
	bool is_probe; /* it tries out the compiler, as configure does */
	bool is_for_other_system;
	bool is_from_cargo;
	bool is_cxx;
	bool is_optimized;
	bool has_debug_info;
	bool has_lto;
	bool uses_lld;
	bool has_own_layout; /* its link takes no note with a build id */
	bool has_own_pgo;    /* it is instrumented, or uses the counters of a build that was */
	bool sets_probes;    /* by flags of its own; rustc must do that only once */
	bool bars_probes;    /* by a flag that pseudo-probes do not go with */
	bool has_unique_names;
	bool makes_errors;   /* of some warnings */
	bool maps_paths;     /* in the debug info */
	bool strips_symbols; /* by the project's own choice */
	unsigned int first;  /* the index at which our flags come before its own */
	unsigned int last;   /* and after them */

	GArray *sources;	/* struct source_file */
	GPtrArray *outputs;	/* the paths of what it writes */
	GPtrArray *link_inputs; /* the paths of objects and archives */
};

/* `index` is that of the argument which names the compiler. */
struct invocation *invocation_read(const struct newborn *newborn, unsigned int index,
				   struct compiler compiler);
void invocation_destroy(struct invocation *invocation);
DEFINE_AUTO_PTR(invocation)

/* Whether this argument of GCC or clang only makes the linker strip its output. */
bool argument_strips(const char *argument);

/* For invocation.c. `words` follow the compiler's name, with response files expanded. */
void invocation_read_cc(struct invocation *invocation, char *const *words, const char *directory);
void invocation_read_rustc(struct invocation *invocation, char *const *words,
			   const char *directory);
void invocation_read_go(struct invocation *invocation, char *const *words, const char *directory);
