#include "base/log.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static struct {
	bool quiet;
	bool progress_shown;
} logger;

static _Thread_local struct log_route route;

void log_set_quiet(bool quiet)
{
	logger.quiet = quiet;
}

void log_mute(bool muted)
{
	route.muted = muted;
}

void log_set_handler(log_handler *handler, void *context)
{
	route.handler = handler;
	route.context = context;
}

struct log_route log_reroute(struct log_route next)
{
	struct log_route previous = route;

	route = next;
	return previous;
}

void log_progress_clear(void)
{
	if (logger.progress_shown)
		fputs(ERASE_LINE, stderr);
	logger.progress_shown = false;
}

void log_print(enum log_level level, const char *message)
{
	if (logger.quiet && level == LOG_INFO)
		return;

	g_autofree char *shown = text_printable(message);

	log_progress_clear();
	fprintf(stderr, "spgo-bpf: %s%s\n", level == LOG_WARNING ? "warning: " : "", shown);
}

void log_message(enum log_level level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (route.muted)
		return;
	if (route.handler)
		route.handler(level, message, route.context);
	else if (route.sink)
		route.sink(level, message, route.sink_context);
	else
		log_print(level, message);
}

void log_progress(const char *format, ...)
{
	struct winsize window;
	va_list arguments;

	/* A background job must not draw over the prompt. */
	if (logger.quiet || tcgetpgrp(STDERR_FILENO) != getpgrp() ||
	    ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0)
		return;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	/* A line that wraps cannot be erased again. */
	g_autofree char *shown = text_printable(message);
	long columns = window.ws_col ? window.ws_col - 1 : 79;
	g_autofree char *line = g_utf8_substring(shown, 0, MIN(columns, g_utf8_strlen(shown, -1)));

	fprintf(stderr, ERASE_LINE "%s", line);
	logger.progress_shown = true;
}
