#include <math.h>

#include "base/json.h"
#include "base/wording.h"
#include "report/names.h"
#include "unit.h"
#include "verdict/agreement.h"
#include "verdict/verdict.h"

#define LOOPS 300
#define EDGES_PER_LOOP 4

/* Zipf's law. */
static double loop_share(unsigned int loop)
{
	return log((loop + 2.0) / (loop + 1)) / log(LOOPS + 1);
}

/* Each sample stays in one loop for all of its `depth` branches, as a walk can. */
static struct counts *simulate(GRand *random, unsigned int samples, unsigned int depth,
			       double *true_error)
{
	struct counts *counts = counts_create("aa", "/bin/app");
	struct stratum *stratum = counts_stratum(counts, SOURCE_LOOKAHEAD, "cpu-clock", 1, depth);
	unsigned int seen[LOOPS] = { 0 };

	for (unsigned int i = 0; i < samples; i++) {
		uint64_t loop = (uint64_t)pow(LOOPS + 1, g_rand_double(random)) - 1;
		int half = g_rand_boolean(random);

		for (uint64_t edge = 0; edge < EDGES_PER_LOOP; edge++) {
			struct edge_count addend = { { loop * 64 + edge, loop * 64, EDGE_NONE } };

			addend.count[half] = depth / EDGES_PER_LOOP;
			stratum_add(stratum, &addend);
		}
		stratum->samples[half]++;
		seen[loop]++;
	}
	*true_error = 0;
	for (unsigned int loop = 0; loop < LOOPS; loop++)
		*true_error += fabs((double)seen[loop] / samples - loop_share(loop)) / 2;
	return counts;
}

static void the_error_is_a_little_above_the_truth_however_many_branches_a_sample_has(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (unsigned int samples = 100; samples <= 100000; samples *= 10) {
		for (unsigned int depth = 4; depth <= 256; depth *= 64) {
			double truth;
			auto_ptr(counts) counts = simulate(random, samples, depth, &truth);

			assert_in_range(100 * agreement_measure(counts).error / truth, 110, 240);
		}
	}
}

static void the_advised_length_is_enough_and_a_third_of_it_is_not(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	double truth;
	auto_ptr(counts) pilot = simulate(random, 2000, 32, &truth);
	json_auto_t *verdict = verdict_create(pilot, NO_CORRECTION, &(struct run_totals){ 0 });
	unsigned int advised = (unsigned int)(2000 * (1 + number_at(verdict, "more_factor")));
	auto_ptr(counts) third = simulate(random, advised / 3, 32, &truth);
	auto_ptr(counts) whole = simulate(random, advised, 32, &truth);

	assert_true(json_is_false(json_object_get(verdict, "enough")));
	assert_true(agreement_measure(third).growth > 1);
	assert_true(agreement_measure(whole).growth <= 1);
	assert_true(truth < TARGET_ERROR);
}

static struct counts *one_edge(uint64_t half_a, uint64_t half_b)
{
	struct counts *counts = counts_create("aa", "/bin/app");
	struct stratum *stratum = counts_stratum(counts, SOURCE_LBR, "branches", 1, 1);

	stratum_add(stratum, &(struct edge_count){ { 9, 1, 9 }, { half_a, half_b } });
	stratum->samples[0] = half_a;
	stratum->samples[1] = half_b;
	return counts;
}

static void halves_that_agree_by_luck_or_are_empty_are_not_enough(void **state)
{
	auto_ptr(counts) few = one_edge(5, 5), *lopsided = one_edge(5000, 0);
	auto_ptr(counts) many = one_edge(500, 500);

	assert_true(agreement_measure(few).error == 0 && agreement_measure(few).growth == 100);
	assert_true(agreement_measure(lopsided).error == 1);
	assert_true(agreement_measure(many).growth <= 1);
}

static void the_time_to_add_follows_the_time_so_far(void **state)
{
	auto_ptr(counts) counts = one_edge(125, 125);
	const struct run_totals totals = { 1, 250, 250, .elapsed_seconds = 60, .cpu_seconds = 30 };
	json_auto_t *verdict = verdict_create(counts, NO_CORRECTION, &totals);

	assert_true(number_at(verdict, "more_seconds") == 240);
	assert_non_null(strstr(text_at(verdict, "line"), "Record about 4 min more"));
}

static void a_program_is_judged_before_its_libraries_unless_it_hardly_ran(void **state)
{
	auto_ptr(counts) library = one_edge(500, 500);
	auto_ptr(counts) busy = one_edge(100, 100), *idle = one_edge(10, 10);
	g_autoptr(GPtrArray) sums = g_ptr_array_new();

	busy->is_program = idle->is_program = true;
	assert_null(verdict_subject(sums));
	g_ptr_array_add(sums, idle);
	g_ptr_array_add(sums, library);
	assert_ptr_equal(verdict_subject(sums), library);
	g_ptr_array_add(sums, busy);
	assert_ptr_equal(verdict_subject(sums), busy);
}

