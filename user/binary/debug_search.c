#include "binary/debug_search.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/read.h"
#include "binary/debug_link.h"
#include "binary/debuginfod.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"

/* The search for one file. */
struct hunt {
	const struct debug_search *search; /* NULL in another root */
	debug_opener *open_path;	   /* only there */
	void *context;
	const struct listener *listener;

	const char *id;
	const struct debug_links *binary_links; /* NULL when hunting a supplement */
	struct debug_file *found;
};

/* Why the file is not the one, or NULL. */
static const char *objection(const struct hunt *hunt, int fd)
{
	auto_ptr(debug_links) candidate = debug_links_read(fd);
	const struct debug_links *links = hunt->binary_links;

	/* A target chooses both a supplement's path and its id, so it could name any file. */
	if (links ? !candidate->has_dwarf : !candidate->has_debug_section)
		return "holds no debug info";
	if (!links || (links->id && candidate->id))
		return g_strcmp0(candidate->id, hunt->id) ? "has another build id" : NULL;
	if (!links->debug_name)
		return "shares neither a build id nor a debuglink with it (if it is the unstripped "
		       "program, give it as the binary)";
	return hunt->search && !debug_link_crc_matches(fd, links->debug_crc) ? "has another CRC"
									     : NULL;
}

static void reject(struct debug_file *file, const char *path, const char *reason)
{
	if (!file->rejected)
		file->rejected = g_strdup_printf("%s %s", path, reason);
}

/* Takes `path`, which may be NULL. */
static bool try_path(const struct hunt *hunt, char *path)
{
	g_autofree char *owned = path;
	auto_fd int fd = !path		   ? -ENOENT
			 : hunt->open_path ? hunt->open_path(hunt->context, path)
					   : open_regular_file(path);

	if (fd == -EACCES)
		reject(hunt->found, path, "is not readable");
	if (fd < 0)
		return false;

	const char *reason = objection(hunt, fd);

	if (reason) {
		reject(hunt->found, path, reason);
		return false;
	}
	debug_file_set(hunt->found, g_steal_fd(&fd), path);
	return true;
}

static bool try_named_files(const struct hunt *hunt)
{
	const GPtrArray *files = hunt->search ? hunt->search->files : NULL;

	for (unsigned int i = 0; files && i < files->len; i++) {
		if (try_path(hunt, g_strdup(files->pdata[i])))
			return true;
	}
	return false;
}

static bool try_earlier_find(const struct hunt *hunt)
{
	struct debug_file *found = hunt->found;
	const char *reason = found->fd < 0 ? NULL : objection(hunt, found->fd);

	if (reason) {
		reject(found, found->path, reason);
		debug_file_set(found, -1, NULL);
	}
	return found->fd >= 0;
}

char *debug_search_copy_name(const char *id)
{
	return g_strdup_printf("%s/%s.debug", id, id);
}

/* `link` is where the file would be if it lay where the link to it says; it may be NULL. */
static bool try_directory(const struct hunt *hunt, const char *directory, const char *link)
{
	if (try_path(hunt, g_strdup_printf("%s/.build-id/%.2s/%s.debug", directory, hunt->id,
					   hunt->id + 2)))
		return true;
	if (link && g_str_has_prefix(link, SYSTEM_DIRECTORY "/"))
		link += strlen(SYSTEM_DIRECTORY);
	return link && try_path(hunt, g_build_filename(directory, link, NULL));
}

/* It may be laid out like the system's, be the root of unpacked packages, or just hold the file. */
static bool try_named_directory(const struct hunt *hunt, const char *directory, const char *link)
{
	g_autofree char *unpacked = g_build_filename(directory, SYSTEM_DIRECTORY, NULL);
	g_autofree char *copy = debug_search_copy_name(hunt->id);
	g_autofree char *name = link ? g_path_get_basename(link) : NULL;

	return try_directory(hunt, directory, link) || try_directory(hunt, unpacked, link) ||
	       try_path(hunt, g_build_filename(directory, copy, NULL)) ||
	       (name && try_path(hunt, g_build_filename(directory, name, NULL)));
}

static bool try_each(const struct hunt *hunt, const GPtrArray *directories, const char *link)
{
	for (unsigned int i = 0; directories && i < directories->len; i++) {
		if (try_named_directory(hunt, directories->pdata[i], link))
			return true;
	}
	return false;
}

