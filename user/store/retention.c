#include "store/retention.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/temporary.h"
#include "binary/debug_link.h"
#include "store/catalog.h"
#include "store/inventory.h"
#include "store/lock.h"
#include "store/profiles.h"

/*
 * Each has a directory for each build, which is of no use without the build's counts. The cache
 * goes last, since it marks the others as ours.
 */
static const enum store_place derived_trees[] = { STORE_PROFILES, STORE_COPIES, STORE_CACHE };

struct build {
	char *id;
	GArray *files; /* struct stored_file, of counts/ID */
};

/*
 * Files that are known to be in order of age: one run's parts of one build, or a single file. Only
 * the first of each is opened, so a long history costs little more than listing it.
 */
struct series {
	struct build *build; /* NULL for a status file */
	const struct stored_file *first;
	const struct stored_file *end;
	int64_t unix_ns; /* when the first ended */
};

struct pruning {
	const GArray *limits; /* of limits_in_force() */
	struct retention_result result;
	const struct store *store;
	GHashTable *builds;	 /* struct build, by id */
	GHashTable *supplements; /* how many builds' copies use each dwz file, by its id */
	GSequence *queue;	 /* struct series, oldest first */
	int locks;
};

static void build_destroy(void *pointer)
{
	struct build *build = pointer;

	g_array_unref(build->files);
	g_free(build->id);
	g_free(build);
}

static int compare_ages(const void *left, const void *right, void *unused)
{
	const struct series *a = left, *b = right;

	return COMPARE(a->unix_ns, b->unix_ns);
}

static void note_freed(struct pruning *pruning, uint64_t bytes)
{
	pruning->result.bytes -= MIN(bytes, pruning->result.bytes);
}

/* When its counts end, which a copied file's own time does not tell. False if it is unusable. */
static bool read_part(struct pruning *pruning, const char *path, enum extent extent,
		      int64_t *end_unix_ns)
{
	auto_ptr(catalog_entry) entry = NULL;
	g_autoptr(GError) error = NULL;

	if (catalog_entry_from_file(path, &entry, &error) &&
	    (extent != EXTENT_WHOLE || catalog_add(entry, NULL, &error))) {
		*end_unix_ns = entry->end_unix_ns;
		return true;
	}
	if (!error_is(error, FAILURE_MISSING) && !error_is(error, FAILURE_CHANGED))
		store_note_damage(pruning->store, path, error->message);
	return false;
}

static void enqueue(struct pruning *pruning, struct series series)
{
	for (; series.first < series.end; series.first++) {
		if (series.build &&
		    !read_part(pruning, series.first->path, EXTENT_METADATA, &series.unix_ns))
			continue;

		struct series *queued = g_memdup2(&series, sizeof(series));

		g_sequence_insert_sorted(pruning->queue, queued, compare_ages, NULL);
		if (series.unix_ns <= unix_now_ns())
			return;
		/* The clock was wrong, and the run's later parts must not wait for this one. */
		queued->end = queued->first + 1;
	}
}

static const char *name_of(const struct stored_file *file)
{
	return basename(file->path);
}

static void enqueue_parts(struct pruning *pruning, struct build *build)
{
	struct series series = { build };

	array_for_each(const struct stored_file, file, build->files) {
		size_t run_length = store_run_name_length(name_of(file));

		if (!g_str_has_suffix(file->path, COUNTS_SUFFIX))
			continue;
		if (file != series.end || !run_length ||
		    strncmp(name_of(file), name_of(series.first), run_length) != 0) {
			enqueue(pruning, series);
			series.first = file;
		}
		series.end = file + 1;
	}
	enqueue(pruning, series);
}

static bool is_of_live_run(const struct pruning *pruning, const struct stored_file *file)
{
	g_autofree char *run_name = g_strndup(name_of(file), store_run_name_length(name_of(file)));

	return *run_name && lock_is_claimed(pruning->locks, run_name);
}

static void enqueue_statuses(struct pruning *pruning, const GArray *files)
{
	array_for_each(const struct stored_file, file, files) {
		if (store_run_name_length(name_of(file)) && !is_of_live_run(pruning, file))
			enqueue(pruning,
				(struct series){ NULL, file, file + 1, file->modified_unix_ns });
	}
}

