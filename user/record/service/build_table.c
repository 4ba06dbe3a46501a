#include "record/service/build_table.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "store/lock.h"
#include "store/parts.h"
#include "store/recovery.h"

#define HOUR_NS ((int64_t)(3600 * NS_PER_SECOND))
#define SEAL_RETRY_NS (60 * NS_PER_SECOND)

static void build_destroy(void *pointer)
{
	struct recorded_build *build = pointer;

	g_free(build->build_id);
	g_free(build->path);
	g_array_unref(build->segments);
	g_free(build->profile.file);
	g_free(build->profile.link);
	g_free(build->profile.compiler);
	g_free(build->profile.use_flag);
	g_free(build->profile.caveat);
	g_free(build->profile.problem);
	counts_destroy(build->part);
	mapped_file_unref(build->file);
	g_free(build);
}

struct build_table *build_table_create(const struct store *store, const char *cpu_model,
				       GTree *labels)
{
	struct build_table *builds = g_new0(struct build_table, 1);

	arc4random_buf(builds->run_id, sizeof(builds->run_id));
	builds->run_name = hex_encode(builds->run_id, RUN_ID_BYTES);
	builds->all = g_ptr_array_new_with_free_func(build_destroy);
	builds->by_build_id = g_hash_table_new(g_str_hash, g_str_equal);
	builds->store = store;
	builds->cpu_model = cpu_model;
	builds->labels = labels;
	builds->locks = -1;
	builds->cooled_ns = clock_ns(CLOCK_BOOTTIME);
	builds->saved_unix_ns = unix_now_ns();
	return builds;
}

void build_table_destroy(struct build_table *builds)
{
	if (!builds)
		return;
	g_hash_table_unref(builds->by_build_id);
	g_ptr_array_unref(builds->all);
	fd_close(&builds->locks);
	g_free(builds->run_name);
	g_free(builds);
}

static void note_run(struct build_table *builds)
{
	if (builds->locks >= 0 && !builds->run_is_noted)
		builds->run_is_noted = recovery_note_run(builds->store, builds->run_name);
}

void build_table_join_directory(struct build_table *builds)
{
	builds->locks = lock_open(builds->store);
	lock_claim(builds->locks, builds->run_name);
	note_run(builds);
}

/* The name under which it is claimed. */
static char *part_path(const struct build_table *builds, const struct recorded_build *build)
{
	g_autofree char *name = store_file_name(build->part);
	g_autofree char *path = store_path(builds->store, STORE_COUNTS, build->build_id, name);

	return g_strdup(store_relative(builds->store, path));
}

static void close_part(const struct build_table *builds, struct recorded_build *build)
{
	g_autofree char *path = part_path(builds, build);

	lock_release(builds->locks, path);
	counts_destroy(g_steal_pointer(&build->part));
}

/* Many files may have one build id. The build holds the best of them, or NULL. */
static void hold_file(struct recorded_build *build, struct mapped_file *file)
{
	if (build->file)
		build->file->has_build = false;
	mapped_file_unref(build->file);
	build->file = file ? mapped_file_ref(file) : NULL;
	if (file)
		file->has_build = true;
}

/* One that a target still runs can be opened at any time. */
static int worth_of(const struct mapped_file *file)
{
	return file ? 1 + mapped_file_is_open(file) + 2 * !file->is_abandoned : 0;
}

static void close_file(const struct build_table *builds, struct recorded_build *build)
{
	lock_release(builds->locks, build->build_id);
	hold_file(build, NULL);
}

static gboolean copy_label(void *key, void *value, void *labels)
{
	g_tree_insert(labels, g_strdup(key), g_strdup(value));
	return false;
}

/* When the clock hour ends. Fixed now, so no step of the clock can stretch it past an hour. */
static uint64_t end_of_hour_ns(int64_t unix_ns)
{
	int64_t left_ns = unix_ns - unix_ns % HOUR_NS + HOUR_NS - unix_now_ns();

	return clock_ns(CLOCK_BOOTTIME) + CLAMP(left_ns, 0, HOUR_NS);
}

