#include "store/profiles.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/replace.h"
#include "base/temporary.h"
#include "base/text.h"
#include "counts/file.h"
#include "record/directory.h"
#include "store/inventory.h"

#define LONGEST_NAME 160
#define PATH_HASH_DIGITS 8
#define GO_EXTENSION ".pgo"
#define GO_DEFAULT_LINK "default" GO_EXTENSION
#define STATUS_START "^\\s*\\{\\s*\"run\":\\s*\"[0-9a-f]{32}\",\\s*\"state\":"
#define STATUS_START_BYTES 128
#define HASH_PATTERN "[0-9a-f]{" G_STRINGIFY(PATH_HASH_DIGITS) "}"
#define TARGET_AND_LINK "^profiles/[0-9a-f]+/([^/]+)(\\.[a-z]+)/\\1(-" HASH_PATTERN ")?\\2$"
/* Linkers make none shorter, unless they are told the id. */
#define USUAL_BUILD_ID_DIGITS 16
#define SPACE_REMEDY "Check the output directory's free space and permissions."

int output_enter(const char *path, struct user *owner, bool owner_was_named)
{
	struct stat status;
	int error = directory_create(path, owner);

	if (error)
		return error;
	if (chdir(path) < 0 || stat(".", &status) < 0)
		return log_error(-errno,
				 "cannot use %s as the output directory: %m. Name another with -o.",
				 path);
	/* Without capabilities, root could not write there. */
	if (!owner->uid && !owner_was_named && status.st_uid) {
		user_deinit(owner);
		*owner = (struct user){ .uid = status.st_uid, .gid = status.st_gid };
	}
	return 0;
}

int output_check_status(const char *directory)
{
	auto_fd int fd = open(LATEST_STATUS, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	char start[STATUS_START_BYTES + 1] = { 0 };
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    (!read_fully(fd, start, STATUS_START_BYTES) ||
	     g_regex_match_simple(STATUS_START, start, G_REGEX_RAW, 0)))
		return 0;
	return log_error(-EEXIST,
			 "%s/%s is not a recorder's, or cannot be read, so it stays as it is. Move "
			 "it away, or name another directory with -o.",
			 directory, LATEST_STATUS);
}

int output_check_writable(const char *path)
{
	static const char *const used[] = { "", "counts", "profiles", "status" };

	for (size_t i = 0; i < G_N_ELEMENTS(used); i++) {
		if (access(*used[i] ? used[i] : ".", W_OK | X_OK) < 0 && errno != ENOENT)
			return log_error(
				-errno,
				"user %u cannot write to %s/%s: %m. Change its permissions, name "
				"another directory with -o, or name its owner with --user.",
				geteuid(), path, used[i]);
	}
	return output_check_status(path);
}

int output_replace(const char *path, const char *model, const void *bytes, size_t size)
{
	g_autofree char *directory = g_path_get_dirname(path);
	auto_fd int hold = temporary_hold_directory(directory);

	if (hold < 0)
		return log_error(-EIO, "cannot create %s: %s. " SPACE_REMEDY, directory,
				 g_strerror(-hold));

	int error = replace_file(path, model, bytes, size);

	if (!error)
		return 0;
	return log_error(-EIO, "cannot write %s: %s. " SPACE_REMEDY, path, g_strerror(-error));
}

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

char *output_profile_path(const char *build_id, const char *binary_path, const char *extension)
{
	g_autofree char *name = safe_name(binary_path);

	return g_strdup_printf("profiles/%s/%s.%s", build_id, name, extension);
}

