#include "base/clock.h"
#include "record/ledger.h"
#include "unit.h"

#define HOUR_NS ((int64_t)(3600 * NS_PER_SECOND))

/* How long a part stays open whose counts began that far from now. */
static int64_t lifetime_ns(int64_t offset_ns, bool *is_due)
{
	g_autoptr(GArray) segments = g_array_new(false, false, sizeof(struct segment));
	g_autoptr(GTree) labels = g_tree_new((GCompareFunc)g_strcmp0);
	struct binary binary = { .build_id = "aa", .path = "/app", .segments = segments };
	struct mapped_file file = { .binary = &binary, .references = 1 };
	auto_destroy(ledger) struct ledger *ledger = ledger_create("cpu", labels);
	const struct account *account =
		ledger_open(ledger, &file, (int64_t)clock_ns(CLOCK_REALTIME) + offset_ns);

	*is_due = ledger_seal_is_due(ledger);
	return (int64_t)(account->seal_ns - clock_ns(CLOCK_BOOTTIME));
}

static void a_part_of_an_earlier_hour_is_due_at_once(void **state)
{
	bool is_due;

	assert_true(lifetime_ns(-HOUR_NS, &is_due) <= 0);
	assert_true(is_due);
}

static void a_clock_that_stepped_back_cannot_stretch_a_part(void **state)
{
	bool is_due;

	assert_in_range(lifetime_ns(24 * HOUR_NS, &is_due), HOUR_NS / 2, HOUR_NS);
	assert_false(is_due);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_part_of_an_earlier_hour_is_due_at_once),
		cmocka_unit_test(a_clock_that_stepped_back_cannot_stretch_a_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
