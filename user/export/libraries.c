#include "export/libraries.h"

#include <dwarf.h>
#include <string.h>

#include "binary/debug_link.h"
#include "binary/kernel.h"
#include "dwarf/unit.h"

/* These come with a compiler, which may lie anywhere and keep their debug info. */
#define RUNTIME                                                                                    \
	"/(ld-[^/"                                                                                 \
	"]*|lib(c|m|mvec|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+|c\\+\\+(abi)?|unwind|g?omp|atomic|" \
	"gfortran|[almt]san|ubsan|std-[0-9a-f]+)(-[0-9.]+)?\\.so[^/]*)$"
#define SYSTEM_DIRECTORY "^(/usr)?/lib(32|64)?/"
#define MIN_TELLING_NAME 3

struct origin {
	char *directory; /* in which it was compiled; NULL if unknown */
	struct compiler compiler;
};

static bool matches(const char *pattern, const char *path)
{
	return g_regex_match_simple(pattern, path, G_REGEX_RAW, 0);
}

/* As /usr/lib/qemu/accel.so is after qemu-system-x86_64, and libclang-cpp.so after clang-19. */
static bool is_named_after(const char *program_path, const char *library_path)
{
	const char *name = basename(program_path);
	g_autofree char *stem = g_regex_escape_string(name, (int)strcspn(name, "-._0123456789"));
	g_autofree char *pattern = g_strdup_printf("/lib[^/]*/(.*/)?(lib)?%s[^a-z]", stem);

	return strlen(stem) >= MIN_TELLING_NAME && matches(pattern, library_path);
}

/* Below the program's directory, or beside its bin/, unless that is the system's. */
static bool is_installed_with(const char *program_path, const char *library_path)
{
	g_autofree char *directory = g_path_get_dirname(program_path);
	g_autofree char *prefix = matches("/(s?bin|libexec)$", directory)
					  ? g_path_get_dirname(directory)
					  : g_strdup(directory);
	g_autofree char *inside = g_strconcat(prefix, "/", NULL);

	return !matches("^/(usr)?$", prefix) && g_str_has_prefix(library_path, inside);
}

bool library_is_runtime(const char *path)
{
	static GRegex *runtime;

	if (g_once_init_enter(&runtime))
		g_once_init_leave(&runtime, g_regex_new(RUNTIME, G_REGEX_RAW, 0, NULL));
	return g_regex_match(runtime, path, 0, NULL);
}

char *library_lasting_name(const char *path)
{
	char *name = g_path_get_basename(path), *end = strstr(name, ".so.")
							       ?: g_str_has_suffix(name, ".so")
								  ? strrchr(name, '.')
								  : NULL;
	char *version = end;

	if (!end)
		return name;
	while (version > name && strchr("0123456789.", version[-1]))
		version--;
	memcpy(version > name && version < end && version[-1] == '-' ? version - 1 : end, ".so",
	       sizeof(".so"));
	return name;
}

bool library_may_belong(const char *program_path, const char *library_path,
			const struct binary *library)
{
	/* A kernel's libraries are its modules. */
	if (kernel_owns_path(program_path) || kernel_owns_path(library_path))
		return kernel_owns_path(program_path) && kernel_owns_path(library_path);
	if (library_is_runtime(library_path))
		return false;

	auto_ptr(debug_links) links = library ? debug_links_read(library->fd) : NULL;

	/* Distributions strip what they ship. */
	return (links && links->has_dwarf) || !matches(SYSTEM_DIRECTORY, library_path) ||
	       is_named_after(program_path, library_path);
}

/* That of the middle unit, since the first and the last may be the compiler's own. */
static bool read_origin(const struct binary *binary, struct origin *origin)
{
	auto_ptr(debug_info) debug_info = NULL;
	g_autoptr(GArray) units = array_create(Dwarf_Die);
	Dwarf_Attribute attribute;
	Dwarf_Die die;

	if (!debug_info_open(binary, &debug_info, NULL))
		return false;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(debug_info->dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		if (dwarf_tag(&die) == DW_TAG_compile_unit ||
		    dwarf_tag(&die) == DW_TAG_skeleton_unit)
			g_array_append_val(units, die);
	}
	if (!units->len)
		return false;
	die = g_array_index(units, Dwarf_Die, units->len / 2);
	origin->directory =
		g_strdup(dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute)));
	origin->compiler = unit_compiler(&die);
	return true;
}

/* One lies in the other, or both in a directory that is deeper than /home or /build. */
static bool share_a_tree(const char *a, const char *b)
{
	if (!a || !b || *a != '/' || *b != '/')
		return false;

	g_auto(GStrv) first = g_strsplit(a + 1, "/", 0), second = g_strsplit(b + 1, "/", 0);
	size_t shared = 0;

	while (first[shared] && !g_strcmp0(first[shared], second[shared]))
		shared++;
	return shared > 1 || (shared && (!first[shared] || !second[shared]));
}

static bool read_one_format(struct compiler a, struct compiler b)
{
	return !a.kind || !b.kind || a.kind == b.kind ||
	       (compiler_is_llvm(a) && compiler_is_llvm(b));
}

bool library_belongs(const char *program_path, const struct binary *program,
		     const char *library_path, const struct binary *library)
{
	struct origin ours = { 0 }, its = { 0 };
	bool belongs = !program->kernel_path == !library->kernel_path &&
		       read_origin(library, &its) && read_origin(program, &ours) &&
		       read_one_format(ours.compiler, its.compiler) &&
		       (library->kernel_path || share_a_tree(ours.directory, its.directory) ||
			is_installed_with(program_path, library_path) ||
			is_named_after(program_path, library_path));

	g_free(ours.directory);
	g_free(its.directory);
	return belongs;
}
