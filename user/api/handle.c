/* A handle's life, its messages and its options. */
#include "api/handle.h"
#include "base/text.h"

_Static_assert((int)SPGO_ERROR == LOG_ERROR && (int)SPGO_WARNING == LOG_WARNING &&
		       (int)SPGO_INFO == LOG_INFO,
	       "levels");

const char *spgo_version(void)
{
	return SPGO_VERSION;
}

struct spgo *spgo_create(void)
{
	struct spgo *spgo = g_new0(struct spgo, 1);

	export_request_init(&spgo->request);
	spgo->error = g_string_new(NULL);
	return spgo;
}

void spgo_destroy(struct spgo *spgo)
{
	if (!spgo)
		return;
	g_bytes_unref(spgo->exported);
	profile_file_destroy(spgo->symbolized);
	g_clear_pointer(&spgo->sums, g_ptr_array_unref);
	g_string_free(spgo->error, true);
	export_request_deinit(&spgo->request);
	g_free(spgo);
}

const char *spgo_error(const struct spgo *spgo)
{
	return spgo->error->str;
}

void spgo_listen(struct spgo *spgo, spgo_listener *listener, void *context)
{
	spgo->listener = listener;
	spgo->listener_context = context;
}

static void deliver(enum log_level level, const char *message, void *context)
{
	struct spgo *spgo = context;
	g_autofree char *shown = text_printable(message);

	/* What follows an error lists the choices that there are. */
	if (level == LOG_ERROR || (level == LOG_INFO && spgo->error->len))
		g_string_append_printf(spgo->error, "%s%s", spgo->error->len ? "\n" : "", shown);
	if (spgo->listener)
		spgo->listener((enum spgo_level)level, shown, spgo->listener_context);
}

struct call call_begin(struct spgo *spgo)
{
	g_string_truncate(spgo->error, 0);
	return (struct call){ log_reroute(
		(struct log_route){ .sink = deliver, .sink_context = spgo }) };
}

void call_end(struct call *call)
{
	log_reroute(call->outer);
}

static int check_change(const struct spgo *spgo, const char *what, bool affects_sums)
{
	if (spgo->walks)
		return log_error(-EBUSY, "'%s' comes during a walk. Give it before or after.",
				 what);
	if (affects_sums && spgo->sums)
		return log_error(-EBUSY,
				 "'%s' comes after the inputs were read. Give it before "
				 "spgo_open(), or to a new handle.",
				 what);
	return 0;
}

enum spgo_status spgo_set(struct spgo *spgo, const char *option, const char *value)
{
	HANDLE_CALL(spgo);
	const struct reading_option *shared = reading_find_option(option);

	if (check_change(spgo, option, shared && shared->affects_sums) ||
	    export_request_set(&spgo->request, option, value))
		return SPGO_INVALID;
	g_clear_pointer(&spgo->symbolized, profile_file_destroy);
	return SPGO_OK;
}

enum spgo_status spgo_add_input(struct spgo *spgo, const char *path)
{
	HANDLE_CALL(spgo);

	if (check_change(spgo, path, true))
		return SPGO_INVALID;
	reading_take_input(&spgo->request.reading, (char *)path);
	return SPGO_OK;
}
