/* GCC's AutoFDO file, as gcc/auto-profile.cc reads it. Each release accepts exactly one version. */
#include <string.h>

#include "base/reader.h"
#include "format/gcc_layout.h"
#include "format/gcc_padding.h"
#include "format/gcc_releases.h"
#include "format/profile_file.h"
#include "format/tables.h"
#include "profile/gcc_fit.h"

/* Of the counts. Less that is left out goes unmentioned. */
#define NOTABLE_PERCENT 5

struct writer {
	GString *out;
	enum file_version version;
	const struct name_table *names;
	GHashTable *spellings;
	bool pads_lines;
};

static void put_u32(const struct writer *writer, uint32_t value)
{
	value = GUINT32_TO_LE(value);
	g_string_append_len(writer->out, (const char *)&value, sizeof(value));
}

static void put_u64(const struct writer *writer, uint64_t value)
{
	put_u32(writer, (uint32_t)value);
	put_u32(writer, (uint32_t)(value >> 32));
}

/* GCC ignores the length that follows a tag. */
static void put_tag(const struct writer *writer, uint32_t tag)
{
	put_u32(writer, tag);
	put_u32(writer, 0);
}

static void put_string(const struct writer *writer, const char *name)
{
	size_t size = strlen(name) + 1;
	size_t words = (size + 3) / 4;
	bool is_padded = writer->version == VERSION_PADDED_STRINGS;

	put_u32(writer, is_padded ? words : size);
	g_string_append_len(writer->out, name, (gssize)size);
	if (is_padded)
		g_string_append_len(writer->out, "\0\0\0", (gssize)(words * 4 - size));
}

static struct gcc_spelling spelling_of(const struct writer *writer, const char *name)
{
	const struct gcc_spelling *spelling = g_hash_table_lookup(writer->spellings, name);

	return spelling ? *spelling : (struct gcc_spelling){ 0 };
}

/* Returns a table from each file's name to its index. */
static GHashTable *put_files(const struct writer *writer)
{
	GHashTable *indexes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	ptr_array_for_each(const char, name, writer->names->names) {
		char *file = (char *)spelling_of(writer, name).file;

		if (!file || g_hash_table_contains(indexes, file))
			continue;
		g_hash_table_insert(indexes, file, GUINT_TO_POINTER(files->len));
		g_ptr_array_add(files, file);
	}
	put_u32(writer, files->len);
	ptr_array_for_each(const char, file, files)
		put_string(writer, file);
	return indexes;
}

/* `files` is NULL in the versions that have none. */
static void put_name(const struct writer *writer, const char *name, GHashTable *files)
{
	struct gcc_spelling spelling = spelling_of(writer, name);
	g_autofree char *marked =
		spelling.is_label && !files ? g_strconcat(LABEL_MARK, name, NULL) : NULL;

	put_string(writer, marked ?: name);
	if (files)
		put_u32(writer,
			spelling.file ? GPOINTER_TO_UINT(g_hash_table_lookup(files, spelling.file))
				      : UNKNOWN_FILE);
}

/* GCC never matches name 0, so an empty one stands there. */
static uint32_t name_index(const struct writer *writer, const char *name)
{
	return name_table_index(writer->names, name) + 1;
}

static void put_names(const struct writer *writer)
{
	const GPtrArray *names = writer->names->names;

	put_tag(writer, TAG_NAMES);

	g_autoptr(GHashTable) files =
		writer->version == VERSION_WITH_SUMMARY ? put_files(writer) : NULL;

	put_u32(writer, names->len + 1);
	put_name(writer, "", files);
	for (unsigned int i = 0; i < names->len; i++)
		put_name(writer, names->pdata[i], files);
}

static void put_summary(const struct writer *writer, const struct profile *profile)
{
	struct summary summary = summary_compute(profile);

	put_u32(writer, TAG_SUMMARY); /* the one tag without a length */
	put_u64(writer, summary.sum);
	put_u64(writer, summary.largest_count);
	put_u64(writer, summary.largest_head);
	put_u64(writer, summary.lines);
	put_u64(writer, summary.functions);
	put_u64(writer, SUMMARY_CUTOFFS);
	for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
		put_u32(writer, summary.cutoffs[i].millionths);
		put_u64(writer, summary.cutoffs[i].min_count);
		put_u64(writer, summary.cutoffs[i].lines);
	}
}

static void put_location(const struct writer *writer, struct location location)
{
	put_u32(writer, (uint32_t)location.line_offset << 16 | (location.discriminator & 0xffff));
}

/* GCC 11 promotes no indirect call, and crashes on one whose count is large. */
static bool has_call_targets(enum file_version version)
{
	return version != VERSION_PADDED_STRINGS;
}

