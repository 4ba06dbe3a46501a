#include "base/listener.h"

#include "base/text.h"
#include "base/wording.h"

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

void tell_progress(const struct listener *listener, const char *format, ...)
{
	if (!listener || !listener->follow)
		return;

	g_autofree char *progress = FORMAT_ARGUMENTS(format);

	listener->follow(listener->context, progress);
}

void progress_end(const struct listener *const *listener)
{
	if (*listener && (*listener)->follow)
		(*listener)->follow((*listener)->context, NULL);
}

void file_progress_step(struct file_progress *progress)
{
	if (!progress)
		return;

	size_t done = __atomic_add_fetch(&progress->done, 1, __ATOMIC_RELAXED);

	/* After a failure, files are read again to find the one to blame. */
	tell_progress(progress->listener, "%s: %s of %s file%s", progress->activity,
		      words_for_count((double)MIN(done, progress->total)).text,
		      words_for_count((double)progress->total).text, plural(progress->total));
}
