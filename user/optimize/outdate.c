#include "optimize/outdate.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/json.h"
#include "store/store.h"
#include "toolchain/strays.h"

struct noting {
	json_t *outputs;
	const struct ledger *ledger;
};

static char *list_path(const char *directory)
{
	auto_ptr(store) store = store_create(directory, NULL);

	return store_path(store, STORE_TOP, OPTIMIZE_DIRECTORY, "outputs.json");
}

/* NULL if it is no regular file. */
static char *identify(const char *path)
{
	struct stat status;

	if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	return g_strdup_printf("%ju %jd %jd.%09ld", (uintmax_t)status.st_ino,
			       (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
			       status.st_mtim.tv_nsec);
}

static void note_file(const struct noting *noting, const char *path)
{
	g_autofree char *identity = identify(path);

	if (identity && ledger_finds_new(noting->ledger, path))
		json_array_append_new(
			noting->outputs,
			json_pack("{s:o, s:s, s:b}", "path", json_bytes(path), "identity", identity,
				  "remove", g_hash_table_contains(noting->ledger->by_cargo, path)));
}

/* With libtool, make's target is not the object, but a file that names it. */
static char *libtool_target(const char *path)
{
	g_auto(GStrv) parts =
		g_regex_split_simple("^(.*?)(?:/\\.libs)?(/[^/]*)\\.o$", path, G_REGEX_RAW, 0);

	return g_strv_length(parts) > 2 ? g_strconcat(parts[1], parts[2], ".lo", NULL) : NULL;
}

static void note_output(void *path, void *unused, void *noting)
{
	g_autofree char *for_libtool = libtool_target(path);

	note_file(noting, path);
	if (for_libtool)
		note_file(noting, for_libtool);
}

static bool is_unchanged(const json_t *output)
{
	g_autofree char *path = json_bytes_value(json_object_get(output, "path"));
	g_autofree char *identity = path ? identify(path) : NULL;

	return identity && !g_strcmp0(identity, text_at(output, "identity"));
}

bool outdate_prepare(const char *directory, GError **error)
{
	g_autofree char *path = list_path(directory);
	g_autoptr(GString) empty = g_string_new("{}\n");

	return !access(path, F_OK) || store_replace(path, NULL, empty, error);
}

bool outdate_note(const char *directory, const struct ledger *ledger, GError **error)
{
	g_autofree char *path = list_path(directory);

	if (access(path, F_OK) < 0)
		return fail_with(error,
				 "the build removes %s, and would take the counts with it. Give -o "
				 "a directory outside the build's.",
				 directory);

	json_auto_t *before = json_load_file(path, 0, NULL);
	struct noting noting = { json_array(), ledger };
	json_auto_t *list = json_pack("{s:o}", "outputs", noting.outputs);

	member_for_each(output, before, "outputs") {
		if (is_unchanged(output))
			json_array_append(noting.outputs, output);
	}
	g_hash_table_foreach(ledger->outputs, note_output, &noting);

	g_autoptr(GString) text = json_write(list, JSON_FOR_FILE);

	return store_replace(path, NULL, text, error);
}

static void back_date(const char *path)
{
	const struct timespec long_ago[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = 1 } };

	utimensat(AT_FDCWD, path, long_ago, AT_SYMLINK_NOFOLLOW);
}

bool outdate_strays(const struct ledger *ledger)
{
	__attribute__((cleanup(strays_deinit))) struct strays strays;
	bool has_any = false;

	strays_find(ledger, &strays);
	ptr_array_for_each(const char, path, strays.stale_files) {
		g_autofree char *target = libtool_target(path);

		/* An archive would only be made again of the same objects. */
		if (!g_str_has_suffix(path, ".o"))
			continue;
		has_any = true;
		back_date(path);
		back_date(target);
	}
	return has_any;
}

/* A program stays in its place and works. Cargo ignores times, but runs its programs by other
 * links. */
void outdate_noted(const char *directory)
{
	g_autofree char *list_file = list_path(directory);
	json_auto_t *list = json_load_file(list_file, 0, NULL);

	member_for_each(output, list, "outputs") {
		g_autofree char *path = json_bytes_value(json_object_get(output, "path"));

		if (is_unchanged(output) && is_true_at(output, "remove"))
			unlink(path);
		else if (is_unchanged(output))
			back_date(path);
	}
}
