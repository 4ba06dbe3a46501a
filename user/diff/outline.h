/* What a binary tells of its source: functions, inlined or not, their lines and their calls. */
#pragma once

#include "binary/binary.h"

/*
 * Offsets from here on lie before the function's declaration, as line 0 does. They change whenever
 * the function moves within its file, and so say nothing about it.
 */
#define FIRST_NEGATIVE_OFFSET 0x8000

struct outline *outline_create(void);
void outline_destroy(struct outline *outline);
DEFINE_AUTO_PTR(outline)

/* Reads all of the debug info, with names as GCC or else LLVM looks them up. */
bool outline_add(struct outline *outline, const struct binary *binary, bool for_gcc,
		 unsigned int threads, GError **error);

/* Appends names that live as long as the outline. */
void outline_list_names(const struct outline *outline, GPtrArray *names);

/* NULL if no code is left of a function of this name. */
const struct outlined *outline_find(const struct outline *outline, const char *name);

/* Whether it has code of its own, rather than only inlined copies. */
bool outlined_has_body(const struct outlined *function);

bool outlined_has_line(const struct outlined *function, int line_offset);

/* These count direct calls, and inlined ones. */
bool outlined_calls(const struct outlined *caller, const struct outlined *callee);
bool outlined_calls_at(const struct outlined *caller, const struct outlined *callee,
		       int line_offset);
