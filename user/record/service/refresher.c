#include "record/service/refresher.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "binary/build_id.h"
#include "binary/kernel.h"
#include "export/libraries.h"
#include "record/sample/file_table.h"
#include "record/service/corrupt_files.h"
#include "record/service/refresh_job.h"
#include "store/profiles.h"
#include "store/recovery.h"

/* Before the run ends, a link leaves an older build only for one with this many samples. */
#define SAMPLES_TO_MOVE_LINK 1000

/* A binary with this share of the recent counts is worth a copy; and a first profile at once. */
#define HOT_SHARE 0.01
#define URGENT_SHARE 0.1

/* The rest of MOST_OPEN_FILES is room for new ones. */
#define MOST_OPEN_BUILDS (MOST_OPEN_FILES * 3 / 4)

/* The hottest so many are considered for a program's profile. */
#define MOST_LIBRARIES 256

/* Tidying for its own sake gets one part in this many of the children's budget. */
#define TIDYING_PARTS 4

struct refresher {
	struct build_table *builds;
	const struct service_options *options;
	struct refresh_policy policy;
	struct refresh_figures figures;
	GHashTable *damaged;
	bool limits_are_announced;
	bool warned_of_other_limits;
	bool warned_of_cap;
	bool warned_of_size;
	bool warned_of_tidying;

	GQueue queue; /* build ids, since a waiting build may be retired */
	bool tidying_is_queued;
	bool libraries_have_changed; /* since the round before this one */
	bool request_waits;
	bool last;
	struct child child;
	struct recorded_build *build; /* whose child runs; NULL while tidying */

	uint64_t round_limit_ns; /* the `cpu_time_ns` from which the rest of the queue is put off */
	/* On the scale of what the budget has granted: how far that is, and has to be. */
	uint64_t earned_ns;
	uint64_t refresh_due_ns;
	uint64_t tidying_due_ns;
};

struct refresher *refresher_create(struct build_table *builds,
				   const struct service_options *options)
{
	struct refresher *refresher = g_new0(struct refresher, 1);

	refresher->builds = builds;
	refresher->options = options;
	refresher->child = CHILD_NONE;
	refresher->damaged = string_map_create(g_free);
	return refresher;
}

void refresher_destroy(struct refresher *refresher)
{
	if (!refresher)
		return;
	child_deinit(&refresher->child);
	g_queue_clear_full(&refresher->queue, g_free);
	g_hash_table_unref(refresher->damaged);
	g_free(refresher);
}

static bool is_hot(const struct refresher *refresher, const struct recorded_build *build)
{
	return build_table_share(refresher->builds, build) >= HOT_SHARE;
}

static void set_problem(struct profile_state *profile, const char *problem)
{
	g_free(profile->problem);
	profile->problem = g_strdup(problem);
}

static bool may_be_own_library(const struct recorded_build *build)
{
	return !build->is_program && build->saved_samples && !build->profile.lacks_debug_info &&
	       !library_is_runtime(build->path);
}

static void offer_libraries(const struct refresher *refresher, json_t *job)
{
	g_autoptr(GPtrArray) ranked = build_table_by_heat(refresher->builds);
	unsigned int offered = 0;

	ptr_array_for_each(const struct recorded_build, build, ranked) {
		if (may_be_own_library(build) && offered++ < MOST_LIBRARIES)
			refresh_job_offer_library(job, build->build_id);
	}
}

/* A module does, unless --include leaves the image out, or the format holds only one binary. */
static bool goes_into_kernels_profile(const struct refresher *refresher,
				      const struct recorded_build *build)
{
	if (build->is_program || !kernel_owns_path(build->path) ||
	    format_holds_addresses(refresher->options->export.format))
		return false;
	ptr_array_for_each(const struct recorded_build, other, refresher->builds->all) {
		if (other->is_program)
			return true;
	}
	return false;
}

