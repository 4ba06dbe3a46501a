#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/permissions.h"
#include "base/replace.h"
#include "counts_fixture.h"
#include "input/merge.h"
#include "store/store.h"

#define ACCESS_LIST "system.posix_acl_access"
#define NOBODY 65534

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status;
}

static mode_t mode_of(const char *path)
{
	return status_of(path).st_mode & ALLPERMS;
}

static void create(const char *path, mode_t mode)
{
	write_bytes(path, "old", 3);
	assert_int_equal(chmod(path, mode), 0);
}

/* The owner has rw, the group and the others `rest`, and the user `nobody` has `named`. */
static void set_list(const char *path, const char *name, uint32_t named, uint32_t rest)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} list = { { POSIX_ACL_XATTR_VERSION },
		   { { ACL_USER_OBJ, 6 },
		     { ACL_USER, named, NOBODY },
		     { ACL_GROUP_OBJ, rest },
		     { ACL_MASK, named | rest },
		     { ACL_OTHER, rest } } };

	if (setxattr(path, name, &list, sizeof(list), 0) == 0)
		return;
	assert_int_equal(errno, ENOTSUP);
	print_message("this file system has no access control lists\n");
	skip();
}

static void a_replaced_file_keeps_its_mode_whatever_the_umask(void **state)
{
	static const mode_t modes[] = { 0600, 0640, 0664, 0400 };
	g_autofree char *text = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		unlink("file");
		create("file", modes[i]);
		assert_int_equal(replace_file("file", NULL, "new", 3), 0);
		assert_int_equal(mode_of("file"), modes[i]);
	}
	assert_true(g_file_get_contents("file", &text, NULL, NULL));
	assert_string_equal(text, "new");
}

static void only_a_new_file_follows_its_model_or_else_the_umask(void **state)
{
	create("model", 0640);
	create("old", 0600);
	assert_int_equal(replace_file("old", "model", "", 0), 0);
	assert_int_equal(replace_file("like", "model", "", 0), 0);
	assert_int_equal(replace_file("plain", "missing", "", 0), 0);
	assert_int_equal(mode_of("old"), 0600);
	assert_int_equal(mode_of("like"), 0640);
	assert_int_equal(mode_of("plain"), 0644);
}

static void it_keeps_its_access_list_and_gains_none(void **state)
{
	char before[64], after[64];

	create("listed", 0600);
	create("unlisted", 0640);
	set_list("listed", ACCESS_LIST, 4, 0);
	set_list(".", "system.posix_acl_default", 6, 4);

	ssize_t size = getxattr("listed", ACCESS_LIST, before, sizeof(before));

	assert_int_equal(replace_file("listed", NULL, "", 0), 0);
	assert_int_equal(getxattr("listed", ACCESS_LIST, after, sizeof(after)), size);
	assert_memory_equal(before, after, size);
	assert_int_equal(replace_file("unlisted", NULL, "", 0), 0);
	assert_int_equal(getxattr("unlisted", ACCESS_LIST, after, sizeof(after)), -1);
	assert_int_equal(mode_of("unlisted"), 0640);
}

static void it_keeps_its_owners_or_else_lets_no_other_group_in(void **state)
{
	int outcome;

	if (geteuid()) {
		print_message("needs root\n");
		skip();
	}
	create("file", 0640);
	assert_int_equal(chown("file", NOBODY, 1), 0);
	assert_int_equal(replace_file("file", NULL, "", 0), 0);
	assert_int_equal(status_of("file").st_uid, NOBODY);
	assert_int_equal(status_of("file").st_gid, 1);

	assert_int_equal(chmod(".", 0777), 0);
	if (!fork())
		_exit(setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY) ||
		      replace_file("file", NULL, "", 0));
	wait(&outcome);
	assert_int_equal(outcome, 0);
	assert_int_equal(status_of("file").st_gid, NOBODY);
	assert_int_equal(mode_of("file"), 0600);
}

static void a_merged_file_is_as_private_as_the_parts_that_it_replaces(void **state)
{
	g_autofree char *merged = NULL;
	auto_ptr(counts) sum = counts_create(BUILD_ID, "");
	__attribute__((cleanup(input_options_deinit))) struct input_options options;

	for (uint32_t sequence = 0; sequence < 3; sequence++) {
		auto_ptr(counts) part = one_part(1, sequence, 1, true, 1);
		g_autofree char *name = store_file_name(part);
		g_autofree char *path = g_build_filename("out/counts", BUILD_ID, name, NULL);

		assert_true(attempt(save_counts, "out", part));
		assert_int_equal(chmod(path, sequence == 1 ? 0600 : 0644), 0);
		assert_true(attempt(counts_add, sum, part));
	}

	g_autofree char *name = store_file_name(sum);

	input_options_init(&options);
	g_ptr_array_add(options.names, g_strdup("out"));
	assert_true(attempt(merge_run, &options, "out", NULL));
	merged = g_build_filename("out/counts", BUILD_ID, name, NULL);
	assert_int_equal(mode_of(merged), 0600);
}

static void every_directory_on_the_way_and_every_entry_can_keep_readers_out(void **state)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *inner = g_build_filename(here, "outer/inner", NULL);
	g_autofree char *file = g_build_filename(inner, "file", NULL);

	assert_int_equal(g_mkdir_with_parents(inner, 0755), 0);
	create(file, 0644);
	assert_true(permissions_let_all_read(file, here));
	assert_false(permissions_let_all_read(file, "/")); /* the fixture's directory is 0700 */
	assert_int_equal(chmod("outer", 0711), 0);
	assert_true(permissions_let_all_read(file, here));
	assert_int_equal(chmod("outer", 0750), 0);
	assert_false(permissions_let_all_read(file, here));
	assert_true(permissions_let_all_read(file, inner));
	assert_int_equal(chmod(file, 0604), 0);
	assert_false(permissions_let_all_read(file, inner));
	set_list(file, ACCESS_LIST, 6, 4);
	assert_true(permissions_let_all_read(file, inner));
	set_list(file, ACCESS_LIST, 0, 4);
	assert_false(permissions_let_all_read(file, inner));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_replaced_file_keeps_its_mode_whatever_the_umask),
		fixture_test(only_a_new_file_follows_its_model_or_else_the_umask),
		fixture_test(it_keeps_its_access_list_and_gains_none),
		fixture_test(it_keeps_its_owners_or_else_lets_no_other_group_in),
		fixture_test(a_merged_file_is_as_private_as_the_parts_that_it_replaces),
		fixture_test(every_directory_on_the_way_and_every_entry_can_keep_readers_out),
	};

	umask(022);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
