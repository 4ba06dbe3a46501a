#include "input/build.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "binary/build_id.h"
#include "binary/debuginfod.h"
#include "counts/edge_table.h"
#include "store/copies.h"
#include "store/store.h"

#define MIN_FITTING_PER_STRAY 100

static void list_binaries(const GPtrArray *sums)
{
	for (unsigned int i = 0; i < sums->len; i++) {
		const struct counts *counts = sums->pdata[i];

		log_info("  %s (build id %s, %" PRIu64 " samples)", counts->path, counts->build_id,
			 counts_samples(counts));
	}
}

int select_only_program(const GPtrArray *sums, const struct counts **counts)
{
	g_autoptr(GPtrArray) programs = g_ptr_array_new();

	for (unsigned int i = 0; i < sums->len; i++) {
		if (((const struct counts *)sums->pdata[i])->is_program)
			g_ptr_array_add(programs, sums->pdata[i]);
	}

	const GPtrArray *candidates = programs->len ? programs : sums;

	if (candidates->len == 1) {
		*counts = candidates->pdata[0];
		return 0;
	}
	log_message(LOG_ERROR,
		    "the input holds counts for %u %s. Choose one with --binary ELF, or give "
		    "only its counts/BUILD-ID directory; export --program NAME takes all builds of "
		    "one:",
		    candidates->len, programs->len ? "programs" : "shared libraries");
	list_binaries(candidates);
	return -EINVAL;
}

/* The recorded binary that the user probably took `binary` for, or NULL. */
static const struct counts *find_lookalike(const GPtrArray *sums, const struct binary *binary)
{
	g_autofree char *name = g_path_get_basename(binary->path);
	const struct counts *of_same_kind = NULL;
	unsigned int same_kind = 0;

	for (unsigned int i = 0; i < sums->len; i++) {
		const struct counts *counts = sums->pdata[i];
		g_autofree char *recorded_name = g_path_get_basename(counts->path);

		if (sums->len == 1 || !strcmp(name, recorded_name))
			return counts;
		if (counts->is_program == binary->is_program) {
			of_same_kind = counts;
			same_kind++;
		}
	}
	return same_kind == 1 ? of_same_kind : NULL;
}

static int refuse_other_build(const GPtrArray *sums, const struct binary *binary)
{
	const struct counts *meant = find_lookalike(sums, binary);

	if (meant)
		return log_error(-ESTALE,
				 "%s has build id %s, but the counts are for %s with build id %s. "
				 "Name the very build that was recorded, or record this one.",
				 binary->path, binary->build_id, meant->path, meant->build_id);
	log_message(LOG_ERROR,
		    "%s has build id %s, for which there are no counts. Record it, or name one "
		    "of these builds:",
		    binary->path, binary->build_id);
	list_binaries(sums);
	return -ESTALE;
}

/* Hardware reports a stray address now and then, but another build's code ends elsewhere. */
static bool fits_code(const struct counts *counts, const struct binary *binary)
{
	uint64_t inside = 0, outside = 0, elf_vaddr;

	for (unsigned int i = 0; i < counts->strata->len; i++) {
		const struct stratum *stratum = counts->strata->pdata[i];

		array_for_each(const struct edge_count, entry, stratum->edges->entries) {
			uint64_t offset =
				entry->edge.to == EDGE_OUTSIDE ? entry->edge.from : entry->edge.to;
			bool fits = segments_find_vaddr(binary->segments, offset, &elf_vaddr);

			*(fits ? &inside : &outside) += entry->count[0] + entry->count[1];
		}
	}
	return outside <= inside / MIN_FITTING_PER_STRAY;
}

/* The counts without a build id that have the binary's path, or else its base name. */
static GPtrArray *find_namesakes(const GPtrArray *sums, const struct binary *binary)
{
	g_autoptr(GPtrArray) by_path = g_ptr_array_new();
	g_autoptr(GPtrArray) by_name = g_ptr_array_new();
	g_autofree char *real_path = realpath(binary->path, NULL);
	g_autofree char *real_name = g_path_get_basename(real_path ?: binary->path);
	g_autofree char *name = g_path_get_basename(binary->path);

	for (unsigned int i = 0; i < sums->len; i++) {
		struct counts *counts = sums->pdata[i];
		g_autofree char *recorded_name = g_path_get_basename(counts->path);

		if (!build_id_is_stand_in(counts->build_id) || counts->is_absorbed)
			continue;
		if (!g_strcmp0(counts->path, real_path))
			g_ptr_array_add(by_path, counts);
		if (!strcmp(recorded_name, name) || !strcmp(recorded_name, real_name))
			g_ptr_array_add(by_name, counts);
	}
	return g_ptr_array_ref(by_path->len ? by_path : by_name);
}

static bool come_from_different_recordings(const GPtrArray *namesakes)
{
	g_autoptr(GHashTable) seen = string_set_create();

	for (unsigned int i = 0; i < namesakes->len; i++) {
		const struct counts *counts = namesakes->pdata[i];

		array_for_each(const struct part, part, counts->parts) {
			if (!g_hash_table_add(seen, g_base64_encode(part->run_id, RUN_ID_BYTES)))
				return false;
		}
	}
	return true;
}

