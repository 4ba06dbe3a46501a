#include "pmu_fixture.h"

#define CPU (&(struct cpu){ 0 })

/* The files are those of the kernel's drivers/perf/arm_pmuv3.c. */
static int create_devices(void **state)
{
	put("server/armv8_pmuv3_0/type", "10\n");
	put("server/armv8_pmuv3_0/cpus", "0-63\n");
	put("server/armv8_pmuv3_0/caps/branches", "64\n");
	put("server/armv8_pmuv3_0/format/event", "config:0-15\n");
	put("server/armv8_pmuv3_0/events/pc_write_retired", "event=0x000c\n");
	put("server/armv8_pmuv3_0/events/br_retired", "event=0x0021\n");
	put("server/arm_spe_0/type", "11\n");
	put("server/arm_cmn_0/type", "12\n");
	put("mixed/armv9_cortex_a520/type", "10\n");
	put("mixed/armv9_cortex_a520/format/event", "config:0-15\n");
	put("mixed/armv9_cortex_a520/events/pc_write_retired", "event=0x000c\n");
	put("mixed/armv9_cortex_x4/type", "11\n");
	put("mixed/armv9_cortex_x4/format/event", "config:0-15\n");
	put("older/armv8_neoverse_n1/type", "8\n");
	return 0;
}

static void only_the_cores_pmu_is_found_and_tells_its_depth(void **state)
{
	g_autofree char *directory = g_build_filename(devices, "server", NULL);
	struct pmus pmus;

	pmus_find(&pmus, directory);
	assert_int_equal(pmus.count, 1);
	assert_int_equal(pmus_depth(&pmus), 64);
}

static void taken_branches_are_counted_only_if_every_core_lists_them(void **state)
{
	assert_string_equal(choose("server", CPU, NULL), "a:c");
	assert_string_equal(choose("older", CPU, NULL), "0:4");
	assert_string_equal(choose("older", CPU, "taken-branches"), "refused");
	assert_string_equal(choose("mixed", CPU, NULL), "0:a00000004 0:b00000004");
}

static void events_in_perfs_spellings(void **state)
{
	assert_string_equal(choose("server", CPU, "pc_write_retired:u"), "a:c");
	assert_string_equal(choose("server", CPU, "BR_RETIRED"), "a:21");
	assert_string_equal(choose("server", CPU, "armv8_pmuv3_0/event=0x8108/u"), "a:8108");
	assert_string_equal(choose("server", CPU, "arm_spe_0/event=1/"), "refused");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_cores_pmu_is_found_and_tells_its_depth),
		cmocka_unit_test(taken_branches_are_counted_only_if_every_core_lists_them),
		cmocka_unit_test(events_in_perfs_spellings),
	};

	return cmocka_run_group_tests(tests, create_devices, remove_devices);
}
