/*
 * Usage: list_code ELF
 *
 * Prints what the decoder makes of each instruction, for comparing it with a disassembler:
 *
 *	ADDRESS KIND TARGET RELATION COMPARISON SELECTS SLOT
 *
 * COMPARISON is the constant, or "register". A field that does not apply is "-".
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "binary/code.h"
#include "correction/reader.h"

static void print_address(uint64_t address, bool applies)
{
	if (applies)
		printf(" %" PRIx64, address);
	else
		printf(" -");
}

static void print_instruction(const struct instruction *instruction, struct operation operation,
			      uint64_t slot)
{
	static const char *const kinds[] = { "plain",	 "padding", "conditional", "jump",
					     "indirect", "call",    "return",	   "trap" };
	static const char *const relations[] = { "-", "nan", "==", "!=", "<", ">=", ">", "<=" };

	printf("%" PRIx64 " %s", instruction->elf_vaddr, kinds[instruction->kind]);
	print_address(instruction_target(instruction), instruction->displacement);
	printf(" %s ", relations[operation.condition.relation]);
	if (operation.condition.has_constant)
		printf("%" PRId64, operation.condition.constant);
	else
		printf(operation.compares ? "register" : "-");
	printf(operation.selects ? " selects" : " -");
	print_address(slot, slot);
	printf("\n");
}

int main(int argc, char **argv)
{
	auto_ptr(binary) binary = argc == 2 ? binary_open_quietly(argv[1]) : NULL;

	if (!binary || !binary->arch)
		errx(2, "usage: list_code ELF");

	auto_ptr(symbols) symbols = symbols_read(binary);
	auto_ptr(code) code = code_create(binary, symbols);
	g_autofree struct reader *reader = reader_create(binary);

	array_for_each(const struct segment, segment, binary->segments) {
		g_autofree uint8_t *bytes = g_malloc(segment->size);
		uint64_t block = segment->elf_vaddr;

		if (binary_read(binary, segment->file_offset, bytes, segment->size))
			errx(1, "%s is truncated", argv[1]);
		code_for_each(instruction, code, segment->elf_vaddr,
			      segment->elf_vaddr + segment->size) {
			const uint8_t *own = bytes + (instruction->elf_vaddr - segment->elf_vaddr);
			bool is_indirect = instruction->kind == INSTRUCTION_INDIRECT_JUMP ||
					   instruction->kind == INSTRUCTION_CALL;

			print_instruction(
				instruction, binary->arch->describe(own, instruction->size),
				is_indirect ? reader_slot_of(reader, block, instruction) : 0);
			if (instruction->kind > INSTRUCTION_PADDING)
				block = instruction_end(instruction);
		}
	}
	return 0;
}
