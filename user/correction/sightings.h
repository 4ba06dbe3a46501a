/* What the walks saw of one binary: its edges at ELF virtual addresses, matched with its code. */
#pragma once

#include "arch/instruction.h"
#include "binary/binary.h"
#include "counts/weigh.h"

/* A taken branch. Either end may be EDGE_OUTSIDE. */
struct jump {
	uint64_t from;
	uint64_t to;
	uint64_t count;
	uint8_t kind;	   /* enum instruction_kind at `from`; a return for EDGE_OUTSIDE */
	uint8_t size;	   /* of that instruction */
	uint8_t call_size; /* of the call before `to`, if this returns from it; otherwise 0 */
};

/* An address at which runs start or end, with the count of all that do so up to and at it. */
struct run_bound {
	uint64_t elf_vaddr;
	uint64_t sum;
};

struct sightings {
	GArray *jumps;	/* struct jump, ordered by (from, to), each pair once */
	GArray *starts; /* these two hold struct run_bound, in order */
	GArray *ends;
	uint64_t total;	     /* of the edges' counts */
	double unit;	     /* the count that one walk adds in passing once */
	double misfit_share; /* of the counts: jumps that the code cannot make, and are left out */
};

struct sightings *sightings_create(const struct weighted_edges *weighed,
				   const struct binary *binary);
void sightings_destroy(struct sightings *sightings);
DEFINE_AUTO_PTR(sightings)

/* The count of the runs that include the instruction at this address. */
uint64_t sightings_runs_at(const struct sightings *sightings, uint64_t elf_vaddr);

/* Likewise, but only those that go on to the next instruction. */
uint64_t sightings_runs_past(const struct sightings *sightings, uint64_t elf_vaddr);