static void start_child(struct refresher *refresher, struct recorded_build *build,
			const struct binary *binary)
{
	json_auto_t *job = refresh_job_for_profile(
		&refresher->policy.limits, refresher->options, binary, build->path,
		is_hot(refresher, build) ? refresher->policy.copy_right : COPY_NOTHING);
	g_autoptr(GError) error = NULL;
	/* The binary stands in for a file that is absent; its missing path tells the child. */
	const int fds[] = { binary->fd, binary_dwarf_fd(binary),
			    binary->supplement.path ? binary->supplement.fd : binary->fd };

	if (build->is_program)
		offer_libraries(refresher, job);
	else if (goes_into_kernels_profile(refresher, build))
		refresh_job_leave_profile_to_kernel(job);
	if (!child_start(&refresher->child, REFRESH_COMMAND, job, fds,
			 binary->fd < 0 ? 0 : G_N_ELEMENTS(fds), &error)) {
		set_problem(&build->profile, error->message);
		build->profile.io_failed = true;
		refresher->figures.failures++;
		return;
	}
	refresher->build = build;
	build->is_refreshing = true;
	build->profile.entries = build->saved_entries;
}

/* For a file that is out of reach: our copy of it, or the same build at its path. */
static void start_from_another_file(struct refresher *refresher, struct recorded_build *build)
{
	g_autofree char *copy_path =
		binary_copy_path(refresher->builds->store, build->build_id, build->path);
	auto_ptr(binary) binary = NULL;

	binary_consider(copy_path, build->build_id, &binary);
	binary_consider(build->path, build->build_id, &binary);
	if (binary) {
		start_child(refresher, build, binary);
		return;
	}

	g_autofree char *problem =
		g_strdup_printf("%s has gone since it ran. Its counts are kept; give `spgo-bpf "
				"export --binary` a copy of build %s.",
				build->path, build->build_id);

	set_problem(&build->profile, problem);
	build->profile.entries = build->saved_entries;
}

static void start_refresh(struct refresher *refresher, struct recorded_build *build)
{
	bool was_open = mapped_file_is_open(build->file);

	/* The kernel's own refresh looks for all such files at once, and none is worth a copy. */
	if (goes_into_kernels_profile(refresher, build) && !is_hot(refresher, build)) {
		build->profile.entries = build->saved_entries;
		return;
	}
	if (mapped_file_open(build->file))
		start_from_another_file(refresher, build);
	else
		start_child(refresher, build, build->file->binary);
	if (!was_open)
		mapped_file_close(build->file);
}

static void note_failed_tidying(struct refresher *refresher, const char *cause)
{
	refresher->figures.failures++;
	log_warning_once(&refresher->warned_of_tidying,
			 "tidying the output directory failed (%s), so it may outgrow --keep and "
			 "--max-size. Check our limits of memory and processes.",
			 cause);
}

static void start_tidying(struct refresher *refresher)
{
	json_auto_t *job = refresh_job_for_tidying(&refresher->policy.limits);
	g_autoptr(GError) error = NULL;

	refresher->tidying_is_queued = false;
	if (!child_start(&refresher->child, REFRESH_COMMAND, job, NULL, 0, &error))
		note_failed_tidying(refresher, error->message);
}

static bool is_idle(const struct refresher *refresher)
{
	return refresher_fd(refresher) < 0;
}

/* Whether a hot binary has counts that only its own file can turn into a profile. */
static bool depends_on_its_file(const struct refresher *refresher,
				const struct recorded_build *build)
{
	const struct profile_state *profile = &build->profile;

	if (profile->entries == build->entries || profile->lacks_debug_info ||
	    !is_hot(refresher, build))
		return false;

	g_autofree char *copy_path =
		binary_copy_path(refresher->builds->store, build->build_id, build->path);

	return access(copy_path, R_OK) < 0;
}

static bool needs_parting_refresh(const struct refresher *refresher,
				  const struct recorded_build *build)
{
	return build->file->is_abandoned && mapped_file_is_open(build->file) &&
	       depends_on_its_file(refresher, build);
}

bool refresher_release_files(struct refresher *refresher)
{
	g_autoptr(GPtrArray) ranked = build_table_by_heat(refresher->builds);
	unsigned int open_builds = 0;
	bool wants_interval = false;

	for (size_t i = 0; i < ranked->len; i++) {
		struct recorded_build *build = ranked->pdata[i];

		if (!build->file)
			continue;
		if (!mapped_file_is_open(build->file))
			build->file->is_wanted =
				i < MOST_OPEN_BUILDS && depends_on_its_file(refresher, build);
		else if (needs_parting_refresh(refresher, build))
			wants_interval = true;
		else if (build->file->is_abandoned || ++open_builds > MOST_OPEN_BUILDS)
			mapped_file_close(build->file);
	}
	return !wants_interval || !is_idle(refresher) || refresher->builds->save_is_failing;
}

