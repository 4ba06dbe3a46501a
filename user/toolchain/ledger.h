/* What a build did, as far as the wrapper saw it. Paths are absolute. */
#pragma once

#include <time.h>

#include "toolchain/invocation.h"
#include "toolchain/supply.h"

struct compiled_unit {
	struct source_file source;
	bool is_optimized;
	const struct served_profile *profile; /* NULL if it got none */
};

struct ledger {
	struct timespec start; /* by the clock of files' times */
	int wait_status;
	bool is_one_compile; /* the command was the compiler itself */

	bool only_configures;
	bool skipped_debug_build; /* of Cargo */

	GArray *units;		 /* struct compiled_unit */
	GHashTable *outputs;	 /* a set of all that the compilers wrote */
	GHashTable *by_cargo;	 /* those of them that only their absence makes outdated */
	GPtrArray *linked;	 /* the programs and shared libraries among them */
	GHashTable *link_inputs; /* a set of objects and archives */
	GHashTable *left_alone;	 /* a set of the base names of sources that were given no flags */
	bool maps_paths;

	unsigned int gcda_units; /* that GCC compiled with a .gcda file */
	double gcda_counts;	 /* as in struct gcda_file */
	double gcda_aligned;

	bool ran_go;
	const struct served_profile *go_profile;
	unsigned int go_packages; /* that did not come from Go's cache */

	bool ran_compiler;
	bool added_lto;
	char *escape;  /* the first sign of a compiler that we could not reach, or NULL */
	char *refusal; /* why the first unit that did without the profile had to, or NULL */
};

struct ledger *ledger_create(void);
void ledger_destroy(struct ledger *ledger);
DEFINE_AUTO_PTR(ledger)

/* For a command that succeeded. */
void ledger_enter(struct ledger *ledger, const struct invocation *invocation,
		  const struct served_profile *profile);

/* For one that is given no flags. */
void ledger_enter_untouched(struct ledger *ledger, const struct invocation *invocation);

/* The text says how. Only the first is kept. */
void ledger_note_escape(struct ledger *ledger, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* After the build: forgets the trial programs that it has removed again. */
void ledger_close(struct ledger *ledger);

/* Whether the file has been written since the build started. */
bool ledger_finds_new(const struct ledger *ledger, const char *path);
