#include "store/copies.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/permissions.h"
#include "base/replace.h"
#include "base/temporary.h"
#include "binary/build_id.h"
#include "binary/debug_link.h"
#include "binary/debug_search.h"
#include "binary/elf_file.h"
#include "binary/split_units.h"
#include "store/inventory.h"
#include "store/lock.h"

#define MAX_TOTAL_BYTES (2ULL << 30)

struct keeper {
	const struct store *store;
	enum copy_right right;
	const struct retention_limits *limits; /* NULL if the copies have no cap */
};

/* The copies of one build. */
struct shelf {
	const char *id;
	uint64_t bytes;
	int64_t modified_unix_ns;
};

enum copy_right binary_copy_right(void)
{
	/* Capabilities on our executable are lent to whoever runs it, for recording alone. */
	if (getauxval(AT_SECURE))
		return COPY_REACHABLE;
	/* A user who came with the capabilities can read anything that the broker can. */
	return geteuid() ? COPY_ANY : COPY_READABLE;
}

static char *copy_name(const char *binary_path)
{
	g_autofree char *name = g_path_get_basename(binary_path);
	/* A memfd has any name that its maker likes. */
	bool is_usable = name[strspn(name, "./")] && !g_str_has_prefix(name, TEMPORARY_PREFIX);

	return g_strdup(is_usable ? name : "_");
}

char *binary_copy_path(const struct store *store, const char *build_id, const char *binary_path)
{
	g_autofree char *name = copy_name(binary_path);

	return store_path(store, STORE_COPIES, build_id, name);
}

ORDER_VALUES(compare_ages, struct shelf, modified_unix_ns, RISING)

/* The largest that any of the recorders allows. */
static uint64_t total_cap(const GArray *in_force)
{
	uint64_t cap = 0;

	array_for_each(const struct retention_limits, limits, in_force)
		cap = MAX(cap, limits->max_bytes ? limits->max_bytes / 2 : UINT64_MAX);
	return MIN(cap, MAX_TOTAL_BYTES);
}

static bool make_room(const struct store *store, uint64_t needed,
		      const struct retention_limits *limits)
{
	g_autoptr(GArray) in_force = limits_in_force(store, limits);
	uint64_t cap = total_cap(in_force);
	g_autoptr(GPtrArray) ids = inventory_builds(store, STORE_COPIES);
	g_autoptr(GArray) spare = array_create(struct shelf);
	auto_fd int locks = lock_open(store);
	uint64_t total = needed, spare_bytes = 0;

	for (unsigned int i = 0; i < ids->len; i++) {
		struct shelf shelf = { ids->pdata[i] };
		g_autoptr(GArray) files =
			inventory_list(store, STORE_COPIES, shelf.id, &shelf.bytes);

		total += shelf.bytes;
		if (!limits_are_all_set(in_force) || lock_is_claimed(locks, shelf.id))
			continue;
		array_for_each(const struct stored_file, file, files)
			shelf.modified_unix_ns =
				MAX(shelf.modified_unix_ns, file->modified_unix_ns);
		spare_bytes += shelf.bytes;
		g_array_append_val(spare, shelf);
	}
	if (total - spare_bytes > cap)
		return false;
	g_array_sort(spare, compare_ages);
	array_for_each(const struct shelf, shelf, spare) {
		uint64_t freed = total > cap ? inventory_remove(store, STORE_COPIES, shelf->id) : 0;

		total -= MIN(total, freed);
	}
	return total <= cap;
}

/* The broker opened the file, so having its descriptor proves nothing. */
static enum copy_right right_needed(int fd, const char *path, const struct stat *status)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *inside = g_build_filename(directory, ".", NULL);
	struct stat found;

	if (!geteuid() || status->st_uid == geteuid())
		return COPY_REACHABLE;
	if (faccessat(fd, "", R_OK, AT_EMPTY_PATH) < 0)
		return COPY_ANY;
	/* Of a deleted file, only the way to its directory is left to try. */
	if (stat(status->st_nlink ? path : inside, &found) < 0)
		return errno == EACCES ? COPY_ANY : COPY_READABLE;
	return found.st_dev == status->st_dev &&
			       (!status->st_nlink || found.st_ino == status->st_ino)
		       ? COPY_REACHABLE
		       : COPY_READABLE;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A file that has no path here, being deleted or in a container, may have lain anywhere. */
static bool is_public(const char *path, const struct stat *status)
{
	g_autofree char *real = realpath(path, NULL);
	struct stat found;

	return real && !stat(real, &found) && is_same_file(&found, status) &&
	       permissions_let_all_read(real, "/");
}

static bool keep(const struct keeper *keeper, int fd, const char *original, const char *path)
{
	struct stat status, existing;
	bool exists = !lstat(path, &existing);

	if (fstat(fd, &status) < 0 ||
	    (exists && (!S_ISREG(existing.st_mode) || is_same_file(&existing, &status))))
		return true;

	/* No easier to read than the original or an earlier copy, and never executable. */
	mode_t mode = is_public(original, &status) ? 0666 : 0600;

	/* The original may have been closed since. That an upgrade deleted it is no such sign. */
	if (exists && status.st_nlink && existing.st_mode & ACCESSPERMS & ~mode)
		chmod(path, existing.st_mode & mode);
	/* A stripped file has the build id of the one with debug info, which is the one to keep. */
	if ((exists && existing.st_size >= status.st_size) ||
	    file_range_is_hollow(fd, 0, status.st_size) ||
	    keeper->right < right_needed(fd, original, &status))
		return true;
	if (keeper->limits && !make_room(keeper->store, status.st_size, keeper->limits))
		return false;

	int error = replace_with_copy(path, fd, status.st_size,
				      exists ? existing.st_mode & mode : mode);

	if (error)
		tell_warning(keeper->store->listener,
			     "cannot keep a copy of %s: %s. Keep the file yourself, for `export`.",
			     original, g_strerror(-error));
	return true;
}

