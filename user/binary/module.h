/*
 * A kernel module is an object file, whose sections have no addresses until it is loaded. These
 * functions link it in libelf's memory, so each takes an Elf that was opened with ELF_C_READ.
 */
#pragma once

#include "binary/binary.h"
#include "binary/elf_file.h"

/* Only x86-64's, since other kernels add code of their own in front of a module's. */
bool module_recognize(Elf *elf);

/*
 * Gives addresses to its sections and symbols. The code that stays after loading comes first, laid
 * out as the kernel does it, and the result is its size. Call it once. It leaves other files alone.
 */
uint64_t module_place(Elf *elf);

/* After that: fills in the addresses that one section holds, or that all of the DWARF does. */
void module_relocate(Elf *elf, Elf_Scn *section);
void module_relocate_dwarf(Elf *elf);

/* Gives `binary` the module's code, in the terms of binary/kernel.h. 0 or -ENOEXEC. */
int module_adopt(struct binary *binary, Elf *elf);
