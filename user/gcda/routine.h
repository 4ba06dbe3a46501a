/* A function's machine code that ran: its branches and calls, and the straight code between them.
 */
#pragma once

#include "arch/instruction.h"
#include "gimple/graph.h"

/* The function itself, or a call that was inlined into it. */
struct inlining {
	const struct inlining *caller;
	const char *name;
	const char *unit; /* the stem of the source file that was compiled for it; or NULL */
	uint64_t declared;
	uint64_t site; /* of the call, in the caller */
};

struct marker {
	uint64_t place;
	double weight; /* lower if it may belong to another path through the same code */
};

/* What straight code shows of the statements that it came from. */
struct clues {
	GArray *markers; /* struct marker, in the order of execution */
	GArray *places;	 /* of its instructions, and of the calls that they were inlined by */
	GArray *sites;	 /* only the latter */
	bool selects;	 /* it decides something without a branch */
};

#define NO_ANCHOR UINT32_MAX

/* From one side of an anchor to the next anchor, through any unconditional jumps. */
struct stretch {
	struct clues clues;
	uint32_t end; /* the index of that anchor, or NO_ANCHOR */
};

struct departure {
	const struct stretch *stretch;
	bool has_jumped;
	double count;
};

/* A branch, call or return: an instruction that stands for one step of a graph. */
struct anchor {
	enum step_kind kind;
	bool is_tail_call;
	bool is_indirect;
	bool calls_part; /* that GCC split off a function after it would have applied the counts */
	const struct inlining *inlining; /* NULL without debug info */
	uint64_t place;
	struct condition condition;
	const char *callee; /* NULL if the call is indirect or leaves the binary */
	double count;
	GArray *departures; /* struct departure; NULL if it never ran */
	GArray *targets;    /* struct site_target, of a call that ran; or NULL */
};

struct routine {
	const char *symbol;
	const char *path;     /* of its declaration; or NULL */
	GPtrArray *inlinings; /* the first is the function itself */
	GPtrArray *stretches;
	GArray *anchors;	/* those that ran, or that such a one leads to */
	struct departure entry; /* without a stretch, if this is only a part of a function */
};

struct routine *routine_create(void);
void routine_destroy(struct routine *routine);
DEFINE_AUTO_PTR(routine)

void clues_init(struct clues *clues);
void clues_deinit(struct clues *clues);

static inline const struct inlining *routine_itself(const struct routine *routine)
{
	return routine->inlinings->pdata[0];
}

/* Whether LTO inlined it into code of another source file. */
static inline bool inlining_is_guest(const struct inlining *inlining)
{
	return inlining->caller && inlining->unit != inlining->caller->unit;
}
