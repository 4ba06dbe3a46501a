/*
 * Messages for the user, on standard error.
 *
 * Control characters and invalid UTF-8 in a message are shown as escapes, so a path or name from a
 * target may be passed as it is. A message is one line, without a final newline.
 *
 * Muting and handlers hold for the calling thread alone, so the tasks of parallel_for() must not
 * log: they hand their problems back.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Names the object, the cause and the remedy, then yields `error`, a negative errno. */
#define log_error(error, ...)                        \
	({                                           \
		int logged_error = (error);          \
		log_message(LOG_ERROR, __VA_ARGS__); \
		logged_error;                        \
	})
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)

enum log_level {
	LOG_ERROR,
	LOG_WARNING,
	LOG_INFO,
};

void log_message(enum log_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Replaces the live line at the bottom of a terminal. Does nothing on a file or pipe. */
void log_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_progress_clear(void);

/* Hides LOG_INFO messages and the live line. */
void log_set_quiet(bool quiet);

/* Drops every message meanwhile: for retrying something whose failure has been reported. */
void log_mute(bool muted);

/* Sends messages to `handler` instead of standard error; NULL restores that. */
typedef void log_handler(enum log_level level, const char *message, void *context);
void log_set_handler(log_handler *handler, void *context);

/* Where a thread's messages go. */
struct log_route {
	bool muted;
	log_handler *handler;
	void *context;
	log_handler *sink; /* takes the place of standard error, within a call of the library */
	void *sink_context;
};

/* Returns the route that it replaces, for the caller to restore. */
struct log_route log_reroute(struct log_route next);

/* Writes to standard error, whatever the route. */
void log_print(enum log_level level, const char *message);
