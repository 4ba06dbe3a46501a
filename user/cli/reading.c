#include "cli/reading.h"

#include "cli/values.h"
#include "perfdata/perfdata.h"

#define MAX_THREADS 1024

enum {
	OPTION_BINARY = OPTION_LONG_ONLY,
	OPTION_DEBUG_FILE,
	OPTION_DEBUG_DIR,
	OPTION_THREADS,
};

void reading_init(struct reading *reading)
{
	*reading = (struct reading){
		.threads = g_get_num_processors(),
		.debug = { g_ptr_array_new_with_free_func(g_free),
			   g_ptr_array_new_with_free_func(g_free) },
	};
}

void reading_deinit(struct reading *reading)
{
	g_strfreev(reading->inputs);
	g_strfreev(reading->binaries);
	g_ptr_array_unref(reading->debug.files);
	g_ptr_array_unref(reading->debug.directories);
}

static int append(char ***list, const char *text)
{
	unsigned int length = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(text);
	(*list)[length + 1] = NULL;
	return 0;
}

int reading_take_input(void *reading, char *operand)
{
	return append(&((struct reading *)reading)->inputs, operand);
}

static int take_binary_option(void *context, int id, char *value)
{
	struct reading *reading = context;
	uint64_t threads = 0;
	int error;

	switch (id) {
	case OPTION_BINARY:
		return append(&reading->binaries, value);
	case OPTION_DEBUG_FILE:
		return parse_debug_file(value, reading->debug.files);
	case OPTION_DEBUG_DIR:
		return parse_debug_directory(value, reading->debug.directories);
	default:
		error = parse_whole_number("--threads", value, 1, MAX_THREADS, &threads);
		reading->threads = threads;
		return error;
	}
}

struct option_group reading_binary_options(struct reading *reading)
{
	static const struct cli_option options[] = {
		{ "binary", OPTION_BINARY, "ELF",
		  "a recorded program or library; may be repeated" },
		{ "debug-file", OPTION_DEBUG_FILE, "FILE",
		  "a separate debug file; may be repeated" },
		{ "debug-dir", OPTION_DEBUG_DIR, "DIR",
		  "a directory to search for debug files; may be repeated" },
		{ "threads", OPTION_THREADS, "N", "how many threads to use (one per CPU)" },
		{ 0 },
	};

	return (struct option_group){ "Binaries", options, take_binary_option, reading };
}

struct option_group reading_selection_options(struct reading *reading)
{
	static const struct cli_option options[] = { { 0 } };

	return (struct option_group){ "Selection", options, NULL, reading };
}

int reading_sum(const struct reading *reading, GPtrArray **sums)
{
	return inputs_read((const char *const *)reading->inputs, &perfdata_importer, sums);
}
