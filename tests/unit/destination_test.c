/* A writer may return several files, although no format of ours needs that yet. */
#include "export/destination.h"

#include "counts_fixture.h"

static bool write_two_files(const char *output)
{
	static const struct format pair = { "pair", .extensions = { "pair" } };
	__attribute__((cleanup(export_request_deinit))) struct export_request request;
	g_autoptr(GPtrArray) builds = g_ptr_array_new();
	g_autoptr(GPtrArray) files = format_files_create();
	struct draft draft = { .files = files };

	export_request_init(&request);
	request.manifest_is_chosen = true;
	g_string_append(draft_add_file(&draft, ""), "first");
	g_string_append(draft_add_file(&draft, ".order"), "second");
	return attempt(destination_write, &request, builds,
		       (&(struct export_result){ &pair, .files = files }), output,
		       &fixture_listener);
}

static void assert_holds(const char *path, const char *expected)
{
	g_autofree char *contents = NULL;

	assert_true(g_file_get_contents(path, &contents, NULL, NULL));
	assert_string_equal(contents, expected);
}

static void further_files_go_beside_the_first(void **state)
{
	assert_true(write_two_files("app"));
	assert_holds("app", "first");
	assert_holds("app.order", "second");
}

static void nothing_is_written_unless_all_files_have_a_place(void **state)
{
	assert_false(write_two_files("-"));
	assert_message(state, "*several files*");
	write_bytes("app.order", "mine", 4);
	assert_false(write_two_files("app"));
	assert_message(state, "app.order exists and is not a profile*");
	assert_holds("app.order", "mine");
	assert_false(g_file_test("app", G_FILE_TEST_EXISTS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(further_files_go_beside_the_first),
		fixture_test(nothing_is_written_unless_all_files_have_a_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
