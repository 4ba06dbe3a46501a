#include "binary/code.h"

#include "base/parallel.h"
#include "binary/patched_sites.h"
#include "binary/span.h"

#define MAX_BYTES_BETWEEN_SYMBOLS (64 << 20)
#define LONGEST_INSTRUCTION 15

struct code {
	const struct binary *binary;
	const struct symbols *symbols;
	GArray *pieces; /* struct span; owns a GArray of struct instruction, once decoded */
	struct patched_sites *sites; /* or NULL */

	/* Nearly every look-up is for the instruction after the last one. */
	const struct instruction *next;
	const struct instruction *piece_end;
};

struct code *code_create(const struct binary *binary, const struct symbols *symbols)
{
	if (!binary->arch)
		return NULL;

	g_autoptr(GArray) boundaries = g_array_copy(symbols->section_starts);
	struct code *code = g_new0(struct code, 1);

	array_for_each(const struct symbol, symbol, symbols->defined)
		g_array_append_val(boundaries, symbol->elf_vaddr);
	array_for_each(const struct segment, segment, binary->segments) {
		uint64_t ends[] = { segment->elf_vaddr, segment->elf_vaddr + segment->size };

		g_array_append_vals(boundaries, ends, G_N_ELEMENTS(ends));
	}
	code->binary = binary;
	code->symbols = symbols;
	code->pieces = spans_between(boundaries);
	code->sites = patched_sites_read(binary, symbols);
	return code;
}

void code_destroy(struct code *code)
{
	if (!code)
		return;
	array_for_each(struct span, piece, code->pieces) {
		if (piece->owner)
			g_array_unref(piece->owner);
	}
	g_array_unref(code->pieces);
	patched_sites_destroy(code->sites);
	g_free(code);
}

static GArray *decode_piece(const struct code *code, const struct span *piece)
{
	const struct binary *binary = code->binary;
	GArray *instructions = array_create(struct instruction);
	uint64_t size = piece->end - piece->start;
	uint64_t file_offset;

	if (size > MAX_BYTES_BETWEEN_SYMBOLS ||
	    !segments_find_offset(binary->segments, piece->start, &file_offset))
		return instructions;

	g_autofree uint8_t *bytes = g_malloc(size);

	if (binary_read(binary, file_offset, bytes, size))
		return instructions;
	for (uint64_t at = 0; at < size;) {
		const struct span *data = spans_find(code->symbols->data, piece->start + at);
		struct instruction instruction;

		if (data) {
			at = data->end - piece->start;
		} else if (binary->arch->decode(bytes + at, size - at, piece->start + at,
						&instruction)) {
			g_array_append_val(instructions, instruction);
			at += instruction.size;
		} else {
			at++;
		}
	}
	return instructions;
}

struct decoding {
	const struct code *code;
	GPtrArray *pieces;
};

static void decode_one(void *context, size_t item, unsigned int thread)
{
	const struct decoding *decoding = context;
	struct span *piece = decoding->pieces->pdata[item];

	piece->owner = decode_piece(decoding->code, piece);
}

void code_prepare(struct code *code, const GArray *addresses, unsigned int threads)
{
	g_autoptr(GPtrArray) pieces = g_ptr_array_new();
	uint64_t covered = 0;

	array_for_each(const uint64_t, address, addresses) {
		struct span *piece = *address < covered ? NULL : spans_find(code->pieces, *address);

		if (!piece)
			continue;
		covered = piece->end;
		if (!piece->owner)
			g_ptr_array_add(pieces, piece);
	}
	parallel_for(pieces->len, threads, decode_one, &(struct decoding){ code, pieces });
}

const struct instruction *code_first_in(struct code *code, uint64_t start, uint64_t end)
{
	if (start < end && code->next != code->piece_end && code->next->elf_vaddr == start)
		return code->next++;
	while (start < end) {
		struct span *piece = spans_find(code->pieces, start);

		if (!piece)
			return NULL;
		if (!piece->owner)
			piece->owner = decode_piece(code, piece);

		GArray *instructions = piece->owner;
		unsigned int index = address_lower_bound(instructions, start);

		if (index < instructions->len) {
			code->next = &g_array_index(instructions, struct instruction, index);
			code->piece_end = code->next + (instructions->len - index);
			return code->next->elf_vaddr < end ? code->next++ : NULL;
		}
		start = piece->end;
	}
	return NULL;
}

/* Code without a symbol, such as the PLT, ends in jumps and never runs on into a function. */
static bool leaves_nameless_code(const struct code *code, uint64_t first, uint64_t last)
{
	const struct span *piece = spans_find(code->pieces, first);

	return piece && last >= piece->end && !symbols_first_at(code->symbols, piece->start);
}

bool code_is_straight_run(struct code *code, uint64_t first, uint64_t last)
{
	if (leaves_nameless_code(code, first, last))
		return false;

	const struct instruction *instruction = code_first_in(code, first, first + 1);

	for (; instruction;
	     instruction = code_first_in(code, instruction_end(instruction), last + 1)) {
		if (instruction->elf_vaddr == last)
			return true;
		if (code->sites && spans_find(code->sites->passable, instruction->elf_vaddr))
			continue;
		/* An indirect jump passes, as it does in llvm-profgen. */
		if (instruction->kind == INSTRUCTION_JUMP ||
		    instruction->kind == INSTRUCTION_CALL ||
		    instruction->kind == INSTRUCTION_RETURN)
			return false;
	}
	return false;
}

bool code_patches_itself(const struct code *code)
{
	return code->sites;
}

static bool is_preamble(const struct code *code, const struct span *piece)
{
	for (const struct symbol *symbol = symbols_first_at(code->symbols, piece->start); symbol;
	     symbol = symbols_next_alias(code->symbols, symbol)) {
		if (patched_sites_is_preamble(symbol))
			return true;
	}
	return false;
}

struct patch code_patch_at(struct code *code, uint64_t elf_vaddr)
{
	const struct span *piece = code->sites ? spans_find(code->pieces, elf_vaddr) : NULL;
	struct patch patch = { false, elf_vaddr, elf_vaddr };

	if (!piece)
		return patch;
	if (is_preamble(code, piece))
		return (struct patch){ true, piece->start, piece->end };

	uint64_t earliest = elf_vaddr - MIN(elf_vaddr - piece->start, LONGEST_INSTRUCTION - 1);

	code_for_each(instruction, code, earliest, elf_vaddr + 1) {
		if (instruction_end(instruction) <= elf_vaddr ||
		    !spans_find(code->sites->all, instruction->elf_vaddr))
			continue;
		patch.is_patched = true;
		patch.as_source = instruction->elf_vaddr;
		if (elf_vaddr != instruction->elf_vaddr)
			patch.as_target = instruction_end(instruction);
	}
	return patch;
}
