#include "counts/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "base/log.h"
#include "counts/catalog.h"
#include "counts/validate.h"

/* Not *.spgo, so that no search for counts finds it. */
#define CACHE_NAME "sealed.sum"

/* The label under which a cached sum keeps the fingerprint of its files. No K=V has this key. */
#define FINGERPRINT_LABEL "=files"

/* Ours, with the six characters that g_file_set_contents_full() appends. */
#define TEMPORARY_NAME \
	"^(([0-9a-f]{32}-[0-9]+|merged-[0-9a-f]{32})\\.spgo|sealed\\.sum)\\.[0-9A-Za-z]{6}$"

/* A part lasts an hour, so one that is still open this long before the newest was abandoned. */
#define ABANDONED_AFTER_NS (2 * 3600 * 1000000000ULL)

#define LOCK_ATTEMPTS 100
#define LOCK_PAUSE_US 1000
#define MAX_LOAD_ATTEMPTS 4

/*
 * Writers share a lock on the directory while their temporary exists. If nobody holds it after the
 * listing, then whatever temporaries were listed and remain belong to writers that died.
 */
static void remove_stale_temporaries(const char *directory, int directory_fd)
{
	g_autoptr(GRegex) temporary = g_regex_new(TEMPORARY_NAME, G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) names = NULL;
	g_autofree char *problem = NULL;

	if (catalog_list_directory(directory, &names, &problem) < 0 ||
	    flock(directory_fd, LOCK_EX | LOCK_NB) < 0)
		return;
	flock(directory_fd, LOCK_UN);
	for (unsigned int i = 0; i < names->len; i++) {
		if (g_regex_match(temporary, names->pdata[i], 0, NULL))
			unlinkat(directory_fd, names->pdata[i], 0);
	}
}

/* Anyone who can read the directory can lock it, so a save must not wait for long. */
static void lock_for_writing(int directory_fd)
{
	for (int i = 0; i < LOCK_ATTEMPTS; i++) {
		if (flock(directory_fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return;
		g_usleep(LOCK_PAUSE_US);
	}
}

static int write_into(const struct counts *counts, const char *path, bool tidy, char **problem)
{
	g_autofree char *directory = g_path_get_dirname(path);
	auto_fd int directory_fd = g_mkdir_with_parents(directory, 0777) < 0
					   ? -1
					   : open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory_fd < 0)
		return counts_unwritable(errno, problem);
	if (tidy)
		remove_stale_temporaries(directory, directory_fd);
	lock_for_writing(directory_fd);
	return counts_try_write_file(counts, path, problem);
}

static int compare_parts(const void *a, const void *b)
{
	return part_compare(a, b);
}

char *store_file_name(const struct counts *counts)
{
	g_autoptr(GArray) parts = g_array_copy(counts->parts);
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GString) name = g_string_new(NULL);

	g_array_sort(parts, compare_parts);
	array_for_each(const struct part, part, parts) {
		g_string_truncate(name, 0);
		for (int i = 0; i < RUN_ID_BYTES; i++)
			g_string_append_printf(name, "%02x", part->run_id[i]);
		g_string_append_printf(name, "-%06" PRIu32 COUNTS_SUFFIX, part->sequence);
		g_checksum_update(checksum, (const uint8_t *)name->str, (gssize)name->len);
	}
	if (parts->len == 1)
		return g_strdup(name->str);
	return g_strdup_printf("merged-%.32s" COUNTS_SUFFIX, g_checksum_get_string(checksum));
}

int store_save(const char *directory, const struct counts *counts)
{
	if (!build_id_is_valid(counts->build_id))
		return log_error(-EINVAL,
				 "the counts of %s cannot be saved: its build id is not 1 to 128 "
				 "lower-case hex digits; link it with -Wl,--build-id",
				 counts->path);

	g_autofree char *name = store_file_name(counts);
	g_autofree char *path = g_build_filename(directory, "counts", counts->build_id, name, NULL);
	g_autofree char *problem = NULL;
	bool is_new_part = !g_file_test(path, G_FILE_TEST_EXISTS);
	int result = write_into(counts, path, is_new_part, &problem);

	return result < 0 ? log_error(result, "%s %s", path, problem) : 0;
}

