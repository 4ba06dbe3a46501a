/* GCC's AutoFDO file, as gcc/auto-profile.cc reads it. Each release accepts exactly one version. */
#include <string.h>

#include "format/gcc_layout.h"
#include "format/tables.h"
#include "format/writers.h"

struct writer {
	GString *out;
	enum file_version version;
	const struct name_table *names;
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

static void put_name(const struct writer *writer, const char *name)
{
	size_t size = strlen(name) + 1;
	size_t words = (size + 3) / 4;
	bool is_padded = writer->version == VERSION_PADDED_STRINGS;

	put_u32(writer, is_padded ? words : size);
	g_string_append_len(writer->out, name, (gssize)size);
	if (is_padded)
		g_string_append_len(writer->out, "\0\0\0", (gssize)(words * 4 - size));
	if (writer->version == VERSION_WITH_SUMMARY)
		put_u32(writer, UNKNOWN_FILE);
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
	if (writer->version == VERSION_WITH_SUMMARY)
		put_u32(writer, 0); /* source files */
	put_u32(writer, names->len + 1);
	put_name(writer, "");
	for (unsigned int i = 0; i < names->len; i++)
		put_name(writer, names->pdata[i]);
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

static void put_instance(const struct writer *writer, const struct instance *instance)
{
	put_u32(writer, name_index(writer, instance->name));
	put_u32(writer, g_tree_nnodes(instance->lines));
	put_u32(writer, g_tree_nnodes(instance->callees));
	tree_for_each(const struct line, line, instance->lines) {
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
	tree_for_each(const struct instance, callee, instance->callees) {
		put_location(writer, callee->call_site);
		put_instance(writer, callee);
	}
}

unsigned int gcc_file_version(unsigned int gcc_version)
{
	if (gcc_version <= 11)
		return VERSION_PADDED_STRINGS;
	return gcc_version <= 15 ? VERSION_PLAIN_STRINGS : VERSION_WITH_SUMMARY;
}

void write_gcc(const struct profile *profile, unsigned int gcc_version, GString *out)
{
	enum file_version version = gcc_file_version(gcc_version);
	auto_destroy(name_table) struct name_table *names =
		name_table_create(profile, has_call_targets(version));
	const struct writer writer = { out, version, names };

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
		put_instance(&writer, function);
	}

	put_tag(&writer, TAG_MODULES);
	put_u32(&writer, 0);
}
