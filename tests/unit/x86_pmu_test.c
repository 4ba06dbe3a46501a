#include "pmu_fixture.h"

#define INTEL(number) (&(struct cpu){ "GenuineIntel", 6, (number) })
#define AMD(family) (&(struct cpu){ "AuthenticAMD", (family), 1 })

static int create_devices(void **state)
{
	put("plain/cpu/type", "4\n");
	put("plain/cpu/caps/branches", "16\n");
	put("plain/cpu/format/event", "config:0-7,32-35\n");
	put("plain/cpu/format/umask", "config:8-15\n");
	put("plain/cpu/format/edge", "config:18\n");
	put("plain/cpu/events/branch-brs", "event=0xc4\n");
	put("hybrid/cpu_core/type", "4\n");
	put("hybrid/cpu_atom/type", "10\n");
	put("empty/cpu_core/type", "4\n");
	put("empty/cpu_core/cpus", "0-11\n");
	put("empty/cpu_core/format/event", "config:0-7\n");
	put("empty/cpu_atom/type", "10\n");
	put("empty/cpu_atom/cpus", "\n");
	put("three/cpu_core/type", "4\n");
	put("three/cpu_atom/type", "10\n");
	put("three/cpu_lowpower/type", "11\n");
	return 0;
}

static void each_model_gets_its_taken_branch_event(void **state)
{
	assert_string_equal(choose("plain", INTEL(0x2a), NULL), "4:20c4");
	assert_string_equal(choose("plain", INTEL(0xad), NULL), "4:20c4");
	assert_string_equal(choose("plain", INTEL(0x5c), NULL), "4:80c4");
	assert_string_equal(choose("plain", INTEL(0xbe), NULL), "4:c0c4");
	assert_string_equal(choose("hybrid", INTEL(0x97), NULL), "4:20c4 a:c0c4");
	assert_string_equal(choose("hybrid", INTEL(0xcc), NULL), "4:fbc4 a:fbc4");
	for (const char *model = "\xaa\xac\xb5\xc6\xbd"; *model; model++)
		assert_string_equal(choose("hybrid", INTEL((uint8_t)*model), NULL),
				    "4:20c4 a:c0c4");
	assert_string_equal(choose("three", INTEL(0xc5), NULL), "4:20c4 a:c0c4 b:c0c4");
	assert_string_equal(choose("plain", INTEL(0xaf), NULL), "4:c0c4");
	assert_string_equal(choose("plain", INTEL(0xb6), NULL), "4:c0c4");
	assert_string_equal(choose("plain", INTEL(0xdd), "taken-branches"), "4:fbc4");
	assert_string_equal(choose("plain", AMD(0x19), NULL), "4:c4");
	assert_string_equal(choose("plain", AMD(0x1a), NULL), "4:c4");
}

static void an_unknown_model_counts_all_branches(void **state)
{
	assert_string_equal(choose("plain", INTEL(0x01), NULL), "0:4");
	assert_string_equal(choose("plain", INTEL(0x00), NULL), "0:4");
	/* Both kinds of core must count the same thing. */
	assert_string_equal(choose("hybrid", INTEL(0x55), NULL), "0:400000004 0:a00000004");
}

static void a_hybrid_that_shows_one_pmu_gets_an_event_that_suits_all_its_cores(void **state)
{
	struct cpu cpu = { "GenuineIntel", 6, 0xaa, .is_hybrid = true };

	assert_string_equal(choose("plain", &cpu, NULL), "0:4");
	assert_string_equal(choose("hybrid", &cpu, NULL), "4:20c4 a:c0c4");
	cpu.model = 0xcc;
	assert_string_equal(choose("plain", &cpu, NULL), "4:fbc4");
}

static void a_pmu_without_cpus_is_never_in_the_way(void **state)
{
	assert_string_equal(choose("empty", INTEL(0x97), NULL), "4:20c4 a:c0c4");
	assert_string_equal(choose("empty", INTEL(0x55), NULL), "4:20c4");
	assert_string_equal(choose("empty", INTEL(0x97), "cpu_core/r1/"), "4:1");
	assert_string_equal(choose("empty", INTEL(0x97), "cpu_core/event=2/,cpu_atom/event=2/"),
			    "4:2");
	assert_string_equal(choose("empty", INTEL(0x97), "cpu_atom/r1/"), "refused");
}

static void events_in_perfs_spellings(void **state)
{
	static const char *const cases[][2] = {
		{ "r20c4", "4:20c4" },
		{ "R20C4:uppp", "4:20c4" },
		{ "BR_INST_RETIRED.NEAR_TAKEN:upp", "4:20c4" },
		{ "br_inst_retired:near_taken", "4:20c4" },
		{ "cpu/event=0xc4,umask=0x20,name=taken/upp", "4:20c4" },
		{ "cpu/event=0x1c4, edge/", "4:1000400c4" },
		{ "cpu/config=0x20c4/u", "4:20c4" },
		{ "cpu/branch-brs/", "4:c4" },
		{ "branch-brs", "4:c4" },
		{ "branch-instructions:u", "0:4" },
		{ "cycles", "0:0" },
		{ "cpu-clock", "refused" },
		{ "cycles:k", "refused" },
		{ "cycles,branches", "refused" },
		{ "cpu/umask=0x100/", "refused" },
		{ "cpu/event=/", "refused" },
		{ "cpu/nonsense=1/", "refused" },
		{ "gpu/event=1/", "refused" },
		{ "r20c4 junk", "refused" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_string_equal(choose("plain", INTEL(0x55), cases[i][0]), cases[i][1]);
}

static void a_hybrid_needs_an_event_for_each_kind_of_core(void **state)
{
	assert_string_equal(choose("hybrid", INTEL(0x97), "cpu_core/r1/,cpu_atom/r2/u"), "4:1 a:2");
	assert_string_equal(choose("hybrid", INTEL(0x97), "cpu_core/r1/"), "refused");
	assert_error_has("cpu_atom");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_model_gets_its_taken_branch_event),
		cmocka_unit_test(an_unknown_model_counts_all_branches),
		cmocka_unit_test(
			a_hybrid_that_shows_one_pmu_gets_an_event_that_suits_all_its_cores),
		cmocka_unit_test(a_pmu_without_cpus_is_never_in_the_way),
		cmocka_unit_test(events_in_perfs_spellings),
		cmocka_unit_test(a_hybrid_needs_an_event_for_each_kind_of_core),
	};

	return cmocka_run_group_tests(tests, create_devices, remove_devices);
}
