/* The code cache, as the writer fills it and a walk sees it. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "../../bpf/lookahead/step.h"
#include "lookahead/code_writer.h"

#define NOP 0x90
#define SYSCALL "\x0f\x05"

/* The target: one page of code, mapped at every even page. */
static struct code_request page;
static struct code_cache *cache;
static struct code_writer *writer;
static struct machine machine;

INLINE bool platform_find_region(__u64 address, struct region *region)
{
	*region = (struct region){ address - address % CODE_PAGE_BYTES, CODE_PAGE_BYTES,
				   REGION_CODE };
	return address / CODE_PAGE_BYTES % 2 == 0;
}

INLINE bool platform_read(void *bytes, __u32 size, __u64 address)
{
	assert_true(address % CODE_PAGE_BYTES + size <= CODE_PAGE_BYTES);
	memcpy(bytes, &page.bytes[address % CODE_PAGE_BYTES], size);
	return true;
}

INLINE __u64 platform_bound_place(__u64 place)
{
	return place & CODE_PLACE_MASK;
}

INLINE struct code_cache *platform_code_cache(void)
{
	return cache;
}

static int set_up(void **state)
{
	cache = g_new0(struct code_cache, 1);
	writer = code_writer_create(cache, CODE_WRITER_MIN_ARENA_BYTES);
	page = (struct code_request){ 0 };
	memset(page.bytes, NOP, CODE_PAGE_BYTES);
	return 0;
}

static int tear_down(void **state)
{
	code_writer_destroy(writer);
	g_free(cache);
	return 0;
}

static void put(size_t offset, const char *code)
{
	for (; *code; code++)
		page.bytes[offset++] = *code;
}

static int walk_from(__u64 address)
{
	int end = WALK_GOES_ON;

	machine.bits[LANE_IP] = address;
	walk_begin(&machine, cache, 0, WALK_MAX_BRANCHES);
	while (!end)
		end = walk_step(&machine, cache);
	walk_finish(&machine, end);
	return end;
}

/* As the kernel and the recorder do between them. */
static int miss_and_walk_again(__u64 address)
{
	struct code_request request;

	assert_int_equal(walk_from(address), WALK_UNDECODED);
	memset(&request, 0, sizeof(request));
	assert_true(fetch_fill_request(&machine, &request));
	code_writer_add_page(writer, &request);
	return walk_from(address);
}

static void add_random_pages(int count)
{
	static struct code_request other;
	g_autoptr(GRand) random = g_rand_new_with_seed(count);

	for (int i = 0; i < count; i++) {
		for (size_t byte = 0; byte < CODE_PAGE_BYTES; byte++)
			other.bytes[byte] = g_rand_int(random);
		code_writer_add_page(writer, &other);
	}
}

static void code_decoded_once_serves_at_any_address(void **state)
{
	put(0, "\xeb\x7e");
	put(0x80, SYSCALL);
	assert_int_equal(miss_and_walk_again(0x400000), WALK_SYSTEM_CALL);
	assert_int_equal(walk_from(0x7f1234568000), WALK_SYSTEM_CALL);
	assert_int_equal(machine.walk.branch_count, 1);
	assert_int_equal(machine.walk.branches[0].from, 0x7f1234568000);
	assert_int_equal(machine.walk.branches[0].to, 0x7f1234568080);
}

/* The jump's opcode ends one line, and its distance starts the next. */
static void a_patch_in_the_tail_of_a_line_is_seen(void **state)
{
	put(63, "\xeb\x3f");
	put(0x80, SYSCALL SYSCALL);
	miss_and_walk_again(0x400000);
	assert_int_equal(machine.walk.end, 0x400080);
	put(64, "\x41");
	miss_and_walk_again(0x400000);
	assert_int_equal(machine.walk.end, 0x400082);
}

static void a_breakpoint_ends_the_walk(void **state)
{
	put(8, "\xeb\x76");
	put(0x80, SYSCALL);
	miss_and_walk_again(0x400000);
	put(8, "\xcc");
	assert_int_equal(miss_and_walk_again(0x400000), WALK_UNSUPPORTED_INSTRUCTION);
	assert_int_equal(machine.walk.branch_count, 0);
}

static void an_instruction_inside_another_is_added_on_request(void **state)
{
	put(0, "\xb8" SYSCALL "\x90\x90" SYSCALL);
	miss_and_walk_again(0x400000);
	assert_int_equal(miss_and_walk_again(0x400001), WALK_SYSTEM_CALL);
	assert_int_equal(machine.walk.end, 0x400001);
	assert_int_equal(walk_from(0x400000), WALK_SYSTEM_CALL);
	assert_int_equal(machine.walk.end, 0x400005);
}

static void an_instruction_cut_off_by_unreadable_memory_is_not_guessed(void **state)
{
	put(CODE_PAGE_BYTES - 1, "\xeb");
	assert_int_equal(miss_and_walk_again(0x400ff0), WALK_UNSUPPORTED_INSTRUCTION);
	assert_int_equal(machine.walk.end, 0x400fff);
}

static void eviction_voids_a_running_walk_and_forgets_old_code(void **state)
{
	put(0, SYSCALL);
	miss_and_walk_again(0x400000);
	add_random_pages(1);
	assert_false(walk_was_evicted(&machine, cache));
	add_random_pages(20);
	assert_true(walk_was_evicted(&machine, cache));
	assert_int_equal(miss_and_walk_again(0x400000), WALK_SYSTEM_CALL);
	assert_false(walk_was_evicted(&machine, cache));
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(code_decoded_once_serves_at_any_address),
		TEST(a_patch_in_the_tail_of_a_line_is_seen),
		TEST(a_breakpoint_ends_the_walk),
		TEST(an_instruction_inside_another_is_added_on_request),
		TEST(an_instruction_cut_off_by_unreadable_memory_is_not_guessed),
		TEST(eviction_voids_a_running_walk_and_forgets_old_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
