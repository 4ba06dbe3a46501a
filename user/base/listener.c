#include "base/listener.h"

#include "base/text.h"

void tell(const struct listener *listener, enum message_level level, const char *format, ...)
{
	if (!listener)
		return;

	g_autofree char *message = PRINTABLE_ARGUMENTS(format);

	listener->hear(listener->context, level, message);
}

static void append(void *paragraph, enum message_level level, const char *message)
{
	g_string_append_printf(paragraph, "%s%s", ((GString *)paragraph)->len ? " " : "", message);
}

struct listener listener_into(GString *paragraph)
{
	return (struct listener){ append, paragraph };
}
