/* A source-level profile: counts by function, inline stack and line. Every tree is ordered. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/saturating.h"

/* Clang clamps branch weights at 32 bits, and adds several counts before it does. */
#define PROFILE_MAX_COUNT (UINT64_C(1) << 30)

struct location {
	uint16_t line_offset; /* from the function's declaration, and wraps; or a probe's index */
	uint32_t discriminator;
};

struct call_target {
	const char *name;
	uint64_t count;
};

struct line {
	struct location location;
	uint64_t count; /* 0 means cold; a line that is absent is unknown */
	GTree *targets; /* struct call_target, by name; NULL if there are none */
};

/* A function, on its own or as inlined at one place. */
struct instance {
	struct location call_site; /* in the instance that it is inlined into */
	const char *name;
	uint64_t total;	   /* executed bytes of code, or probes, with those of its callees */
	uint64_t head;	   /* entries; 0 if it is inlined */
	GTree *lines;	   /* struct line, by location */
	GTree *callees;	   /* struct instance, by call site and then name */
	uint64_t checksum; /* of the control flow whose probes were counted; 0 for lines */

	/* No file holds these. The counts include those of its callees. */
	uint32_t declaration_line;
	uint64_t decisions;	    /* executions of conditional jumps; only for GCC 11 and 12 */
	uint64_t blurred_decisions; /* on lines whose blocks differ in their counts */
};

/* What GCC's file must say about a name, beyond the name itself. */
struct gcc_spelling {
	const char *file;	 /* that sets it apart from its namesakes; or NULL */
	const char *variants[2]; /* the symbols of an inlined constructor or destructor; or NULL */
	bool is_label;		 /* it was given with asm("name") */
	bool is_plain;		 /* an inlined C++ function's, which is not its symbol */
};

struct profile {
	GTree *functions;      /* struct instance, by name */
	bool flow_sensitive;   /* the discriminators are LLVM's flow-sensitive ones */
	bool has_probes;       /* each struct line is a pseudo-probe */
	bool has_unique_names; /* some function's has UNIQUE_SUFFIX, or may have */
	GTree *symbol_list; /* names of functions that would have counts had they run; or empty */
	GHashTable *gcc_spellings; /* by name; most names have none */
	GStringChunk *names;
};

/* Points `item` at each element of one of the trees above, in order. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define tree_for_each(type, item, tree)                                                     \
	for (GTreeNode *item##_node = (tree) ? g_tree_node_first(tree) : NULL; item##_node; \
	     item##_node = g_tree_node_next(item##_node))                                   \
		for (type *item = g_tree_node_key(item##_node); item; item = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
DEFINE_AUTO_PTR(profile)

/* These find or add an element, which the profile owns. They copy the name. */
struct instance *profile_function(struct profile *profile, const char *name);
struct instance *profile_callee(struct profile *profile, struct instance *caller,
				struct location call_site, const char *name);
struct line *profile_line(struct instance *instance, struct location location);
struct call_target *profile_target(struct profile *profile, struct line *line, const char *name);
void profile_list_symbol(struct profile *profile, const char *name);

/* Copies the strings. It replaces what was known of the name. */
void profile_spell(struct profile *profile, const char *name, struct gcc_spelling spelling);

/* Every struct instance, inlined ones too, callers first. The caller frees the array. */
GPtrArray *profile_instances(const struct profile *profile);

/* The sum of its lines, without those of its callees. */
double instance_own_count(const struct instance *instance);

bool profile_has_counts(const struct profile *profile);
bool profile_has_discriminators(const struct profile *profile);

/*
 * Adds the counts of `addend`, and of `depth` levels of its callees, to `sum` in `profile`. What
 * has another checksum there is left out.
 */
void profile_add_instance(struct profile *profile, struct instance *sum,
			  const struct instance *addend, unsigned int depth);

void profile_add(struct profile *sum, const struct profile *addend);

/* With its callees. No count drops to zero. */
void profile_divide_instance(struct instance *instance, uint64_t divisor);

/*
 * Divides everything alike, if need be, so that no line, head or call target exceeds
 * PROFILE_MAX_COUNT. No count drops to zero.
 */
void profile_scale(struct profile *profile);

/* Rounds to the nearest, but never from something to nothing. */
static inline uint64_t count_divide(uint64_t count, uint64_t divisor)
{
	uint64_t remainder = count % divisor;
	uint64_t quotient = count / divisor + (remainder >= divisor - remainder);

	return count && !quotient ? 1 : quotient;
}
