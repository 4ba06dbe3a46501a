/* Reads what llvm_binary.c, llvm-profdata and llvm-profgen write. */
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "format/llvm_layout.h"
#include "format/readers.h"

#define SUMMARY_TOTALS 5
#define NUMBERS_PER_CUTOFF 3
#define DEFLATE_MAX_RATIO 1032

struct parser {
	struct profile_file *file;
	struct name_list *names;
	uint64_t section_bytes; /* sections may overlap or be compressed, so their sum is bounded */
	const char *refusal;	/* of a sound file that cannot be used */
};

static const char *read_c_string(struct reader *reader)
{
	size_t length = strnlen((const char *)reader->next, reader->left);

	return (const char *)read_slice(reader, length + 1).next;
}

static void skip_summary(struct reader *reader)
{
	for (int i = 0; i < SUMMARY_TOTALS; i++)
		read_number(reader);
	for (uint64_t left = saturating_multiply(read_number(reader), NUMBERS_PER_CUTOFF);
	     left && !reader->flaw; left--)
		read_number(reader);
}

static char *read_name(struct reader *reader, uint64_t flags)
{
	if (!(flags & NAMES_ARE_HASHED))
		return g_strdup(read_c_string(reader));
	return g_strdup_printf("%" PRIu64, flags & NAMES_HAVE_FIXED_LENGTH ? read_fixed(reader, 8)
									   : read_number(reader));
}

static void read_names(struct parser *parser, struct reader *reader, uint64_t flags)
{
	parser->file->has_hashed_names |= !!(flags & NAMES_ARE_HASHED);
	parser->file->profile->has_unique_names |= !!(flags & NAMES_ARE_HASHED);
	g_ptr_array_set_size(parser->names->names, 0);
	for (uint64_t names = read_number(reader); names && !reader->flaw; names--)
		g_ptr_array_add(parser->names->names, read_name(reader, flags));
}

static const char *read_name_index(struct parser *parser, struct reader *reader)
{
	return name_list_get(parser->names, read_number(reader), reader);
}

static struct location read_location(struct reader *reader)
{
	struct location location;

	location.line_offset = read_number_up_to(reader, UINT16_MAX, "a line offset is too large");
	location.discriminator =
		read_number_up_to(reader, UINT32_MAX, "a discriminator is too large");
	return location;
}

static void read_line(struct parser *parser, struct reader *reader, struct instance *instance)
{
	struct line *line = profile_line(instance, read_location(reader));

	add_count(&line->count, read_number(reader));
	for (uint64_t targets = read_number(reader); targets && !reader->flaw; targets--) {
		struct call_target *target = profile_target(parser->file->profile, line,
							    read_name_index(parser, reader));

		add_count(&target->count, read_number(reader));
	}
}

static void read_body(struct parser *parser, struct reader *reader, struct instance *instance,
		      size_t depth)
{
	if (depth > MAX_INLINE_DEPTH)
		reader_fail(reader, FLAW_TOO_DEEP);
	add_count(&instance->total, read_number(reader));
	for (uint64_t lines = read_number(reader); lines && !reader->flaw; lines--)
		read_line(parser, reader, instance);
	for (uint64_t callees = read_number(reader); callees && !reader->flaw; callees--) {
		struct location call_site = read_location(reader);
		struct instance *callee = profile_callee(parser->file->profile, instance, call_site,
							 read_name_index(parser, reader));

		read_body(parser, reader, callee, depth + 1);
	}
}

static void read_functions(struct parser *parser, struct reader *reader)
{
	while (reader->left) {
		uint64_t head = read_number(reader);
		struct instance *function =
			profile_function(parser->file->profile, read_name_index(parser, reader));

		add_count(&function->head, head);
		read_body(parser, reader, function, 0);
	}
}

/* `siblings` is NULL under a function that the profile lacks. */
static void read_checksums(struct parser *parser, struct reader *reader, uint64_t flags,
			   GTree *siblings, size_t depth)
{
	struct instance key = { depth ? read_location(reader) : (struct location){ 0 } };

	key.name = read_name_index(parser, reader);

	struct instance *instance = siblings ? g_tree_lookup(siblings, &key) : NULL;
	uint64_t checksum = read_number(reader);

	if (depth > MAX_INLINE_DEPTH)
		reader_fail(reader, FLAW_TOO_DEEP);
	if (instance)
		instance->checksum = checksum;
	if (flags & METADATA_HAS_ATTRIBUTES)
		read_number(reader);
	for (uint64_t callees = read_number(reader); callees && !reader->flaw; callees--)
		read_checksums(parser, reader, flags, instance ? instance->callees : NULL,
			       depth + 1);
}

