/* The recorder's child, which turns one binary's counts into its profile, or tidies the store. */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "record/service/corrupt_files.h"
#include "record/service/refresher.h"
#include "store/inventory.h"
#include "store/profiles.h"
#include "store/recovery.h"
#include "store/retention.h"
#include "store/store.h"

/* Higher than any target's, so that a shortage of memory costs only this refresh. */
#define OOM_SCORE "1000"

static void collect_message(enum log_level level, const char *message, void *context)
{
	GString *messages = context;

	g_string_append_printf(messages, "%s%s", messages->len ? " " : "", message);
}

static struct binary *open_build(int fd, const char *build_id, const char *path)
{
	auto_destroy(binary) struct binary *binary = NULL;

	if (binary_open_fd(fd, path, &binary) || strcmp(binary->build_id, build_id) != 0)
		return NULL;
	return g_steal_pointer(&binary);
}

static int open_binary(const char *build_id, const char *path, struct binary **binary)
{
	g_autofree char *copy_path = binary_copy_path(build_id, path);
	auto_fd int copy = open(copy_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	*binary = open_build(REFRESH_BINARY_FD, build_id, path) ?: open_build(copy, build_id, path);
	if (*binary)
		return 0;
	return log_error(-ESTALE,
			 "%s was overwritten while we recorded it. Its counts are kept; give "
			 "`spgo-bpf export --binary` a copy of build %s.",
			 path, build_id);
}

static void find_debug_files(char **arguments, struct binary *binary)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	g_autoptr(GPtrArray) directories = g_ptr_array_new();

	if (*arguments[REFRESH_DEBUG_PATH])
		debug_file_set(&binary->debug, REFRESH_DEBUG_FD, arguments[REFRESH_DEBUG_PATH]);
	if (*arguments[REFRESH_SUPPLEMENT_PATH])
		debug_file_set(&binary->supplement, REFRESH_SUPPLEMENT_FD,
			       arguments[REFRESH_SUPPLEMENT_PATH]);
	for (char **pair = &arguments[REFRESH_ARGUMENTS]; pair[0] && pair[1]; pair += 2)
		g_ptr_array_add(strcmp(pair[0], "--debug-file") ? directories : files, pair[1]);
	g_ptr_array_add(directories, BINARY_COPIES);
	debug_search_run(&(struct debug_search){ files, directories }, binary);
}

static struct retention_limits read_limits(char **arguments)
{
	return (struct retention_limits){ strtoull(arguments[REFRESH_KEEP_NS], NULL, 10),
					  strtoull(arguments[REFRESH_MAX_BYTES], NULL, 10),
					  arguments[REFRESH_RUN_NAME] };
}

static void tidy(char **arguments, GHashTable *damaged, json_t *report)
{
	struct retention_limits limits = read_limits(arguments);

	recovery_run(damaged);

	struct retention_result result = retention_apply(&limits, damaged);

	json_object_set_new(report, "bytes", json_integer((json_int_t)result.bytes));
	json_object_set_new(report, "removed_parts",
			    json_integer((json_int_t)result.removed_parts));
	json_object_set_new(report, "is_held_back", json_boolean(result.is_held_back));
}

/* Of two recorders, the one that read the counts first must not write the profile last. */
static int await_turn(const char *build_id)
{
	g_autofree char *directory = g_build_filename("cache", build_id, NULL);
	g_autofree char *path = g_build_filename(directory, REFRESH_LOCK, NULL);

	g_mkdir_with_parents(directory, 0777);

	/* Whoever may read it could keep us waiting. */
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

static int refresh(char **arguments, GHashTable *damaged, json_t *report)
{
	struct export_options options = {
		.format = (enum format)strtoul(arguments[REFRESH_FORMAT], NULL, 10),
		.gcc_version = strtoul(arguments[REFRESH_GCC_VERSION], NULL, 10),
	};
	enum copy_right right = strtoul(arguments[REFRESH_COPY_RIGHT], NULL, 10);
	struct retention_limits limits = read_limits(arguments);
	auto_destroy(binary) struct binary *binary = NULL;
	auto_destroy(counts) struct counts *counts = NULL;
	auto_destroy(exported) struct exported *exported = NULL;
	int error =
		open_binary(arguments[REFRESH_BUILD_ID], arguments[REFRESH_BINARY_PATH], &binary);

	if (error)
		return error;
	find_debug_files(arguments, binary);
	json_object_set_new(report, "has_debug_file", json_boolean(binary->debug.fd >= 0));

	/* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): held until we return */
	G_GNUC_UNUSED auto_fd int turn = await_turn(binary->build_id);

	json_object_set_new(report, "copy_exceeds_cap",
			    json_boolean(!binary_copy_keep(binary, right, &limits)));
	error = store_sum(".", binary->build_id, damaged, &counts)
			?: export_profile(counts, binary, &options, &exported);
	if (error)
		return error;

	g_autofree char *path =
		output_profile_path(binary->build_id, binary->path, exported->extension);

	error = output_write_profile(path, binary->path, exported->bytes);
	if (!error)
		json_object_update_new(report,
				       json_pack("{s:s, s:s*, s:s*, s:s*}", "extension",
						 exported->extension, "compiler",
						 exported->compiler, "use_flag", exported->use_flag,
						 "caveat", exported->caveat));
	return error;
}

static void be_first_to_be_killed(void)
{
	auto_fd int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		dprintf(fd, OOM_SCORE);
}

int command_refresh(int argc, char **argv)
{
	bool tidies = argc == REFRESH_BUILD_ID;

	if (!tidies && argc < REFRESH_ARGUMENTS)
		return log_error(EXIT_USAGE, "%s is the recorder's own. Use `spgo-bpf export`.",
				 argv[0]);

	g_autoptr(GString) messages = g_string_new(NULL);
	json_auto_t *report = json_object();
	g_autoptr(GHashTable) damaged = store_damaged_create();
	int error = 0;

	be_first_to_be_killed();
	log_set_handler(collect_message, messages);
	if (tidies)
		tidy(argv, damaged, report);
	else
		error = refresh(argv, damaged, report);

	g_autofree char *problem = text_printable(messages->str);

	log_set_handler(NULL, NULL);
	if (*problem)
		json_object_set_new(report, "problem", json_string(problem));
	json_object_set_new(report, "damaged", corrupt_files_to_json(damaged));
	json_object_set_new(report, "lacks_debug_info", json_boolean(error == -ENODATA));
	json_object_set_new(report, "io_failed", json_boolean(error == -EIO));
	return json_dumpfd(report, STDOUT_FILENO, 0) || error ? EXIT_FAILURE : EXIT_SUCCESS;
}
