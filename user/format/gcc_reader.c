/* Reads what gcc.c and create_gcov write. */

#include "format/gcc_layout.h"
#include "format/gcc_padding.h"
#include "format/readers.h"
#include "profile/gcc_fit.h"

#define SUMMARY_TOTALS 5
#define CUTOFF_BYTES 20

struct parser {
	struct reader *reader;
	struct profile *profile;
	struct name_list *names;
	bool has_summary;
	bool is_padded;
};

static void expect_tag(struct reader *reader, uint32_t tag)
{
	if (read_fixed(reader, 4) != tag)
		reader_fail(reader, "a section is not where it belongs");
	/* A length, which GCC ignores and writers get wrong. */
	if (tag != TAG_SUMMARY)
		read_fixed(reader, 4);
}

static void skip_summary(struct reader *reader)
{
	expect_tag(reader, TAG_SUMMARY);
	read_slice(reader, SUMMARY_TOTALS * sizeof(uint64_t));
	read_slice(reader, saturating_multiply(read_fixed(reader, 8), CUTOFF_BYTES));
}

static char *read_name(const struct parser *parser)
{
	uint64_t length = read_fixed(parser->reader, 4);
	struct reader text = read_slice(parser->reader, parser->is_padded ? length * 4 : length);

	if (text.left && text.next[text.left - 1])
		reader_fail(parser->reader, "a name has no end");
	if (text.left && *text.next == *LABEL_MARK)
		read_slice(&text, 1);
	return g_strndup((const char *)text.next, text.left);
}

static void read_names(const struct parser *parser)
{
	struct reader *reader = parser->reader;

	expect_tag(reader, TAG_NAMES);
	for (uint32_t files = parser->has_summary ? read_fixed(reader, 4) : 0;
	     files && !reader->flaw; files--)
		g_free(read_name(parser));
	for (uint32_t names = read_fixed(reader, 4); names && !reader->flaw; names--) {
		g_ptr_array_add(parser->names->names, read_name(parser));
		if (parser->has_summary)
			read_fixed(reader, 4); /* its source file */
	}
	expect_tag(reader, TAG_FUNCTIONS);
}

static struct location read_location(struct reader *reader)
{
	uint32_t packed = read_fixed(reader, 4);

	return (struct location){ packed >> 16, packed & 0xffff };
}

static uint64_t read_line(const struct parser *parser, struct instance *instance)
{
	struct reader *reader = parser->reader;
	struct location location = read_location(reader);
	uint32_t targets = read_fixed(reader, 4);
	uint64_t count = read_fixed(reader, 8);

	if (location.discriminator == PADDING_DISCRIMINATOR && !targets)
		return 0;

	struct line *line = profile_line(instance, location);

	add_count(&line->count, count);
	for (; targets && !reader->flaw; targets--) {
		read_fixed(reader, 4); /* the kind of histogram */

		const char *name = name_list_get(parser->names, read_fixed(reader, 8), reader);

		add_count(&profile_target(parser->profile, line, name)->count,
			  read_fixed(reader, 8));
	}
	return count;
}

/* The file has no totals, so the sum of the lines stands in. Returns what was added to it. */
static uint64_t read_body(const struct parser *parser, struct instance *instance, size_t depth)
{
	struct reader *reader = parser->reader;
	uint32_t lines = read_fixed(reader, 4);
	uint32_t callees = read_fixed(reader, 4);
	uint64_t total = 0;

	if (depth > MAX_INLINE_DEPTH)
		reader_fail(reader, FLAW_TOO_DEEP);
	for (; lines && !reader->flaw; lines--)
		add_count(&total, read_line(parser, instance));
	for (; callees && !reader->flaw; callees--) {
		struct location call_site = read_location(reader);
		const char *name = name_list_get(parser->names, read_fixed(reader, 4), reader);
		struct instance *callee =
			profile_callee(parser->profile, instance, call_site, name);

		add_count(&total, read_body(parser, callee, depth + 1));
	}
	add_count(&instance->total, total);
	return total;
}

static void read_functions(const struct parser *parser)
{
	struct reader *reader = parser->reader;

	for (uint32_t functions = read_fixed(reader, 4); functions && !reader->flaw; functions--) {
		uint64_t head = read_fixed(reader, 8);

		if (parser->has_summary)
			read_fixed(reader, 8); /* when it first ran */

		struct instance *function = profile_function(
			parser->profile,
			name_list_get(parser->names, read_fixed(reader, 4), reader));

		add_count(&function->head, head);
		read_body(parser, function, 0);
		if (g_str_has_suffix(function->name, GCC_COPY_SUFFIX))
			g_tree_remove(parser->profile->functions, function);
	}
	expect_tag(reader, TAG_MODULES);
	read_fixed(reader, 4);
}

/* Instrumented programs write the same magic, followed by a checksum or other tags. */
static bool is_sample_profile(struct reader after_header)
{
	uint32_t tag = read_fixed(&after_header, 4);

	return after_header.flaw || tag == TAG_NAMES || tag == TAG_SUMMARY;
}

bool read_gcc(struct reader *reader, struct profile_file *file, GError **error)
{
	read_fixed(reader, 4);

	uint32_t version = read_fixed(reader, 4);
	g_autoptr(GPtrArray) names = owning_list_create();
	struct parser parser = { reader, file->profile, &(struct name_list){ names },
				 version == VERSION_WITH_SUMMARY,
				 version == VERSION_PADDED_STRINGS || version == VERSION_GOOGLE };

	read_fixed(reader, 4);
	if (version > VERSION_WITH_SUMMARY && !is_sample_profile(*reader))
		return fail_with(error, "is a .gcda file from an instrumented build, for "
					"-fprofile-use rather than -fauto-profile; " REMEDY_EXPORT);
	if (!reader->flaw && version != VERSION_GOOGLE &&
	    (!version || version > VERSION_WITH_SUMMARY))
		return fail_with(error,
				 "is a GCC profile of version %u, but only 1 to %d are "
				 "known; " REMEDY_EXPORT,
				 version, VERSION_WITH_SUMMARY);
	if (parser.has_summary)
		skip_summary(reader);

	struct reader at_names = *reader;

	read_names(&parser);
	/* create_gcov 0.19 writes any version that it is told to, but always pads. */
	if (reader->flaw && version == VERSION_PLAIN_STRINGS) {
		*reader = at_names;
		g_ptr_array_set_size(names, 0);
		parser.is_padded = file->has_misencoded_names = true;
		read_names(&parser);
	}
	read_functions(&parser);
	file->format = &format_gcc;
	file->gcc_file_version = version;
	return check_flaw(reader, "GCC", error);
}