/* Sums the namesakes into the first of them. */
static int match_by_name(const GPtrArray *namesakes, const struct binary *binary,
			 const struct counts **counts)
{
	struct counts *sum = namesakes->pdata[0];

	if (!come_from_different_recordings(namesakes)) {
		log_message(LOG_ERROR,
			    "%s could be any of %u files that were recorded without a build id. "
			    "Merge the input, and give only the right counts/BUILD-ID directory:",
			    binary->path, namesakes->len);
		list_binaries(namesakes);
		return -EINVAL;
	}
	for (unsigned int i = 0; i < namesakes->len; i++) {
		struct counts *namesake = namesakes->pdata[i];

		if (!fits_code(namesake, binary))
			return log_error(
				-ESTALE,
				"%s is not the %s that was recorded: the counts lie outside its "
				"code. Name the very build that was recorded.",
				binary->path, namesake->path);
		if (!i)
			continue;
		g_free(namesake->build_id);
		namesake->build_id = g_strdup(sum->build_id);

		int error = counts_add(sum, namesake);

		if (error)
			return error;
		namesake->is_absorbed = true;
	}
	log_warning("%s was recorded without a build id, and is matched to %s by name alone. The "
		    "profile is wrong if that is another build.",
		    sum->path, binary->path);
	*counts = sum;
	return 0;
}

static int match_binary(const GPtrArray *sums, const struct binary *binary,
			const struct counts **counts)
{
	g_autoptr(GPtrArray) namesakes = find_namesakes(sums, binary);
	const struct counts *found = NULL;

	for (unsigned int i = 0; i < sums->len; i++) {
		const struct counts *candidate = sums->pdata[i];

		if (!strcmp(candidate->build_id, binary->build_id) ||
		    (!found && build_id_matches(candidate->build_id, binary->build_id)))
			found = candidate;
	}
	if (!found)
		return namesakes->len ? match_by_name(namesakes, binary, counts)
				      : refuse_other_build(sums, binary);
	if (namesakes->len)
		log_warning("the counts that were recorded for %s without a build id are left out. "
			    "To use them, export them on their own.",
			    ((const struct counts *)namesakes->pdata[0])->path);
	*counts = found;
	return 0;
}

int select_by_binary(const GPtrArray *sums, const char *path, const struct counts **counts,
		     struct binary **result)
{
	auto_destroy(binary) struct binary *binary = NULL;
	int error = binary_open(path, &binary);

	if (error)
		return error;
	if (!binary->segments->len)
		return log_error(-ENOEXEC,
				 "%s holds no code; it may be only debug info. Name the program "
				 "with --binary, and this file with --debug-file.",
				 path);
	error = match_binary(sums, binary, counts);
	if (!error)
		*result = g_steal_pointer(&binary);
	return error;
}

static off_t file_size(const struct binary *binary)
{
	struct stat status;

	return binary && !fstat(binary->fd, &status) ? status.st_size : 0;
}

/* Of two files with one build id, the larger is the one that was not stripped. */
static void consider(const char *path, const char *build_id, struct binary **best)
{
	auto_destroy(binary) struct binary *binary = binary_open_quietly(path);

	if (binary && build_id_matches(build_id, binary->build_id) &&
	    file_size(binary) > file_size(*best)) {
		binary_destroy(*best);
		*best = g_steal_pointer(&binary);
	}
}

/* Appends the directories in which a recorder would have kept copies for these inputs. */
static void add_copy_directories(const char *const *inputs, GPtrArray *directories)
{
	g_autoptr(GHashTable) seen = string_set_create();

	for (const char *const *input = inputs; *input; input++) {
		g_auto(GStrv) outputs = store_possible_outputs(*input);

		for (char **output = outputs; *output; output++) {
			g_autofree char *copies = g_build_filename(*output, BINARY_COPIES, NULL);

			if (g_file_test(copies, G_FILE_TEST_IS_DIR) &&
			    g_hash_table_add(seen, g_strdup(copies)))
				g_ptr_array_add(directories, g_steal_pointer(&copies));
		}
	}
}

void select_debug_files(const struct debug_search *search, const char *const *inputs,
			struct binary *binary)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; search->directories && i < search->directories->len; i++)
		g_ptr_array_add(directories, g_strdup(search->directories->pdata[i]));
	add_copy_directories(inputs, directories);
	debug_search_run(&(struct debug_search){ search->files, directories }, binary);
}

static void consider_copies(const char *const *inputs, const struct counts *counts,
			    struct binary **best)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *name = g_path_get_basename(counts->path);

	add_copy_directories(inputs, directories);
	for (unsigned int i = 0; i < directories->len; i++) {
		g_autofree char *copy =
			g_build_filename(directories->pdata[i], counts->build_id, name, NULL);

		consider(copy, counts->build_id, best);
	}
}

static void consider_servers(const char *build_id, struct binary **best)
{
	g_autofree char *path = debuginfod_fetch(DEBUGINFOD_EXECUTABLE, build_id);

	if (path)
		consider(path, build_id, best);
}

struct binary *select_local_file(const struct counts *counts, const char *const *inputs)
{
	struct binary *best = NULL;

	consider(counts->path, counts->build_id, &best);
	consider_copies(inputs, counts, &best);
	return best;
}

int select_recorded_file(const struct counts *counts, const char *const *inputs, bool required,
			 struct binary **binary)
{
	struct binary *best = select_local_file(counts, inputs);

	if (!best)
		consider_servers(counts->build_id, &best);
	if (best || !required) {
		*binary = best;
		return 0;
	}

	if (build_id_is_stand_in(counts->build_id))
		return log_error(-ENOENT,
				 "%s was recorded without a build id, so its file is not known. "
				 "Name the recorded build with --binary ELF.",
				 counts->path);

	auto_destroy(binary) struct binary *successor = binary_open_quietly(counts->path);

	if (successor)
		return log_error(-ESTALE,
				 "%s now has build id %s, but the counts are for build id %s. Name "
				 "the recorded build with --binary ELF, or record again.",
				 counts->path, successor->build_id, counts->build_id);
	return log_error(-ENOENT,
			 "cannot read %s (build id %s), and there is no copy beside the counts. "
			 "Name the recorded build with --binary ELF.",
			 counts->path, counts->build_id);
}