static void count_bytes(struct parser *parser, struct reader *section, uint64_t size)
{
	add_count(&parser->section_bytes, size);
	if (parser->section_bytes > PROFILE_FILE_MAX_BYTES)
		reader_fail(section, "its sections add up to more than 1 GiB");
}

/* Makes `section` read the result, which the caller frees. */
static uint8_t *expand(struct parser *parser, struct reader *section)
{
	uLongf size = read_number(section);
	struct reader packed = read_slice(section, read_number(section));

	count_bytes(parser, section, size);
	if (size / DEFLATE_MAX_RATIO > packed.left)
		reader_fail(section, "a compressed section claims an impossible size");
	if (section->flaw)
		return NULL;

	uint8_t *bytes = g_malloc(size + 1);

	if (uncompress(bytes, &size, packed.next, packed.left) == Z_OK)
		*section = (struct reader){ bytes, size };
	else
		reader_fail(section, "a compressed section cannot be expanded");
	return bytes;
}

static void read_section(struct parser *parser, struct reader *section, uint64_t type,
			 uint64_t flags)
{
	struct profile *profile = parser->file->profile;

	count_bytes(parser, section, section->left);

	g_autofree uint8_t *expanded =
		flags & SECTION_IS_COMPRESSED && section->left ? expand(parser, section) : NULL;

	if (type == SECTION_SUMMARY) {
		profile->flow_sensitive = flags & SUMMARY_IS_FLOW_SENSITIVE;
		if (flags & SUMMARY_HAS_CONTEXTS)
			parser->refusal = PROBLEM_CONTEXTS;
	} else if (type == SECTION_FUNCTION_METADATA && flags & METADATA_HAS_PROBES) {
		profile->has_probes = true;
		while (section->left)
			read_checksums(parser, section, flags, profile->functions, 0);
	} else if (type == SECTION_NAMES && section->left) {
		read_names(parser, section, flags);
	} else if (type == SECTION_FUNCTIONS) {
		read_functions(parser, section);
	} else if (type == SECTION_SYMBOL_LIST) {
		while (section->left)
			profile_list_symbol(profile, read_c_string(section));
	}
}

static void read_sections(struct parser *parser, struct reader *table, struct reader whole)
{
	for (uint64_t left = read_fixed(table, 8); left && !table->flaw && !parser->refusal;
	     left--) {
		uint64_t type = read_fixed(table, 8);
		uint64_t flags = read_fixed(table, 8);
		struct reader rest = whole;

		read_slice(&rest, read_fixed(table, 8));

		struct reader section = read_slice(&rest, read_fixed(table, 8));

		read_section(parser, &section, type, flags);
		if (section.flaw)
			reader_fail(table, section.flaw);
	}
}

bool read_llvm_binary(struct reader *reader, struct profile_file *file, GError **error)
{
	const struct reader whole = *reader;
	uint64_t magic = read_number(reader);
	uint64_t version = read_number(reader);
	g_autoptr(GPtrArray) names = owning_list_create();
	struct parser parser = { file, &(struct name_list){ names } };

	if (!reader->flaw && version != LLVM_VERSION)
		return fail_with(error,
				 "is an LLVM profile of version %" PRIu64
				 ", but only %d is known; convert it with llvm-profdata merge "
				 "--sample --text",
				 version, LLVM_VERSION);
	if (magic == LLVM_MAGIC(LAYOUT_EXTENSIBLE)) {
		read_sections(&parser, reader, whole);
	} else if (magic == LLVM_MAGIC(LAYOUT_PLAIN)) {
		skip_summary(reader);
		read_names(&parser, reader, 0);
		read_functions(&parser, reader);
	} else if (magic == LLVM_MAGIC(LAYOUT_COMPACT)) {
		parser.refusal = "is in LLVM's compact binary format, which LLVM has "
				 "dropped; " REMEDY_EXPORT;
	} else {
		reader_fail(reader, "its layout is unknown");
	}
	if (parser.refusal)
		return fail_with(error, "%s", parser.refusal);
	file->format = &format_llvm;
	return check_flaw(reader, "LLVM", error);
}