static void open_part(const struct build_table *builds, struct recorded_build *build,
		      int64_t since_unix_ns)
{
	const struct binary *binary = build->file->binary;
	struct counts *counts = counts_create(build->build_id, build->path);
	struct part part = { .sequence = build->next_sequence++ };

	memcpy(part.run_id, builds->run_id, sizeof(part.run_id));
	g_array_append_val(counts->parts, part);
	g_array_append_vals(counts->segments, binary->segments->data, binary->segments->len);
	g_tree_foreach(builds->labels, copy_label, counts->labels);
	g_free(counts->cpu_model);
	counts->cpu_model = g_strdup(builds->cpu_model);
	counts->is_program = binary->is_program;
	counts->elf_machine = binary->arch ? binary->arch->elf_machine : 0;
	counts->start_unix_ns = counts->end_unix_ns = since_unix_ns;
	build->part = counts;
	build->seal_ns = end_of_hour_ns(since_unix_ns);
	build->opened_ns = clock_ns(CLOCK_BOOTTIME);

	g_autofree char *path = part_path(builds, build);

	lock_claim(builds->locks, path);
}

bool build_table_clashes(struct build_table *builds, const struct binary *binary)
{
	struct recorded_build *build = g_hash_table_lookup(builds->by_build_id, binary->build_id);
	const GArray *segments = binary->segments;

	if (!build || (build->segments->len == segments->len &&
		       (!segments->len || !memcmp(build->segments->data, segments->data,
						  segments->len * sizeof(struct segment)))))
		return false;
	log_warning_once(&build->warned_of_clash,
			 "%s has the build id of %s but other code, so it is not counted. Link "
			 "with -Wl,--build-id=sha1, or record it into another directory.",
			 binary->path, build->path);
	return true;
}

static bool hour_is_over(const struct recorded_build *build, uint64_t now_ns)
{
	return build->part && now_ns >= build->seal_ns;
}

bool build_table_seal_is_due(const struct build_table *builds)
{
	uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);

	ptr_array_for_each(const struct recorded_build, build, builds->all) {
		if (hour_is_over(build, now_ns))
			return true;
	}
	return false;
}

struct recorded_build *build_table_open(struct build_table *builds, struct mapped_file *file,
					int64_t since_unix_ns)
{
	const struct binary *binary = file->binary;
	struct recorded_build *build = g_hash_table_lookup(builds->by_build_id, binary->build_id);

	if (!build) {
		build = g_new0(struct recorded_build, 1);
		build->build_id = g_strdup(binary->build_id);
		build->path = g_strdup(binary->path);
		build->is_program = binary->is_program;
		build->segments = g_array_copy(binary->segments);
		build->next_sequence = builds->first_sequence;
		g_ptr_array_add(builds->all, build);
		g_hash_table_insert(builds->by_build_id, build->build_id, build);
	}
	build->last_round = builds->round;
	if (!build->file)
		lock_claim(builds->locks, build->build_id);
	if (worth_of(file) > worth_of(build->file))
		hold_file(build, file);
	if (!build->part)
		open_part(builds, build, since_unix_ns);
	build->part->end_unix_ns = MAX(build->part->end_unix_ns, unix_now_ns());
	return build;
}

static bool needs_its_file(const struct recorded_build *build)
{
	const struct profile_state *profile = &build->profile;

	return build->is_refreshing || (!profile->lacks_debug_info &&
					(profile->entries != build->entries || profile->io_failed));
}

static bool has_lasted_enough(const struct build_table *builds, const struct recorded_build *build)
{
	uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);

	return hour_is_over(build, now_ns) ||
	       (builds->longest_part_ns && now_ns - build->opened_ns >= builds->longest_part_ns);
}

static bool save_build(const struct build_table *builds, struct recorded_build *build, bool seal,
		       GError **error)
{
	if (!build->part) {
		if (build->file && !needs_its_file(build))
			close_file(builds, build);
		return true;
	}

	struct part *part = &g_array_index(build->part->parts, struct part, 0);

	part->sealed = seal || has_lasted_enough(builds, build);
	/* Samples whose walks were all void would only give `export` one more program to choose. */
	if (part->sealed && !build->entries)
		close_part(builds, build);
	if (!build->part || (!part->sealed && build->saved_entries == build->entries))
		return true;
	part->generation++;
	if (!store_save(builds->store, build->part, NULL, error)) {
		if (hour_is_over(build, clock_ns(CLOCK_BOOTTIME)))
			build->seal_ns = clock_ns(CLOCK_BOOTTIME) + SEAL_RETRY_NS;
		return false;
	}
	build->saved_samples = build->samples;
	build->saved_entries = build->entries;
	if (!part->sealed)
		return true;
	close_part(builds, build);
	/* Try again: debug info may have been installed, or the build become worth a copy. */
	build->profile.lacks_debug_info = false;
	return true;
}

