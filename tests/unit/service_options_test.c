#include <netdb.h>

#include "cli/record_options.h"
#include "counts_fixture.h"

static bool take(struct service_options *options, const char *name, const char *value)
{
	const struct option_group group = { NULL, service_option_rows, options };
	const struct option_row *row = group.rows;

	*options = (struct service_options){ 0 };
	while (strcmp(row->name, name) != 0)
		row++;
	return attempt(option_set, &group, row, value);
}

static void sizes_are_read_as_du_and_kubernetes_write_them(void **state)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} sizes[] = {
		{ "4096B", 4096 },
		{ "64k", 64 << 10 },
		{ "500M", 500 << 20 },
		{ "1.5G", 3 << 29 },
		{ "2Gi", 2ULL << 30 },
		{ "2GiB", 2ULL << 30 },
		{ " 10 GB\r\n", 10000000000 },
		{ ".5t", 1ULL << 39 },
		{ "1kb", 1000 },
	};
	static const char *const mistakes[] = { "",	"0",   "500B", "1024", "-1G",	   "G",
						"1,5G", "2GG", "10%",  "1e9",  "99999999T" };
	struct service_options options;

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		assert_true(take(&options, "max-size", sizes[i].text));
		assert_int_equal(options.max_bytes, sizes[i].bytes);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
		assert_false(take(&options, "max-size", mistakes[i]));
		assert_message(state, "--max-size * Give a unit*");
	}
}

static void keep_needs_a_unit(void **state)
{
	struct service_options options;

	assert_false(take(&options, "keep", " 30 "));
	assert_message(state, "--keep needs a unit. Write 30d for days*");
	assert_false(take(&options, "keep", "1d30"));
	assert_message(state, "--keep '1d30' is not a time*");
	assert_true(take(&options, "keep", "30s"));
	assert_int_equal(options.keep_ns, 30000000000);
	assert_true(take(&options, "interval", "30"));
	assert_int_equal(options.interval_ns, 30000000000);
}

static void addresses_take_every_usual_form(void **state)
{
	static const char *const addresses[][3] = {
		{ "9464", "127.0.0.1", "9464" },
		{ "0", "127.0.0.1", "0" },
		{ ":9464", "::", "9464" },
		{ "*:9464", "::", "9464" },
		{ "0.0.0.0:80", "0.0.0.0", "80" },
		{ "[::1]:65535", "::1", "65535" },
		{ "http://127.0.0.2:1/metrics", "127.0.0.2", "1" },
	};
	static const char *const mistakes[] = { "",	  "65536", "-1",	"127.0.0.1",
						"::1:80", "[::1]", "localhost:" };
	struct service_options options;
	char host[NI_MAXHOST], port[NI_MAXSERV];

	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
		assert_true(take(&options, "listen", addresses[i][0]));
		assert_int_equal(getnameinfo(&options.listen.any, sizeof(options.listen), host,
					     sizeof(host), port, sizeof(port),
					     NI_NUMERICHOST | NI_NUMERICSERV),
				 0);
		assert_string_equal(host, addresses[i][1]);
		assert_string_equal(port, addresses[i][2]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
		assert_false(take(&options, "listen", mistakes[i]));
		assert_message(state, "--listen * Use 9464 for loopback*");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(sizes_are_read_as_du_and_kubernetes_write_them),
		fixture_test(keep_needs_a_unit),
		fixture_test(addresses_take_every_usual_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
