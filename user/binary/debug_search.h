/* Finding a binary's separate debug files. docs/debug-info.md lists the places. */
#pragma once

#include "base/listener.h"
#include "base/option.h"
#include "binary/binary.h"

/* Where else to look. Each holds paths, and may be NULL. */
struct debug_search {
	GPtrArray *files;
	GPtrArray *directories;
	GHashTable *copies; /* from an id to a list of further directories, for that id alone */
	GHashTable *module_lists; /* by directory, what binary/kernel_search.h has found there */
};

void debug_search_init(struct debug_search *search);
void debug_search_deinit(struct debug_search *search);

/* Appends to a GPtrArray * like `files`. */
option_setter parse_debug_file;

/* --debug-file and --debug-dir, for a struct debug_search. */
extern const struct option_row debug_search_options[];

/*
 * Fills in binary->debug and binary->supplement, as far as they are needed and found. Files that
 * are already there stay if they pass the check of build id or CRC. Finding nothing is no error
 * yet: debug_info_open() explains it.
 */
void debug_search_run(const struct debug_search *search, struct binary *binary,
		      const struct listener *listener);

/* Opens an absolute path in a target's root directory. Returns a descriptor or -errno. */
typedef int debug_opener(void *context, const char *path);

/*
 * As debug_search_run(), at the standard places of another root. It reads only headers, and
 * leaves a CRC for debug_search_run() to check.
 */
void debug_search_root(debug_opener *open_path, void *context, struct binary *binary);

/* Where, below a searched directory, the recorder keeps a debug file. The caller frees it. */
char *debug_search_copy_name(const char *id);
