#include "base/log.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static struct {
	bool quiet;
	bool progress_shown;
} logger;

void log_set_quiet(bool quiet)
{
	logger.quiet = quiet;
}

void log_progress_clear(void)
{
	if (logger.progress_shown)
		fputs(ERASE_LINE, stderr);
	logger.progress_shown = false;
}

static void print(void *unused, enum message_level level, const char *message)
{
	if (logger.quiet && level == LEVEL_INFO)
		return;
	log_progress_clear();
	fprintf(stderr, "spgo-bpf: %s%s\n", level == LEVEL_WARNING ? "warning: " : "", message);
}

const struct listener log_listener = { print };

void log_failure(const GError *error)
{
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", 0);

	log_progress_clear();
	for (char **line = lines; *line; line++)
		fprintf(stderr, "spgo-bpf: %s\n", *line);
}

void log_progress(const char *format, ...)
{
	struct winsize window;

	/* A background job must not draw over the prompt. */
	if (logger.quiet || tcgetpgrp(STDERR_FILENO) != getpgrp() ||
	    ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0)
		return;

	/* A line that wraps cannot be erased again. */
	g_autofree char *shown = PRINTABLE_ARGUMENTS(format);
	long columns = window.ws_col ? window.ws_col - 1 : 79;
	g_autofree char *line = g_utf8_substring(shown, 0, MIN(columns, g_utf8_strlen(shown, -1)));

	fprintf(stderr, ERASE_LINE "%s", line);
	logger.progress_shown = true;
}
