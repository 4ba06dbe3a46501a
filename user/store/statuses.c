#include "store/statuses.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/read.h"

#define STATUS_SUFFIX ".json"
#define STATUS_START "^\\s*\\{\\s*\"run\":\\s*\"[0-9a-f]{32}\",\\s*\"state\":"
#define STATUS_START_BYTES 128
#define MAX_STATUS_BYTES (64 << 20)

bool statuses_check(const struct store *store, const char *shown, GError **error)
{
	g_autofree char *path = store_path(store, STORE_TOP, LATEST_STATUS, NULL);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	char start[STATUS_START_BYTES + 1] = { 0 };
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return true;
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    (!read_fully(fd, start, STATUS_START_BYTES) ||
	     g_regex_match_simple(STATUS_START, start, G_REGEX_RAW, 0)))
		return true;
	return fail_with(error,
			 "%s/%s is not a recorder's, or cannot be read, so it stays as it is. Move "
			 "it away, or name another directory with -o.",
			 shown, LATEST_STATUS);
}

bool statuses_write(const struct store *store, const char *shown, const json_t *status,
		    GError **error)
{
	g_autoptr(GString) text = json_write(status, JSON_FOR_FILE);
	g_autofree char *name = g_strconcat(text_at(status, "run"), STATUS_SUFFIX, NULL);
	g_autofree char *own = store_path(store, STORE_STATUSES, name, NULL);
	g_autofree char *latest = store_path(store, STORE_TOP, LATEST_STATUS, NULL);

	return store_replace(own, latest, text, error) && statuses_check(store, shown, error) &&
	       store_replace(latest, NULL, text, error);
}

static json_t *read_status(const struct store *store, enum store_place place, const char *name)
{
	g_autofree char *path = store_path(store, place, name, NULL);
	g_autoptr(GString) text = read_untrusted_file(path, MAX_STATUS_BYTES);

	return text ? json_loadb(text->str, text->len, 0, NULL) : NULL;
}

json_t *statuses_read_latest(const struct store *store)
{
	return read_status(store, STORE_TOP, LATEST_STATUS);
}

void statuses_visit(const struct store *store, void (*visit)(void *context, json_t *status),
		    void *context)
{
	g_autoptr(GPtrArray) names = store_list(store, STORE_STATUSES, NULL);

	for (unsigned int i = 0; i <= names->len; i++) {
		json_auto_t *status = NULL;

		if (i == names->len)
			status = statuses_read_latest(store);
		else if (g_str_has_suffix(names->pdata[i], STATUS_SUFFIX))
			status = read_status(store, STORE_STATUSES, names->pdata[i]);
		if (status)
			visit(context, status);
	}
}
