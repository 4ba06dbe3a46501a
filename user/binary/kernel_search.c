#include "binary/kernel_search.h"

#include <fts.h>
#include <glob.h>
#include <string.h>

#include "binary/build_id.h"
#include "binary/debug_link.h"
#include "binary/kernel.h"

/* Below the root of the system or of unpacked packages, or in a kernel's build tree. */
static const char *const image_patterns[] = {
	"vmlinux*",
	"boot/vmlinux*",
	"lib/modules/*/vmlinux",
	"lib/modules/*/build/vmlinux",
	"usr/lib/debug/boot/vmlinux*",
	"usr/lib/debug/lib/modules/*/vmlinux",
};

static const char *const system_module_patterns[] = {
	"usr/lib/debug/lib/modules/*",
	"lib/modules/*",
	"lib/modules/*/build/",
};

static void add_matches(GPtrArray *paths, const char *root, const char *pattern)
{
	g_autoptr(GString) whole = g_string_new(NULL);
	glob_t matches;

	for (const char *letter = root; *letter; letter++)
		g_string_append_printf(whole, "%s%c", strchr("*?[\\", *letter) ? "\\" : "",
				       *letter);
	g_string_append_printf(whole, "/%s", pattern);
	if (glob(whole->str, 0, NULL, &matches))
		return;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		g_ptr_array_add(paths, g_strdup(matches.gl_pathv[i]));
	globfree(&matches);
}

static void add_images(GPtrArray *paths, const char *root)
{
	for (size_t i = 0; i < G_N_ELEMENTS(image_patterns); i++)
		add_matches(paths, root, image_patterns[i]);
}

/* From the kernel_module_path() of each module below `root` to a list of its files. */
static GHashTable *list_modules(const char *root)
{
	GHashTable *modules = string_map_create((GDestroyNotify)g_ptr_array_unref);
	char *const roots[] = { (char *)root, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (!g_str_has_suffix(entry->fts_name, ".ko"))
			continue;

		g_autofree char *key = kernel_module_path(entry->fts_name);

		if (!g_hash_table_contains(modules, key))
			g_hash_table_insert(modules, g_strdup(key), owning_list_create());
		g_ptr_array_add(g_hash_table_lookup(modules, key), g_strdup(entry->fts_path));
	}
	if (tree)
		fts_close(tree);
	return modules;
}

/* A build tree has 100,000 files, and a command looks for many modules. */
static void add_modules(GPtrArray *paths, const struct debug_search *search, const char *root,
			const char *kernel_path)
{
	if (!g_hash_table_contains(search->module_lists, root))
		g_hash_table_insert(search->module_lists, g_strdup(root), list_modules(root));

	GPtrArray *files =
		g_hash_table_lookup(g_hash_table_lookup(search->module_lists, root), kernel_path);

	for (unsigned int i = 0; files && i < files->len; i++)
		g_ptr_array_add(paths, g_strdup(files->pdata[i]));
}

static GPtrArray *list_candidates(const struct debug_search *search, const char *kernel_path)
{
	GPtrArray *paths = owning_list_create();
	g_autoptr(GPtrArray) roots = owning_list_create();
	bool is_image = !strcmp(kernel_path, KERNEL_IMAGE_PATH);

	ptr_array_for_each(const char, directory, search->directories)
		g_ptr_array_add(roots, g_strdup(directory));
	ptr_array_for_each(const char, file, search->files)
		g_ptr_array_add(paths, g_strdup(file));
	if (is_image)
		add_images(paths, "");
	for (size_t i = 0; !is_image && i < G_N_ELEMENTS(system_module_patterns); i++)
		add_matches(roots, "", system_module_patterns[i]);
	ptr_array_for_each(const char, root, roots) {
		if (is_image)
			add_images(paths, root);
		else
			add_modules(paths, search, root, kernel_path);
	}
	return paths;
}

void kernel_search_run(const struct debug_search *search, const char *kernel_path,
		       const char *build_id, struct binary **best)
{
	auto_ptr(debug_links) links = *best ? debug_links_read((*best)->fd) : NULL;

	if (links && links->has_dwarf)
		return;

	g_autoptr(GPtrArray) paths = list_candidates(search, kernel_path);

	ptr_array_for_each(const char, path, paths)
		binary_consider(path, build_id, best);
}

bool kernel_search_explain(const char *kernel_path, const char *build_id, enum failure failure,
			   GError **error)
{
	return fail_as(error, failure,
		       "found no %s with build id %s. Install the kernel's debug package, or name "
		       "its build tree with --debug-dir.",
		       basename(kernel_path), build_id);
}