static bool is_affordable(struct refresher *refresher, const struct recorded_build *build)
{
	bool is_urgent = !build->profile.entries &&
			 build_table_share(refresher->builds, build) >= URGENT_SHARE;

	if (is_urgent || refresher->figures.cpu_time_ns < refresher->round_limit_ns ||
	    needs_parting_refresh(refresher, build))
		return true;
	refresher->figures.deferred++;
	return false;
}

static void start_next(struct refresher *refresher)
{
	while (is_idle(refresher) && refresher->queue.length) {
		g_autofree char *build_id = g_queue_pop_head(&refresher->queue);
		struct recorded_build *build =
			g_hash_table_lookup(refresher->builds->by_build_id, build_id);

		if (build && build->file && is_affordable(refresher, build))
			start_refresh(refresher, build);
	}
	if (is_idle(refresher) && refresher->tidying_is_queued)
		start_tidying(refresher);
}

/* Whether a build that was sampled later has the link. */
static bool is_superseded(const struct build_table *builds, const struct recorded_build *build,
			  const char *link)
{
	ptr_array_for_each(const struct recorded_build, other, builds->all) {
		if (!g_strcmp0(other->profile.link, link))
			return (COMPARE(other->last_drain, build->last_drain)
					?: COMPARE(other->newest_file_ns, build->newest_file_ns)) >
			       0;
	}
	return false;
}

/* Points the link at the build's profile, if that is now the one to use. `last` ends the run. */
static void update_link(const struct build_table *builds, struct recorded_build *build, bool last)
{
	struct profile_state *profile = &build->profile;
	g_autofree char *link = profiles_namesake_link(builds->store, profile->file, build->path,
						       profile->namesake);
	g_autofree char *target = profiles_link_target(builds->store, link);
	g_autoptr(GError) error = NULL;

	if (g_strcmp0(target, profile->file) != 0) {
		if (profile->is_thin ||
		    (target && !last && build->samples < SAMPLES_TO_MOVE_LINK) ||
		    is_superseded(builds, build, link))
			return;
		if (!profiles_link(builds->store, link, profile->file, &error)) {
			log_failure(error);
			profile->io_failed |= !error_is(error, FAILURE_OCCUPIED);
			return;
		}
	}
	ptr_array_for_each(struct recorded_build, other, builds->all) {
		if (other == build || !g_strcmp0(other->profile.link, link))
			g_clear_pointer(&other->profile.link, g_free);
	}

	g_autofree char *plain = g_path_get_basename(profile->file);

	if (!strcmp(link, plain))
		profiles_unlink_hashed(builds->store, profile->file, build->path);
	profile->link = g_steal_pointer(&link);
}

static void take_string(char **field, const json_t *report, const char *key)
{
	g_free(*field);
	*field = g_strdup(text_at(report, key));
}

static void take_profile(struct refresher *refresher, struct recorded_build *build,
			 const struct child_result *result)
{
	struct profile_state *profile = &build->profile;
	const json_t *report = result->report;

	build->is_refreshing = false;
	if (!report) {
		g_autofree char *problem = g_strdup_printf(
			"reading the debug info of %s crashed, or took over %d s or %llu GiB (%s). "
			"Its counts are kept; `spgo-bpf export` has no such limits.",
			build->path, CHILD_TIME_LIMIT_SECONDS, CHILD_MEMORY_LIMIT_GIB,
			result->failure);

		set_problem(profile, problem);
		refresher->figures.failures++;
		return;
	}
	take_string(&profile->problem, report, "problem");
	profile->io_failed = is_true_at(report, "io_failed");
	profile->lacks_debug_info = is_true_at(report, "lacks_debug_info");
	profile->is_of_packaged_library =
		!build->is_program && is_true_at(report, "has_debug_file");
	refresher->figures.failures += profile->io_failed;
	if (is_true_at(report, "copy_exceeds_cap"))
		log_warning_once(&refresher->warned_of_cap,
				 "binaries/ in the output directory has reached its cap, so %s is "
				 "not copied there. %s",
				 build->path,
				 refresher->policy.limits.max_bytes
					 ? "The cap is half of --max-size, and at most 2 GiB."
					 : "Delete the copies of old builds, or let --keep do so.");

	const char *extension = text_at(report, "extension");

	if (!extension || strchr(extension, '/'))
		return;
	take_string(&profile->compiler, report, "compiler");
	take_string(&profile->use_flag, report, "use_flag");
	take_string(&profile->caveat, report, "caveat");
	profile->is_for_tool = is_true_at(report, "is_for_tool");
	profile->namesake = (unsigned int)number_at(report, "namesake");
	profile->has_libraries = is_true_at(report, "has_libraries");
	profile->is_thin = is_true_at(report, "is_thin");
	g_free(profile->file);
	profile->file =
		profiles_path(refresher->builds->store, build->build_id, build->path, extension);
	refresher->figures.refreshes++;
	refresher->figures.last_unix_ns = unix_now_ns();
	update_link(refresher->builds, build, refresher->last);
}