static void put_line(const struct writer *writer, const struct line *line)
{
	GTree *targets = has_call_targets(writer->version) ? line->targets : NULL;

	put_location(writer, line->location);
	put_u32(writer, targets ? g_tree_nnodes(targets) : 0);
	put_u64(writer, line->count);
	tree_for_each(const struct call_target, target, targets) {
		put_u32(writer, HISTOGRAM_INDIRECT_CALL);
		put_u64(writer, name_index(writer, target->name));
		put_u64(writer, target->count);
	}
}

static void put_instance(const struct writer *writer, const struct instance *instance,
			 bool is_inlined)
{
	g_autoptr(GArray) padding =
		writer->pads_lines ? gcc_padding(instance, is_inlined) : array_create(struct line);

	put_u32(writer, name_index(writer, instance->name));
	put_u32(writer, g_tree_nnodes(instance->lines) + padding->len);
	put_u32(writer, g_tree_nnodes(instance->callees));
	tree_for_each(const struct line, line, instance->lines)
		put_line(writer, line);
	array_for_each(const struct line, line, padding)
		put_line(writer, line);
	tree_for_each(const struct instance, callee, instance->callees) {
		put_location(writer, callee->call_site);
		put_instance(writer, callee, true);
	}
}

void encode_gcc(const struct profile *profile, unsigned int gcc_version, GString *out)
{
	enum file_version version = gcc_file_version(gcc_version);
	auto_ptr(name_table) names = name_table_create(profile, has_call_targets(version));
	const struct writer writer = { out, version, names, profile->gcc_spellings,
				       gcc_version < FIRST_GCC_WITH_LINE_DISCRIMINATORS };

	put_u32(&writer, GCC_MAGIC);
	put_u32(&writer, writer.version);
	put_u32(&writer, 0);
	if (writer.version == VERSION_WITH_SUMMARY)
		put_summary(&writer, profile);
	put_names(&writer);

	put_tag(&writer, TAG_FUNCTIONS);
	put_u32(&writer, g_tree_nnodes(profile->functions));
	tree_for_each(const struct instance, function, profile->functions) {
		put_u64(&writer, function->head);
		if (writer.version == VERSION_WITH_SUMMARY)
			put_u64(&writer, 0); /* when it first ran */
		put_instance(&writer, function, false);
	}

	put_tag(&writer, TAG_MODULES);
	put_u32(&writer, 0);
}

/* After all binaries are summed, or a function would keep only the counts of some. */
static bool remove_what_misleads(struct draft *draft, GError **error)
{
	double percent = 100 * gcc_remove_blurred_functions(draft->profile);

	if (!profile_has_counts(draft->profile))
		return fail_as(error, FAILURE_UNSUPPORTED,
			       "the profile of %s would be empty: GCC %u cannot tell apart the "
			       "branches within a line, and would misread every function that "
			       "ran. Give the counts to `spgo-bpf build --profile`, or build with "
			       "GCC 16 or clang.",
			       draft->path, draft->reader.major);
	if (percent >= NOTABLE_PERCENT)
		draft->caveat = g_strdup_printf("Functions with %.0f%% of the counts are left out, "
						"since GCC %u would misread their branches",
						percent, draft->reader.major);
	return true;
}

static bool write_gcc(struct draft *draft, GError **error)
{
	unsigned int version = draft->reader.major;

	if (!version)
		return fail_with(error,
				 "GCC did not build %s, so the GCC version that is to read the "
				 "profile is unknown. Name it: spgo-bpf export --gcc-version N.",
				 draft->path);
	if (version < OLDEST_TESTED_GCC || version > NEWEST_TESTED_GCC)
		tell_warning(draft->listener,
			     "only GCC %u to %u are known to read these profiles. GCC %u gets the "
			     "format of the nearest one.",
			     OLDEST_TESTED_GCC, NEWEST_TESTED_GCC, version);
	if (gcc_needs_fitting(draft->reader) && !remove_what_misleads(draft, error))
		return false;
	if (!gcc_needs_fitting(draft->reader))
		gcc_copy_inlined_structors(draft->profile, draft->reader);
	if (version >= FIRST_GCC_WITH_WHOLE_NAMES)
		gcc_clear_heads_of_regions(draft->profile);
	gcc_spell_out_cold_lines(draft->profile);
	profile_scale(draft->profile);
	encode_gcc(draft->profile, version, draft_add_file(draft, ""));
	return true;
}

static bool starts_like(GBytes *start)
{
	struct reader reader = reader_of(start);

	return read_fixed(&reader, 4) == GCC_MAGIC;
}

const struct format format_gcc = {
	.name = "gcc",
	.reader = COMPILER_GCC,
	.extensions = { "afdo" },
	.write = write_gcc,
	.starts_like = starts_like,
};
