#include "base/log.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

/* Work that ends within a moment shows no progress. */
#define MOMENT_US (500 * G_TIME_SPAN_MILLISECOND)
#define REDRAW_US (100 * G_TIME_SPAN_MILLISECOND)

static struct {
	bool quiet;
	GMutex lock; /* for standard error, and all below */
	bool progress_shown;

	/* A thread draws a listener's progress, since one step of the work may take long. */
	char *progress; /* NULL unless work is under way */
	GThread *painter;
	GCond work_ended;
	int64_t first_draw_us;
	int64_t last_end_us;
} logger;

void log_set_quiet(bool quiet)
{
	logger.quiet = quiet;
}

bool log_is_quiet(void)
{
	return logger.quiet;
}

bool log_shows_progress(void)
{
	/* A background job must not draw over the prompt. */
	return !logger.quiet && tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static void erase(void)
{
	if (logger.progress_shown)
		fputs(ERASE_LINE, stderr);
	logger.progress_shown = false;
}

static void draw(const char *text)
{
	struct winsize window;

	if (!log_shows_progress() || ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0)
		return;

	/* A line that wraps cannot be erased again. */
	g_autofree char *shown = text_printable(text);
	long columns = window.ws_col ? window.ws_col - 1 : 79;
	g_autofree char *line = g_utf8_substring(shown, 0, MIN(columns, g_utf8_strlen(shown, -1)));

	fprintf(stderr, ERASE_LINE "%s", line);
	logger.progress_shown = true;
}

static void *paint(void *unused)
{
	g_mutex_lock(&logger.lock);
	for (int64_t due_us = logger.first_draw_us; logger.progress;) {
		if (g_cond_wait_until(&logger.work_ended, &logger.lock, due_us) || !logger.progress)
			continue;
		draw(logger.progress);
		due_us = g_get_monotonic_time() + REDRAW_US;
	}
	g_mutex_unlock(&logger.lock);
	return NULL;
}

static void begin_work(void)
{
	int64_t now_us = g_get_monotonic_time();

	/* Stages that follow each other closely are one piece of work. */
	if (!logger.last_end_us || now_us - logger.last_end_us > MOMENT_US)
		logger.first_draw_us = now_us + MOMENT_US;
	if (log_shows_progress())
		logger.painter = g_thread_try_new("spgo-progress", paint, NULL, NULL);
}

void log_progress_clear(void)
{
	g_mutex_lock(&logger.lock);

	GThread *painter = g_steal_pointer(&logger.painter);

	if (logger.progress)
		logger.last_end_us = g_get_monotonic_time();
	g_free(g_steal_pointer(&logger.progress));
	erase();
	g_cond_signal(&logger.work_ended);
	g_mutex_unlock(&logger.lock);
	if (painter)
		g_thread_join(painter);
}

static void follow(void *unused, const char *progress)
{
	if (!progress) {
		log_progress_clear();
		return;
	}
	g_mutex_lock(&logger.lock);
	if (!logger.progress)
		begin_work();
	g_free(logger.progress);
	logger.progress = g_strdup(progress);
	g_mutex_unlock(&logger.lock);
}

static void print_line(const char *label, const char *line)
{
	g_mutex_lock(&logger.lock);
	erase();
	fprintf(stderr, "spgo-bpf: %s%s\n", label, line);
	g_mutex_unlock(&logger.lock);
}

static void print(void *unused, enum message_level level, const char *message)
{
	if (!logger.quiet || level != LEVEL_INFO)
		print_line(level == LEVEL_WARNING ? "warning: " : "", message);
}

const struct listener log_listener = { .hear = print, .follow = follow };

void log_failure(const GError *error)
{
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", 0);

	for (char **line = lines; *line; line++)
		print_line("", *line);
}

void log_progress(const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	g_mutex_lock(&logger.lock);
	draw(text);
	g_mutex_unlock(&logger.lock);
}
