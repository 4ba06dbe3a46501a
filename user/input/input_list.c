#include "input/input_list.h"

#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "counts/file.h"

#define MAX_LIST_BYTES (1U << 30)
#define CHUNK_BYTES 65536
#define UTF8_MARK "\xef\xbb\xbf"

static int read_list(const char *path, GString *list)
{
	auto_fd int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
					   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	g_autofree char *chunk = g_malloc(CHUNK_BYTES);
	g_autofree char *problem = NULL;
	ssize_t length = -1;

	while (fd >= 0 && (length = read_fully(fd, chunk, CHUNK_BYTES)) > 0) {
		if (g_string_append_len(list, chunk, length)->len > MAX_LIST_BYTES)
			return log_error(
				-EFBIG,
				"--inputs-from %s is longer than the limit of %u MiB. List "
				"directories in place of their files.",
				path, MAX_LIST_BYTES >> 20);
	}
	if (!length)
		return 0;

	int error = counts_unreadable(errno, &problem);

	return log_error(error, "--inputs-from %s %s", path, problem);
}

static int decode_utf16(const char *path, GString *list)
{
	size_t length;
	g_autofree char *text =
		g_convert(list->str, (gssize)list->len, "UTF-8", "UTF-16", NULL, &length, NULL);

	if (!text)
		return log_error(-EINVAL, "--inputs-from %s is damaged UTF-16. Save it as UTF-8.",
				 path);
	g_string_append_len(g_string_truncate(list, 0), text, (gssize)length);
	return 0;
}

int input_list_read(const char *path, int (*take)(void *context, char *input), void *context)
{
	g_autoptr(GString) list = g_string_new(NULL);
	int error = read_list(path, list);
	size_t taken = 0;

	if (!error &&
	    (g_str_has_prefix(list->str, "\xff\xfe") || g_str_has_prefix(list->str, "\xfe\xff")))
		error = decode_utf16(path, list);
	if (error)
		return error;

	bool has_lines = strlen(list->str) == list->len;

	if (g_str_has_prefix(list->str, "\x89SPGO") || g_str_has_prefix(list->str, "PERFILE"))
		return log_error(-EINVAL,
				 "--inputs-from %s holds counts, and not a list of paths. Name it "
				 "without the option.",
				 path);
	if (g_str_has_prefix(list->str, UTF8_MARK))
		g_string_erase(list, 0, strlen(UTF8_MARK));
	if (has_lines)
		g_strdelimit(list->str, "\r\n", '\0');
	for (char *next = list->str; !error && next < list->str + list->len;) {
		char *input = next;

		next += strlen(input) + 1;
		/* Spaces around a name are a slip, unless there is such a file. */
		if (has_lines && !g_file_test(input, G_FILE_TEST_EXISTS))
			g_strstrip(input);
		if (*input) {
			error = take(context, input);
			taken++;
		}
	}
	if (!taken)
		return log_error(-EINVAL, "--inputs-from %s is empty. List one input on each line.",
				 path);
	return error;
}
