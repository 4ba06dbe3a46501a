/* Standard error, for the commands and the recorder. Other code takes a listener instead. */
#pragma once

#include "base/error.h"
#include "base/listener.h"

/* On a terminal, it shows the progress of work that lasts more than a moment. */
extern const struct listener log_listener;

#define log_warning(...) tell_warning(&log_listener, __VA_ARGS__)
#define log_info(...) tell_info(&log_listener, __VA_ARGS__)

/* Unless the bool `*told` is set, which it is afterwards. */
#define log_warning_once(told, ...)               \
	({                                        \
		if (!*(told))                     \
			log_warning(__VA_ARGS__); \
		*(told) = true;                   \
	})

void log_failure(const GError *error);

/* Replaces the live line at the bottom of a terminal. Does nothing on a file or pipe. */
void log_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_progress_clear(void);

/* Whether that line would be seen, for figures that cost something to find. */
bool log_shows_progress(void);

/* Hides information and the live line. */
void log_set_quiet(bool quiet);
bool log_is_quiet(void);
