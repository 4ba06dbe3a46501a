/* Which compiler built a compilation unit, and what its discriminators mean. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FIRST_GCC_WITH_LINE_DISCRIMINATORS 13
#define FIRST_GCC_WITH_CALL_DISCRIMINATORS 16
/* It matches names with their suffixes, and with their source files. */
#define FIRST_GCC_WITH_WHOLE_NAMES 16

/* Where a binary names several, a later one is more likely to have built the program itself. */
enum compiler_kind {
	COMPILER_UNKNOWN,
	COMPILER_GCC,
	COMPILER_CLANG, /* or another front end of LLVM */
	COMPILER_RUSTC,
	COMPILER_GO,
};

struct compiler {
	enum compiler_kind kind;
	unsigned int major; /* 0 if unknown */
	unsigned int minor;
};

/* Reads a DW_AT_producer, or a line of .comment. `text` may be NULL. */
struct compiler compiler_parse(const char *text);

const char *compiler_name(enum compiler_kind kind);

/* As in "clang 19.1". The caller frees it. */
char *compiler_describe(struct compiler compiler);

static inline bool compiler_is_llvm(struct compiler compiler)
{
	return compiler.kind == COMPILER_CLANG || compiler.kind == COMPILER_RUSTC;
}

/* 0 for other compilers. */
static inline unsigned int compiler_gcc_version(struct compiler compiler)
{
	return compiler.kind == COMPILER_GCC ? compiler.major : 0;
}

struct discriminator {
	uint32_t base;	 /* tells apart the blocks of one line; profiles hold only this */
	uint32_t factor; /* source iterations per execution, after unrolling or vectorizing */
	uint32_t copy;	 /* the counts of different copies add up */
};

/* Whether it has the form in which LLVM gives a call the index of its pseudo-probe. */
static inline bool discriminator_is_probe(uint32_t raw)
{
	return (raw & 7) == 7 && raw >> 3;
}

/* That index, as llvm/IR/PseudoProbe.h packs it: with a base discriminator, it has fewer bits. */
static inline uint16_t discriminator_probe_index(uint32_t raw)
{
	return raw >> 3 & (raw & 1 << 28 ? 0x1fff : 0xffff);
}

/* Whether one of LLVM's shows that its unit has debug info for profiling. */
static inline bool discriminator_tells_block(uint32_t raw)
{
	return raw && !discriminator_is_probe(raw);
}

/* `flow_sensitive` says that the binary was built with LLVM's flow-sensitive discriminators. */
struct discriminator discriminator_decode(uint32_t raw, struct compiler compiler,
					  bool flow_sensitive);
