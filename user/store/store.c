#include "store/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/replace.h"
#include "base/temporary.h"
#include "base/text.h"
#include "counts/file.h"
#include "counts/validate.h"
#include "store/cache.h"

/* A part lasts an hour, so one that is still open this long before the newest was abandoned. */
#define ABANDONED_AFTER_NS (2 * 3600 * 1000000000ULL)

#define MAX_LOAD_ATTEMPTS 4

/* An input is DIR, DIR/counts, DIR/counts/BUILD-ID or a file in that. */
#define MAX_LEVELS_BELOW_OUTPUT 3

char *store_file_name(const struct counts *counts)
{
	g_autoptr(GArray) parts = g_array_copy(counts->parts);
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GString) name = g_string_new(NULL);

	g_array_sort(parts, part_compare);
	array_for_each(const struct part, part, parts) {
		g_autofree char *run = hex_encode(part->run_id, RUN_ID_BYTES);

		g_string_printf(name, "%s-%06" PRIu32 COUNTS_SUFFIX, run, part->sequence);
		g_checksum_update(checksum, (const uint8_t *)name->str, (gssize)name->len);
	}
	if (parts->len == 1)
		return g_strdup(name->str);
	return g_strdup_printf("merged-%.32s" COUNTS_SUFFIX, g_checksum_get_string(checksum));
}

size_t store_run_name_length(const char *name)
{
	size_t digits = strspn(name, "0123456789abcdef");

	return digits == 2 * (size_t)RUN_ID_BYTES ? digits : 0;
}

GStrv store_possible_outputs(const char *input)
{
	GStrv paths = g_new0(char *, MAX_LEVELS_BELOW_OUTPUT + 2);

	paths[0] = strcmp(input, "-") ? realpath(input, NULL) : NULL;
	for (int level = 0; paths[0] && level < MAX_LEVELS_BELOW_OUTPUT; level++)
		paths[level + 1] = g_path_get_dirname(paths[level]);
	return paths;
}

int store_save(const char *directory, const struct counts *counts)
{
	return store_save_like(directory, counts, NULL);
}

int store_save_like(const char *directory, const struct counts *counts, const char *model)
{
	if (!build_id_is_valid(counts->build_id))
		return log_error(-EINVAL,
				 "the counts of %s cannot be saved: its build id is not 1 to 128 "
				 "lower-case hex digits; link it with -Wl,--build-id",
				 counts->path);

	g_autofree char *name = store_file_name(counts);
	g_autofree char *parent = g_build_filename(directory, "counts", counts->build_id, NULL);
	g_autofree char *path = g_build_filename(parent, name, NULL);
	g_autofree char *problem = NULL;
	bool is_new_build = !g_file_test(parent, G_FILE_TEST_EXISTS);

	/* Once for each run, since listing a long history takes a while. */
	if (counts->parts->len && !g_array_index(counts->parts, struct part, 0).sequence &&
	    !g_file_test(path, G_FILE_TEST_EXISTS))
		temporary_remove_stale(parent);

	auto_fd int hold = temporary_hold_directory(parent);
	int result = hold < 0 ? counts_unwritable(-hold, &problem)
			      : counts_try_write_file(counts, path, model, &problem);

	if (result < 0)
		return log_error(result, "%s %s", path, problem);
	if (is_new_build) {
		g_autofree char *builds = g_path_get_dirname(parent);

		sync_directory(builds);
		sync_directory(directory);
	}
	return 0;
}

/* One store_sum(). */
struct load {
	const char *build_id;
	const char *counts_directory;
	const char *cache_directory;
	GHashTable *damaged;
};

static void skip(struct load *load, const char *path, const char *problem)
{
	g_hash_table_insert(load->damaged, g_strdup(path), g_strdup(problem));
}

static void scan_file(struct load *load, const char *path, const struct catalog_entry *cache,
		      GPtrArray *entries)
{
	g_autofree char *problem = NULL;
	struct catalog_entry *entry;
	int result = store_cache_describe(cache, path, &entry, &problem);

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

static int scan_directory(struct load *load, bool trust_cache, GPtrArray *entries)
{
	g_autoptr(GPtrArray) owner = catalog_create();
	const struct catalog_entry *cache =
		trust_cache ? store_cache_peek(load->cache_directory, load->build_id, owner) : NULL;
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
		    !g_hash_table_contains(load->damaged, path))
			scan_file(load, path, cache, entries);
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

/* False if any could not be added. */
static bool add_all(void *context, const GPtrArray *entries, struct counts *sum)
{
	struct load *load = context;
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
	const struct store_cache cache = { load->cache_directory, load->build_id, add_all, load };

	choose(load, entries);
	split_chosen(entries, settled, live);

	bool complete = store_cache_sum(&cache, settled, sum);

	return add_all(load, live, *sum) && complete;
}

int store_sum(const char *directory, const char *build_id, GHashTable *damaged, struct counts **sum)
{
	if (!build_id_is_valid(build_id))
		return -ENOENT;

	g_autofree char *counts_directory = g_build_filename(directory, "counts", build_id, NULL);
	g_autofree char *cache_directory = g_build_filename(directory, "cache", build_id, NULL);
	struct load load = { build_id, counts_directory, cache_directory, damaged };

	for (int attempt = 1;; attempt++) {
		g_autoptr(GPtrArray) entries = catalog_create();
		auto_destroy(counts) struct counts *summed = NULL;
		int result = scan_directory(&load, attempt == 1, entries);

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

GHashTable *store_damaged_create(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void store_warn_of_damage(const char *path, const char *problem)
{
	log_warning("%s is skipped: it %s", path, problem);
}

static void warn_of_entry(void *path, void *problem, void *unused)
{
	store_warn_of_damage(path, problem);
}

int store_load(const char *directory, const char *build_id, struct counts **sum)
{
	g_autoptr(GHashTable) damaged = store_damaged_create();
	int result = store_sum(directory, build_id, damaged, sum);

	g_hash_table_foreach(damaged, warn_of_entry, NULL);
	return result;
}
