#include "store/profiles.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/replace.h"
#include "base/temporary.h"
#include "format/format.h"
#include "store/inventory.h"

#define LONGEST_NAME 160
#define PATH_HASH_DIGITS 8
#define GO_EXTENSION ".pgo"
#define GO_DEFAULT_LINK "default" GO_EXTENSION
#define HASH_PATTERN "[0-9a-f]{" G_STRINGIFY(PATH_HASH_DIGITS) "}"
#define TARGET_AND_LINK "^profiles/[0-9a-f]+/([^/]+)(\\.[a-z]+)/\\1(-" HASH_PATTERN ")?\\2$"
/* Linkers make none shorter, unless they are told the id. */
#define USUAL_BUILD_ID_DIGITS 16

static char *safe_name(const char *binary_path)
{
	g_autofree char *base = g_path_get_basename(binary_path);
	g_autofree char *valid = g_utf8_make_valid(base, MIN((gssize)strlen(base), LONGEST_NAME));
	GString *name = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool is_safe = g_unichar_isalnum(character) || (name->len && strchr("._+-", *at));

		g_string_append_unichar(name, is_safe ? character : '_');
	}
	return g_string_free(name, false);
}

char *profiles_path(const struct store *store, const char *build_id, const char *binary_path,
		    const char *extension)
{
	g_autofree char *name = safe_name(binary_path);
	g_autofree char *file = g_strdup_printf("%s.%s", name, extension);
	g_autofree char *path = store_path(store, STORE_PROFILES, build_id, file);

	return g_strdup(store_relative(store, path));
}

int profiles_await_turn(const struct store *store, const char *build_id)
{
	g_autofree char *directory = store_path(store, STORE_CACHE, build_id, NULL);
	g_autofree char *path = g_build_filename(directory, REFRESH_LOCK, NULL);

	g_mkdir_with_parents(directory, 0777);

	/* Whoever may read it could keep us waiting. */
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

bool profiles_is_missing(const struct store *store, const char *name)
{
	g_autofree char *path = store_path(store, STORE_TOP, name, NULL);

	return access(path, F_OK) < 0 && errno == ENOENT;
}

char *profiles_link_target(const struct store *store, const char *link)
{
	g_autofree char *path = store_path(store, STORE_TOP, link, NULL);

	return g_file_read_link(path, NULL);
}

static void unlink_name(const struct store *store, const char *link)
{
	g_autofree char *path = store_path(store, STORE_TOP, link, NULL);

	unlink(path);
}

char *profiles_name_holder(const struct store *store, const char *binary_path)
{
	g_autofree char *name = safe_name(binary_path);
	g_autofree char *claim = store_path(store, STORE_NAMES, name, NULL);
	char *holder = NULL;

	g_file_get_contents(claim, &holder, NULL, NULL);
	return holder;
}

/* Paths in containers do not exist for us, and two such must not take a name from each other. */
static bool has_moved(const char *old_path, const char *new_path)
{
	return access(old_path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR) &&
	       !access(new_path, F_OK);
}

/* Whether the name is free, and now ours, or was ours already. */
static bool claim_name(const struct store *store, const char *name, const char *binary_path)
{
	g_autofree char *claim = store_path(store, STORE_NAMES, name, NULL);
	g_autofree char *directory = g_path_get_dirname(claim);
	g_autofree char *holder = NULL;

	mkdir(directory, 0777);

	auto_fd int fd = open(claim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0 && dprintf(fd, "%s", binary_path) < 0)
		unlink(claim);
	if (!g_file_get_contents(claim, &holder, NULL, NULL) || !*holder ||
	    !strcmp(holder, binary_path))
		return true;
	return has_moved(holder, binary_path) &&
	       !replace_file(claim, NULL, binary_path, strlen(binary_path));
}

static char *hashed_link_name(const char *profile, const char *binary_path)
{
	g_autofree char *name = safe_name(binary_path);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, binary_path, -1);

	return g_strdup_printf("%s-%.*s%s", name, PATH_HASH_DIGITS, hash, strrchr(profile, '.'));
}

char *profiles_link_name(const struct store *store, const char *profile, const char *binary_path)
{
	g_autofree char *name = safe_name(binary_path);
	g_autofree char *plain = g_path_get_basename(profile);
	g_autofree char *target = profiles_link_target(store, plain);

	/* The same build at another path is the same program. */
	if (claim_name(store, name, binary_path) || !g_strcmp0(target, profile))
		return g_steal_pointer(&plain);
	return hashed_link_name(profile, binary_path);
}

char *profiles_namesake_link(const struct store *store, const char *profile,
			     const char *binary_path, unsigned int namesake)
{
	if (!namesake)
		return profiles_link_name(store, profile, binary_path);

	/* The base name stays, and no recorded path starts with a digit. */
	g_autofree char *key = g_strdup_printf("%u/%s", namesake, binary_path);

	return hashed_link_name(profile, key);
}

/* NAME.EXT or NAME-HASH.EXT, leading to profiles/BUILD-ID/NAME.EXT. The user's links differ. */
static bool is_profile_link(const struct store *store, const char *link)
{
	g_autofree char *target = profiles_link_target(store, link);
	g_autofree char *both = g_strconcat(target ?: "", "/", link, NULL);

	if (!g_regex_match_simple(TARGET_AND_LINK, both, G_REGEX_RAW, 0))
		return false;

	g_auto(GStrv) names = g_strsplit(target, "/", 0);

	return strlen(names[1]) >= USUAL_BUILD_ID_DIGITS || inventory_has_build(store, names[1]) ||
	       profiles_is_missing(store, link);
}

char *profiles_linked_build(const struct store *store, const char *link)
{
	if (!is_profile_link(store, link))
		return NULL;

	g_autofree char *target = profiles_link_target(store, link);
	g_autofree char *directory = g_path_get_dirname(target ?: "");

	return g_path_get_basename(directory);
}

