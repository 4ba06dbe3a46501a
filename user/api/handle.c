/* A handle's life, its messages and its options. */
#include "api/handle.h"

#include <string.h>

#include "base/quantity.h"
#include "format/gcc_releases.h"

const char *spgo_version(void)
{
	return SPGO_VERSION;
}

static void relay(void *context, enum message_level level, const char *message)
{
	const struct spgo *spgo = context;

	if (spgo->listener)
		spgo->listener(level == LEVEL_WARNING ? SPGO_WARNING : SPGO_INFO, message,
			       spgo->listener_context);
}

struct spgo *spgo_create(void)
{
	struct spgo *spgo = g_new0(struct spgo, 1);

	export_request_init(&spgo->request);
	spgo->relay = (struct listener){ relay, spgo };
	return spgo;
}

void spgo_destroy(struct spgo *spgo)
{
	if (!spgo)
		return;
	export_result_destroy(spgo->exported);
	profile_file_destroy(spgo->symbolized);
	input_destroy(spgo->input);
	g_clear_error(&spgo->error);
	export_request_deinit(&spgo->request);
	g_free(spgo);
}

const char *spgo_error(const struct spgo *spgo)
{
	return spgo->error ? spgo->error->message : "";
}

void spgo_listen(struct spgo *spgo, spgo_listener *listener, void *context)
{
	spgo->listener = listener;
	spgo->listener_context = context;
}

GError **call_begin(struct spgo *spgo)
{
	g_clear_error(&spgo->error);
	return &spgo->error;
}

enum spgo_status call_end(struct spgo *spgo, bool ok)
{
	if (ok)
		return SPGO_OK;

	g_auto(GStrv) lines = g_strsplit(spgo->error->message, "\n", 0);

	for (size_t i = 0; spgo->listener && lines[i]; i++)
		spgo->listener(i ? SPGO_INFO : SPGO_ERROR, lines[i], spgo->listener_context);
	return error_is(spgo->error, FAILURE_USAGE) ? SPGO_INVALID : SPGO_FAILED;
}

static bool check_change(const struct spgo *spgo, const char *what, bool affects_sums,
			 GError **error)
{
	if (spgo->walks)
		return fail_with(error, "'%s' comes during a walk. Give it before or after.", what);
	if (affects_sums && spgo->input)
		return fail_with(error,
				 "'%s' comes after the inputs were read. Give it before "
				 "spgo_open(), or to a new handle.",
				 what);
	return true;
}

static bool affects_sums(const struct option_row *rows)
{
	return rows == input_list_options || rows == input_selection_options ||
	       rows == input_weighing_options || rows == input_program_options;
}

static bool set_gcov_version(const char *option, const char *text, void *field, GError **error)
{
	uint64_t version;

	if (!parse_whole_number("gcov-version", text, 1, NEWEST_GCOV_VERSION, &version, error))
		return false;
	*(unsigned int *)field = version;
	return true;
}

static bool set(struct spgo *spgo, const char *name, const char *value, GError **error)
{
	static const struct option_row own_options[] = {
		{ "gcov-version", "N", NULL, set_gcov_version,
		  offsetof(struct export_options, gcc_file_version) },
		{ 0 },
	};
	const struct option_group groups[] = {
		EXPORT_INPUT_GROUPS(&spgo->request),
		EXPORT_OUTPUT_GROUPS(&spgo->request),
		{ NULL, own_options, &spgo->request.options },
		{ 0 },
	};

	if (value && !*value)
		return fail_with(error, "the value of '%s' is empty. Give one, or NULL for a flag.",
				 name);
	for (const struct option_group *group = groups; group->rows; group++) {
		for (const struct option_row *row = group->rows; row->name; row++) {
			if (!strcmp(row->name, name) && !row->value_name == !value)
				return check_change(spgo, name, affects_sums(group->rows), error) &&
				       option_set(group, row, value, error);
		}
	}
	if (value)
		return fail_with(error,
				 "'%s' is no option that takes a value. See spgo-bpf export "
				 "--help, and leave out the dashes.",
				 name);
	return fail_with(error,
			 "'%s' is no flag. Give it a value, or see spgo-bpf export --help, and "
			 "leave out the dashes.",
			 name);
}

enum spgo_status spgo_set(struct spgo *spgo, const char *option, const char *value)
{
	bool ok = set(spgo, option, value, call_begin(spgo));

	if (ok)
		g_clear_pointer(&spgo->symbolized, profile_file_destroy);
	return call_end(spgo, ok || fail_for_usage(&spgo->error));
}

enum spgo_status spgo_add_input(struct spgo *spgo, const char *path)
{
	bool ok = check_change(spgo, path, true, call_begin(spgo));

	if (ok)
		g_ptr_array_add(spgo->request.input.names, g_strdup(path));
	return call_end(spgo, ok || fail_for_usage(&spgo->error));
}
