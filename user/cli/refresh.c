/* The recorder's child, which turns one binary's stored counts into its profile. */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "counts/store.h"
#include "record/binary_copy.h"
#include "record/output.h"
#include "record/refresher.h"

enum {
	BUILD_ID = 1,
	BINARY_PATH,
	FORMAT,
	GCC_VERSION,
	COPY,
	DEBUG_PATH,
	SUPPLEMENT_PATH,
	ARGUMENTS /* then pairs of --debug-file or --debug-dir, and a path */
};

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

	if (*arguments[DEBUG_PATH])
		debug_file_set(&binary->debug, REFRESH_DEBUG_FD, arguments[DEBUG_PATH]);
	if (*arguments[SUPPLEMENT_PATH])
		debug_file_set(&binary->supplement, REFRESH_SUPPLEMENT_FD,
			       arguments[SUPPLEMENT_PATH]);
	for (char **pair = &arguments[ARGUMENTS]; pair[0] && pair[1]; pair += 2)
		g_ptr_array_add(strcmp(pair[0], "--debug-file") ? directories : files, pair[1]);
	g_ptr_array_add(directories, BINARY_COPIES);
	debug_search_run(&(struct debug_search){ files, directories }, binary);
}

static int refresh(char **arguments, json_t *report)
{
	struct export_options options = {
		.format = (enum format)strtoul(arguments[FORMAT], NULL, 10),
		.gcc_version = strtoul(arguments[GCC_VERSION], NULL, 10),
	};
	auto_destroy(binary) struct binary *binary = NULL;
	auto_destroy(counts) struct counts *counts = NULL;
	auto_destroy(exported) struct exported *exported = NULL;
	int error = open_binary(arguments[BUILD_ID], arguments[BINARY_PATH], &binary);

	if (error)
		return error;
	find_debug_files(arguments, binary);
	json_object_set_new(report, "has_debug_file", json_boolean(binary->debug.fd >= 0));
	if (!strcmp(arguments[COPY], "copy"))
		binary_copy_keep(binary);
	error = store_load(".", binary->build_id, &counts)
			?: export_profile(counts, binary, &options, &exported);
	if (error)
		return error;

	g_autofree char *path =
		output_profile_path(binary->build_id, binary->path, exported->extension);

	error = output_replace(path, g_bytes_get_data(exported->bytes, NULL),
			       g_bytes_get_size(exported->bytes));
	if (!error)
		json_object_update_new(report, json_pack("{s:s, s:s*, s:s*}", "extension",
							 exported->extension, "compiler",
							 exported->compiler, "use_flag",
							 exported->use_flag));
	return error;
}

int command_refresh(int argc, char **argv)
{
	if (argc < ARGUMENTS)
		return log_error(EXIT_USAGE, "%s is the recorder's own. Use `spgo-bpf export`.",
				 argv[0]);

	g_autoptr(GString) messages = g_string_new(NULL);
	json_auto_t *report = json_object();

	log_set_handler(collect_message, messages);

	int error = refresh(argv, report);
	g_autofree char *problem = log_printable(messages->str);

	log_set_handler(NULL, NULL);
	if (*problem)
		json_object_set_new(report, "problem", json_string(problem));
	json_object_set_new(report, "lacks_debug_info", json_boolean(error == -ENODATA));
	json_object_set_new(report, "io_failed", json_boolean(error == -EIO));
	return json_dumpfd(report, STDOUT_FILENO, 0) || error ? EXIT_FAILURE : EXIT_SUCCESS;
}
