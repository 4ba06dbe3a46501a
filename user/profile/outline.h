/* What a binary tells of its source: its functions, inlined or not, and the shape of each. */
#pragma once

#include "profile/attribute.h"

/*
 * Offsets from here on lie before the function's declaration, as line 0 does. They change whenever
 * the function moves within its file, and so say nothing about it.
 */
#define FIRST_NEGATIVE_OFFSET 0x8000

/*
 * A mark is one thing that is known of a line: a column at which it has code, or a function that it
 * calls. Marks tell a statement from its neighbours, and optimization changes few of them.
 * Manifests hold these numbers.
 */
enum {
	MARK_NO_COLUMN = 0,
	MARK_GCC_COLUMN = 1 << 12, /* or'ed to it, since GCC and LLVM choose different columns */
	MARK_CALL = 1 << 13,	   /* alone, a call out of the binary; or plus a hash of the name */
	MARKS = 1 << 16,
};

/* That of a call of this function, or of a clone of it. */
uint16_t call_mark(const char *callee);

struct mark {
	uint16_t line_offset;
	uint16_t value;
};

struct outlined {
	GArray *marks;	      /* struct mark; ordered, and each once */
	unsigned int ordered; /* how many are, while it is being read */
	/* These are 0 unless the outline notes sources, and the debug info has them. */
	uint32_t declaration_line;
	uint64_t file_sum;
};

struct outline *outline_create(void);
void outline_destroy(struct outline *outline);
DEFINE_AUTO_PTR(outline)

/* From now on, reading a binary also notes where each function stands. That takes longer. */
void outline_note_sources(struct outline *outline);

/* Reads all of the debug info, with names as GCC or else LLVM looks them up. */
bool outline_add(struct outline *outline, const struct binary *binary, bool for_gcc,
		 unsigned int threads, GError **error);

/* Likewise, but only the functions in which a run of `flow` starts, and those inlined there. */
void outline_add_sampled(struct outline *outline, const struct program *program,
			 const struct flow *flow, bool for_gcc);

/* The little that a profile itself tells: which lines have code, and some of their calls. */
void outline_add_profile(struct outline *outline, const struct profile *profile);

/* From a build for another architecture: its own functions, and its lines of those they share. */
void outline_add_port(struct outline *outline, const struct outline *port);

/* From outlined_to_text(). What is not such a text adds nothing. */
void outline_add_text(struct outline *outline, const char *name, const char *text);

/* As in "0:0 2:6,b,9f3a": for each line its offset in decimal, and its marks in hex. Free it. */
char *outlined_to_text(const struct outlined *function);

/* Appends names that live as long as the outline. Some may repeat. */
void outline_list_names(const struct outline *outline, GPtrArray *names);

/* NULL if no code is left of a function of this name. */
const struct outlined *outline_find(const struct outline *outline, const char *name);

/* Likewise for a name from a profile, which may be that of a clone. */
const struct outlined *outline_find_profiled(const struct outline *outline, const char *name);

/* Whether any binary that outline_add() has read has pseudo-probes. */
bool outline_has_probes(const struct outline *outline);

/* Whether one of them gave probes to a function of this name, and whether with this checksum. */
bool outline_has_probed(const struct outline *outline, const char *name);
bool outline_has_checksum(const struct outline *outline, const char *name, uint64_t checksum);

/* False if the function that this mark of a call stands for is certainly gone. */
bool outline_may_have_callee(const struct outline *outline, uint16_t call);

/*
 * Whether both come from the same lines of the same text, whichever of those lines have code.
 * Without sums of their files, it goes by where they begin and end. Either may be NULL.
 */
bool outlined_share_source(const struct outlined *a, const struct outlined *b);

/* Either may be NULL, which is equal to nothing. */
bool outlined_equal(const struct outlined *a, const struct outlined *b);
