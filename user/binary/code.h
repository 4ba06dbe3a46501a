/* A binary's instructions, decoded on demand from one symbol to the next. */
#pragma once

#include "arch/instruction.h"
#include "binary/symbols.h"

/* NULL if the binary has no `arch`. It and `symbols` outlive the result. */
struct code *code_create(const struct binary *binary, const struct symbols *symbols);
void code_destroy(struct code *code);
DEFINE_AUTO_PTR(code)

/* Decodes the code around `addresses`, an ordered GArray of uint64_t, ahead of need. */
void code_prepare(struct code *code, const GArray *addresses, unsigned int threads);

/* The first instruction that starts in [start, end), or NULL. It lives as long as `code`. */
const struct instruction *code_first_in(struct code *code, uint64_t start, uint64_t end);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define code_for_each(item, code, start, end)                                        \
	for (const struct instruction *item = code_first_in(code, start, end); item; \
	     item = code_first_in(code, instruction_end(item), end))
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Whether instructions start at both addresses, and no call, return or direct jump lies between
 * them. Branch hardware sometimes repeats or loses an entry, which yields runs that never ran.
 * A run may cross an instruction that a kernel can patch away.
 */
bool code_is_straight_run(struct code *code, uint64_t first, uint64_t last);

/* Whether it is a kernel's or a module's; see binary/patched_sites.h. */
bool code_patches_itself(const struct code *code);

/* What an address of the running code is in the file, whose instructions may start elsewhere. */
struct patch {
	bool is_patched;
	uint64_t as_source; /* of a branch from there: the instruction that was replaced */
	uint64_t as_target; /* of a branch to there: the first one that starts from there on */
};

struct patch code_patch_at(struct code *code, uint64_t elf_vaddr);
