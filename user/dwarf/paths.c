#include "dwarf/paths.h"

#include <dwarf.h>
#include <glib.h>
#include <limits.h>
#include <string.h>

struct dwarf_paths {
	GHashTable *by_name; /* libdw's own string, by its address, to one in `paths` */
	GStringChunk *paths;
};

struct dwarf_paths *dwarf_paths_create(void)
{
	struct dwarf_paths *paths = g_new(struct dwarf_paths, 1);

	paths->by_name = g_hash_table_new(NULL, NULL);
	paths->paths = g_string_chunk_new(PATH_MAX);
	return paths;
}

void dwarf_paths_destroy(struct dwarf_paths *paths)
{
	g_hash_table_unref(paths->by_name);
	g_string_chunk_free(paths->paths);
	g_free(paths);
}

/* -fdebug-prefix-map can leave the directory relative, and then nothing says where it is. */
static char *complete(Dwarf_Die *unit, const char *name)
{
	const char *directory =
		dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){ 0 }));

	if (*name == '/' || (directory && *directory == '/'))
		return g_canonicalize_filename(name, *name == '/' ? "/" : directory);
	return g_strdup(name);
}

static const char *look_up(struct dwarf_paths *paths, Dwarf_Die *unit, Dwarf_Die *lister,
			   Dwarf_Word number)
{
	Dwarf_Files *files;
	size_t count;
	const char *name = dwarf_getsrcfiles(lister, &files, &count)
				   ? NULL
				   : dwarf_filesrc(files, number, NULL, NULL);
	char *path = name ? g_hash_table_lookup(paths->by_name, name) : NULL;

	/* Before DWARF 5, libdw has this name for the number 0, which means none. */
	if (path || !name || !strcmp(name, "???") || strnlen(name, PATH_MAX) == PATH_MAX)
		return path;

	g_autofree char *whole = complete(unit, name);

	path = g_string_chunk_insert_const(paths->paths, whole);
	g_hash_table_insert(paths->by_name, (char *)name, path);
	return path;
}

const char *dwarf_paths_of_row(struct dwarf_paths *paths, Dwarf_Die *unit, Dwarf_Word number)
{
	return look_up(paths, unit, unit, number);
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
