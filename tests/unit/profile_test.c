#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "binary/span.h"
#include "dwarf/compiler.h"
#include "format/tables.h"
#include "profile/flow.h"

#define SEED 20240229

static const struct compiler llvm = { COMPILER_CLANG };

static void producers_are_recognized(void **state)
{
	static const struct {
		const char *text;
		struct compiler expected;
	} cases[] = {
		{ "GNU C17 12.2.0 -mtune=generic -g -O2", { COMPILER_GCC, 12 } },
		{ "GNU C++20 16.0.1 20260101 (experimental) -I/opt/clang", { COMPILER_GCC, 16 } },
		{ "GNU GIMPLE 11.4.0", { COMPILER_GCC, 11 } },
		{ "GNU AS 2.40", { COMPILER_UNKNOWN } },
		{ "GNU ", { COMPILER_UNKNOWN } },
		{ "Debian clang version 19.1.7 (3~deb12u1)", { COMPILER_CLANG, 19 } },
		{ "clang LLVM (rustc version 1.63.0)", { COMPILER_RUSTC, 1 } },
		{ "Go cmd/compile go1.23.4; regabi", { COMPILER_GO, 1 } },
		{ "GCC: (Debian 12.2.0-14) 12.2.0", { COMPILER_GCC, 12 } },
		{ "LDC 1.30.0 (LLVM 14.0.6)", { COMPILER_CLANG } },
		{ NULL, { COMPILER_UNKNOWN } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct compiler producer = compiler_parse(cases[i].text);

		assert_int_equal(producer.kind, cases[i].expected.kind);
		assert_int_equal(producer.major, cases[i].expected.major);
	}
}

static void assert_decodes(uint32_t raw, struct compiler producer, struct discriminator expected)
{
	struct discriminator decoded = discriminator_decode(raw, producer, false);

	assert_memory_equal(&decoded, &expected, sizeof(expected));
}

static void discriminators_follow_their_compiler(void **state)
{
	const struct compiler gcc12 = { COMPILER_GCC, 12 }, gcc16 = { COMPILER_GCC, 16 };

	assert_decodes(0, llvm, (struct discriminator){ 0, 1 });
	assert_decodes(3 << 1, llvm, (struct discriminator){ 3, 1 });
	assert_decodes(8 << 2 | 1, llvm, (struct discriminator){ 0, 8 });
	assert_decodes(4 << 15 | 1 << 7 | 0x40 | 8 << 1, llvm, (struct discriminator){ 40, 4 });
	assert_decodes(33, gcc12, (struct discriminator){ 33, 1 });
	assert_decodes(2 << 15 | 4 << 8 | 33, gcc16, (struct discriminator){ 33, 4, 2 });
	assert_int_equal(discriminator_decode(14849, llvm, true).base, 14849);
}

static struct line *line_at(struct profile *profile, uint16_t line_offset)
{
	return profile_line(profile_function(profile, "f"), (struct location){ line_offset });
}

static void scaling_bounds_counts_and_keeps_their_ratios(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int trial = 0; trial < 500; trial++) {
		auto_ptr(profile) profile = profile_create();
		uint64_t before[16], largest = 0, largest_after = 0;

		for (size_t i = 0; i < G_N_ELEMENTS(before); i++) {
			uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

			before[i] = bits >> g_rand_int_range(random, trial % 48, 64);
			line_at(profile, i)->count = before[i];
			largest = MAX(largest, before[i]);
		}
		profile_scale(profile);
		for (size_t i = 0; i < G_N_ELEMENTS(before); i++)
			largest_after = MAX(largest_after, line_at(profile, i)->count);
		if (largest <= PROFILE_MAX_COUNT)
			assert_int_equal(largest_after, largest);
		else
			assert_in_range(largest_after, PROFILE_MAX_COUNT / 2, PROFILE_MAX_COUNT);
		for (size_t i = 0; i < G_N_ELEMENTS(before); i++) {
			uint64_t after = line_at(profile, i)->count;
			uint64_t ideal = (unsigned __int128)before[i] * largest_after / largest;

			assert_int_equal(after == 0, before[i] == 0);
			assert_in_range(after + 1, ideal, ideal + 3);
		}
	}
}

