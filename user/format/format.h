/* The formats that profiles are written in. Each is described beside its writer. */
#pragma once

#include "base/listener.h"
#include "base/option.h"
#include "counts/weigh.h"
#include "profile/profile.h"
#include "profile/stacks.h"

/* What a writer is given. */
enum format_material {
	MATERIAL_LINES,
	MATERIAL_STACKS,
	MATERIAL_ADDRESSES, /* of one binary */
	MATERIAL_GRAPHS,    /* GCC's, which only export/gcda.h takes. It has no writer here. */
};

/* A profile in the making. Only the members for the format's material are set. */
struct draft {
	const char *path; /* of the first binary, for messages */
	const struct listener *listener;
	struct compiler reader; /* that will read it; a writer may find out more */

	struct profile *profile; /* unscaled; the writer may change it */
	GPtrArray *stacks;	 /* struct stacks, one for each binary */
	const struct weighted_edges *edges;
	const struct binary *binary; /* with `edges`; may be NULL unless the format needs it */

	/* The writer fills in these. Equal material gives equal bytes. */
	GPtrArray *files; /* struct format_file; the first is the profile itself */
	size_t functions;
	char *caveat; /* a sentence without its full stop, or NULL */
};

struct format_file {
	const char *suffix; /* to append to the profile's path; "" for the first */
	GString *contents;
};

struct format {
	const char *name;
	enum format_material material;
	enum compiler_kind reader; /* for lines: whose names and locations it holds */
	const char *extensions[3]; /* that stand for it; NULL ends them */
	bool is_text;
	bool needs_branches;
	bool binary_is_optional;
	/* How a tool other than a compiler takes it: the path follows the flags. Or NULL. */
	const char *tool;
	const char *tool_flags;

	bool (*write)(struct draft *draft, GError **error);
	/* Whether a file that starts so has this format, whoever wrote it. */
	bool (*starts_like)(GBytes *start);
};

/* In the order of --help. ROW(name) stands for `const struct format format_name`. */
#define FORMATS(ROW) ROW(llvm) ROW(llvm_text) ROW(gcc) ROW(bolt) ROW(pprof) ROW(counts) ROW(gcda)

#define DECLARE_FORMAT(name) extern const struct format format_##name;
FORMATS(DECLARE_FORMAT)

/* Sets a const struct format *. "auto" gives NULL: what the binary's compiler reads. */
option_setter parse_format;

/* As in "llvm, gcc or pprof". It is never freed. */
const char *format_list(void);

/* The one that the end of a path stands for, or NULL. */
const struct format *format_of_path(const char *path);

/* Whether a file that starts so is in any of the formats. */
bool format_recognize(GBytes *start);

/* Refuses a source from which no profile of the format can be made. `format` may be NULL. */
bool format_check_source(const struct format *format, enum source source, GError **error);

static inline bool format_holds_addresses(const struct format *format)
{
	return format && format->material == MATERIAL_ADDRESSES;
}

/* For writers: an empty list for draft->files, and one more file in it, to append to. */
GPtrArray *format_files_create(void);
GString *draft_add_file(struct draft *draft, const char *suffix);

/* For formats of text: whether `pattern` matches after any byte-order mark, comments and blanks. */
bool text_starts_like(GBytes *start, const char *pattern);
