#include "store/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/read.h"
#include "base/temporary.h"
#include "store/store.h"

/* Not *.spgo, so that no search for counts finds them. */
#define TOTAL_NAME "sealed.sum"
#define WEEK_PREFIX "week-"
#define WEEK_SUFFIX ".sum"

/* The label under which a cached sum keeps the fingerprint of its files. No K=V has this key. */
#define FINGERPRINT_LABEL "=files"

#define WEEK_NS (7 * 86400 * NS_PER_SECOND)
#define FEWEST_FILES_FOR_WEEKS 256

static const struct part *find_part(const struct catalog_entry *cache, const struct part *part)
{
	return bsearch(part, cache->parts, cache->part_count, sizeof(*part), part_compare);
}

static struct catalog_entry *peek(const char *directory, const char *name, const char *build_id)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	auto_ptr(catalog_entry) entry = NULL;

	return catalog_entry_from_file(path, &entry, NULL) && entry->part_count &&
			       !strcmp(entry->build_id, build_id)
		       ? g_steal_pointer(&entry)
		       : NULL;
}

struct catalog_entry *store_cache_peek(const char *directory, const char *build_id)
{
	return peek(directory, TOTAL_NAME, build_id);
}

static const struct part *find_by_name(const struct catalog_entry *cache, const char *name)
{
	size_t digits = store_run_name_length(name);
	struct part part = { 0 };
	char *end;

	if (!digits || name[digits] != '-')
		return NULL;
	for (size_t i = 0; i < digits; i++)
		part.run_id[i / 2] = part.run_id[i / 2] << 4 | g_ascii_xdigit_value(name[i]);
	part.sequence = strtoul(name + digits + 1, &end, 10);
	return strcmp(end, COUNTS_SUFFIX) ? NULL : find_part(cache, &part);
}

static struct catalog_entry *entry_of_part(const struct catalog_entry *cache,
					   const struct part *part, const char *path)
{
	struct catalog_entry *entry = g_new0(struct catalog_entry, 1);

	entry->name = g_strdup(path);
	entry->build_id = g_ref_string_acquire(cache->build_id);
	entry->path = g_ref_string_acquire(cache->path);
	entry->cpu_model = g_ref_string_acquire(cache->cpu_model);
	entry->labels = g_ref_string_acquire(cache->labels);
	entry->weight = cache->weight;
	entry->parts = g_memdup2(part, sizeof(*part));
	entry->part_count = 1;
	entry->end_unix_ns = cache->end_unix_ns;
	return entry;
}

bool store_cache_describe(const struct catalog_entry *cache, const char *path,
			  struct catalog_entry **entry, GError **error)
{
	const struct part *part = cache ? find_by_name(cache, strrchr(path, '/') + 1) : NULL;
	struct stat status;

	/* First, so that a file that is replaced meanwhile looks changed the next time. */
	if (stat(path, &status) < 0)
		return fail_reading(error, errno);
	if (part && part->sealed)
		*entry = entry_of_part(cache, part, path);
	else if (!catalog_entry_from_file(path, entry, error))
		return false;

	const uint64_t identity[] = { status.st_ino, status.st_size, timespec_ns(status.st_mtim) };

	file_header_digest(identity, sizeof(identity), (*entry)->digest);
	(*entry)->modified_ns = (int64_t)identity[2];
	return true;
}

static char *fingerprint(const GPtrArray *entries)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

	ptr_array_for_each(const struct catalog_entry, entry, entries)
		g_checksum_update(checksum, entry->digest, DIGEST_BYTES);
	return g_strdup(g_checksum_get_string(checksum));
}

/* The named sum, if it is of files that are all still among `entries`, unchanged. Or NULL. */
static struct counts *read_sum(const struct store_cache *cache, const char *name,
			       const GPtrArray *entries, GPtrArray *missing)
{
	auto_ptr(counts) sum = counts_create(cache->build_id, "");
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	auto_ptr(catalog_entry) cached = peek(cache->directory, name, cache->build_id);

	for (unsigned int i = 0; cached && i < entries->len; i++) {
		struct catalog_entry *entry = entries->pdata[i];

		g_ptr_array_add(find_part(cached, entry->parts) ? members : missing, entry);
	}

	g_autofree char *expected = fingerprint(members);

	if (!cached || !catalog_add(cached, sum, NULL) ||
	    g_strcmp0(g_tree_lookup(sum->labels, FINGERPRINT_LABEL), expected) != 0)
		return NULL;
	g_tree_remove(sum->labels, FINGERPRINT_LABEL);
	return g_steal_pointer(&sum);
}

