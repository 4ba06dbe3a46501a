#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <libelf.h>
#include <sys/mman.h>

#include "binary/span.h"
#include "profile/estimate.h"

#define BASE 0x1000

/* Offsets of the basic blocks below. */
enum {
	ENTRY = 0,
	LOOP = 2,
	LEFT = 8,
	PADDING = 14,
	RIGHT = 15,
	JOIN = 19,
	EXIT = 25,
	END = 26
};

static const uint8_t machine_code[END] = {
	0x31, 0xc0,			    /* entry: xor */
	0xff, 0xc0, 0xa8, 0x03, 0x74, 0x07, /* loop: inc, test, je right */
	0xff, 0xc1, 0xff, 0xc1, 0xeb, 0x05, /* left: inc, inc, jmp join */
	0x90,				    /* padding */
	0xff, 0xc2, 0xff, 0xc2,		    /* right: inc, inc */
	0xff, 0xc6, 0x39, 0xf8, 0x75, 0xe9, /* join: inc, cmp, jne loop */
	0xc3,				    /* exit: ret */
};

struct fixture {
	struct binary *binary;
	struct symbols *symbols;
	struct code *code;
};

static int set_up(void **state)
{
	struct fixture *fixture = g_new(struct fixture, 1);
	const struct segment segment = { 0, BASE, END };

	fixture->binary = g_new0(struct binary, 1);
	fixture->binary->arch = &arch_x86_64;
	fixture->binary->fd = memfd_create("code", MFD_CLOEXEC);
	fixture->binary->segments = array_create(segment);
	g_array_append_val(fixture->binary->segments, segment);
	assert_int_equal(write(fixture->binary->fd, machine_code, END), END);
	fixture->symbols = symbols_read(fixture->binary);
	fixture->code = code_create(fixture->binary, fixture->symbols);
	*state = fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	code_destroy(fixture->code);
	symbols_destroy(fixture->symbols);
	binary_destroy(fixture->binary);
	g_free(fixture);
	return 0;
}

/* `samples` is indexed by offset, and so is `counts`, which gets those of the blocks. */
static void estimate(const struct fixture *fixture, const uint64_t *samples, uint64_t *counts)
{
	auto_ptr(flow) sampled = flow_create();
	auto_ptr(flow) estimated = flow_create();
	g_autoptr(GArray) ranges = spans_create();

	spans_append(ranges, BASE, BASE + END, NULL);
	for (uint64_t offset = 0; offset < END; offset++) {
		counts[offset] = 0;
		if (samples[offset])
			flow_append(sampled->runs, BASE + offset, BASE + offset, samples[offset]);
	}
	estimate_function(fixture->code, ranges, sampled, estimated);
	array_for_each(const struct flow_count, run, estimated->runs)
		counts[run->from - BASE] = run->count / ESTIMATE_UNIT;
}

static void samples_that_agree_with_the_flow_keep_their_counts(void **state)
{
	const uint64_t samples[END] = {
		[LOOP] = 3000, [LEFT] = 2250, [RIGHT] = 500, [JOIN] = 3000
	};
	uint64_t counts[END];

	estimate(*state, samples, counts);
	assert_in_range(counts[LOOP], 950, 1050);
	assert_in_range(counts[LEFT], 700, 800);
	assert_in_range(counts[RIGHT], 220, 280);
	assert_in_range(counts[JOIN], 950, 1050);
	assert_int_equal(counts[PADDING], 0);
}

static void a_slow_instruction_does_not_make_its_block_hotter_than_its_twin(void **state)
{
	const uint64_t samples[END] = { [LOOP] = 3000, [LEFT] = 3000, [JOIN + 2] = 30000 };
	uint64_t counts[END];

	estimate(*state, samples, counts);
	assert_in_range(counts[JOIN], counts[LOOP], counts[LOOP] * 3 / 2);
}

static void a_block_that_must_have_run_gets_a_count(void **state)
{
	const uint64_t samples[END] = { [LOOP] = 3000, [LEFT] = 3000 };
	uint64_t counts[END];

	estimate(*state, samples, counts);
	assert_in_range(counts[JOIN], counts[LOOP] * 9 / 10, counts[LOOP]);
	assert_in_range(counts[RIGHT], 0, counts[LEFT] / 10);
}

static void only_possible_runs_are_straight(void **state)
{
	struct code *code = ((struct fixture *)*state)->code;

	assert_true(code_is_straight_run(code, BASE + ENTRY, BASE + PADDING - 2));
	assert_true(code_is_straight_run(code, BASE + RIGHT, BASE + EXIT));
	assert_false(code_is_straight_run(code, BASE + LEFT, BASE + JOIN));
	assert_false(code_is_straight_run(code, BASE + LOOP + 1, BASE + LEFT));
	assert_false(code_is_straight_run(code, BASE + LOOP, BASE + LEFT + 1));
	assert_false(code_is_straight_run(code, BASE + LEFT, BASE + LOOP));
	assert_false(code_is_straight_run(code, BASE + END, BASE + END));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_that_agree_with_the_flow_keep_their_counts),
		cmocka_unit_test(a_slow_instruction_does_not_make_its_block_hotter_than_its_twin),
		cmocka_unit_test(a_block_that_must_have_run_gets_a_count),
		cmocka_unit_test(only_possible_runs_are_straight),
	};

	elf_version(EV_CURRENT);
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