/* One store_load(). */
struct load {
	const char *build_id;
	const char *counts_directory;
	const char *cache_path;
	GHashTable *skipped; /* paths that have been warned about */
};

static void skip(struct load *load, const char *path, const char *problem)
{
	log_warning("%s is skipped: it %s", path, problem);
	g_hash_table_add(load->skipped, g_strdup(path));
}

static void scan_file(struct load *load, const char *path, GPtrArray *entries)
{
	g_autofree char *problem = NULL;
	struct catalog_entry *entry;
	int result = catalog_entry_from_file(path, &entry, &problem);

	if (result < 0) {
		if (result != -ENOENT)
			skip(load, path, problem);
		return;
	}
	g_ptr_array_add(entries, entry);
	if (strcmp(entry->build_id, load->build_id) != 0) {
		skip(load, path,
		     "holds the counts of another build; move it to that build's directory");
		g_ptr_array_remove_index(entries, entries->len - 1);
	}
}

static int scan_directory(struct load *load, GPtrArray *entries)
{
	g_autoptr(GPtrArray) names = NULL;
	g_autofree char *problem = NULL;
	int result = catalog_list_directory(load->counts_directory, &names, &problem);

	if (result < 0)
		return result == -ENOENT
			       ? result
			       : log_error(result, "%s %s", load->counts_directory, problem);
	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *path =
			g_build_filename(load->counts_directory, names->pdata[i], NULL);

		if (g_str_has_suffix(path, COUNTS_SUFFIX) &&
		    !g_hash_table_contains(load->skipped, path))
			scan_file(load, path, entries);
	}
	return 0;
}

static void choose(struct load *load, GPtrArray *entries)
{
	struct overlap overlap;

	while (!catalog_choose(entries, &overlap)) {
		g_autofree char *problem = g_strdup_printf(
			"shares some of its counts with %s; move one of them elsewhere",
			overlap.other->name);

		skip(load, overlap.left_out->name, problem);
		g_ptr_array_remove_fast(entries, overlap.left_out);
	}
}

/* Whether the file is not expected to change again. Only speed depends on this being right. */
static bool is_settled(const struct catalog_entry *entry, int64_t newest_unix_ns)
{
	if ((uint64_t)newest_unix_ns - (uint64_t)entry->end_unix_ns > ABANDONED_AFTER_NS)
		return true;
	for (unsigned int i = 0; i < entry->part_count; i++) {
		if (!entry->parts[i].sealed)
			return false;
	}
	return true;
}

static void split_chosen(const GPtrArray *entries, GPtrArray *settled, GPtrArray *live)
{
	int64_t newest_unix_ns = INT64_MIN;

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct catalog_entry *entry = entries->pdata[i];

		newest_unix_ns = MAX(newest_unix_ns, entry->end_unix_ns);
	}
	for (unsigned int i = 0; i < entries->len; i++) {
		struct catalog_entry *entry = entries->pdata[i];

		if (entry->chosen)
			g_ptr_array_add(is_settled(entry, newest_unix_ns) ? settled : live, entry);
	}
}

/* With the times, so that a file whose edges were overwritten is read again, and reported. */
static char *fingerprint(const GPtrArray *entries)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct catalog_entry *entry = entries->pdata[i];

		g_checksum_update(checksum, entry->digest, DIGEST_BYTES);
		g_checksum_update(checksum, (const uint8_t *)&entry->modified_ns,
				  sizeof(entry->modified_ns));
	}
	return g_strdup(g_checksum_get_string(checksum));
}

/*
 * The cached sum, if it is of files that are all still among `settled`, unchanged. Otherwise an
 * empty one. Adds to `missing` the entries that the result lacks.
 */