/* A failure costs only time, and a full disk is reported by store_save(). */
static void write_sum(const struct store_cache *cache, const char *name, const GPtrArray *entries,
		      struct counts *sum)
{
	g_autofree char *path = g_build_filename(cache->directory, name, NULL);

	temporary_remove_stale(cache->directory);

	auto_fd int hold = temporary_hold_directory(cache->directory);

	g_tree_insert(sum->labels, g_strdup(FINGERPRINT_LABEL), fingerprint(entries));
	if (hold >= 0)
		counts_write_file(sum, path, NULL, NULL);
	g_tree_remove(sum->labels, FINGERPRINT_LABEL);
}

typedef bool rebuilder(const struct store_cache *cache, const GPtrArray *entries,
		       struct counts *sum);

static bool sum_through(const struct store_cache *cache, const char *name, const GPtrArray *entries,
			rebuilder *rebuild, struct counts **sum)
{
	g_autoptr(GPtrArray) missing = g_ptr_array_new();
	struct counts *cached = read_sum(cache, name, entries, missing);

	*sum = cached ?: counts_create(cache->build_id, "");

	bool complete = cached ? cache->add_all(cache->context, missing, *sum)
			       : rebuild(cache, entries, *sum);

	if (complete && (cached ? missing : entries)->len)
		write_sum(cache, name, entries, *sum);
	return complete;
}

static bool rebuild_from_files(const struct store_cache *cache, const GPtrArray *entries,
			       struct counts *sum)
{
	return cache->add_all(cache->context, entries, sum);
}

/* Arrays of entries, by the name of their week's sum. */
static GHashTable *group_by_week(const GPtrArray *entries)
{
	GHashTable *weeks = string_map_create((GDestroyNotify)g_ptr_array_unref);

	ptr_array_for_each(struct catalog_entry, entry, entries) {
		g_autofree char *name = g_strdup_printf(WEEK_PREFIX "%" PRIu64 WEEK_SUFFIX,
							(uint64_t)(entry->modified_ns / WEEK_NS));

		string_map_append(weeks, name, entry);
	}
	return weeks;
}

static void remove_other_weeks(const char *directory, GHashTable *weeks)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);

		if (g_str_has_prefix(name, WEEK_PREFIX) && g_str_has_suffix(name, WEEK_SUFFIX) &&
		    !g_hash_table_contains(weeks, name))
			unlink(path);
	}
}

/* Retention removes a part every hour. That then costs rereading its week, and not the year. */
static bool rebuild_from_weeks(const struct store_cache *cache, const GPtrArray *entries,
			       struct counts *sum)
{
	g_autoptr(GHashTable) weeks = group_by_week(entries);
	bool complete = true;
	const GPtrArray *members;
	GHashTableIter each;
	const char *name;

	remove_other_weeks(cache->directory, weeks);
	if (entries->len < FEWEST_FILES_FOR_WEEKS)
		return rebuild_from_files(cache, entries, sum);
	g_hash_table_iter_init(&each, weeks);
	while (g_hash_table_iter_next(&each, (void **)&name, (void **)&members)) {
		auto_ptr(counts) week = NULL;

		complete &= sum_through(cache, name, members, rebuild_from_files, &week);
		if (!week->parts->len)
			continue;
		/* One by one, the file that does not fit gets named. */
		complete &= counts_add(sum, week, NULL) || rebuild_from_files(cache, members, sum);
	}
	return complete;
}

bool store_cache_sum(const struct store_cache *cache, GPtrArray *settled, struct counts **sum)
{
	return sum_through(cache, TOTAL_NAME, settled, rebuild_from_weeks, sum);
}
