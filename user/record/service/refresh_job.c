#include "record/service/refresh_job.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "binary/build_id.h"
#include "binary/debug_info.h"
#include "binary/debuginfod.h"
#include "binary/kernel.h"
#include "binary/kernel_search.h"
#include "binary/loan.h"
#include "counts/validate.h"
#include "export/builds.h"
#include "export/export.h"
#include "export/libraries.h"
#include "export/manifest.h"
#include "record/service/corrupt_files.h"
#include "record/service/link_choice.h"
#include "record/service/stored_build.h"
#include "store/parts.h"
#include "store/profiles.h"
#include "store/recovery.h"
#include "store/retention.h"

/* Higher than any target's, so that a shortage of memory costs only this refresh. */
#define OOM_SCORE "1000"

json_t *refresh_job_for_tidying(const struct retention_limits *limits)
{
	return json_pack("{s:o, s:o, s:s}", "keep_ns", json_count(limits->keep_ns), "max_bytes",
			 json_count(limits->max_bytes), "run", limits->run_name);
}

static json_t *describe_paths(const GPtrArray *paths)
{
	json_t *list = json_array();

	for (unsigned int i = 0; i < paths->len; i++)
		json_array_append_new(list, json_bytes(paths->pdata[i]));
	return list;
}

json_t *refresh_job_for_profile(const struct retention_limits *limits,
				const struct service_options *options, const struct binary *binary,
				const char *path, enum copy_right right)
{
	json_t *job = refresh_job_for_tidying(limits);
	const struct json_member members[] = {
		{ "build_id", json_text(binary->build_id) },
		{ "path", json_bytes(path) },
		{ "format",
		  json_text(options->export.format ? options->export.format->name : "auto") },
		{ "gcc_version", json_count(options->export.gcc_version) },
		{ "copy_right", json_count(right) },
		{ "debug_path", json_bytes(binary->debug.path) },
		{ "supplement_path", json_bytes(binary->supplement.path) },
		{ "debug_files", describe_paths(options->debug.files) },
		{ "libraries", json_array() },
		{ "debug_directories", describe_paths(options->debug.directories) },
		{ 0 },
	};

	json_object_update_new(job, json_object_of(members));
	return job;
}

void refresh_job_offer_library(json_t *job, const char *build_id)
{
	json_array_append_new(json_object_get(job, "libraries"), json_text(build_id));
}

void refresh_job_leave_profile_to_kernel(json_t *job)
{
	json_object_set_new(job, "is_part_of_kernel", json_true());
}

static struct retention_limits read_limits(const json_t *job)
{
	return (struct retention_limits){ json_integer_value(json_object_get(job, "keep_ns")),
					  json_integer_value(json_object_get(job, "max_bytes")),
					  text_at(job, "run") };
}

static void tidy(const struct store *store, const json_t *job, json_t *report)
{
	struct retention_limits limits = read_limits(job);

	recovery_run(store);

	struct retention_result result = retention_apply(store, &limits);

	json_object_set_new(report, "bytes", json_count(result.bytes));
	json_object_set_new(report, "removed_parts", json_count(result.removed_parts));
	json_object_set_new(report, "is_held_back", json_boolean(result.is_held_back));
}

static struct binary *open_build(int fd, const char *build_id, const char *path)
{
	auto_ptr(binary) binary = NULL;

	if (binary_open_fd(fd, path, &binary) || strcmp(binary->build_id, build_id) != 0)
		return NULL;
	return g_steal_pointer(&binary);
}

/* The recorder opens no file of the kernel's. */
static bool open_kernel_file(const struct store *store, const struct debug_search *search,
			     const char *path, const char *build_id, struct binary **binary,
			     GError **error)
{
	g_autofree char *copy_path = binary_copy_path(store, build_id, path);

	binary_consider(copy_path, build_id, binary);
	kernel_search_run(search, path, build_id, binary);

	g_autofree char *fetched =
		*binary ? NULL : debuginfod_fetch(DEBUGINFOD_EXECUTABLE, build_id, store->listener);

	binary_consider(fetched, build_id, binary);
	return *binary || kernel_search_explain(path, build_id, FAILURE_NO_DEBUG_INFO, error);
}

