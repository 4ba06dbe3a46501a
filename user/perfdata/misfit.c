#include "perfdata/misfit.h"

#include "binary/code.h"
#include "counts/edge_table.h"

/* Hardware reports a stray address now and then, and decoding may stumble over data in code. */
#define MIN_COUNTS_PER_STRAY 100

#define SMALLEST_PAGE 4096
#define LONGEST_INSTRUCTION 15

enum misfit {
	MISFIT_NONE,
	MISFIT_OUTSIDE,
	MISFIT_WITHIN_INSTRUCTION,
	MISFIT_BRANCH,
	MISFITS
};

static const char *const explanations[MISFITS] = {
	[MISFIT_OUTSIDE] = "the counts lie outside its code",
	[MISFIT_WITHIN_INSTRUCTION] = "the counts lie in the middle of its instructions",
	[MISFIT_BRANCH] = "its code does not have the branches that were counted",
};

struct subject {
	const struct binary *binary;
	struct code *code; /* NULL if we cannot read it */
};

/* Leaves `*instruction` NULL where there is no offset, or the code there cannot be read. */
static enum misfit locate(const struct subject *subject, uint64_t file_offset,
			  const struct instruction **instruction)
{
	uint64_t address;

	if (file_offset >= EDGE_NONE)
		return MISFIT_NONE;
	if (!segments_find_vaddr(subject->binary->segments, file_offset, &address))
		return MISFIT_OUTSIDE;
	if (!subject->code || code_patch_at(subject->code, address).is_patched)
		return MISFIT_NONE;
	*instruction = code_first_in(subject->code, address, address + 1);
	return *instruction || !code_first_in(subject->code,
					      address - MIN(address, LONGEST_INSTRUCTION), address)
		       ? MISFIT_NONE
		       : MISFIT_WITHIN_INSTRUCTION;
}

/* `target` is NULL if it is not known. */
static bool can_branch(const struct instruction *source, const struct instruction *target)
{
	if (source->kind == INSTRUCTION_PLAIN || source->kind == INSTRUCTION_PADDING)
		return false;
	return !target || !source->displacement || instruction_target(source) == target->elf_vaddr;
}

/* An interrupt may end a run at any instruction, so that one need not be a branch. */
static enum misfit check_edge(const struct subject *subject, const struct edge *edge)
{
	const struct instruction *from = NULL, *to = NULL, *next = NULL;
	enum misfit misfit = locate(subject, edge->from, &from)
				     ?: locate(subject, edge->to, &to) ?: locate(subject, edge->next, &next);

	/* A kernel's own code is also left by interrupts, and by instructions that return from
	 * them. */
	if (from && subject->binary->kernel_path &&
	    (from->kind <= INSTRUCTION_PADDING || from->kind == INSTRUCTION_TRAP ||
	     edge->to >= EDGE_NONE))
		return misfit;
	return misfit ?: from && !can_branch(from, to) ? MISFIT_BRANCH : MISFIT_NONE;
}

/* A recording does not tell the size of its machine's pages, but a mapping is made of whole ones.
 */
static uint64_t largest_page(const struct arch *arch, const struct segment *mapped)
{
	uint64_t bounds = mapped->file_offset | mapped->size | arch->largest_page;

	return MAX(bounds & -bounds, SMALLEST_PAGE);
}

/* A loader first maps all of a file like its first segment, so only later code ends its mapping. */
static bool fits_mapping(const struct binary *binary, const struct segment *mapped)
{
	uint64_t mapped_end = mapped->file_offset + mapped->size, code_end = 0;

	array_for_each(const struct segment, segment, binary->segments)
		code_end = MAX(code_end, segment->file_offset + segment->size);
	return code_end <= mapped_end &&
	       (!mapped->file_offset || !binary->arch ||
		mapped_end - code_end < largest_page(binary->arch, mapped));
}

const char *misfit_find(const struct binary *binary, const GPtrArray *tables,
			const struct segment *mapped)
{
	auto_ptr(symbols) symbols = symbols_read(binary);

	/* Code is decoded from one symbol to the next, which in a stripped file is all of it. */
	if (!symbols->defined->len)
		symbols_add_exported(symbols, binary);

	auto_ptr(code) code = code_create(binary, symbols);
	const struct subject subject = { binary, code };
	uint64_t counts[MISFITS] = { 0 }, strays = 0;
	enum misfit commonest = MISFIT_OUTSIDE;

	ptr_array_for_each(const struct edge_table, table, tables) {
		array_for_each(const struct edge_count, entry, table->entries)
			add_count(&counts[check_edge(&subject, &entry->edge)],
				  entry->count[0] + entry->count[1]);
	}
	for (enum misfit misfit = MISFIT_OUTSIDE; misfit < MISFITS; misfit++) {
		add_count(&strays, counts[misfit]);
		if (counts[misfit] > counts[commonest])
			commonest = misfit;
	}
	if (strays > counts[MISFIT_NONE] / MIN_COUNTS_PER_STRAY)
		return explanations[commonest];
	return mapped && !fits_mapping(binary, mapped)
		       ? "its code has another size than what was mapped"
		       : NULL;
}

const char *misfit_find_in_counts(const struct binary *binary, const struct counts *counts,
				  const struct segment *mapped)
{
	g_autoptr(GPtrArray) tables = g_ptr_array_new();

	ptr_array_for_each(const struct stratum, stratum, counts->strata)
		g_ptr_array_add(tables, stratum->edges);
	return misfit_find(binary, tables, mapped);
}
