/* A function's instructions, each with its counts and all that the debug info says of it. */
#pragma once

#include "gcda/routine.h"
#include "gimple/sketch.h"
#include "profile/attribute.h"

/* One binary, while its routines are being read. */
struct quarry {
	const struct binary *binary;
	const struct program *program;
	const struct flow *flow;
	GArray *arrivals; /* the flow's branches with their ends swapped, and ordered again */
	GStringChunk *names;
	struct sketch *sketch;
};

struct decoded {
	struct instruction instruction;
	struct operation operation;
	uint64_t count;
	uint64_t ending; /* of those runs, the ones whose last instruction it is */
	const struct inlining *inlining;
	uint64_t place;
	uint32_t first_marker;
	uint32_t markers;
};

struct decoding {
	GArray *instructions; /* struct decoded, by address */
	GArray *markers;      /* their places */
};

/* Also fills in the routine's names and inlinings, and adds to the quarry's sketch. */
void decoding_init(struct decoding *decoding, const struct quarry *quarry,
		   const struct function *function, struct routine *routine);
void decoding_deinit(struct decoding *decoding);

/* NULL unless one of the instructions starts there. */
struct decoded *decoding_find(const struct decoding *decoding, uint64_t elf_vaddr);

/* That of the function which starts there, as long-lived as the quarry's names. Or NULL. */
const char *quarry_symbol(const struct quarry *quarry, uint64_t elf_vaddr);
