/* One binary's counts as short call stacks, with files and whole line numbers. */
#pragma once

#include "profile/attribute.h"

/* A line of a function, on its own or as inlined at one place. Equal ones are one. */
struct site {
	const struct site *inlined_at; /* or NULL */
	const char *name;
	const char *file;    /* "" if unknown */
	uint32_t start_line; /* of the function; 0 if unknown */
	uint32_t line;
};

struct stack {
	const struct site *leaf;
	const struct site *caller; /* or NULL */
	uint64_t count;
};

/* Both arrays hold struct stack, in an order that only the counts and the binary decide. */
struct stacks {
	const struct binary *binary;
	bool is_estimate; /* from instruction pointers */
	bool has_go;	  /* whether any code of Go's compiler ran */
	GArray *work;	  /* instructions, or instruction pointers; each counts once */
	GArray *calls;	  /* inlined ones too. No site of these is inlined: a stack is one edge. */
	GHashTable *sites;
	GStringChunk *texts;
};

/*
 * `samples` is NULL, or the instruction pointers from which `flow` was estimated. Only `binary`
 * must outlive the result.
 */
struct stacks *stacks_create(const struct binary *binary, const struct program *program,
			     const struct flow *flow, const struct flow *samples);
void stacks_destroy(struct stacks *stacks);
DEFINE_AUTO_PTR(stacks)
