/* Single instructions of a binary. Unlike binary/code.h it needs no symbols, and keeps little. */
#pragma once

#include "arch/instruction.h"
#include "binary/binary.h"

/* `binary` has an `arch`, and outlives the result, which the caller frees. */
struct reader *reader_create(const struct binary *binary);

/* False if no valid instruction starts there, or if the file lacks its bytes. */
bool reader_decode(struct reader *reader, uint64_t elf_vaddr, struct instruction *instruction);

/* The call that would return to `elf_vaddr`. False if the bytes before it are no call. */
bool reader_find_call(struct reader *reader, uint64_t elf_vaddr, struct instruction *call);

/*
 * For an indirect branch through a pointer at a fixed place, as in the PLT: that place, or 0. Its
 * block starts at `first`.
 */
uint64_t reader_slot_of(struct reader *reader, uint64_t first, const struct instruction *branch);