static char *debug_copy_path(const struct store *store, const char *id)
{
	g_autofree char *name = debug_search_copy_name(id);

	return store_path(store, STORE_COPIES, name, NULL);
}

static bool keep_debug_file(const struct keeper *keeper, const struct debug_file *file,
			    const char *id)
{
	if (file->fd < 0 || !id)
		return true;

	g_autofree char *path = debug_copy_path(keeper->store, id);

	return keep(keeper, file->fd, file->path, path);
}

/* Beside the copy of the file that has the rest of the DWARF. */
static bool keep_package(const struct keeper *keeper, const struct binary *binary)
{
	g_autofree char *original = split_units_package(binary);
	auto_fd int fd = split_units_open_package(binary);

	if (!original || fd < 0)
		return true;

	g_autofree char *dwarf =
		binary->debug.fd >= 0
			? debug_copy_path(keeper->store, binary->build_id)
			: binary_copy_path(keeper->store, binary->build_id, binary->path);
	g_autofree char *path = g_strconcat(dwarf, PACKAGE_SUFFIX, NULL);

	return keep(keeper, fd, original, path);
}

bool binary_copy_keep(const struct store *store, const struct binary *binary, enum copy_right right,
		      const struct retention_limits *limits)
{
	const struct keeper keeper = { store, right, limits };
	g_autofree char *path =
		binary_copy_path(store, binary->build_id, binary_counted_path(binary));
	auto_ptr(debug_links) links = debug_links_read(binary_dwarf_fd(binary));

	return keep(&keeper, binary->fd, binary->path, path) &&
	       keep_debug_file(&keeper, &binary->debug, binary->build_id) &&
	       keep_debug_file(&keeper, &binary->supplement, links->supplement_id) &&
	       keep_package(&keeper, binary);
}

/* Returns the id of the dwz file that these copies need, or NULL. */
static char *carry_shelf(const struct keeper *keeper, const struct store *from, const char *id)
{
	g_autoptr(GArray) files = inventory_list(from, STORE_COPIES, id, &(uint64_t){ 0 });
	char *supplement_id = NULL;

	array_for_each(const struct stored_file, file, files) {
		const char *name = basename(file->path);

		if (g_str_has_prefix(name, TEMPORARY_PREFIX))
			continue;

		g_autofree char *path = store_path(keeper->store, STORE_COPIES, id, name);
		auto_fd int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);

		if (fd < 0) {
			tell_warning(keeper->store->listener,
				     "cannot read %s, so it is not copied: %m. Merge as its owner, "
				     "or keep it for `export`.",
				     file->path);
			continue;
		}

		auto_ptr(debug_links) links = debug_links_read(fd);

		keep(keeper, fd, file->path, path);
		supplement_id = supplement_id ?: g_steal_pointer(&links->supplement_id);
	}
	return supplement_id;
}

void binary_copies_carry(const struct store *from, GHashTable *build_ids, const struct store *to)
{
	const struct keeper keeper = { to, COPY_ANY };
	g_autoptr(GPtrArray) ids = store_list(from, STORE_COPIES, NULL);

	ptr_array_for_each(const char, id, ids) {
		g_autofree char *supplement_id = g_hash_table_contains(build_ids, id)
							 ? carry_shelf(&keeper, from, id)
							 : NULL;

		if (supplement_id)
			g_free(carry_shelf(&keeper, from, supplement_id));
	}
}

GHashTable *binary_copies_list(const GPtrArray *stores)
{
	GHashTable *copies = string_map_create((GDestroyNotify)g_ptr_array_unref);

	ptr_array_for_each(const struct store, store, stores) {
		g_autoptr(GPtrArray) ids = store_list(store, STORE_COPIES, NULL);

		ptr_array_for_each(const char, id, ids) {
			if (!g_hash_table_contains(copies, id))
				g_hash_table_insert(copies, g_strdup(id), owning_list_create());
			g_ptr_array_add(g_hash_table_lookup(copies, id),
					store_path(store, STORE_COPIES, NULL, NULL));
		}
	}
	return copies;
}

struct binary *binary_copy_find(GHashTable *copies, const struct counts *counts)
{
	const GPtrArray *directories = g_hash_table_lookup(copies, counts->build_id);
	g_autofree char *name = copy_name(counts->path);
	struct binary *best = NULL;

	binary_consider(counts->path, counts->build_id, &best);
	for (unsigned int i = 0; directories && i < directories->len; i++) {
		g_autofree char *copy =
			g_build_filename(directories->pdata[i], counts->build_id, name, NULL);

		binary_consider(copy, counts->build_id, &best);
	}
	return best;
}
