#include "dwarf/paths.h"

#include <dwarf.h>
#include <glib.h>
#include <limits.h>
#include <string.h>

#include "dwarf/file_list.h"

struct dwarf_paths {
	GHashTable *lists;   /* struct file_list, by the address of its line program */
	GHashTable *by_file; /* from the address of a struct listed_file to one in `paths` */
	Elf *elf;	     /* of the latest look-up, with its sections */
	struct line_sections sections;
	GStringChunk *paths;
};

struct dwarf_paths *dwarf_paths_create(void)
{
	struct dwarf_paths *paths = g_new0(struct dwarf_paths, 1);

	paths->lists = g_hash_table_new_full(NULL, NULL, NULL, file_list_free);
	paths->by_file = g_hash_table_new(NULL, NULL);
	paths->paths = g_string_chunk_new(PATH_MAX);
	return paths;
}

void dwarf_paths_destroy(struct dwarf_paths *paths)
{
	g_hash_table_unref(paths->lists);
	g_hash_table_unref(paths->by_file);
	g_string_chunk_free(paths->paths);
	g_free(paths);
}

static const char *directory_of(Dwarf_Die *unit)
{
	return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){ 0 }));
}

/* -fdebug-prefix-map can leave the directory relative, and then nothing says where it is. */
static char *complete(Dwarf_Die *unit, const char *name)
{
	const char *directory = directory_of(unit);

	if (*name == '/' || (directory && *directory == '/'))
		return g_canonicalize_filename(name, *name == '/' ? "/" : directory);
	return g_strdup(name);
}

/* NULL if the unit has no line program. It may lie in a dwz file. */
static const struct file_list *list_of(struct dwarf_paths *paths, Dwarf_Die *unit)
{
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &(Dwarf_Attribute){ 0 }), &offset))
		return NULL;

	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));

	if (elf != paths->elf)
		paths->sections = line_sections_of(paths->elf = elf);

	struct line_sections rest = paths->sections;

	if (!read_array(&rest.programs, offset, 1) || !rest.programs.left)
		return NULL;

	void *start = (void *)rest.programs.next;

	if (!g_hash_table_contains(paths->lists, start))
		g_hash_table_insert(paths->lists, start, file_list_read(&rest));
	return g_hash_table_lookup(paths->lists, start);
}

static const char *look_up(struct dwarf_paths *paths, Dwarf_Die *unit, Dwarf_Die *lister,
			   Dwarf_Word number)
{
	const struct file_list *list = list_of(paths, lister);

	if (!list || number >= list->files->len)
		return NULL;

	struct listed_file *file = &g_array_index(list->files, struct listed_file, number);
	char *path = g_hash_table_lookup(paths->by_file, file);

	if (path || !file->path || file->directory >= list->directories->len)
		return path;

	const char *directory =
		g_array_index(list->directories, struct listed_file, file->directory).path
			?: directory_of(lister);
	g_autofree char *name = *file->path == '/' || !directory
					? g_strdup(file->path)
					: g_strconcat(directory, "/", file->path, NULL);

	if (strnlen(name, PATH_MAX) == PATH_MAX)
		return NULL;

	g_autofree char *whole = complete(unit, name);

	path = g_string_chunk_insert_const(paths->paths, whole);
	g_hash_table_insert(paths->by_file, file, path);
	return path;
}

const char *dwarf_paths_of_row(struct dwarf_paths *paths, Dwarf_Die *unit, Dwarf_Word number)
{
	return look_up(paths, unit, unit, number);
}

const uint8_t *dwarf_paths_sum_of_row(struct dwarf_paths *paths, Dwarf_Die *unit, Dwarf_Word number)
{
	const struct file_list *list = list_of(paths, unit);

	return list && number < list->files->len
		       ? g_array_index(list->files, struct listed_file, number).md5
		       : NULL;
}

const char *dwarf_paths_of_attribute(struct dwarf_paths *paths, Dwarf_Die *unit,
				     Dwarf_Attribute *attribute)
{
	Dwarf_Word number;
	Dwarf_Die lister;
	uint8_t type;

	if (dwarf_formudata(attribute, &number) ||
	    dwarf_cu_info(attribute->cu, NULL, &type, &lister, NULL, NULL, NULL, NULL))
		return NULL;
	/* A split unit counts in the files of its skeleton. */
	return look_up(paths, unit, type == DW_UT_split_compile ? unit : &lister, number);
}
