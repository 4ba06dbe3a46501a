#include "report/source_check.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "dwarf/checksums.h"
#include "report/names.h"

#define REMEDY \
	"Name the directory of the compiled version with --source-dir, or build and record again."
#define HIDDEN "The source is not shown: the file "
#define DOUBT "The counts may be beside the wrong text: "
/* Blanks, and at most a comment. */
#define NO_CODE "^\\s*(//.*|/\\*((?!\\*/).)*(\\*/\\s*)?)?$"

struct provenance {
	GHashTable *checksums;
	int64_t built_unix_ns; /* or later, if its files are copies */
};

static int64_t modified_unix_ns(int fd)
{
	struct stat status;

	return fd < 0 || fstat(fd, &status) ? INT64_MAX : (int64_t)timespec_ns(status.st_mtim);
}

struct provenance *provenance_read(const struct binary *binary, const struct analysis *analysis)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	struct provenance *provenance = g_new(struct provenance, 1);

	ptr_array_for_each(const struct routine, routine, analysis->routines) {
		ptr_array_for_each(const struct routine_line, line, routine->lines)
			g_hash_table_add(names, basename(line->file ?: ""));
	}
	provenance->checksums = dwarf_checksums_read(binary, names);
	provenance->built_unix_ns =
		MIN(modified_unix_ns(binary->fd), modified_unix_ns(binary->debug.fd));
	return provenance;
}

void provenance_destroy(struct provenance *provenance)
{
	if (!provenance)
		return;
	g_hash_table_unref(provenance->checksums);
	g_free(provenance);
}

static struct source_finding check_sums(GPtrArray *sums, const struct source_text *text)
{
	if (!g_ptr_array_find_with_equal_func(sums, text->md5, g_str_equal, NULL) &&
	    !g_ptr_array_find_with_equal_func(sums, text->plain_md5, g_str_equal, NULL))
		return (struct source_finding){ SOURCE_IS_CHANGED, HIDDEN
						"has changed since it was compiled. " REMEDY };
	if (sums->len > 1)
		return (struct source_finding){
			SOURCE_IS_DOUBTFUL,
			DOUBT "part of the binary was compiled from another version of this file. "
			      "Build all of it again, and record again."
		};
	return (struct source_finding){ SOURCE_IS_SAME };
}

static bool has_code_on_empty_line(const struct source_text *text,
				   const struct routine_line *const *lines, size_t count)
{
	g_autoptr(GRegex) no_code = g_regex_new(NO_CODE, G_REGEX_RAW, 0, NULL);

	for (size_t i = 0; i < count; i++) {
		if (g_regex_match(no_code, text->lines->pdata[lines[i]->line - 1], 0, NULL))
			return true;
	}
	return false;
}

/* Operators, lambdas and clones are not spelled in the source as they are named. */
static bool lacks_declaration(const struct source_text *text, const struct routine *routine)
{
	g_autofree char *name = name_for_people(routine->symbol);
	g_autofree char *shortened = name_shortened(name);
	const char *colon = strrchr(shortened, ':'), *own = colon ? colon + 1 : shortened;

	return routine->line && routine->line <= text->lines->len && !strstr(name, "operator") &&
	       g_regex_match_simple("^[A-Za-z]\\w*$", own, G_REGEX_RAW, 0) &&
	       !strstr(text->lines->pdata[routine->line - 1], own);
}

struct source_finding source_check(const struct provenance *provenance,
				   const struct source_text *text, const struct routine *routine,
				   const struct routine_line *const *lines, size_t count)
{
	GPtrArray *sums = g_hash_table_lookup(provenance->checksums, lines[0]->file);

	if (sums)
		return check_sums(sums, text);
	if (lines[count - 1]->line > text->lines->len)
		return (struct source_finding){
			SOURCE_IS_CHANGED,
			HIDDEN "is shorter than the one that was compiled. " REMEDY
		};

	/* Either sign alone can be innocent: a checkout renews files, and generators shift lines.
	 */
	bool is_newer = text->modified_unix_ns > provenance->built_unix_ns;
	bool misfits = has_code_on_empty_line(text, lines, count);

	if (is_newer &&
	    (misfits || (lines[0]->file == routine->file && lacks_declaration(text, routine))))
		return (struct source_finding){
			SOURCE_IS_CHANGED, HIDDEN
			"is newer than the binary, and its lines do not fit the code. " REMEDY
		};
	if (is_newer)
		return (struct source_finding){
			SOURCE_IS_DOUBTFUL,
			DOUBT "the file is newer than the binary. If you have edited it, name the "
			      "compiled version with --source-dir."
		};
	if (misfits)
		return (struct source_finding){
			SOURCE_IS_DOUBTFUL,
			DOUBT "some lines that have code are empty in this file. " REMEDY
		};
	return (struct source_finding){ SOURCE_IS_UNCHECKED };
}

const char *source_state_name(enum source_state state)
{
	static const char *const names[] = {
		[SOURCE_IS_SAME] = "same",
		[SOURCE_IS_UNCHECKED] = "unchecked",
		[SOURCE_IS_DOUBTFUL] = "doubtful",
		[SOURCE_IS_CHANGED] = "changed",
	};

	return names[state];
}