char *output_name_holder(const char *binary_path)
{
	g_autofree char *name = safe_name(binary_path);
	g_autofree char *claim = g_build_filename(NAMES_DIRECTORY, name, NULL);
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
static bool claim_name(const char *name, const char *binary_path)
{
	g_autofree char *claim = g_build_filename(NAMES_DIRECTORY, name, NULL);
	g_autofree char *holder = NULL;

	mkdir(NAMES_DIRECTORY, 0777);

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

char *output_link_name(const char *profile, const char *binary_path)
{
	g_autofree char *name = safe_name(binary_path);
	g_autofree char *plain = g_path_get_basename(profile);
	g_autofree char *target = g_file_read_link(plain, NULL);

	/* The same build at another path is the same program. */
	if (claim_name(name, binary_path) || !g_strcmp0(target, profile))
		return g_steal_pointer(&plain);
	return hashed_link_name(profile, binary_path);
}

static bool is_missing(const char *path)
{
	return access(path, F_OK) < 0 && errno == ENOENT;
}

/* NAME.EXT or NAME-HASH.EXT, leading to profiles/BUILD-ID/NAME.EXT. The user's links differ. */
static bool is_profile_link(const char *link)
{
	g_autofree char *target = g_file_read_link(link, NULL);
	g_autofree char *both = g_strconcat(target ?: "", "/", link, NULL);

	if (!g_regex_match_simple(TARGET_AND_LINK, both, G_REGEX_RAW, 0))
		return false;

	g_auto(GStrv) names = g_strsplit(target, "/", 0);

	return strlen(names[1]) >= USUAL_BUILD_ID_DIGITS || inventory_has_build(names[1]) ||
	       is_missing(link);
}

static bool is_go_default_link(const char *link)
{
	g_autofree char *target =
		strcmp(link, GO_DEFAULT_LINK) ? NULL : g_file_read_link(link, NULL);

	return target && !strchr(target, '/') && g_str_has_suffix(target, GO_EXTENSION) &&
	       is_profile_link(target);
}

static bool may_link(const char *name)
{
	struct stat status;

	return lstat(name, &status) < 0 || is_profile_link(name) || is_go_default_link(name);
}

int output_write_profile(const char *profile, const char *binary_path, GBytes *bytes)
{
	g_autofree char *plain = g_path_get_basename(profile);
	g_autofree char *hashed = hashed_link_name(profile, binary_path);
	/* To its users, a new build's profile replaces the one that the link leads to. */
	const char *link = is_profile_link(hashed) ? hashed : plain;

	return output_replace(profile, is_profile_link(link) ? link : NULL,
			      g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static int replace_link(const char *name, const char *profile)
{
	g_autofree char *temporary = g_strdup_printf(TEMPORARY_PREFIX "%08x", g_random_int());
	auto_fd int hold = temporary_hold_directory(".");

	if (hold < 0)
		return log_error(hold, "cannot link %s: %s. " SPACE_REMEDY, name,
				 g_strerror(-hold));
	if (!may_link(name))
		return log_error(-EEXIST,
				 "%s in the output directory is not our link, so it stays as it "
				 "is. Move it away, or use %s.",
				 name, profile);
	if (!symlink(profile, temporary) && !rename(temporary, name))
		return 0;

	int error = -errno;

	unlink(temporary);
	return log_error(error, "cannot link %s to %s: %s. Use the latter.", name, profile,
			 g_strerror(-error));
}

/* The NAME.pgo link, if there is exactly one. The caller frees it. */
static char *find_only_go_link(void)
{
	g_autoptr(GDir) listing = g_dir_open(".", 0, NULL);
	g_autofree char *only = NULL;

	for (const char *link; listing && (link = g_dir_read_name(listing));) {
		if (!g_str_has_suffix(link, GO_EXTENSION) || !is_profile_link(link))
			continue;
		if (only)
			return NULL;
		only = g_strdup(link);
	}
	return g_steal_pointer(&only);
}

/* Go takes another program's profile without a word, so among several, none is the default. */
static void update_go_default(void)
{
	g_autofree char *only = find_only_go_link();
	g_autofree char *target = g_file_read_link(GO_DEFAULT_LINK, NULL);

	if (!may_link(GO_DEFAULT_LINK) || is_profile_link(GO_DEFAULT_LINK) ||
	    !g_strcmp0(target, only))
		return;
	if (only)
		replace_link(GO_DEFAULT_LINK, only);
	else
		unlink(GO_DEFAULT_LINK);
}

/* The default goes first: without the link that it leads to, it would pass for the user's. */
static void remove_link(const char *link)
{
	g_autofree char *go_default = g_file_read_link(GO_DEFAULT_LINK, NULL);

	if (!g_strcmp0(go_default, link) && is_go_default_link(GO_DEFAULT_LINK))
		unlink(GO_DEFAULT_LINK);
	unlink(link);
}

int output_link(const char *name, const char *profile)
{
	int error = replace_link(name, profile);

	if (g_str_has_suffix(name, GO_EXTENSION))
		update_go_default();
	return error;
}

void output_unlink_hashed(const char *profile, const char *binary_path)
{
	g_autofree char *hashed = hashed_link_name(profile, binary_path);

	if (is_profile_link(hashed))
		remove_link(hashed);
	if (g_str_has_suffix(hashed, GO_EXTENSION))
		update_go_default();
}

/* Adds to `names` the NAME of each link that stays. */
static void remove_links_to_nothing(GHashTable *names)
{
	g_autoptr(GDir) listing = g_dir_open(".", 0, NULL);

	for (const char *link; listing && (link = g_dir_read_name(listing));) {
		if (!is_profile_link(link))
			continue;
		if (is_missing(link))
			remove_link(link);
		else
			g_hash_table_add(names, g_strndup(link, strrchr(link, '.') - link));
	}
}

void output_remove_dead_links(void)
{
	g_autoptr(GHashTable) linked = string_set_create();
	g_autoptr(GArray) claims = inventory_list(NAMES_DIRECTORY, &(uint64_t){ 0 });

	remove_links_to_nothing(linked);
	update_go_default();
	array_for_each(const struct stored_file, claim, claims) {
		if (!g_hash_table_contains(linked, strrchr(claim->path, '/') + 1))
			unlink(claim->path);
	}
}