/* The id of the dwz file that the build's copies need, or NULL. The caller frees it. */
static char *supplement_of(const struct store *store, const char *id)
{
	g_autoptr(GArray) files = inventory_list(store, STORE_COPIES, id, &(uint64_t){ 0 });

	array_for_each(const struct stored_file, file, files) {
		auto_fd int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		auto_ptr(debug_links) links = debug_links_read(fd);

		if (links->supplement_id)
			return g_steal_pointer(&links->supplement_id);
	}
	return NULL;
}

static void count_supplement_user(struct pruning *pruning, const char *id, int change)
{
	int users = GPOINTER_TO_INT(g_hash_table_lookup(pruning->supplements, id)) + change;

	g_hash_table_insert(pruning->supplements, g_strdup(id), GINT_TO_POINTER(users));
}

/* As a refresh would find them: now, and through links. In doubt it has. */
static bool has_counts(const struct store *store, const char *id)
{
	g_autofree char *directory = store_path(store, STORE_COUNTS, id, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) listing = g_dir_open(directory, 0, &error);

	if (!listing)
		return error->code != G_FILE_ERROR_NOENT;
	for (const char *name; (name = g_dir_read_name(listing));) {
		if (g_str_has_suffix(name, COUNTS_SUFFIX))
			return true;
	}
	return false;
}

static bool is_needed(const struct pruning *pruning, const char *id)
{
	/* In this order, since a recorder saves before it lets go. */
	return GPOINTER_TO_INT(g_hash_table_lookup(pruning->supplements, id)) > 0 ||
	       lock_is_claimed(pruning->locks, id) || has_counts(pruning->store, id);
}

static void remove_derived(struct pruning *pruning, const char *id)
{
	g_autofree char *counts = store_path(pruning->store, STORE_COUNTS, id, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(derived_trees); i++)
		note_freed(pruning, inventory_remove(pruning->store, derived_trees[i], id));

	uint64_t before = inventory_measure(pruning->store, STORE_COUNTS, id);

	temporary_remove_directory(counts);

	uint64_t after = inventory_measure(pruning->store, STORE_COUNTS, id);

	note_freed(pruning, before - MIN(before, after));
}

static void remove_if_unneeded(struct pruning *pruning, const char *id)
{
	if (!limits_are_all_set(pruning->limits) || is_needed(pruning, id))
		return;

	g_autofree char *supplement = supplement_of(pruning->store, id);

	remove_derived(pruning, id);
	if (!supplement)
		return;
	count_supplement_user(pruning, supplement, -1);
	if (!is_needed(pruning, supplement))
		remove_derived(pruning, supplement);
}

static void remove_first(struct pruning *pruning, const struct series *series)
{
	const struct stored_file *file = series->first;

	if (series->build &&
	    (lock_is_claimed(pruning->locks, store_relative(pruning->store, file->path)) ||
	     !read_part(pruning, file->path, EXTENT_WHOLE, &(int64_t){ 0 })) &&
	    !access(file->path, F_OK))
		return;

	/* Another recorder may be doing the same, and what it has removed is freed too. */
	bool removed = !unlink(file->path);

	if (!removed && errno != ENOENT)
		return;
	note_freed(pruning, file->bytes);
	if (!series->build)
		return;
	pruning->result.removed_parts += removed;
	remove_if_unneeded(pruning, series->build->id);
}

/* A limit that has no room even for this must get a warning, and not an empty store. */
static bool is_latest_in_use(const struct pruning *pruning, const struct series *series)
{
	return series->build && series->first + 1 == series->end &&
	       lock_is_claimed(pruning->locks, series->build->id) &&
	       is_of_live_run(pruning, series->first);
}

/* In the order of how much they allow to be removed. */
enum excess {
	WITHIN_LIMITS,
	TOO_LARGE,
	TOO_OLD,
};

static enum excess excess_over(const struct retention_limits *limits, int64_t unix_ns,
			       uint64_t bytes)
{
	if (limits->keep_ns && unix_ns < (int64_t)(clock_ns(CLOCK_REALTIME) - limits->keep_ns))
		return TOO_OLD;
	return limits->max_bytes && bytes > limits->max_bytes ? TOO_LARGE : WITHIN_LIMITS;
}

/* That on which all recorders agree. */
static enum excess agreed_excess(struct pruning *pruning, const struct series *series)
{
	const struct retention_limits *all = (void *)pruning->limits->data;
	enum excess own = excess_over(&all[0], series->unix_ns, pruning->result.bytes);
	enum excess agreed = own;

