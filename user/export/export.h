/* Counts and their binary to the bytes of a profile, in any format. */
#pragma once

#include "binary/debug_search.h"
#include "counts/counts.h"

enum format {
	FORMAT_AUTO, /* what the compiler that built the binary reads */
	FORMAT_LLVM,
	FORMAT_LLVM_TEXT,
	FORMAT_GCC,
	FORMAT_COUNTS,
	FORMAT_BOLT,
	FORMAT_PPROF,
};

/* Reads a --format value. Logs the valid ones if it is none of them. */
int format_parse(const char *name, enum format *format);
const char *format_name(enum format format);

/* Whether the format holds one binary's addresses, rather than source lines. */
bool format_holds_addresses(enum format format);

struct export_options {
	enum format format;
	unsigned int gcc_version;      /* GCC's major version; 0 follows the binary */
	unsigned int gcc_file_version; /* instead: the nearest GCC that reads this version; or 0 */
	bool symbol_list;	       /* for FORMAT_LLVM: also name the functions that never ran */
	bool skip_missing;	   /* among several binaries, leave out those without debug info */
	bool keep_raw;		   /* do not correct the bias of look-ahead */
	unsigned int threads;	   /* 0 is as 1. The result does not depend on it. */
	struct debug_search debug; /* for the caller's debug_search_run() */
};

struct exported {
	enum format format; /* never FORMAT_AUTO */
	bool is_text;
	const char *extension;	  /* such as "prof" or "afdo" */
	const char *compiler;	  /* such as "clang"; NULL if no compiler reads the format */
	char *caveat;		  /* if that compiler gains little; or NULL */
	const char *use_flag;	  /* such as "-fprofile-sample-use="; the file's path follows it */
	unsigned int gcc_version; /* of the GCC that it is for; or 0 */
	size_t functions;
	GBytes *bytes;
	GPtrArray *used; /* the sources' struct counts that went into it */
};

/*
 * `binary` has the build id of `counts`, and may be NULL for FORMAT_COUNTS. Logs why it fails, with
 * the remedy: -ENODATA if the binary has no debug info, -ENOMSG if the profile would be empty.
 */
int export_profile(const struct counts *counts, const struct binary *binary,
		   const struct export_options *options, struct exported **exported);
void exported_destroy(struct exported *exported);
DEFINE_AUTO_DESTROY(exported)

/* The releases of GCC that are known to apply our files. */
#define OLDEST_TESTED_GCC 11
#define NEWEST_TESTED_GCC 16

struct export_source {
	const struct counts *counts;
	const struct binary *binary;
};

/*
 * As export_profile(), but sums the profiles of `count` different binaries, function by function.
 * Each weighs as counts_balance() says. The defaults follow the first that is used. A format of
 * addresses takes only one.
 */
int export_profiles(const struct export_source *sources, size_t count,
		    const struct export_options *options, struct exported **exported);
