/* Which compiler built a compilation unit, and what its discriminators mean. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FIRST_GCC_WITH_LINE_DISCRIMINATORS 13
#define FIRST_GCC_WITH_CALL_DISCRIMINATORS 16

enum compiler {
	COMPILER_UNKNOWN,
	COMPILER_LLVM,
	COMPILER_GCC,
	COMPILER_GO,
};

struct producer {
	enum compiler compiler;
	unsigned int gcc_version;   /* major; 0 for other compilers */
	unsigned int clang_version; /* likewise */
	bool is_rustc;		    /* which is COMPILER_LLVM, with other flags */
};

/* Reads DW_AT_producer, which may be NULL. */
struct producer producer_parse(const char *text);

struct discriminator {
	uint32_t base;	 /* tells apart the blocks of one line; profiles hold only this */
	uint32_t factor; /* source iterations per execution, after unrolling or vectorizing */
	uint32_t copy;	 /* the counts of different copies add up */
};

/* `flow_sensitive` says that the binary was built with LLVM's flow-sensitive discriminators. */
struct discriminator discriminator_decode(uint32_t raw, struct producer producer,
					  bool flow_sensitive);
