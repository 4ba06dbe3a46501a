/*
 * A trace: branch stacks, and the mappings that give their addresses a meaning. The file is text,
 *so that a test can write or edit one. Numbers are hexadecimal.
 *
 *	mapping START END FILE-OFFSET ELF-VADDR PATH
 *	stack FROM/TO/FLAG FROM/TO/FLAG ...
 *
 * A stack lists its newest branch first, as hardware does. FLAG is P (predicted), M (mispredicted)
 * or W (speculated on a wrong path).
 *
 * These functions serve test tools only, so they exit with a message on any error.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/cleanup.h"

#define TRACE_DEPTH 32

struct trace_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset; /* of `start` */
	uint64_t elf_vaddr;   /* of `start` */
	char *path;
};

struct trace_stack {
	uint64_t depth;
	struct perf_branch_entry branches[TRACE_DEPTH];
};

struct trace {
	GArray *mappings; /* struct trace_mapping */
	GArray *stacks;	  /* struct trace_stack */
};

struct trace *trace_create(void);
void trace_destroy(struct trace *trace);
DEFINE_AUTO_PTR(trace)

struct trace *trace_read(const char *path);
void trace_write(const struct trace *trace, const char *path);

/* Adds the process's executable mappings that have a name. */
void trace_add_mappings(struct trace *trace, pid_t pid);

/* Likewise, from a copy of /proc/PID/maps. */
void trace_add_listed_mappings(struct trace *trace, const char *maps);

/* NULL if no mapping holds the address. */
const struct trace_mapping *trace_find_mapping(const struct trace *trace, uint64_t address);