static void names_are_shortened(void **state)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "void std::sort<int*, F<(char)1> >(int*, int*)", "std::sort" },
		{ "unsigned long a::B<int>::size() const &", "a::B::size" },
		{ "(anonymous namespace)::median(std::vector<long>)", "median" },
		{ "bool std::operator< <int>(A const&, A const&)", "std::operator<" },
		{ "A::operator()(int) const", "A::operator()" },
		{ "bool operator!=<int*, V<int> >(I<int*>, I<int*>)", "operator!=" },
		{ "long operator-<int*, V<int> >(I<int*>, I<int*>)", "operator-" },
		{ "auto operator<=><int>(A, A)", "operator<=>" },
		{ "O& operator<< <char>(O&, char)", "operator<<" },
		{ "A::operator->()", "A::operator->" },
		{ "operator new[](unsigned long)", "operator new[]" },
		{ "A::operator bool() const", "A::operator bool" },
		{ "void cooperator_run(int)", "cooperator_run" },
		{ "void operator_table<int>(int)", "operator_table" },
		{ "f(int)::{lambda(long)#1}::operator()(long) const", "f::{lambda#1}::operator()" },
		{ "name[abi:cxx11](int) [clone .cold]", "name" },
		{ "<app::Lexer<T> as core::iter::Iterator>::next", "app::Lexer::next" },
		{ "<[u8; 4] as app::Hash>::mix", "[u8; 4]::mix" },
		{ "<&mut app::Lexer<T> as app::Read>::read", "&mut app::Lexer::read" },
		{ "<[alloc::Box<dyn app::T>]>::len", "[alloc::Box]::len" },
		{ "<fn(u8) -> u8 as app::Call>::call", "fn(u8) -> u8::call" },
		{ "app::fold::<u8>", "app::fold" },
		{ "app::main::{{closure}}", "app::main::{{closure}}" },
		{ "main.(*Table).Insert", "main.(*Table).Insert" },
		{ "(code without a symbol)", "(code without a symbol)" },
		{ "<", "<" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *shortened = name_shortened(cases[i][0]);

		assert_string_equal(shortened, cases[i][1]);
	}
}

static void names_match_as_users_type_them(void **state)
{
	static const char area[] = "_ZNK8geometry7PolygonILi4EE4areaEv";
	static const struct {
		const char *typed, *symbol;
		enum name_match match;
	} cases[] = {
		{ area, area, NAME_IS_SAME },
		{ " geometry::Polygon<4>::area()const\n", area, NAME_IS_SAME },
		{ "geometry::Polygon<4>::area", area, NAME_IS_INSTANCE },
		{ "geometry::Polygon<6>::area", area, NAME_IS_ALIKE },
		{ "::geometry::Polygon::area()", area, NAME_IS_ALIKE },
		{ "Polygon::area", area, NAME_ENDS_ALIKE },
		{ "area", area, NAME_ENDS_ALIKE },
		{ "POLY", area, NAME_CONTAINS },
		{ "volume", area, NAME_DIFFERS },
		{ "decide()", "decide", NAME_IS_ALIKE },
		{ "decide", "decide.isra.0", NAME_IS_ALIKE },
		{ "decide.cold", "decide", NAME_IS_ALIKE },
		{ "tilt(long)", "_ZL4tiltl.__uniq.1234", NAME_IS_SAME },
		{ "biased::decide", "_ZN6biased6decide17h0123456789abcdefE", NAME_IS_SAME },
		{ "mycrate::foo", "_RNvCs1234_7mycrate3foo.llvm.77", NAME_IS_SAME },
		{ "*mut u8::add", "<*mut u8>::add", NAME_IS_ALIKE },
		{ "Insert", "main.(*Table).Insert", NAME_ENDS_ALIKE },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		if (name_compare(cases[i].typed, cases[i].symbol) != cases[i].match)
			fail_msg("%s against %s", cases[i].typed, cases[i].symbol);
	}
}

static void numbers_are_worded(void **state)
{
	assert_string_equal(words_for_share(0).text, "0.0%");
	assert_string_equal(words_for_share(1e-7).text, "<0.1%");
	assert_string_equal(words_for_share(0.99999).text, ">99.9%");
	assert_string_equal(words_for_count(1234567).text, "1,234,567");
	assert_string_equal(words_for_magnitude(999).text, "999");
	assert_string_equal(words_for_magnitude(999600).text, "1.00M");
	assert_string_equal(words_for_magnitude(0x1p64).text, "18.4E");
	assert_string_equal(words_for_seconds(5400).text, "90 min");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			the_error_is_a_little_above_the_truth_however_many_branches_a_sample_has),
		cmocka_unit_test(the_advised_length_is_enough_and_a_third_of_it_is_not),
		cmocka_unit_test(halves_that_agree_by_luck_or_are_empty_are_not_enough),
		cmocka_unit_test(the_time_to_add_follows_the_time_so_far),
		cmocka_unit_test(a_program_is_judged_before_its_libraries_unless_it_hardly_ran),
		cmocka_unit_test(names_are_shortened),
		cmocka_unit_test(names_match_as_users_type_them),
		cmocka_unit_test(numbers_are_worded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
