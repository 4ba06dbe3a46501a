#include "store/parts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "base/read.h"
#include "base/replace.h"
#include "base/temporary.h"
#include "base/text.h"
#include "counts/file.h"
#include "counts/validate.h"
#include "store/cache.h"

/* A part lasts an hour, so one that is still open this long before the newest was abandoned. */
#define ABANDONED_AFTER_NS (2 * 3600 * 1000000000ULL)

#define MAX_LOAD_ATTEMPTS 4

char *store_file_name(const struct counts *counts)
{
	g_autoptr(GArray) parts = counts_sorted_parts(counts);
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GString) name = g_string_new(NULL);

	array_for_each(const struct part, part, parts) {
		g_autofree char *run = hex_encode(part->run_id, RUN_ID_BYTES);

		g_string_printf(name, "%s-%06" PRIu32 COUNTS_SUFFIX, run, part->sequence);
		g_checksum_update(checksum, (const uint8_t *)name->str, (gssize)name->len);
	}
	if (parts->len == 1)
		return g_strdup(name->str);
	return g_strdup_printf("merged-%.32s" COUNTS_SUFFIX, g_checksum_get_string(checksum));
}

bool store_save(const struct store *store, const struct counts *counts, const char *model,
		GError **error)
{
	if (!build_id_is_valid(counts->build_id))
		return fail_with(error,
				 "the counts of %s cannot be saved: its build id is not 1 to 128 "
				 "lower-case hex digits; link it with -Wl,--build-id",
				 counts->path);

	g_autofree char *name = store_file_name(counts);
	g_autofree char *parent = store_path(store, STORE_COUNTS, counts->build_id, NULL);
	g_autofree char *path = g_build_filename(parent, name, NULL);
	bool is_new_build = !g_file_test(parent, G_FILE_TEST_EXISTS);

	/* Once for each run, since listing a long history takes a while. */
	if (counts->parts->len && !g_array_index(counts->parts, struct part, 0).sequence &&
	    !g_file_test(path, G_FILE_TEST_EXISTS))
		temporary_remove_stale(parent);

	auto_fd int hold = temporary_hold_directory(parent);

	if (hold < 0 ? !fail_writing(error, -hold) : !counts_write_file(counts, path, model, error))
		return fail_about(error, path);
	if (is_new_build) {
		g_autofree char *builds = g_path_get_dirname(parent);

		sync_directory(builds);
		sync_directory(store->root);
	}
	return true;
}

bool store_lock_counts(const struct store *store, int *lock, GError **error)
{
	g_autofree char *counts = store_path(store, STORE_COUNTS, NULL, NULL);
	int fd = g_mkdir_with_parents(counts, 0777) < 0
			 ? -1
			 : open(counts, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return fail_writing(error, errno) || fail_about(error, store->root);
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		tell_info(store->listener, "waiting for another merge, or a recorder, in %s",
			  counts);
		flock(fd, LOCK_EX);
	}
	*lock = fd;
	return true;
}

/* One store_sum(). */
struct load {
	const struct store *store;
	const char *build_id;
	const char *counts_directory;
	const char *cache_directory;
};

static void scan_file(struct load *load, const char *path, const struct catalog_entry *cache,
		      GPtrArray *entries)
{
	auto_ptr(catalog_entry) entry = NULL;
	g_autoptr(GError) error = NULL;

	if (!store_cache_describe(cache, path, &entry, &error)) {
		if (!error_is(error, FAILURE_MISSING))
			store_note_damage(load->store, path, error->message);
	} else if (strcmp(entry->build_id, load->build_id) != 0) {
		store_note_damage(
			load->store, path,
			"holds the counts of another build; move it to that build's directory");
	} else {
		g_ptr_array_add(entries, g_steal_pointer(&entry));
	}
}

static bool scan_directory(struct load *load, bool trust_cache, GPtrArray *entries, GError **error)
{
	auto_ptr(catalog_entry) cache =
		trust_cache ? store_cache_peek(load->cache_directory, load->build_id) : NULL;
	g_autoptr(GPtrArray) names = NULL;

	if (!read_directory(load->counts_directory, &names, error))
		return fail_about(error, load->counts_directory);
	ptr_array_for_each(const char, name, names) {
		g_autofree char *path = g_build_filename(load->counts_directory, name, NULL);

		if (g_str_has_suffix(path, COUNTS_SUFFIX) &&
		    !g_hash_table_contains(load->store->damaged, path))
			scan_file(load, path, cache, entries);
	}
	return true;
}

static void choose(struct load *load, GPtrArray *entries)
{
	struct overlap overlap;

	while (!catalog_choose(entries, &overlap)) {
		g_autofree char *problem = g_strdup_printf(
			"shares some of its counts with %s; move one of them elsewhere",
			overlap.other->name);

		store_note_damage(load->store, overlap.left_out->name, problem);
		g_ptr_array_remove_fast(entries, overlap.left_out);
	}
}

/* Whether the file is not expected to change again. Only speed depends on this being right. */
static bool is_settled(const struct catalog_entry *entry, int64_t newest_unix_ns)
{
	return (uint64_t)newest_unix_ns - (uint64_t)entry->end_unix_ns > ABANDONED_AFTER_NS ||
	       catalog_entry_is_sealed(entry);
}

static void split_chosen(const GPtrArray *entries, GPtrArray *settled, GPtrArray *live)
{
	int64_t newest_unix_ns = catalog_newest_unix_ns(entries);

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		if (entry->chosen)
			g_ptr_array_add(is_settled(entry, newest_unix_ns) ? settled : live, entry);
	}
}

/* False if any could not be added. */
static bool add_all(void *context, const GPtrArray *entries, struct counts *sum)
{
	struct load *load = context;
	bool complete = true;

	ptr_array_for_each(const struct catalog_entry, entry, entries) {
		g_autoptr(GError) error = NULL;

		if (!catalog_add(entry, sum, &error) && !error_is(error, FAILURE_CHANGED))
			store_note_damage(load->store, entry->name, error->message);
		complete &= !error;
	}
	return complete;
}

/* False if a file failed, in which case others that it superseded may stand in for it. */
static bool sum_entries(struct load *load, GPtrArray *entries, struct counts **sum)
{
	g_autoptr(GPtrArray) settled = g_ptr_array_new();
	g_autoptr(GPtrArray) live = g_ptr_array_new();
	const struct store_cache cache = { load->cache_directory, load->build_id, add_all, load };

	choose(load, entries);
	split_chosen(entries, settled, live);

	bool complete = store_cache_sum(&cache, settled, sum);

	return add_all(load, live, *sum) && complete;
}

bool store_sum(const struct store *store, const char *build_id, struct counts **sum, GError **error)
{
	g_autofree char *counts_directory = store_path(store, STORE_COUNTS, build_id, NULL);
	g_autofree char *cache_directory = store_path(store, STORE_CACHE, build_id, NULL);
	struct load load = { store, build_id, counts_directory, cache_directory };

	for (int attempt = 1; build_id_is_valid(build_id); attempt++) {
		g_autoptr(GPtrArray) entries = catalog_create();
		auto_ptr(counts) summed = NULL;

		if (!scan_directory(&load, attempt == 1, entries, error))
			return false;
		if (!sum_entries(&load, entries, &summed) && attempt < MAX_LOAD_ATTEMPTS)
			continue;
		if (!summed->parts->len)
			break;
		*sum = g_steal_pointer(&summed);
		return true;
	}
	return fail_as(error, FAILURE_MISSING, "%s holds no counts; record again",
		       counts_directory);
}
