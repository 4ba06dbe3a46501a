/* x86-64 machine code to micro-operations, by Zydis and the rules. The table is made from this. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>

#include "bpf/form.h"

/* Reads code as a CPU with TZCNT and LZCNT does. */
const ZydisDecoder *decoder_zydis(void);

/*
 * Translates the instruction at `bytes`, and returns how many micro-operations it became: at least
 * one. What is not modelled makes its outputs unknown; what is invalid, or has effects that cannot
 * be listed, ends the walk.
 */
unsigned int decoder_translate(const void *bytes, size_t size,
			       struct micro_op ops[FORM_LONGEST_CHAIN]);

/* Whether a table has a rule for the instruction's mnemonic and encoding. */
bool decoder_has_rule(const ZydisDecodedInstruction *instruction);