/* A binary that has gone quiet may outlive its counts, and so its profile. */
static void forget_removed_profiles(const struct build_table *builds)
{
	ptr_array_for_each(struct recorded_build, build, builds->all) {
		struct profile_state *profile = &build->profile;

		if (!profile->file || !profiles_is_missing(builds->store, profile->file))
			continue;
		g_clear_pointer(&profile->file, g_free);
		g_clear_pointer(&profile->link, g_free);
	}
}

static void take_tidying(struct refresher *refresher, const struct child_result *result)
{
	struct refresh_figures *figures = &refresher->figures;
	uint64_t max_bytes = refresher->policy.limits.max_bytes;

	if (!result->report) {
		note_failed_tidying(refresher, result->failure);
		return;
	}
	figures->store_bytes = json_integer_value(json_object_get(result->report, "bytes"));
	figures->removed_parts +=
		json_integer_value(json_object_get(result->report, "removed_parts"));
	forget_removed_profiles(refresher->builds);
	if (is_true_at(result->report, "is_held_back")) {
		log_warning_once(&refresher->warned_of_other_limits,
				 "another recorder in the output directory has a wider --keep or "
				 "--max-size, or none, so more stays than ours allow. Give both "
				 "the same limits, or each its own directory.");
		return;
	}
	if (!max_bytes || figures->store_bytes <= max_bytes || refresher->warned_of_size)
		return;

	g_autofree char *size = g_format_size_full(figures->store_bytes, G_FORMAT_SIZE_IEC_UNITS);

	log_warning("the output directory takes %s, which is over --max-size, but all that is left "
		    "is in use or damaged. Raise --max-size.",
		    size);
	refresher->warned_of_size = true;
}

static void charge(struct refresher *refresher, uint64_t cpu_time_ns)
{
	refresher->figures.cpu_time_ns += cpu_time_ns;
	if (refresher->earned_ns == UINT64_MAX)
		return;
	/* What was earned and not used is not saved up, so there are no bursts. */
	refresher->refresh_due_ns =
		MAX(refresher->refresh_due_ns, refresher->earned_ns) + cpu_time_ns;
	if (!refresher->build)
		refresher->tidying_due_ns = refresher->earned_ns + TIDYING_PARTS * cpu_time_ns;
}

void refresher_step(struct refresher *refresher)
{
	struct child_result result;

	if (!child_step(&refresher->child, &result))
		return;
	charge(refresher, result.cpu_time_ns);
	corrupt_files_take(refresher->damaged, json_object_get(result.report, "damaged"));
	if (refresher->build)
		take_profile(refresher, g_steal_pointer(&refresher->build), &result);
	else
		take_tidying(refresher, &result);
	json_decref(result.report);
	if (refresher->request_waits)
		refresher_start(refresher, REFRESH_ON_REQUEST, refresher->earned_ns);
	start_next(refresher);
}

/*
 * Nobody waits for a profile of the C library, and its compressed debug info is slow to read. So it
 * is refreshed when its counts have doubled, or a part is sealed.
 */
static bool can_wait(const struct build_table *builds, const struct recorded_build *build)
{
	return build_table_is_incidental(builds, build) && build->part &&
	       build->saved_entries / 2 < build->profile.entries;
}

static bool wants_refresh(const struct refresher *refresher, const struct recorded_build *build,
			  enum refresh_occasion occasion)
{
	const struct profile_state *profile = &build->profile;

	if (build->is_program && build->file && profile->file &&
	    refresher->libraries_have_changed &&
	    (profile->has_libraries || occasion == REFRESH_AT_END))
		return true;
	if (!build->file || (profile->entries == build->saved_entries && !profile->io_failed))
		return false;
	return occasion == REFRESH_AT_END || needs_parting_refresh(refresher, build) ||
	       !(can_wait(refresher->builds, build) ||
		 (profile->lacks_debug_info && occasion == REFRESH_AT_INTERVAL));
}

