/*
 * LLVM's pseudo-probes: numbered marks on the blocks and calls of each function, which the compiler
 * sets before it optimizes. Two sections that are not loaded tell where each ended up.
 */
#pragma once

#include "binary/symbols.h"

#define PROBE_FLAG "-fpseudo-probe-for-profiling"
#define PROBE_SECTION ".pseudo_probe"
#define PROBE_NAMES_SECTION ".pseudo_probe_desc"

/* A function of the source that has probes, whether or not any code is left of it. */
struct probed_function {
	uint64_t guid;
	uint64_t checksum; /* of its control flow; never 0 */
	const char *name;
	size_t name_length;
	/* Several have the name, and nothing says whose the checksum and the probes are. */
	bool is_ambiguous;
};

/* The probes in the code of one symbol. */
struct probed_body {
	uint64_t start;
	uint64_t end; /* where the next symbol starts */
	const struct probed_function *function;
	bool is_own; /* not a clone, a cold part, or inlined probes that lost track of their caller
		      */
	size_t section_offset;
	uint64_t base; /* the address from which its first probe counts */
};

struct probes {
	GHashTable *functions; /* struct probed_function, by name */
	GArray *bodies;	       /* struct probed_body, by start; none of an ambiguous function */
	bool has_unique_names; /* some function's has UNIQUE_SUFFIX */
	bool has_calls;	       /* LLVM writes the probes of calls only for x86 */
	GHashTable *by_guid;
	GStringChunk *names;
	GBytes *section;
};

/* Gives NULL if neither the binary nor its debug file has any. */
bool probes_read(const struct binary *binary, const struct symbols *symbols, struct probes **probes,
		 GError **error);

/* The same from the sections' contents. Returns what is wrong with them, or NULL. */
const char *probes_parse(GBytes *descriptors, GBytes *section, const struct symbols *symbols,
			 struct probes **probes);

void probes_destroy(struct probes *probes);
DEFINE_AUTO_PTR(probes)

/* These give NULL if there is none, also if `probes` is NULL. An own body is preferred. */
const struct probed_function *probes_function(const struct probes *probes, const char *name);
const struct probed_body *probes_body_at(const struct probes *probes, uint64_t elf_vaddr);

/* A body's own function, or a call that is inlined into it. */
struct probe_scope {
	/* NULL too if calls were merged, and so lost their index. */
	struct probe_scope *caller;
	const struct probed_function *function;
	uint16_t call_index; /* of the caller's probe */
	void *memo;	     /* the visitor's; NULL at first */
};

#define ENTRY_PROBE 1

struct probe {
	uint64_t elf_vaddr;
	struct probe_scope *scope;
	uint16_t index;
	uint32_t discriminator; /* 0 without flow-sensitive discriminators */
	bool is_call;
};

typedef void probe_visitor(void *context, const struct probe *probe);

void probes_visit(const struct probes *probes, const struct probed_body *body, probe_visitor *visit,
		  void *context);

/* LLVM's number for a name: the first half of its MD5 sum, little-endian. */
uint64_t llvm_guid(const char *name);
