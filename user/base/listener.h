/* Where a function sends what the user should know although it succeeds. NULL drops it. */
#pragma once

#include <glib.h>

enum message_level {
	LEVEL_WARNING,
	LEVEL_INFO,
};

/* It is called on the caller's thread, with one printable line. */
struct listener {
	void (*hear)(void *context, enum message_level level, const char *message);
	void *context;
};

#define tell_warning(listener, ...) tell(listener, LEVEL_WARNING, __VA_ARGS__)
#define tell_info(listener, ...) tell(listener, LEVEL_INFO, __VA_ARGS__)

void tell(const struct listener *listener, enum message_level level, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* One that joins the messages into a paragraph, for a report. */
struct listener listener_into(GString *paragraph);
