#include "dwarf/checksums.h"

#include "base/text.h"
#include "binary/debug_info.h"
#include "dwarf/file_list.h"

#define MAX_SUMS_OF_FILE 16

struct scan {
	GHashTable *wanted;
	GHashTable *sums;
};

/* The first directory is the one in which the unit was compiled. */
static char *complete(const GArray *directories, const struct listed_file *file)
{
	const char *base = g_array_index(directories, struct listed_file, 0).path;
	const char *directory =
		g_array_index(directories, struct listed_file, file->directory).path;
	g_autofree char *path = *file->path == '/' ? g_strdup(file->path)
						   : g_strconcat(directory, "/", file->path, NULL);

	if (*path != '/' && *base != '/')
		return g_steal_pointer(&path);
	return g_canonicalize_filename(path, *base == '/' ? base : "/");
}

static void add_file(struct scan *scan, const GArray *directories, const struct listed_file *file)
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

GHashTable *dwarf_checksums_read(const struct binary *binary, GHashTable *wanted)
{
	struct scan scan = { wanted, string_map_create((GDestroyNotify)g_ptr_array_unref) };
	auto_ptr(debug_info) debug_info = NULL;

	if (!debug_info_open(binary, &debug_info, NULL))
		return scan.sums;
	for (struct line_sections sections = line_sections_of(debug_info->elf);
	     sections.programs.left;) {
		auto_ptr(file_list) list = file_list_read(&sections);

		array_for_each(const struct listed_file, file, list->files)
			add_file(&scan, list->directories, file);
	}
	return scan.sums;
}