static bool open_binary(const struct store *store, const json_t *job,
			const struct debug_search *search, struct binary **binary, GError **error)
{
	const char *build_id = text_at(job, "build_id");
	g_autofree char *path = json_bytes_value(json_object_get(job, "path")) ?: g_strdup("");

	if (kernel_owns_path(path))
		return open_kernel_file(store, search, path, build_id, binary, error);

	g_autofree char *copy_path = binary_copy_path(store, build_id, path);
	auto_fd int copy = open(copy_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	*binary = open_build(REFRESH_BINARY_FD, build_id, path) ?: open_build(copy, build_id, path);
	return *binary || fail_with(error,
				    "%s was overwritten while we recorded it. Its counts are kept; "
				    "give `spgo-bpf export --binary` a copy of build %s.",
				    path, build_id);
}

static void read_search(const struct store *store, const json_t *job, struct debug_search *search)
{
	debug_search_init(search);

	member_for_each(path, job, "debug_files")
		g_ptr_array_add(search->files, json_bytes_value(path));
	member_for_each(path, job, "debug_directories")
		g_ptr_array_add(search->directories, json_bytes_value(path));
	g_ptr_array_add(search->directories, store_path(store, STORE_COPIES, NULL, NULL));
}

static void take_debug_files(const json_t *job, struct binary *binary)
{
	g_autofree char *debug = json_bytes_value(json_object_get(job, "debug_path"));
	g_autofree char *supplement = json_bytes_value(json_object_get(job, "supplement_path"));

	if (debug)
		debug_file_set(&binary->debug, REFRESH_DEBUG_FD, debug);
	if (supplement)
		debug_file_set(&binary->supplement, REFRESH_SUPPLEMENT_FD, supplement);
}

/* Those of this run, and those in the build's profile so far. The array owns the ids. */
static GPtrArray *list_candidates(const struct store *store, const json_t *job,
				  const struct binary *program)
{
	g_autoptr(GPtrArray) names = store_list(store, STORE_PROFILES, program->build_id);
	GPtrArray *ids = owning_list_create();

	member_for_each(id, job, "libraries")
		g_ptr_array_add(ids, g_strdup(json_string_value(id)));
	ptr_array_for_each(const char, name, names) {
		g_autofree char *path = store_path(store, STORE_PROFILES, program->build_id, name);
		json_auto_t *manifest = g_str_has_suffix(name, MANIFEST_SUFFIX)
						? json_load_file(path, 0, NULL)
						: NULL;

		member_for_each(build, json_object_get(manifest, "inputs"), "builds")
			g_ptr_array_add(ids, g_strdup(text_at(build, "build_id") ?: ""));
	}
	return ids;
}

/* Those that were built with the program. The array owns them. */
static GPtrArray *open_libraries(const struct store *store, const json_t *job,
				 const struct debug_search *search, const struct binary *program)
{
	const char *path = binary_counted_path(program);
	GPtrArray *libraries = g_ptr_array_new_with_free_func(build_free);
	g_autoptr(GPtrArray) ids = list_candidates(store, job, program);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	ptr_array_for_each(char, id, ids) {
		if (!build_id_is_valid(id) || !strcmp(id, program->build_id) ||
		    !g_hash_table_add(seen, id))
			continue;

		auto_ptr(build) library = stored_build_open(store, id);

		/* Only hot modules have copies. */
		if (library && program->kernel_path && kernel_owns_path(library->counts->path))
			open_kernel_file(store, search, library->counts->path, id, &library->binary,
					 NULL);
		if (!library || !library->binary ||
		    !library_may_belong(path, library->counts->path, library->binary))
			continue;
		debug_search_run(search, library->binary, store->listener);
		if (!library_belongs(path, program, library->counts->path, library->binary))
			continue;
		binary_release_files(library->binary);
		g_ptr_array_add(libraries, g_steal_pointer(&library));
	}
	builds_sort_from(libraries, 0);
	return libraries;
}

static void add_manifest(struct export_result *result, const struct export_options *options)
{
	struct draft draft = { .files = result->files };
	struct input_options everything;

	input_options_init(&everything);

	g_autoptr(GString) manifest = manifest_create(result, options, &everything);

	g_string_append(draft_add_file(&draft, MANIFEST_SUFFIX), manifest->str);
	input_options_deinit(&everything);
}

static bool write_profile(const struct store *store, const json_t *job,
			  const struct debug_search *search, struct build *build, json_t *report,
			  GError **error)
{
	struct export_options options = { .gcc_version =
						  (unsigned int)number_at(job, "gcc_version") };
	auto_ptr(export_result) result = NULL;
	g_autoptr(GPtrArray) builds = g_ptr_array_new();
	const struct binary *binary = build->binary;
	const char *binary_path = binary_counted_path(binary);

	if (!parse_format(NULL, text_at(job, "format") ?: "", &options.format, error))
		return false;

	g_autoptr(GPtrArray) libraries =
		format_holds_addresses(options.format) || !binary->is_program
			? g_ptr_array_new()
			: open_libraries(store, job, search, binary);

	g_ptr_array_add(builds, build);
	g_ptr_array_extend(builds, libraries, NULL, NULL);
	options.wants_shapes = !library_is_runtime(binary_path);
	if (!export_builds(builds, &options, store->listener, &result, error))
		return false;
	add_manifest(result, &options);

	g_autofree char *path =
		profiles_path(store, binary->build_id, binary_path, result->extension);

	if (!profiles_write(store, path, binary_path, result->files, error))
		return false;

	struct link_choice choice = link_choose(store, build, path);

	json_object_update_new(
		report, json_pack("{s:s, s:s*, s:s*, s:s*, s:b, s:i, s:b, s:b}", "extension",
				  result->extension, "compiler", result->compiler, "use_flag",
				  result->use_flag, "caveat", result->caveat, "is_for_tool",
				  result->format->tool != NULL, "namesake", choice.namesake,
				  "is_thin", choice.is_thin, "has_libraries", libraries->len > 0));
	return true;
}

static bool check_debug_info(const struct binary *binary, GError **error)
{
	auto_ptr(debug_info) debug_info = NULL;

	return debug_info_open(binary, &debug_info, error);
}

static bool refresh(const struct store *store, const json_t *job, json_t *report, GError **error)
{
	auto_ptr(build) build = build_create(NULL, NULL);
	struct retention_limits limits = read_limits(job);
	__attribute__((cleanup(debug_search_deinit))) struct debug_search search;

	read_search(store, job, &search);
	if (!open_binary(store, job, &search, &build->binary, error))
		return false;
	take_debug_files(job, build->binary);
	debug_search_run(&search, build->binary, store->listener);
	json_object_set_new(report, "has_debug_file", json_boolean(build->binary->debug.fd >= 0));

	G_GNUC_UNUSED auto_fd int turn = profiles_await_turn(store, build->binary->build_id);
	bool is_kept = binary_copy_keep(store, build->binary,
					(enum copy_right)number_at(job, "copy_right"), &limits);

	json_object_set_new(report, "copy_exceeds_cap", json_boolean(!is_kept));
	if (is_true_at(job, "is_part_of_kernel"))
		return check_debug_info(build->binary, error);
	if (!store_sum(store, build->binary->build_id, &build->own_counts, error))
		return false;
	build->counts = build->own_counts;
	return write_profile(store, job, &search, build, report, error);
}

static void be_first_to_be_killed(void)
{
	auto_fd int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		dprintf(fd, OOM_SCORE);
}

json_t *refresh_job_run(const json_t *job)
{
	g_autoptr(GString) problem = g_string_new(NULL);
	const struct listener listener = listener_into(problem);
	auto_ptr(store) store = store_create(".", &listener);
	g_autoptr(GError) error = NULL;
	json_t *report = json_object();

	be_first_to_be_killed();
	if (!text_at(job, "build_id"))
		tidy(store, job, report);
	/* Counts that have been removed meanwhile need no profile. */
	else if (!refresh(store, job, report, &error) && !error_is(error, FAILURE_MISSING))
		tell_warning(&listener, "%s", error->message);
	json_object_set_new(report, "problem", json_text(problem->len ? problem->str : NULL));
	json_object_set_new(report, "damaged", corrupt_files_to_json(store->damaged));
	json_object_set_new(report, "lacks_debug_info",
			    json_boolean(error_is(error, FAILURE_NO_DEBUG_INFO)));
	json_object_set_new(report, "io_failed", json_boolean(error_is(error, FAILURE_UNWRITABLE)));
	return report;
}
