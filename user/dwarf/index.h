/*
 * From addresses to functions, inline stacks and lines. Opening reads only the address ranges of
 * the compilation units; a unit is indexed when an address in it is first looked up.
 */
#pragma once

#include "binary/debug_info.h"
#include "binary/span.h"
#include "dwarf/compiler.h"
#include "dwarf/line_table.h"

/* Entries nested more deeply than this are ignored, which also bounds every inline stack. */
#define MAX_DWARF_DEPTH 512
/* Entries can share one long range list, so the size of the file does not bound their sum. */
#define MAX_DWARF_RANGES (1 << 24)

/* One out-of-line body. Clones, and static functions of different files, can share a name. */
struct function {
	const char *name;	   /* the linkage name if there is one */
	uint32_t declaration_line; /* 0 if unknown */
	GArray *ranges; /* struct span, never empty, in DWARF's order: the entry's comes first */
	struct compiler compiler;
};

static inline uint64_t function_entry(const struct function *function)
{
	return g_array_index(function->ranges, struct span, 0).start;
}

struct frame {
	const char *name;
	uint32_t declaration_line; /* 0 if unknown */
	uint32_t line;		   /* of the instruction, or of the call of the next frame */
	uint32_t discriminator;	   /* raw */
	uint32_t file;		   /* of that line, by its number in the unit */
	uint32_t column;	   /* in that line; 0 if unknown */
	Dwarf_Die *entry;	   /* of the body or the inlined call, for dwarf/function.h */
};

/* Paths as the compiler saw them, which may name anything; NULL if unknown. Equal ones are one. */
struct frame_files {
	const char *declaration;
	const char *line;
};

/* What was wrong with the units that have been indexed so far. */
struct dwarf_findings {
	_Atomic unsigned int damaged_units; /* or past a limit */
	unsigned int missing_split_units;
	size_t llvm_line_rows;
	bool has_llvm_discriminators;
};

struct dwarf_index;

/* Fails with FAILURE_NO_DEBUG_INFO. All that the index returns lives as long as it does. */
bool dwarf_index_open(const struct binary *binary, struct dwarf_index **index, GError **error);
void dwarf_index_destroy(struct dwarf_index *index);
DEFINE_AUTO_PTR(dwarf_index)

/* Indexes all that `addresses`, a GArray of uint64_t, will need. Look-ups take one thread. */
void dwarf_index_prepare(struct dwarf_index *index, const GArray *addresses, unsigned int threads);

/* Indexes every unit, and lists its functions' names, in no order. The caller frees the list. */
GList *dwarf_index_all_names(struct dwarf_index *index, unsigned int threads);

/* NULL if no function with a name covers the address. */
const struct function *dwarf_index_function(struct dwarf_index *index, uint64_t elf_vaddr);

/* The struct function * of this name in the units indexed so far, or NULL. */
const GPtrArray *dwarf_index_named(const struct dwarf_index *index, const char *name);

/*
 * Fills in the inline stack, outermost frame first, and returns its depth: 0 if there is none. The
 * addresses below `same_until` have the same stack.
 */
size_t dwarf_index_frames(struct dwarf_index *index, uint64_t elf_vaddr,
			  struct frame frames[MAX_DWARF_DEPTH], uint64_t *same_until);

/* As line_table_hidden(), in the address's unit. */
size_t dwarf_index_hidden_rows(struct dwarf_index *index, uint64_t elf_vaddr,
			       const struct line_row **first);

/* All markers at the address, in order: those rows, and the instruction's own if it is one. */
size_t dwarf_index_markers(struct dwarf_index *index, uint64_t elf_vaddr,
			   const struct line_row **first);

/* The path of the file that has this number in the address's unit, or NULL. */
const char *dwarf_index_path(struct dwarf_index *index, uint64_t elf_vaddr, uint32_t file);

/* The start of that file's MD5 sum, or 0 if the compiler wrote none. */
uint64_t dwarf_index_file_sum(struct dwarf_index *index, uint64_t elf_vaddr, uint32_t file);

/* The files of the frames that dwarf_index_frames() gives. Reading them is slower. */
void dwarf_index_files(struct dwarf_index *index, uint64_t elf_vaddr,
		       struct frame_files files[MAX_DWARF_DEPTH]);

/* The source files of the units, but for split ones. The caller frees the list. */
GPtrArray *dwarf_index_unit_names(const struct dwarf_index *index);

/* That of the first unit whose compiler is known. */
struct compiler dwarf_index_any_compiler(const struct dwarf_index *index);

/* Whether MAX_DWARF_RANGES was passed. What the index then holds depends on the threads' timing. */
bool dwarf_index_is_exhausted(const struct dwarf_index *index);

const struct dwarf_findings *dwarf_index_findings(const struct dwarf_index *index);