static bool try_directories(const struct hunt *hunt, const char *link)
{
	const struct debug_search *search = hunt->search;

	return (search && try_each(hunt, search->directories, link)) ||
	       (search && search->copies &&
		try_each(hunt, g_hash_table_lookup(search->copies, hunt->id), link)) ||
	       try_directory(hunt, SYSTEM_DIRECTORY, link);
}

static bool try_servers(const struct hunt *hunt)
{
	return hunt->search &&
	       try_path(hunt, debuginfod_fetch(DEBUGINFOD_DEBUG_INFO, hunt->id, hunt->listener));
}

/* Links are relative to the file itself, not to a symbolic link to it. */
static char *directory_of(const struct hunt *hunt, const char *path)
{
	g_autofree char *resolved = hunt->search ? realpath(path, NULL) : NULL;

	return g_path_get_dirname(resolved ?: path);
}

static bool try_debug_link(const struct hunt *hunt, const char *binary_path)
{
	const char *name = hunt->binary_links->debug_name;

	if (!name)
		return try_directories(hunt, NULL);

	g_autofree char *directory = directory_of(hunt, binary_path);
	g_autofree char *beside = g_build_filename(directory, name, NULL);

	return try_directories(hunt, beside) ||
	       try_path(hunt, g_build_filename(directory, ".debug", name, NULL)) ||
	       try_path(hunt, g_steal_pointer(&beside));
}

static void find_debug_file(struct hunt hunt, struct binary *binary)
{
	auto_ptr(debug_links) links = debug_links_read(binary->fd);

	hunt.id = binary->build_id;
	hunt.binary_links = links;
	hunt.found = &binary->debug;
	if (try_named_files(&hunt) || links->has_dwarf || try_earlier_find(&hunt) ||
	    try_debug_link(&hunt, binary->path))
		return;
	if (links->id)
		try_servers(&hunt);
}

static void find_supplement(struct hunt hunt, struct binary *binary)
{
	auto_ptr(debug_links) links = debug_links_read(binary_dwarf_fd(binary));

	if (!links->supplement_id) {
		debug_file_set(&binary->supplement, -1, NULL);
		return;
	}

	g_autofree char *directory = directory_of(&hunt, binary->debug.path ?: binary->path);
	g_autofree char *link = g_canonicalize_filename(links->supplement_path,
							*directory == '/' ? directory : NULL);

	hunt.id = links->supplement_id;
	hunt.found = &binary->supplement;
	if (!try_named_files(&hunt) && !try_earlier_find(&hunt) &&
	    !try_path(&hunt, g_strdup(link)) && !try_directories(&hunt, link))
		try_servers(&hunt);
}

void debug_search_run(const struct debug_search *search, struct binary *binary,
		      const struct listener *listener)
{
	const struct hunt hunt = { search, .listener = listener };

	find_debug_file(hunt, binary);
	find_supplement(hunt, binary);
}

void debug_search_root(debug_opener *open_path, void *context, struct binary *binary)
{
	const struct hunt hunt = { NULL, open_path, context };

	find_debug_file(hunt, binary);
	find_supplement(hunt, binary);
}

void debug_search_init(struct debug_search *search)
{
	*search = (struct debug_search){ owning_list_create(), owning_list_create() };
	search->module_lists = string_map_create((GDestroyNotify)g_hash_table_unref);
}

void debug_search_deinit(struct debug_search *search)
{
	g_ptr_array_unref(search->files);
	g_ptr_array_unref(search->directories);
	g_hash_table_unref(search->module_lists);
}

/* The recorder changes its directory. */
static bool append_absolute(const char *path, GPtrArray **paths)
{
	g_ptr_array_add(*paths, realpath(path, NULL) ?: g_strdup(path));
	return true;
}

bool parse_debug_file(const char *option, const char *path, void *files, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return fail_with(error,
				 "--debug-file %s is not a file. Check the path, or use "
				 "--debug-dir for a directory.",
				 path);
	return append_absolute(path, files);
}

static bool add_directory(const char *option, const char *path, void *directories, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail_with(
			error,
			"%s %s is not a directory. Check the path, or use --debug-file for a file.",
			option, path);
	return append_absolute(path, directories);
}

const struct option_row debug_search_options[] = {
	{ "debug-file", "FILE", "a separate debug file; may be repeated", parse_debug_file,
	  offsetof(struct debug_search, files) },
	{ "debug-dir", "DIR", "a directory to search for debug files; may be repeated",
	  add_directory, offsetof(struct debug_search, directories) },
	{ 0 },
};