static bool is_go_default_link(const struct store *store, const char *link)
{
	g_autofree char *target =
		strcmp(link, GO_DEFAULT_LINK) ? NULL : profiles_link_target(store, link);

	return target && !strchr(target, '/') && g_str_has_suffix(target, GO_EXTENSION) &&
	       is_profile_link(store, target);
}

static bool may_link(const struct store *store, const char *name)
{
	g_autofree char *path = store_path(store, STORE_TOP, name, NULL);
	struct stat status;

	return lstat(path, &status) < 0 || is_profile_link(store, name) ||
	       is_go_default_link(store, name);
}

bool profiles_write(const struct store *store, const char *profile, const char *binary_path,
		    const GPtrArray *files, GError **error)
{
	g_autofree char *plain = g_path_get_basename(profile);
	g_autofree char *hashed = hashed_link_name(profile, binary_path);
	/* To its users, a new build's profile replaces the one that the link leads to. */
	const char *link = is_profile_link(store, hashed) ? hashed : plain;
	g_autofree char *model =
		is_profile_link(store, link) ? store_path(store, STORE_TOP, link, NULL) : NULL;

	ptr_array_for_each(const struct format_file, file, files) {
		g_autofree char *name = g_strconcat(profile, file->suffix, NULL);
		g_autofree char *path = store_path(store, STORE_TOP, name, NULL);

		if (!store_replace(path, model, file->contents, error))
			return false;
	}
	return true;
}

static bool replace_link(const struct store *store, const char *link, const char *profile,
			 GError **error)
{
	g_autofree char *temporary =
		g_strdup_printf("%s/" TEMPORARY_PREFIX "%08x", store->root, g_random_int());
	g_autofree char *path = store_path(store, STORE_TOP, link, NULL);
	auto_fd int hold = temporary_hold_directory(store->root);

	if (hold < 0)
		return fail_with(error, "cannot link %s: %s. " STORE_SPACE_REMEDY, link,
				 g_strerror(-hold));
	if (!may_link(store, link))
		return fail_as(error, FAILURE_OCCUPIED,
			       "%s in the output directory is not our link, so it stays as it is. "
			       "Move it away, or use %s.",
			       link, profile);
	if (!symlink(profile, temporary) && !rename(temporary, path))
		return true;
	fail_with(error, "cannot link %s to %s: %m. Use the latter.", link, profile);
	unlink(temporary);
	return false;
}

/* The NAME.pgo link, if there is exactly one. The caller frees it. */
static char *find_only_go_link(const struct store *store)
{
	g_autoptr(GPtrArray) listing = store_list(store, STORE_TOP, NULL);
	g_autofree char *only = NULL;

	ptr_array_for_each(const char, link, listing) {
		if (!g_str_has_suffix(link, GO_EXTENSION) || !is_profile_link(store, link))
			continue;
		if (only)
			return NULL;
		only = g_strdup(link);
	}
	return g_steal_pointer(&only);
}

/* Go takes another program's profile without a word, so among several, none is the default. */
static void update_go_default(const struct store *store)
{
	g_autofree char *only = find_only_go_link(store);
	g_autofree char *target = profiles_link_target(store, GO_DEFAULT_LINK);
	g_autoptr(GError) error = NULL;

	if (!may_link(store, GO_DEFAULT_LINK) || is_profile_link(store, GO_DEFAULT_LINK) ||
	    !g_strcmp0(target, only))
		return;
	if (!only)
		unlink_name(store, GO_DEFAULT_LINK);
	else if (!replace_link(store, GO_DEFAULT_LINK, only, &error))
		tell_warning(store->listener, "%s", error->message);
}

/* The default goes first: without the link that it leads to, it would pass for the user's. */
static void remove_link(const struct store *store, const char *link)
{
	g_autofree char *go_default = profiles_link_target(store, GO_DEFAULT_LINK);

	if (!g_strcmp0(go_default, link) && is_go_default_link(store, GO_DEFAULT_LINK))
		unlink_name(store, GO_DEFAULT_LINK);
	unlink_name(store, link);
}

bool profiles_link(const struct store *store, const char *link, const char *profile, GError **error)
{
	bool linked = replace_link(store, link, profile, error);

	if (g_str_has_suffix(link, GO_EXTENSION))
		update_go_default(store);
	return linked;
}

void profiles_unlink_hashed(const struct store *store, const char *profile, const char *binary_path)
{
	g_autofree char *hashed = hashed_link_name(profile, binary_path);

	if (is_profile_link(store, hashed))
		remove_link(store, hashed);
	if (g_str_has_suffix(hashed, GO_EXTENSION))
		update_go_default(store);
}

/* Adds to `names` the NAME of each link that stays. */
static void remove_links_to_nothing(const struct store *store, GHashTable *names)
{
	g_autoptr(GPtrArray) listing = store_list(store, STORE_TOP, NULL);

	ptr_array_for_each(const char, link, listing) {
		if (!is_profile_link(store, link))
			continue;
		if (profiles_is_missing(store, link))
			remove_link(store, link);
		else
			g_hash_table_add(names, g_strndup(link, strrchr(link, '.') - link));
	}
}

void profiles_remove_dead_links(const struct store *store)
{
	g_autoptr(GHashTable) linked = string_set_create();
	g_autoptr(GArray) claims = inventory_list(store, STORE_NAMES, NULL, &(uint64_t){ 0 });

	remove_links_to_nothing(store, linked);
	update_go_default(store);
	array_for_each(const struct stored_file, claim, claims) {
		if (!g_hash_table_contains(linked, strrchr(claim->path, '/') + 1))
			unlink(claim->path);
	}
}
