/*
 * libspgo: reads, merges and symbolizes the counts of spgo-bpf, and writes profiles.
 *
 * Build with `pkg-config --cflags --libs spgo`. docs/library.md is the manual.
 *
 * One thread at a time may use a handle; separate handles are independent. No function keeps a
 * string that it is given, and no pointer may be NULL unless that is stated. Later releases may add
 * functions, options and enumerators, and keep the numbers of these.
 */
#ifndef SPGO_H
#define SPGO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Options and inputs, and the counts and profile that are made of them. */
struct spgo;

/* An element of a list. It and its texts last until the visitor that was given it returns. */
struct spgo_item;

/* The first three are also the exit statuses of spgo-bpf. The handle stays usable after each. */
enum spgo_status {
	SPGO_OK = 0,
	SPGO_FAILED = 1,  /* the files did not allow it */
	SPGO_INVALID = 2, /* a wrong option, value or order of calls */
	SPGO_STOPPED = 3  /* a visitor ended the walk */
};

/* The release of the library that is loaded, such as "0.1.0". It is never freed. */
const char *spgo_version(void);

/* With the defaults of `spgo-bpf export`. Never NULL. */
struct spgo *spgo_create(void);

/* Accepts NULL. Not from within one of the handle's callbacks. */
void spgo_destroy(struct spgo *spgo);

/*
 * Cause and remedy, in one or more lines, if the handle's last call gave SPGO_FAILED or
 * SPGO_INVALID; otherwise "". It lasts until the handle's next call that returns a status.
 */
const char *spgo_error(const struct spgo *spgo);

enum spgo_level {
	SPGO_ERROR = 0,
	SPGO_WARNING = 1,
	SPGO_INFO = 2
};

/*
 * Gets one line of printable UTF-8, which lasts until it returns. It runs on the thread that called
 * the library, and must not use the handle.
 */
typedef void spgo_listener(enum spgo_level level, const char *message, void *context);

/* Without a listener, or with NULL, warnings and information are dropped. */
void spgo_listen(struct spgo *spgo, spgo_listener *listener, void *context);

/*
 * Takes a long option of `spgo-bpf export`, without the dashes: ("since", "7d"). `value` is NULL
 * for a flag. Repeating an option means what it does on the command line. Those that select or
 * weigh counts must come before spgo_open().
 */
enum spgo_status spgo_set(struct spgo *spgo, const char *option, const char *value);

/* A directory, a .spgo or perf.data file, or "-" for standard input. Before spgo_open(). */
enum spgo_status spgo_add_input(struct spgo *spgo, const char *path);

/* Adds the selected inputs to a directory, as `spgo-bpf merge`. It reads them anew each time. */
enum spgo_status spgo_merge(struct spgo *spgo, const char *directory);

/* Reads and sums the selected inputs, once. The functions below call it if need be. */
enum spgo_status spgo_open(struct spgo *spgo);

/* Finds the binaries and their debug info, and makes SPGO_FUNCTIONS, whatever the format. */
enum spgo_status spgo_symbolize(struct spgo *spgo);

/*
 * Makes the profile in the format that is set. The handle owns the bytes, which last until its
 * next spgo_set(), spgo_export() or spgo_write().
 */
enum spgo_status spgo_export(struct spgo *spgo, const void **bytes, size_t *size);

/*
 * Makes the profile and writes it with its manifest, as `spgo-bpf export -o PATH`. "-" is standard
 * output. So is NULL, which refuses to send a binary format to a terminal. It fails rather than
 * replace a file that is not a profile.
 */
enum spgo_status spgo_write(struct spgo *spgo, const char *path);

/* Beside each list: its parent, and the keys of its items. */
enum spgo_list {
	SPGO_BUILDS = 0,    /* NULL: PATH, BUILD_ID, SAMPLES */
	SPGO_SEGMENTS = 1,  /* a build: FILE_OFFSET, ELF_VADDR, SIZE */
	SPGO_EDGES = 2,	    /* a build: FROM, TO, NEXT, COUNT, MISPREDICTS */
	SPGO_FUNCTIONS = 3, /* NULL: NAME, TOTAL, COUNT of entries */
	SPGO_INLINED =
		4,	 /* a function or an inlined one: NAME, TOTAL, LINE_OFFSET, DISCRIMINATOR */
	SPGO_LINES = 5,	 /* likewise: LINE_OFFSET, DISCRIMINATOR, COUNT */
	SPGO_TARGETS = 6 /* a line: NAME, COUNT of calls */
};

/* Returns 0 to go on. It may read items and start other walks, but not change the handle. */
typedef int spgo_visitor(struct spgo *spgo, const struct spgo_item *item, void *context);

/* Visits each item of the list. SPGO_FUNCTIONS calls spgo_symbolize() if need be. */
enum spgo_status spgo_walk(struct spgo *spgo, const struct spgo_item *parent, enum spgo_list list,
			   spgo_visitor *visitor, void *context);

enum spgo_text_key {
	SPGO_NAME = 0, /* of a function, mangled */
	SPGO_PATH = 1, /* as it was recorded */
	SPGO_BUILD_ID = 2
};

/* NULL if the item has no such text. It comes from the target, and may hold any bytes. */
const char *spgo_text(const struct spgo_item *item, enum spgo_text_key key);

enum spgo_number_key {
	SPGO_COUNT = 0,
	SPGO_TOTAL = 1,	      /* executed bytes of code, with all that is inlined */
	SPGO_LINE_OFFSET = 2, /* from the declaration of the parent function, modulo 65536 */
	SPGO_DISCRIMINATOR = 3,
	SPGO_SAMPLES = 4,
	SPGO_FROM = 5, /* the file offset of a taken branch */
	SPGO_TO = 6,   /* of its target, or of a sampled instruction */
	SPGO_NEXT = 7, /* of the next taken branch */
	SPGO_MISPREDICTS = 8,
	SPGO_FILE_OFFSET = 9,
	SPGO_ELF_VADDR = 10,
	SPGO_SIZE = 11,
	/*
	 * Of a function or an inlined one, if the profile counts pseudo-probes. LINE_OFFSET is then
	 * the index of a probe, and TOTAL the sum of their counts.
	 */
	SPGO_CHECKSUM = 12
};

#define SPGO_OUTSIDE UINT64_MAX	   /* an end of an edge that is not in this build */
#define SPGO_NONE (UINT64_MAX - 1) /* the item has no such number */

uint64_t spgo_number(const struct spgo_item *item, enum spgo_number_key key);

#ifdef __cplusplus
}
#endif

#endif