static struct counts *read_cache(const struct load *load, GPtrArray *settled, GPtrArray *missing)
{
	auto_destroy(counts) struct counts *cached = counts_create(load->build_id, "");
	g_autoptr(GPtrArray) owner = catalog_create();
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	g_autofree char *problem = NULL;
	struct catalog_entry *cache;

	if (catalog_entry_from_file(load->cache_path, &cache, &problem) == 0) {
		g_ptr_array_add(owner, cache);
		for (unsigned int i = 0; i < settled->len; i++) {
			struct catalog_entry *entry = settled->pdata[i];
			bool is_member = bsearch(entry->parts, cache->parts, cache->part_count,
						 sizeof(struct part), compare_parts);

			g_ptr_array_add(is_member ? members : missing, entry);
		}

		g_autofree char *expected = fingerprint(members);

		if (catalog_add(cache, cached, &problem) == 0 &&
		    !g_strcmp0(g_tree_lookup(cached->labels, FINGERPRINT_LABEL), expected)) {
			g_tree_remove(cached->labels, FINGERPRINT_LABEL);
			return g_steal_pointer(&cached);
		}
	}
	g_ptr_array_set_size(missing, 0);
	g_ptr_array_extend(missing, settled, NULL, NULL);
	return counts_create(load->build_id, "");
}

/* A failure costs only time, and a full disk is reported by store_save(). */
static void write_cache(const struct load *load, const GPtrArray *settled, struct counts *sum)
{
	g_autofree char *problem = NULL;

	g_tree_insert(sum->labels, g_strdup(FINGERPRINT_LABEL), fingerprint(settled));
	write_into(sum, load->cache_path, true, &problem);
	g_tree_remove(sum->labels, FINGERPRINT_LABEL);
}

/* False if any could not be added. */
static bool add_all(struct load *load, const GPtrArray *entries, struct counts *sum)
{
	bool complete = true;

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct catalog_entry *entry = entries->pdata[i];
		g_autofree char *problem = NULL;
		int result = catalog_add(entry, sum, &problem);

		if (result < 0 && result != -ESTALE)
			skip(load, entry->name, problem);
		complete &= result == 0;
	}
	return complete;
}

/* False if a file failed, in which case others that it superseded may stand in for it. */
static bool sum_entries(struct load *load, GPtrArray *entries, struct counts **sum)
{
	g_autoptr(GPtrArray) settled = g_ptr_array_new();
	g_autoptr(GPtrArray) live = g_ptr_array_new();
	g_autoptr(GPtrArray) uncached = g_ptr_array_new();

	choose(load, entries);
	split_chosen(entries, settled, live);
	*sum = read_cache(load, settled, uncached);

	bool complete = add_all(load, uncached, *sum);

	if (complete && uncached->len)
		write_cache(load, settled, *sum);
	return add_all(load, live, *sum) && complete;
}

int store_load(const char *directory, const char *build_id, struct counts **sum)
{
	if (!build_id_is_valid(build_id))
		return -ENOENT;

	g_autofree char *counts_directory = g_build_filename(directory, "counts", build_id, NULL);
	g_autofree char *cache_path =
		g_build_filename(directory, "cache", build_id, CACHE_NAME, NULL);
	g_autoptr(GHashTable) skipped =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct load load = { build_id, counts_directory, cache_path, skipped };

	for (int attempt = 1;; attempt++) {
		g_autoptr(GPtrArray) entries = catalog_create();
		auto_destroy(counts) struct counts *summed = NULL;
		int result = scan_directory(&load, entries);

		if (result < 0)
			return result;
		if (!sum_entries(&load, entries, &summed) && attempt < MAX_LOAD_ATTEMPTS)
			continue;
		if (!summed->parts->len)
			return -ENOENT;
		*sum = g_steal_pointer(&summed);
		return 0;
	}
}
