/* How a binary was built, as far as the file and its debug info tell. */
#pragma once

#include "binary/probes.h"
#include "export/recipe.h"

struct traits {
	struct compiler compiler; /* of most of the code */
	struct compiler other;	  /* of much of the rest, if that needs another profile */
	bool is_cxx;
	bool is_stripped; /* of symbols, or with a link to a debug file */
	bool has_unique_names;
	bool is_flow_sensitive;
	bool has_probes;	     /* in any unit */
	char *probe_damage;	     /* why its pseudo-probes cannot be read; or NULL */
	const char *instrumentation; /* the flag that added it, or NULL */

	bool has_dwarf;
	char *obstacle; /* why the DWARF cannot be read; NULL if it can */

	/* These are known only if it can. Rust's standard library is left out. */
	bool has_own_units;
	unsigned int functions;
	unsigned int undescribed_functions;
	char *undescribed_example;
	unsigned int missing_split_units;
	unsigned int damaged_units;
	bool is_unoptimized;
	char *unit_without_profiling_info; /* the largest, if most of the code lacks it; or NULL */
	char *unit_without_probes; /* the largest, if others have them and much code does not; or
				      NULL */
};

/* The binary's debug files have been searched for. */
struct traits *traits_examine(const struct binary *binary, unsigned int threads);
void traits_destroy(struct traits *traits);
DEFINE_AUTO_PTR(traits)

/* The part of that which reads DWARF. */
bool traits_examine_units(struct traits *traits, const struct binary *binary,
			  const struct symbols *symbols, const struct probes *probes,
			  unsigned int threads, GError **error);

/* Whether its debug info gives names and lines as a profile has them. */
static inline bool traits_is_described(const struct traits *traits)
{
	return traits->has_own_units && !traits->missing_split_units &&
	       !traits->unit_without_profiling_info;
}
