/* x86-64 machine code to micro-operations. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>

#include "micro_op.h"

#define DECODER_MAX_OPS 12

/* Sets Zydis up to read code as this CPU does. */
void decoder_init(ZydisDecoder *zydis);

/*
 * Translates the instruction at `bytes`, and returns how many micro-operations it became: at least
 * one. What is not modelled makes its outputs unknown; what is invalid, or has effects that cannot
 * be listed, ends the walk.
 */
unsigned int decoder_translate(const ZydisDecoder *zydis, const void *bytes, size_t size,
			       struct micro_op ops[DECODER_MAX_OPS]);

/* Whether a table has a rule for the mnemonic. */
bool decoder_has_rule(ZydisMnemonic mnemonic);