static void retire(struct build_table *builds, struct recorded_build *build)
{
	builds->unsaved_entries += build->entries - build->saved_entries;
	builds->first_sequence = MAX(builds->first_sequence, build->next_sequence);
	if (build->part)
		close_part(builds, build);
	close_file(builds, build);
	g_hash_table_remove(builds->by_build_id, build->build_id);
	g_ptr_array_remove(builds->all, build);
}

static double heat_now(const struct heat *heat, uint64_t entries)
{
	return heat->earlier + (double)(entries - heat->entries);
}

static int compare_heat(const void *a, const void *b)
{
	const struct recorded_build *first = *(struct recorded_build *const *)a;
	const struct recorded_build *second = *(struct recorded_build *const *)b;

	return COMPARE(heat_now(&second->heat, second->entries),
		       heat_now(&first->heat, first->entries));
}

static int compare_longest_quiet(const void *a, const void *b)
{
	const struct recorded_build *first = *(struct recorded_build *const *)a;
	const struct recorded_build *second = *(struct recorded_build *const *)b;

	return COMPARE(first->last_round, second->last_round) ?: compare_heat(b, a);
}

/* One that is still being counted would only come back, with one more file to its name. */
static void retire_surplus(struct build_table *builds)
{
	if (builds->all->len <= BUILD_TABLE_MOST_BUILDS)
		return;

	g_autoptr(GPtrArray) ranked = build_table_by_heat(builds);

	g_ptr_array_sort(ranked, compare_longest_quiet);
	for (size_t i = 0; i < ranked->len && builds->all->len > BUILD_TABLE_MOST_BUILDS; i++) {
		struct recorded_build *build = ranked->pdata[i];
		bool must_go = builds->all->len > BUILD_TABLE_MOST_UNSAVED_BUILDS;

		if (build->is_refreshing || (build->last_round == builds->round && !must_go))
			continue;
		if (save_build(builds, build, true, NULL) || must_go)
			retire(builds, build);
	}
}

static void cool(struct heat *heat, uint64_t entries)
{
	*heat = (struct heat){ heat_now(heat, entries) / 2, entries };
}

/* Or after a year of one build, its successor would need days to seem worth a copy. */
static void cool_hourly(struct build_table *builds)
{
	if (clock_ns(CLOCK_BOOTTIME) - builds->cooled_ns < HOUR_NS)
		return;
	builds->cooled_ns = clock_ns(CLOCK_BOOTTIME);
	cool(&builds->heat, builds->entries);
	ptr_array_for_each(struct recorded_build, build, builds->all)
		cool(&build->heat, build->entries);
}

static void note_outcome(struct build_table *builds, bool saved, bool last)
{
	if (builds->save_is_failing && saved)
		log_info("saving works again%s.",
			 builds->unsaved_entries ? "" : ", and no count was lost");
	builds->save_is_failing = !saved;
	builds->save_failures += !saved;
	if (saved)
		builds->saved_unix_ns = unix_now_ns();
	if (saved && last && builds->run_is_noted)
		recovery_forget_run(builds->store, builds->run_name);
}

bool build_table_save(struct build_table *builds, bool last, GError **error)
{
	bool saved = true;

	note_run(builds);
	ptr_array_for_each(struct recorded_build, build, builds->all)
		saved &= save_build(builds, build, last, saved ? error : NULL);
	if (!last)
		retire_surplus(builds);
	cool_hourly(builds);
	builds->round++;
	note_outcome(builds, saved, last);
	return saved;
}

GPtrArray *build_table_by_heat(const struct build_table *builds)
{
	GPtrArray *ranked = g_ptr_array_new();

	g_ptr_array_extend(ranked, builds->all, NULL, NULL);
	g_ptr_array_sort(ranked, compare_heat);
	return ranked;
}

double build_table_share(const struct build_table *builds, const struct recorded_build *build)
{
	double all = heat_now(&builds->heat, builds->entries);

	return all ? heat_now(&build->heat, build->entries) / all : 0;
}

bool build_table_is_incidental(const struct build_table *builds, const struct recorded_build *build)
{
	return build->profile.is_of_packaged_library && build_table_share(builds, build) < 0.5;
}
