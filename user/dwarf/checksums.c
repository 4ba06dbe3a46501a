/* Reads the lists of files in the headers of line programs (DWARF 5, section 6.2.4). libdw drops
 * the sums. */
#include "dwarf/checksums.h"

#include <dwarf.h>
#include <limits.h>

#include "base/reader.h"
#include "base/text.h"
#include "binary/debug_info.h"
#include "binary/debug_link.h"

#define LENGTH_IS_64_BITS 0xffffffff
#define MD5_BYTES 16
#define MAX_SUMS_OF_FILE 16

struct scan {
	struct reader line_strings;
	struct reader strings;
	size_t offset_size; /* of the current header */
	GHashTable *wanted;
	GHashTable *sums;
};

/* A directory or a file. */
struct entry {
	const char *path;
	uint64_t directory;
	const uint8_t *md5;
};

/* What one form holds. */
struct value {
	const char *text;
	uint64_t number;
	const uint8_t *md5;
};

static const char *read_path(struct reader *reader)
{
	if (!reader->left)
		return NULL;

	size_t length = strnlen((const char *)reader->next, MIN(reader->left, PATH_MAX));
	const char *text = (const char *)read_array(reader, length + 1, 1);

	return length < PATH_MAX ? text : NULL;
}

static const char *path_at(struct reader section, uint64_t offset)
{
	read_slice(&section, offset);
	return read_path(&section);
}

static struct value read_value(const struct scan *scan, struct reader *header, uint64_t form)
{
	switch (form) {
	case DW_FORM_string:
		return (struct value){ read_path(header) };
	case DW_FORM_line_strp:
		return (struct value){ path_at(scan->line_strings,
					       read_fixed(header, scan->offset_size)) };
	case DW_FORM_strp:
		return (struct value){ path_at(scan->strings,
					       read_fixed(header, scan->offset_size)) };
	case DW_FORM_udata:
		return (struct value){ .number = read_number(header) };
	case DW_FORM_data1:
		return (struct value){ .number = read_fixed(header, 1) };
	case DW_FORM_data2:
		return (struct value){ .number = read_fixed(header, 2) };
	case DW_FORM_data4:
		return (struct value){ .number = read_fixed(header, 4) };
	case DW_FORM_data8:
		return (struct value){ .number = read_fixed(header, 8) };
	case DW_FORM_data16:
		return (struct value){ .md5 = read_array(header, MD5_BYTES, 1) };
	default:
		reader_fail(header, "a form is unknown");
		return (struct value){ 0 };
	}
}

/* `format` has pairs of a content type and a form. */
static struct entry read_entry(const struct scan *scan, struct reader *header, struct reader format)
{
	struct entry entry = { 0 };

	while (format.left) {
		uint64_t content = read_number(&format);
		struct value value = read_value(scan, header, read_number(&format));

		if (content == DW_LNCT_path)
			entry.path = value.text;
		else if (content == DW_LNCT_directory_index)
			entry.directory = value.number;
		else if (content == DW_LNCT_MD5)
			entry.md5 = value.md5;
	}
	return entry;
}

/* The list ends before the first entry that has no path. */
static GArray *read_entries(const struct scan *scan, struct reader *header)
{
	GArray *entries = array_create(struct entry);
	unsigned int fields = read_as(header, uint8_t);
	struct reader format = *header;

	for (unsigned int i = 0; i < 2 * fields; i++)
		read_number(header);
	format.left -= header->left;
	for (uint64_t count = read_number(header); count && !header->flaw; count--) {
		struct entry entry = read_entry(scan, header, format);

		if (!entry.path)
			reader_fail(header, "a path is missing");
		if (!header->flaw)
			g_array_append_val(entries, entry);
	}
	return entries;
}

/* The first directory is the one in which the unit was compiled. */
static char *complete(const GArray *directories, const struct entry *file)
{
	const char *base = g_array_index(directories, struct entry, 0).path;
	const char *directory = g_array_index(directories, struct entry, file->directory).path;
	g_autofree char *path = *file->path == '/' ? g_strdup(file->path)
						   : g_strconcat(directory, "/", file->path, NULL);

	if (*path != '/' && *base != '/')
		return g_steal_pointer(&path);
	return g_canonicalize_filename(path, *base == '/' ? base : "/");
}

static void add_file(struct scan *scan, const GArray *directories, const struct entry *file)
{
	/* Assemblers write this for a file whose sum they were not told. */
	static const uint8_t none[MD5_BYTES];

	if (!file->md5 || !memcmp(file->md5, none, MD5_BYTES) ||
	    file->directory >= directories->len ||
	    !g_hash_table_contains(scan->wanted, basename(file->path)))
		return;

	g_autofree char *path = complete(directories, file);
	g_autofree char *sum = hex_encode(file->md5, MD5_BYTES);
	GPtrArray *known = g_hash_table_lookup(scan->sums, path);

	if (!known) {
		known = owning_list_create();
		g_hash_table_insert(scan->sums, g_steal_pointer(&path), known);
	}
	if (known->len < MAX_SUMS_OF_FILE &&
	    !g_ptr_array_find_with_equal_func(known, sum, g_str_equal, NULL))
		g_ptr_array_add(known, g_steal_pointer(&sum));
}

static void scan_program(struct scan *scan, struct reader program)
{
	if (read_fixed(&program, 2) != 5)
		return;
	read_slice(&program, 2); /* address_size, segment_selector_size */

	struct reader header = read_slice(&program, read_fixed(&program, scan->offset_size));

	read_slice(&header, 5); /* from minimum_instruction_length to line_range */
	read_slice(&header, read_as(&header, uint8_t) - UINT64_C(1)); /* standard_opcode_lengths */

	g_autoptr(GArray) directories = read_entries(scan, &header);
	g_autoptr(GArray) files = read_entries(scan, &header);

	array_for_each(const struct entry, file, files)
		add_file(scan, directories, file);
}

static struct reader section_reader(const struct debug_info *debug_info, const char *kind)
{
	const Elf_Data *data = elf_getdata(elf_debug_section(debug_info->elf, kind), NULL);

	return data && data->d_buf ? (struct reader){ data->d_buf, data->d_size }
				   : (struct reader){ 0 };
}

GHashTable *dwarf_checksums_read(const struct binary *binary, GHashTable *wanted)
{
	GHashTable *sums = string_map_create((GDestroyNotify)g_ptr_array_unref);
	auto_ptr(debug_info) debug_info = NULL;

	if (!debug_info_open(binary, &debug_info, NULL))
		return sums;

	struct scan scan = { section_reader(debug_info, "line_str"),
			     section_reader(debug_info, "str"), .wanted = wanted, .sums = sums };

	for (struct reader section = section_reader(debug_info, "line"); section.left;) {
		uint64_t length = read_fixed(&section, 4);

		scan.offset_size = length == LENGTH_IS_64_BITS ? 8 : 4;
		scan_program(&scan,
			     read_slice(&section,
					scan.offset_size == 8 ? read_fixed(&section, 8) : length));
	}
	return sums;
}
