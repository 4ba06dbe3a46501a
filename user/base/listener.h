/* Where a function sends what the user should know although it succeeds. NULL drops it. */
#pragma once

#include <glib.h>

enum message_level {
	LEVEL_WARNING,
	LEVEL_INFO,
};

struct listener {
	/* It is called on the caller's thread, with one printable line. */
	void (*hear)(void *context, enum message_level level, const char *message);
	void *context;
	/* Gets how far long work is, often and on any thread, and NULL at its end. May be NULL. */
	void (*follow)(void *context, const char *progress);
};

#define tell_warning(listener, ...) tell(listener, LEVEL_WARNING, __VA_ARGS__)
#define tell_info(listener, ...) tell(listener, LEVEL_INFO, __VA_ARGS__)

void tell(const struct listener *listener, enum message_level level, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* One that joins the messages into a paragraph, for a report. */
struct listener listener_into(GString *paragraph);

/* Each replaces the one before. Call it within a PROGRESS_SCOPE. */
void tell_progress(const struct listener *listener, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Tells the listener that the work is over when the enclosing block is left. */
#define PROGRESS_SCOPE(whom)                                                                   \
	G_GNUC_UNUSED __attribute__((cleanup(progress_end))) const struct listener *follower = \
		(whom)

void progress_end(const struct listener *const *listener);

/* Work on a known number of files, which threads may share. */
struct file_progress {
	const struct listener *listener;
	const char *activity;
	size_t total;
	size_t done;
};

/* Counts one more file, and tells. Accepts NULL. */
void file_progress_step(struct file_progress *progress);
