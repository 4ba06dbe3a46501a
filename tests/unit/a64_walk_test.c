/* Walks through a few A64 instructions, in situations that the emulator cannot show. */
#define __TARGET_ARCH_arm64

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "../../bpf/lookahead/a64/step.h"

#define SVC 0xd4000001
#define LOAD 0xf9400020		   /* ldr x0, [x1] */
#define LOAD_NEXT_LINE 0xf9402020  /* ldr x0, [x1, #64] */
#define STORE 0xf9000020	   /* str x0, [x1] */
#define LOAD_EXCLUSIVE 0xc85f7c20  /* ldxr x0, [x1] */
#define STORE_EXCLUSIVE 0xc8027c20 /* stxr w2, x0, [x1] */
#define PACIASP 0xd503233f
#define AUTIASP 0xd50323bf
#define RET 0xd65f03c0

#define CODE 0xffff80000000
#define DATA 0x500000
#define TAG (0x5aULL << 56)

/* The target: a page of code and a page of data. */
static __u32 code[PAGE_BYTES / INSTRUCTION_BYTES];
static unsigned int data_reads, reads_until_device, code_flags;
static struct machine machine;

INLINE bool platform_find_region(__u64 address, struct region *region)
{
	*region = (struct region){ address - address % PAGE_BYTES, PAGE_BYTES, code_flags };
	if (region->start == DATA)
		region->flags = data_reads < reads_until_device ? REGION_READABLE | REGION_WRITABLE
								: REGION_DEVICE;
	return region->start == CODE || region->start == DATA;
}

INLINE bool platform_read(void *bytes, __u32 size, __u64 address)
{
	assert_true(address % PAGE_BYTES + size <= PAGE_BYTES);
	assert_true(address - CODE < PAGE_BYTES || data_reads++ < reads_until_device);
	memcpy(bytes, (const char *)code + address % PAGE_BYTES, size);
	return true;
}

INLINE __u64 platform_clock_ns(bool is_monotonic)
{
	fail_msg("the walk answered a system call that the vDSO did not make");
	return 0;
}

static int set_up(void **state)
{
	memset(&machine, 0, sizeof(machine));
	machine.bits[LANE_X1] = DATA;
	machine.scalable_bytes = 16;
	machine.traits.zero_block_id = ZERO_BLOCK_OF_64_BYTES;
	reads_until_device = ~0U;
	code_flags = REGION_CODE;
	return 0;
}

/* System calls follow the instructions. */
static int walk_words(bool mappings_may_change, const __u32 *words, size_t size)
{
	int end = WALK_GOES_ON;

	for (size_t i = 0; i < PAGE_BYTES / INSTRUCTION_BYTES; i++)
		code[i] = SVC;
	memcpy(code, words, size);
	data_reads = 0;
	machine.bits[LANE_IP] = CODE;
	walk_begin(&machine, 0, WALK_MAX_BRANCHES, mappings_may_change);
	while (!end)
		end = walk_step(&machine);
	walk_finish(&machine, end);
	return end;
}

#define walk_through(may_change, ...)                          \
	walk_words(may_change, (const __u32[]){ __VA_ARGS__ }, \
		   sizeof((const __u32[]){ __VA_ARGS__ }))
#define walk_locked(...) walk_through(false, __VA_ARGS__)
#define walk_unlocked(...) walk_through(true, __VA_ARGS__)

static void no_kind_of_access_reads_a_device_whatever_its_tag(void **state)
{
	const __u32 ptrue = 0x2518e3e0, accesses[] = {
		LOAD,	    STORE, LOAD_EXCLUSIVE, 0xa9400820, /* ldp x0, x2, [x1] */
		0x4c407020,				       /* ld1 {v0.16b}, [x1] */
		0xf8200020,				       /* ldadd x0, x0, [x1] */
		0xc8a07c22,				       /* cas x0, x2, [x1] */
		0xf8200420,				       /* ldraa x0, [x1] */
		0xd50b7421,				       /* dc zva, x1 */
		0xa400a020,				       /* ld1b z0.b, p0/z, [x1] */
	};

	for (size_t i = 0; i < 2 * sizeof(accesses) / sizeof(accesses[0]); i++) {
		machine.bits[LANE_X1] = DATA | i % 2 * TAG;
		reads_until_device = 1;
		assert_int_equal(walk_locked(ptrue, accesses[i / 2]), WALK_SYSTEM_CALL);
		reads_until_device = 0;
		assert_int_equal(walk_locked(ptrue, accesses[i / 2]), WALK_DEVICE_MEMORY);
	}
}

static void without_the_lock_each_read_looks_its_mapping_up_again(void **state)
{
	reads_until_device = 1;
	assert_int_equal(walk_unlocked(LOAD, LOAD_NEXT_LINE), WALK_DEVICE_MEMORY);
}

