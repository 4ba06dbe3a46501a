/*
 * The executable mappings of one process image, over time.
 *
 * Counts carry no time of their own, only the window between two drains. So a mapping that is
 * replaced is remembered for a while, and an address that meant two things within a window
 * resolves to neither. Times are the kernel's CLOCK_MONOTONIC.
 */
#pragma once

#include "process/mapped_file.h"
#include <table.h>

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_GENERATED,  /* anonymous, or any file that is not ELF */
	MAPPING_VDSO,	    /* and the kernel's other pages of user code */
	MAPPING_UNREADABLE, /* a file that could not be opened */
	MAPPING_AMBIGUOUS,  /* more than one thing within the window */
	MAPPING_UNKNOWN,    /* nothing was reported here */
	MAPPING_EXCLUDED,   /* a file that the user does not want counted */
	MAPPING_MOVED_TEXT, /* huge pages that have taken the place of a file's code */
};

struct mapping {
	uint64_t start;
	uint64_t end;
	enum mapping_kind kind;
	struct mapped_file *file; /* for MAPPING_FILE */
	uint64_t bias;		  /* address - file offset */
	uint64_t mapped_ns;	  /* at the earliest */
	uint64_t replaced_ns;	  /* at the latest */
};

struct time_window {
	uint64_t first_ns;
	uint64_t last_ns;
};

struct space {
	uint64_t born_ns;
	uint64_t read_ns; /* when it was read from /proc; 0 if reports built it */
	bool is_ours;	  /* the recorder's or its helpers', whose mappings are not kept */
	GArray *current;  /* struct mapping, ordered and disjoint */
	GArray *replaced; /* struct mapping */
	size_t expiring;  /* how many of `replaced`, from its start, the next sweep forgets */
};

/* Starts with the current mappings of `parent`, which may be NULL. */
struct space *space_create(const struct space *parent, uint64_t born_ns);
void space_destroy(struct space *space);
DEFINE_AUTO_DESTROY(space)

/*
 * Adds a mapping, which appeared between its mapped_ns and `latest_ns`. Returns true if counts
 * would be lost by waiting with a drain: it replaces something else, or lies within a range that
 * space_generated_ranges() gave.
 */
bool space_map(struct space *space, const struct mapping *mapping, uint64_t latest_ns);

/* Forgets every mapping. */
void space_clear(struct space *space);

/* Whether these addresses all hold one file's code now, moved or not. */
bool space_has_text_over(const struct space *space, uint64_t start, uint64_t end);

/* Never NULL. Valid until the space changes. */
const struct mapping *space_find(const struct space *space, uint64_t address,
				 const struct time_window *window);

/* The largest stretches that hold generated code and no other, for struct image. */
void space_generated_ranges(const struct space *space,
			    struct address_range ranges[IMAGE_GENERATED_RANGES]);

/* What was replaced before a flip is of no use after its drain: mark, flip, drain, sweep. */
void space_mark(struct space *space);
void space_sweep(struct space *space);

/*
 * For a caller that knows the time of each sample, and adds mappings in order of time. Nothing is
 * then ambiguous, and what was replaced is remembered until space_forget().
 */
bool space_map_at(struct space *space, const struct mapping *mapping, uint64_t time_ns);

/* NULL if nothing was mapped there. Valid until the space changes. */
const struct mapping *space_find_at(const struct space *space, uint64_t address, uint64_t time_ns);

/* Forgets what had been replaced by that time. */
void space_forget(struct space *space, uint64_t time_ns);
