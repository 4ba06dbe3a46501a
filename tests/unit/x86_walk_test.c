/* Walks through a few bytes of code: how they fetch it, and what they do while mappings may change.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "../../bpf/lookahead/x86/step.h"
#include "record/lookahead/x86_forms.h"

#define NOP 0x90
#define SYSCALL "\x0f\x05"
#define LOAD "\x8b\x07"		      /* mov eax, [rdi] */
#define LOAD_NEXT_LINE "\x8b\x47\x40" /* mov eax, [rdi + 64] */
#define CODE 0x400000
#define DATA 0x500000

/* The target: a page of code and a page of data. */
static __u8 page[PAGE_BYTES];
static unsigned int data_reads, reads_until_device;
static struct form_table forms;
static struct machine machine;

INLINE bool platform_find_region(__u64 address, struct region *region)
{
	*region = (struct region){ address - address % PAGE_BYTES, PAGE_BYTES, REGION_CODE };
	if (region->start == DATA)
		region->flags = data_reads < reads_until_device ? REGION_READABLE | REGION_WRITABLE
								: REGION_DEVICE;
	return region->start == CODE || region->start == DATA;
}

INLINE bool platform_read(void *bytes, __u32 size, __u64 address)
{
	assert_true(address % PAGE_BYTES + size <= PAGE_BYTES);
	data_reads += address >= DATA;
	memcpy(bytes, &page[address % PAGE_BYTES], size);
	return true;
}

INLINE __u64 platform_clock_ns(bool is_monotonic)
{
	fail_msg("the walk answered a system call that the vDSO did not make");
	return 0;
}

INLINE const struct form_table *platform_form_table(void)
{
	return &forms;
}

static int set_up(void **state)
{
	form_table_load(&forms);
	memset(page, NOP, sizeof(page));
	reads_until_device = ~0U;
	return 0;
}

static void put(size_t offset, const char *code)
{
	for (; *code; code++)
		page[offset++] = *code;
}

static int walk(__u64 offset, bool mappings_may_change)
{
	int end = WALK_GOES_ON;

	data_reads = 0;
	machine.bits[LANE_IP] = CODE + offset;
	machine.bits[LANE_RDI] = DATA;
	walk_begin(&machine, 0, WALK_MAX_BRANCHES, mappings_may_change);
	while (!end)
		end = walk_step(&machine);
	walk_finish(&machine, end);
	return end;
}

static void assert_walk_ends(__u64 offset, int reason, __u64 end_offset)
{
	assert_int_equal(walk(offset, false), reason);
	assert_int_equal(machine.walk.end, CODE + end_offset);
}

/* The jump's opcode ends one line, and its distance starts the next. */
static void the_next_walk_sees_a_patch_in_the_tail_of_a_line(void **state)
{
	put(CODE_LINE_BYTES - 1, "\xeb\x3f");
	put(CODE_LINE_BYTES + 0x40, SYSCALL SYSCALL);
	assert_walk_ends(0, WALK_SYSTEM_CALL, CODE_LINE_BYTES + 0x40);
	put(CODE_LINE_BYTES, "\x41");
	assert_walk_ends(0, WALK_SYSTEM_CALL, CODE_LINE_BYTES + 0x42);
}

static void a_breakpoint_ends_the_walk(void **state)
{
	put(8, "\xcc");
	assert_walk_ends(0, WALK_UNSUPPORTED_INSTRUCTION, 8);
}

static void a_jump_into_an_instruction_finds_the_one_inside(void **state)
{
	put(0, "\xb8" SYSCALL "\x90\x90\xeb\xfa");
	assert_walk_ends(0, WALK_SYSTEM_CALL, 1);
}

static void an_instruction_cut_off_by_unreadable_memory_is_not_guessed(void **state)
{
	put(PAGE_BYTES - 1, "\xeb");
	assert_walk_ends(PAGE_BYTES - 16, WALK_FAULT, PAGE_BYTES - 1);
}

static void a_walk_may_run_more_code_than_it_can_keep_decoded(void **state)
{
	put(PAGE_BYTES - 5, "\xe9\x01\xf0\xff\xff"); /* back to offset 1 */
	assert_walk_ends(0, WALK_FULL_DEPTH, 1);
	assert_int_equal(machine.walk.steps, WALK_MAX_BRANCHES * (PAGE_BYTES - 5) + 1);
}

static void a_call_for_the_time_outside_the_vdso_ends_the_walk(void **state)
{
	put(0, "\x31\xff\x31\xc0\xb0\xe4" SYSCALL); /* clock_gettime(0, ...) */
	assert_walk_ends(0, WALK_SYSTEM_CALL, 6);
}

static void without_the_lock_each_read_looks_its_mapping_up_again(void **state)
{
	put(0, LOAD LOAD_NEXT_LINE SYSCALL);
	reads_until_device = 1;
	assert_int_equal(walk(0, true), WALK_DEVICE_MEMORY);
	assert_int_equal(data_reads, 1);
	assert_int_equal(walk(0, false), WALK_SYSTEM_CALL);
}

static void without_the_lock_a_walk_ends_where_the_thread_synchronizes(void **state)
{
	/* LOCK INC, XCHG, LOCK CMPXCHG8B and MFENCE. */
	static const char *const codes[] = { "\xf0\xff\x07", "\x87\x07", "\xf0\x0f\xc7\x0f",
					     "\x0f\xae\xf0" };

	for (size_t i = 0; i < sizeof(codes) / sizeof(codes[0]); i++) {
		put(0, codes[i]);
		put(strlen(codes[i]), SYSCALL);
		assert_int_equal(walk(0, true), WALK_SYNCHRONIZATION);
		assert_int_equal(data_reads, 0);
		assert_int_equal(walk(0, false), WALK_SYSTEM_CALL);
	}
}

#define TEST(function) cmocka_unit_test_setup(function, set_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_next_walk_sees_a_patch_in_the_tail_of_a_line),
		TEST(a_breakpoint_ends_the_walk),
		TEST(a_jump_into_an_instruction_finds_the_one_inside),
		TEST(an_instruction_cut_off_by_unreadable_memory_is_not_guessed),
		TEST(a_walk_may_run_more_code_than_it_can_keep_decoded),
		TEST(a_call_for_the_time_outside_the_vdso_ends_the_walk),
		TEST(without_the_lock_each_read_looks_its_mapping_up_again),
		TEST(without_the_lock_a_walk_ends_where_the_thread_synchronizes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