	for (unsigned int i = 1; i < pruning->limits->len; i++) {
		enum excess theirs = excess_over(&all[i], series->unix_ns, pruning->result.bytes);

		agreed = MIN(agreed, theirs);
	}
	pruning->result.is_held_back = own != WITHIN_LIMITS && agreed == WITHIN_LIMITS;
	return agreed;
}

static void remove_oldest(struct pruning *pruning)
{
	while (!g_sequence_is_empty(pruning->queue)) {
		GSequenceIter *head = g_sequence_get_begin_iter(pruning->queue);
		struct series series = *(struct series *)g_sequence_get(head);
		enum excess excess = agreed_excess(pruning, &series);

		if (excess == WITHIN_LIMITS)
			return;
		g_sequence_remove(head);
		if (excess == TOO_OLD || !is_latest_in_use(pruning, &series))
			remove_first(pruning, &series);
		series.first++;
		enqueue(pruning, series);
	}
}

static void measure_counts(struct pruning *pruning)
{
	g_autoptr(GPtrArray) ids = inventory_builds(pruning->store, STORE_COUNTS);

	ptr_array_for_each(const char, id, ids) {
		struct build *build = g_new0(struct build, 1);

		build->id = g_strdup(id);
		build->files =
			inventory_list(pruning->store, STORE_COUNTS, id, &pruning->result.bytes);
		g_hash_table_insert(pruning->builds, build->id, build);
	}
}

/* Adds to `ids` each build that has something in the tree. */
static void measure_derived(struct pruning *pruning, enum store_place tree, GHashTable *ids)
{
	g_autoptr(GPtrArray) names = inventory_builds(pruning->store, tree);

	pruning->result.bytes += inventory_measure(pruning->store, tree, NULL);
	ptr_array_for_each(const char, id, names) {
		pruning->result.bytes += inventory_measure(pruning->store, tree, id);
		g_hash_table_add(ids, g_strdup(id));
	}
}

static void measure_top(struct pruning *pruning)
{
	static const enum store_place plain[] = { STORE_TOP, STORE_COUNTS, STORE_NAMES,
						  STORE_RUNS };

	for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
		pruning->result.bytes += inventory_measure(pruning->store, plain[i], NULL);
}

static void prune(struct pruning *pruning, GHashTable *derived_ids, const GArray *statuses)
{
	GHashTableIter each;
	struct build *build;
	const char *id;

	for (g_hash_table_iter_init(&each, derived_ids);
	     g_hash_table_iter_next(&each, (void **)&id, NULL);) {
		g_autofree char *supplement = supplement_of(pruning->store, id);

		if (supplement)
			count_supplement_user(pruning, supplement, 1);
	}
	for (g_hash_table_iter_init(&each, derived_ids);
	     g_hash_table_iter_next(&each, (void **)&id, NULL);)
		remove_if_unneeded(pruning, id);
	for (g_hash_table_iter_init(&each, pruning->builds);
	     g_hash_table_iter_next(&each, NULL, (void **)&build);) {
		remove_if_unneeded(pruning, build->id);
		enqueue_parts(pruning, build);
	}
	enqueue_statuses(pruning, statuses);
	remove_oldest(pruning);
	profiles_remove_dead_links(pruning->store);
}

struct retention_result retention_apply(const struct store *store,
					const struct retention_limits *limits)
{
	g_autofree char *counts_path = store_path(store, STORE_COUNTS, NULL, NULL);
	/* A merge holds this lock. Until it ends, some counts take their room twice. */
	auto_fd int counts = open(counts_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (counts >= 0 && flock(counts, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return (struct retention_result){ 0 };

	g_autoptr(GHashTable) builds =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, build_destroy);
	g_autoptr(GHashTable) supplements = string_set_create();
	g_autoptr(GHashTable) derived_ids = string_set_create();
	g_autoptr(GSequence) queue = g_sequence_new(g_free);
	auto_fd int locks = lock_open(store);
	g_autoptr(GArray) in_force = limits_in_force(store, limits);
	struct pruning pruning = { in_force, { 0 }, store, builds, supplements, queue, locks };
	g_autoptr(GArray) statuses =
		inventory_list(store, STORE_STATUSES, NULL, &pruning.result.bytes);

	/* Counts come last: they are written first, so nothing listed here lacks them by a race. */
	for (size_t i = 0; i < G_N_ELEMENTS(derived_trees); i++)
		measure_derived(&pruning, derived_trees[i], derived_ids);
	measure_counts(&pruning);
	measure_top(&pruning);
	if (limits_are_set(limits))
		prune(&pruning, derived_ids, statuses);
	return pruning.result;
}