static void scaling_reaches_heads_targets_and_inlined_code(void **state)
{
	auto_ptr(profile) profile = profile_create();
	struct instance *function = profile_function(profile, "f");
	struct instance *callee = profile_callee(profile, function, (struct location){ 1 }, "g");
	struct line *line = profile_line(callee, (struct location){ 2 });
	struct call_target *target = profile_target(profile, line, "h");

	function->head = 40;
	callee->total = 400;
	line->count = 4000;
	target->count = 4 * PROFILE_MAX_COUNT;
	profile_scale(profile);
	assert_int_equal(function->head, 10);
	assert_int_equal(callee->total, 100);
	assert_int_equal(line->count, 1000);
	assert_int_equal(target->count, PROFILE_MAX_COUNT);
}

static void the_summary_keeps_equal_counts_together(void **state)
{
	auto_ptr(profile) profile = profile_create();
	const uint64_t counts[] = { 50, 450, 0, 450, 50 };

	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
		line_at(profile, i)->count = counts[i];

	struct summary summary = summary_compute(profile);

	assert_int_equal(summary.sum, 1000);
	assert_int_equal(summary.lines, 5);
	for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
		bool needs_cool_lines = summary.cutoffs[i].millionths > 900000;

		assert_int_equal(summary.cutoffs[i].min_count, needs_cool_lines ? 50 : 450);
		assert_int_equal(summary.cutoffs[i].lines, needs_cool_lines ? 4 : 2);
	}
}

static void edges_become_runs_and_branches(void **state)
{
	const struct segment segment = { 0x100, 0x1100, 0x100 };
	const struct weighted_edge edges[] = {
		{ { 0x110, 0x120, 0x130 }, 1 },
		{ { 0x110, 0x120, EDGE_NONE }, 2 },
		{ { 0x130, EDGE_OUTSIDE, EDGE_NONE }, 4 },
		{ { 0x130, 0x900, 0x910 }, 8 },
		{ { EDGE_NONE, 0x120, 0x130 }, 16 },
		{ { EDGE_OUTSIDE, 0x120, 0x900 }, 32 },
	};
	const struct flow_count runs[] = { { 0x1120, 0x1130, 17 } };
	const struct flow_count branches[] = { { 0x1110, 0x1120, 3 },
					       { EDGE_OUTSIDE, 0x1120, 32 } };
	g_autoptr(GArray) segments = array_create(segment);
	g_autoptr(GArray) items = g_array_new(false, false, sizeof(edges[0]));
	const struct weighted_edges weighed = { .edges = g_array_append_vals(items, edges,
									     G_N_ELEMENTS(edges)) };
	auto_ptr(flow) flow = flow_from_edges(&weighed, g_array_append_val(segments, segment));

	assert_int_equal(flow->runs->len, G_N_ELEMENTS(runs));
	assert_memory_equal(flow->runs->data, runs, sizeof(runs));
	assert_int_equal(flow->branches->len, G_N_ELEMENTS(branches));
	assert_memory_equal(flow->branches->data, branches, sizeof(branches));
}

static void disjoint_spans_answer_like_a_linear_search(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int trial = 0; trial < 200; trial++) {
		g_autoptr(GArray) spans = spans_create();
		struct span added[8];

		for (size_t i = 0; i < G_N_ELEMENTS(added); i++) {
			added[i].start = g_rand_int_range(random, 0, 50);
			added[i].end = added[i].start + g_rand_int_range(random, 0, 12);
			spans_append(spans, added[i].start, added[i].end, &added[i]);
		}
		spans_make_disjoint(spans);
		for (uint64_t address = 0; address < 64; address++) {
			const struct span *found = spans_find(spans, address), *expected = NULL;

			for (size_t i = 0; i < G_N_ELEMENTS(added); i++) {
				if (added[i].start <= address && address < added[i].end &&
				    (!expected || added[i].start < expected->start))
					expected = &added[i];
			}
			assert_ptr_equal(found ? found->owner : NULL, expected);
		}
		assert_null(spans_find(spans, UINT64_MAX));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(producers_are_recognized),
		cmocka_unit_test(discriminators_follow_their_compiler),
		cmocka_unit_test(scaling_bounds_counts_and_keeps_their_ratios),
		cmocka_unit_test(scaling_reaches_heads_targets_and_inlined_code),
		cmocka_unit_test(the_summary_keeps_equal_counts_together),
		cmocka_unit_test(edges_become_runs_and_branches),
		cmocka_unit_test(disjoint_spans_answer_like_a_linear_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
