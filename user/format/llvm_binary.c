/* LLVM's extensible binary sample profile, as llvm/ProfileData/SampleProfReader.h describes it. */
#include <string.h>

#include "base/reader.h"
#include "format/llvm_layout.h"
#include "format/profile_file.h"
#include "format/tables.h"

struct section {
	enum section_type type;
	uint64_t flags;
	const GString *content;
};

/* ULEB128 */
static void put_number(GString *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		g_string_append_c(out, (char)(value | 0x80));
	g_string_append_c(out, (char)value);
}

static void put_u64(GString *out, uint64_t value)
{
	value = GUINT64_TO_LE(value);
	g_string_append_len(out, (const char *)&value, sizeof(value));
}

static void put_summary(GString *out, const struct profile *profile)
{
	struct summary summary = summary_compute(profile);

	put_number(out, summary.sum);
	put_number(out, summary.largest_count);
	put_number(out, summary.largest_head);
	put_number(out, summary.lines);
	put_number(out, summary.functions);
	put_number(out, SUMMARY_CUTOFFS);
	for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
		put_number(out, summary.cutoffs[i].millionths);
		put_number(out, summary.cutoffs[i].min_count);
		put_number(out, summary.cutoffs[i].lines);
	}
}

/* Returns the section's flags. */
static uint64_t put_names(GString *out, const struct name_table *table)
{
	uint64_t flags = 0;

	put_number(out, table->names->len);
	ptr_array_for_each(const char, name, table->names) {
		g_string_append_len(out, name, (gssize)strlen(name) + 1);
		if (strstr(name, UNIQUE_SUFFIX))
			flags = NAMES_HAVE_UNIQUE_SUFFIXES;
	}
	return flags;
}

static void put_location(GString *out, struct location location)
{
	put_number(out, location.line_offset);
	put_number(out, location.discriminator);
}

static void put_instance(GString *out, const struct name_table *names,
			 const struct instance *instance)
{
	put_number(out, name_table_index(names, instance->name));
	put_number(out, instance->total);
	put_number(out, g_tree_nnodes(instance->lines));
	tree_for_each(const struct line, line, instance->lines) {
		put_location(out, line->location);
		put_number(out, line->count);
		put_number(out, line->targets ? g_tree_nnodes(line->targets) : 0);
		tree_for_each(const struct call_target, target, line->targets) {
			put_number(out, name_table_index(names, target->name));
			put_number(out, target->count);
		}
	}
	put_number(out, g_tree_nnodes(instance->callees));
	tree_for_each(const struct instance, callee, instance->callees) {
		put_location(out, callee->call_site);
		put_instance(out, names, callee);
	}
}

static void put_checksums(GString *out, const struct name_table *names,
			  const struct instance *instance)
{
	put_number(out, name_table_index(names, instance->name));
	put_number(out, instance->checksum);
	put_number(out, g_tree_nnodes(instance->callees));
	tree_for_each(const struct instance, callee, instance->callees) {
		put_location(out, callee->call_site);
		put_checksums(out, names, callee);
	}
}

static void put_file(GString *out, const struct section *sections, size_t count)
{
	put_number(out, LLVM_MAGIC(LAYOUT_EXTENSIBLE));
	put_number(out, LLVM_VERSION);
	put_u64(out, count);

	uint64_t file_offset = out->len + count * 4 * sizeof(uint64_t);

	for (size_t i = 0; i < count; i++) {
		put_u64(out, sections[i].type);
		put_u64(out, sections[i].flags);
		put_u64(out, file_offset);
		put_u64(out, sections[i].content->len);
		file_offset += sections[i].content->len;
	}
	for (size_t i = 0; i < count; i++)
		g_string_append_len(out, sections[i].content->str,
				    (gssize)sections[i].content->len);
}

void encode_llvm_binary(const struct profile *profile, GString *out)
{
	auto_ptr(name_table) table = name_table_create(profile, true);
	g_autoptr(GString) summary = g_string_new(NULL);
	g_autoptr(GString) names = g_string_new(NULL);
	g_autoptr(GString) offsets = g_string_new(NULL);
	g_autoptr(GString) functions = g_string_new(NULL);
	g_autoptr(GString) symbols = g_string_new(NULL);
	g_autoptr(GString) checksums = g_string_new(NULL);
	uint64_t name_flags = put_names(names, table);

	put_summary(summary, profile);
	put_number(offsets, g_tree_nnodes(profile->functions));
	tree_for_each(const struct instance, function, profile->functions) {
		put_number(offsets, name_table_index(table, function->name));
		put_number(offsets, functions->len);
		put_number(functions, function->head);
		put_instance(functions, table, function);
		if (profile->has_probes)
			put_checksums(checksums, table, function);
	}
	tree_for_each(const char, name, profile->symbol_list)
		g_string_append_len(symbols, name, (gssize)strlen(name) + 1);

	/* Clang silently applies nothing unless the offsets come before the functions. */
	struct section sections[6] = {
		{ SECTION_SUMMARY, profile->flow_sensitive ? SUMMARY_IS_FLOW_SENSITIVE : 0,
		  summary },
		{ SECTION_NAMES, name_flags, names },
		{ SECTION_FUNCTION_OFFSETS, 0, offsets },
		{ SECTION_FUNCTIONS, 0, functions },
	};
	size_t count = 4;

	if (symbols->len)
		sections[count++] = (struct section){ SECTION_SYMBOL_LIST, 0, symbols };
	if (profile->has_probes)
		sections[count++] = (struct section){ SECTION_FUNCTION_METADATA,
						      METADATA_HAS_PROBES, checksums };
	put_file(out, sections, count);
}

static bool write_llvm(struct draft *draft, GError **error)
{
	profile_scale(draft->profile);
	encode_llvm_binary(draft->profile, draft_add_file(draft, ""));
	return true;
}

static bool starts_like(GBytes *start)
{
	struct reader reader = reader_of(start);

	return read_number(&reader) >> 8 == LLVM_MAGIC(0) >> 8;
}

const struct format format_llvm = {
	.name = "llvm",
	.reader = COMPILER_CLANG,
	.extensions = { "prof" },
	.write = write_llvm,
	.starts_like = starts_like,
};