static void without_the_lock_a_walk_ends_where_the_thread_synchronizes(void **state)
{
	const __u32 synchronizing[] = {
		STORE_EXCLUSIVE, 0xc89ffc20, /* stlr x0, [x1] */
		0xd9000020,		     /* stlur x0, [x1] */
		0xf8208020,		     /* swp x0, x0, [x1] */
		0xc8a07c22,		     /* cas x0, x2, [x1] */
		0xd5033bbf,		     /* dmb ish */
		0xd503399f,		     /* dsb ishld */
	};
	const __u32 ldar = 0xc8dffc20, dmb_ishld = 0xd50339bf;

	for (size_t i = 0; i < sizeof(synchronizing) / sizeof(synchronizing[0]); i++) {
		assert_int_equal(walk_locked(LOAD_EXCLUSIVE, synchronizing[i]), WALK_SYSTEM_CALL);
		assert_int_equal(walk_unlocked(LOAD_EXCLUSIVE, synchronizing[i]),
				 WALK_SYNCHRONIZATION);
	}
	assert_int_equal(walk_unlocked(STORE, ldar, dmb_ishld), WALK_SYSTEM_CALL);
}

static void an_exclusive_store_that_may_fail_is_not_guessed(void **state)
{
	const __u32 clrex = 0xd5033f5f;

	assert_int_equal(walk_locked(LOAD_EXCLUSIVE), WALK_SYSTEM_CALL);
	assert_int_equal(walk_locked(STORE_EXCLUSIVE), WALK_SYNCHRONIZATION);
	assert_int_equal(walk_locked(LOAD_EXCLUSIVE, clrex, STORE_EXCLUSIVE), WALK_SYNCHRONIZATION);
	assert_int_equal(walk_locked(LOAD_EXCLUSIVE, STORE, STORE_EXCLUSIVE), WALK_SYNCHRONIZATION);
}

/* The page size goes with the width of addresses, and that decides where the signature lies. */
static void a_signed_return_address_works_with_addresses_of_any_width(void **state)
{
	const __u32 save = 0xf900003e, restore = 0xf940003e; /* x30, at x1 */
	const __u32 test_bit_54 = 0xb7b0005e;		     /* tbnz x30, #54, .+8 */
	const int widths[] = { 39, 42, 47, 48, 52 };

	for (size_t i = 0; i < sizeof(widths) / sizeof(widths[0]); i++) {
		__u64 caller = (1ULL << widths[i]) - PAGE_BYTES;

		machine.traits.signature_mask = KERNEL_HALF - (1ULL << widths[i]);
		machine.bits[LANE_LINK] = caller;
		walk_locked(PACIASP, save, restore, AUTIASP, RET);
		assert_int_equal(machine.walk.end, caller);
		machine.bits[LANE_LINK] = caller | machine.traits.signature_mask;
		walk_locked(AUTIASP, RET);
		assert_int_equal(machine.walk.end, caller);
		assert_int_equal(walk_locked(PACIASP, test_bit_54), WALK_UNKNOWN_CONDITION);
	}
}

static void what_the_kernel_does_not_know_stays_unknown(void **state)
{
	const __u32 read_thread_pointer = 0xd53bd041, cntb = 0x0420e3e0; /* into x1 and x0 */

	assert_int_equal(walk_locked(read_thread_pointer, STORE), WALK_UNKNOWN_STORE);
	machine.bits[LANE_THREAD_POINTER] = DATA;
	assert_int_equal(walk_locked(read_thread_pointer, STORE, cntb), WALK_SYSTEM_CALL);
	machine.scalable_bytes = 0;
	assert_int_equal(walk_locked(cntb), WALK_UNSUPPORTED_INSTRUCTION);
	machine.scalable_bytes = 64;
	assert_int_equal(walk_locked(cntb), WALK_UNSUPPORTED_INSTRUCTION);
}

static void code_that_a_store_may_have_changed_is_not_run(void **state)
{
	code_flags |= REGION_WRITABLE;
	machine.bits[LANE_X1] = CODE + 8;
	assert_int_equal(walk_locked(STORE), WALK_PATCHED_CODE);
	assert_int_equal(machine.walk.end, CODE + INSTRUCTION_BYTES);
}

static void a_branch_drops_its_targets_tag_and_may_not_be_misaligned(void **state)
{
	machine.bits[LANE_LINK] = TAG | (CODE + 64);
	assert_int_equal(walk_locked(RET), WALK_SYSTEM_CALL);
	assert_int_equal(machine.walk.branches[0].to, CODE + 64);
	machine.bits[LANE_LINK] = CODE + 66;
	assert_int_equal(walk_locked(RET), WALK_FAULT);
}

static void a_call_for_the_time_outside_the_vdso_ends_the_walk(void **state)
{
	machine.bits[LANE_X8] = CALL_CLOCK_GETTIME;
	assert_int_equal(walk_locked(SVC), WALK_SYSTEM_CALL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(no_kind_of_access_reads_a_device_whatever_its_tag, set_up),
		cmocka_unit_test_setup(without_the_lock_each_read_looks_its_mapping_up_again,
				       set_up),
		cmocka_unit_test_setup(without_the_lock_a_walk_ends_where_the_thread_synchronizes,
				       set_up),
		cmocka_unit_test_setup(an_exclusive_store_that_may_fail_is_not_guessed, set_up),
		cmocka_unit_test_setup(a_signed_return_address_works_with_addresses_of_any_width,
				       set_up),
		cmocka_unit_test_setup(what_the_kernel_does_not_know_stays_unknown, set_up),
		cmocka_unit_test_setup(code_that_a_store_may_have_changed_is_not_run, set_up),
		cmocka_unit_test_setup(a_branch_drops_its_targets_tag_and_may_not_be_misaligned,
				       set_up),
		cmocka_unit_test_setup(a_call_for_the_time_outside_the_vdso_ends_the_walk, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