static bool wants_tidying(const struct refresher *refresher, enum refresh_occasion occasion)
{
	/* Refreshes add to the directory. */
	if (refresher->queue.length && refresher->policy.limits.max_bytes)
		return true;
	if (occasion == REFRESH_AT_INTERVAL && refresher->earned_ns < refresher->tidying_due_ns)
		return false;
	return limits_are_set(&refresher->policy.limits) ||
	       (refresher->policy.measures_store && occasion != REFRESH_AT_END) ||
	       recovery_is_due(refresher->builds->store);
}

static void announce_limits(struct refresher *refresher)
{
	if (!refresher->limits_are_announced)
		refresher->limits_are_announced =
			limits_announce(refresher->builds->store, &refresher->policy.limits);
}

void refresher_begin(struct refresher *refresher, const struct refresh_policy *policy)
{
	refresher->policy = *policy;
	refresher->policy.limits.run_name = refresher->builds->run_name;
	announce_limits(refresher);
	refresher->tidying_is_queued = wants_tidying(refresher, REFRESH_ON_REQUEST);
	start_next(refresher);
}

/* A round may run ahead by what one interval earns, so a hundred binaries make no burst. */
static uint64_t round_limit_ns(const struct refresher *refresher, enum refresh_occasion occasion,
			       uint64_t earned_ns)
{
	if (occasion != REFRESH_AT_INTERVAL || earned_ns == UINT64_MAX)
		return UINT64_MAX;
	if (earned_ns < refresher->refresh_due_ns)
		return 0;
	return refresher->figures.cpu_time_ns + earned_ns - refresher->earned_ns + 1;
}

/* By the counts that the profile lacks: the hottest come most often, and none starves. */
static int compare_most_outdated(const void *a, const void *b)
{
	const struct recorded_build *first = *(struct recorded_build *const *)a;
	const struct recorded_build *second = *(struct recorded_build *const *)b;

	return COMPARE(second->saved_entries - second->profile.entries,
		       first->saved_entries - first->profile.entries);
}

void refresher_start(struct refresher *refresher, enum refresh_occasion occasion,
		     uint64_t earned_ns)
{
	announce_limits(refresher);
	/* While a round is under way, a new one would starve the end of its queue. */
	if (occasion != REFRESH_AT_END && (refresher->build || refresher->queue.length)) {
		refresher->request_waits |= occasion == REFRESH_ON_REQUEST;
		return;
	}

	g_autoptr(GPtrArray) ranked = build_table_by_heat(refresher->builds);

	if (occasion == REFRESH_AT_INTERVAL)
		g_ptr_array_sort(ranked, compare_most_outdated);
	refresher->round_limit_ns = round_limit_ns(refresher, occasion, earned_ns);
	refresher->earned_ns = earned_ns;
	refresher->request_waits = false;
	refresher->last = occasion == REFRESH_AT_END;
	g_queue_clear_full(&refresher->queue, g_free);
	corrupt_files_forget_mended(refresher->damaged);
	refresher->libraries_have_changed = false;
	ptr_array_for_each(const struct recorded_build, build, ranked)
		refresher->libraries_have_changed |=
			may_be_own_library(build) && build->profile.entries != build->saved_entries;
	ptr_array_for_each(struct recorded_build, build, ranked) {
		if (!wants_refresh(refresher, build, occasion)) {
			if (refresher->last && build->profile.file)
				update_link(refresher->builds, build, true);
		} else if (is_affordable(refresher, build)) {
			/* A library in a container is out of the program's reach until it is
			 * copied. */
			(may_be_own_library(build) && !build->profile.entries
				 ? g_queue_push_head
				 : g_queue_push_tail)(&refresher->queue, g_strdup(build->build_id));
		}
	}
	refresher->tidying_is_queued |= wants_tidying(refresher, occasion);
	start_next(refresher);
}

void refresher_start_one(struct refresher *refresher, struct recorded_build *build)
{
	start_refresh(refresher, build);
}

int refresher_fd(const struct refresher *refresher)
{
	return refresher->child.report_fd;
}

struct refresh_figures refresher_figures(const struct refresher *refresher)
{
	struct refresh_figures figures = refresher->figures;

	figures.damaged_files = g_hash_table_size(refresher->damaged);
	return figures;
}
