/* DWARF 5, section 6.2.4, and the same section of DWARF 4. */
#include "dwarf/file_list.h"

#include <dwarf.h>
#include <limits.h>

#include "binary/debug_link.h"

#define LENGTH_IS_64_BITS 0xffffffff

struct scan {
	struct reader line_strings;
	struct reader strings;
	size_t offset_size;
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
static struct listed_file read_entry(const struct scan *scan, struct reader *header,
				     struct reader format)
{
	struct listed_file entry = { 0 };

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
	GArray *entries = array_create(struct listed_file);
	unsigned int fields = read_as(header, uint8_t);
	struct reader format = *header;

	for (unsigned int i = 0; i < 2 * fields; i++)
		read_number(header);
	format.left -= header->left;
	for (uint64_t count = read_number(header); count && !header->flaw; count--) {
		struct listed_file entry = read_entry(scan, header, format);

		if (!entry.path)
			reader_fail(header, "a path is missing");
		if (!header->flaw)
			g_array_append_val(entries, entry);
	}
	return entries;
}

/* Before DWARF 5, a list ends with an empty path, and its numbers start at 1. */
static GArray *read_old_entries(struct reader *header, bool are_files)
{
	GArray *entries = array_create(struct listed_file);

	for (struct listed_file entry = { 0 }; !header->flaw;) {
		g_array_append_val(entries, entry);
		entry.path = read_path(header);
		if (!entry.path || !*entry.path)
			break;
		if (are_files) {
			entry.directory = read_number(header);
			read_number(header); /* the time */
			read_number(header); /* the size */
		}
	}
	return entries;
}

struct file_list *file_list_read(struct line_sections *sections)
{
	uint64_t length = read_fixed(&sections->programs, 4);
	const struct scan scan = { sections->line_strings, sections->strings,
				   length == LENGTH_IS_64_BITS ? 8 : 4 };
	struct reader program =
		read_slice(&sections->programs,
			   scan.offset_size == 8 ? read_fixed(&sections->programs, 8) : length);
	uint64_t version = read_fixed(&program, 2);
	struct file_list *list = g_new(struct file_list, 1);

	if (version < 2 || version > 5)
		reader_fail(&program, "the version is unknown");
	read_slice(&program, version == 5 ? 2 : 0); /* address_size, segment_selector_size */

	struct reader header = read_slice(&program, read_fixed(&program, scan.offset_size));

	read_slice(&header,
		   version >= 4 ? 5 : 4); /* from minimum_instruction_length to line_range */
	read_slice(&header, read_as(&header, uint8_t) - UINT64_C(1)); /* standard_opcode_lengths */
	list->directories =
		version == 5 ? read_entries(&scan, &header) : read_old_entries(&header, false);
	list->files = version == 5 ? read_entries(&scan, &header) : read_old_entries(&header, true);
	return list;
}

void file_list_destroy(struct file_list *list)
{
	if (!list)
		return;
	g_array_unref(list->directories);
	g_array_unref(list->files);
	g_free(list);
}

static struct reader section_reader(Elf *elf, const char *kind)
{
	const Elf_Data *data = elf_getdata(elf_debug_section(elf, kind), NULL);

	return data && data->d_buf ? (struct reader){ data->d_buf, data->d_size }
				   : (struct reader){ 0 };
}

struct line_sections line_sections_of(Elf *elf)
{
	return (struct line_sections){ section_reader(elf, "line"), section_reader(elf, "line_str"),
				       section_reader(elf, "str") };
}
