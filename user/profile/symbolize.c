#include "profile/symbolize.h"

#include "base/demangle.h"
#include "base/wording.h"
#include "profile/estimate.h"
#include "profile/folding.h"
#include "profile/gcc_fit.h"
#include "profile/stacks.h"
#include "profile/veneers.h"

/* A smaller program can have been built with the right flags and still need no discriminator. */
#define MIN_ROWS_TO_EXPECT_DISCRIMINATORS 40

/* Of the counts. Less that is left out goes unmentioned. */
#define NOTABLE_SHARE 0.01

struct symbolizer {
	const struct binary *binary;
	struct program program;
	struct flow *flow;
	struct flow *samples;  /* from which `flow` was estimated; or NULL */
	GError *probe_damage;  /* or NULL */
	struct roster *roster; /* of the latest profile; or NULL */
	unsigned int threads;
	const struct listener *listener;

	/* Sums of the counts of runs, by what the debug info says about where they start. */
	uint64_t all;
	uint64_t described;
	uint64_t without_declaration_lines;
	uint64_t with_probes;
	uint64_t without_probes; /* only in code from LLVM */
	struct compiler main_compiler;
};

struct compiler_weight {
	struct compiler compiler;
	uint64_t count;
};

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	roster_destroy(symbolizer->roster);
	flow_destroy(symbolizer->flow);
	flow_destroy(symbolizer->samples);
	g_clear_error(&symbolizer->probe_damage);
	probes_destroy(symbolizer->program.probes);
	dwarf_index_destroy(symbolizer->program.index);
	code_destroy(symbolizer->program.code);
	symbols_destroy(symbolizer->program.symbols);
	g_free(symbolizer);
}

/* Returns the compiler's new weight. */
static uint64_t add_weight(GArray *weights, struct compiler compiler, uint64_t count)
{
	struct compiler_weight first = { compiler, count };

	array_for_each(struct compiler_weight, weight, weights) {
		if (weight->compiler.kind == compiler.kind &&
		    compiler_gcc_version(weight->compiler) == compiler_gcc_version(compiler))
			return weight->count += count;
	}
	g_array_append_val(weights, first);
	return count;
}

static void survey_probes(struct symbolizer *symbolizer, const struct function *function,
			  const struct flow_count *run)
{
	const struct probes *probes = symbolizer->program.probes;
	const struct probed_function *probed =
		function ? probes_function(probes, function->name) : NULL;

	if (probes_body_at(probes, run->from) || (probed && probed->is_ambiguous))
		symbolizer->with_probes += run->count;
	else if (function && compiler_is_llvm(function->compiler))
		symbolizer->without_probes += run->count;
}

static void survey(struct symbolizer *symbolizer)
{
	g_autoptr(GArray) weights = array_create(struct compiler_weight);
	uint64_t heaviest = 0;

	array_for_each(const struct flow_count, run, symbolizer->flow->runs) {
		const struct function *function =
			dwarf_index_function(symbolizer->program.index, run->from);

		symbolizer->all += run->count;
		survey_probes(symbolizer, function, run);
		if (!function)
			continue;
		symbolizer->described += run->count;
		if (function->compiler.kind == COMPILER_UNKNOWN)
			continue;
		if (compiler_is_llvm(function->compiler) && !function->declaration_line)
			symbolizer->without_declaration_lines += run->count;

		uint64_t weight = add_weight(weights, function->compiler, run->count);

		if (weight > heaviest) {
			heaviest = weight;
			symbolizer->main_compiler = function->compiler;
		}
	}
	/* Only assembly ran, as happens in the C library. */
	if (!heaviest)
		symbolizer->main_compiler = dwarf_index_any_compiler(symbolizer->program.index);
}

/* Does the bulk of decoding and of reading DWARF up front, where threads can share it. */
static void prepare(struct symbolizer *symbolizer)
{
	g_autoptr(GArray) addresses = array_create(uint64_t);

	array_for_each(const struct flow_count, run, symbolizer->flow->runs)
		g_array_append_val(addresses, run->from);
	code_prepare(symbolizer->program.code, addresses, symbolizer->threads);
	dwarf_index_prepare(symbolizer->program.index, addresses, symbolizer->threads);
}

static struct flow *estimate_flow(const struct program *program, const struct flow *samples)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
	struct flow *estimate = flow_create();

	array_for_each(const struct flow_count, sample, samples->runs) {
		const struct function *function =
			dwarf_index_function(program->index, sample->from);

		if (function && g_hash_table_add(done, (void *)function))
			estimate_function(program->code, function->ranges, samples, estimate);
	}
	flow_order(estimate);
	flow_limit_sum(estimate, ATTRIBUTE_MAX_SUM);
	return estimate;
}

bool symbolizer_create(const struct binary *binary, const struct weighted_edges *weighed,
		       unsigned int threads, const struct listener *listener,
		       struct symbolizer **result, GError **error)
{
	if (!binary_check_arch(binary, error))
		return false;

	auto_ptr(symbolizer) symbolizer = g_new0(struct symbolizer, 1);
	struct program *program = &symbolizer->program;

	if (!dwarf_index_open(binary, &program->index, error))
		return false;
	program->symbols = symbols_read(binary);
	program->code = code_create(binary, program->symbols);
	probes_read(binary, program->symbols, &program->probes, &symbolizer->probe_damage);
	symbolizer->binary = binary;
	symbolizer->flow = flow_from_edges(weighed, binary->segments);
	symbolizer->threads = threads;
	symbolizer->listener = listener;
	prepare(symbolizer);
	flow_drop_impossible_runs(symbolizer->flow, program->code);
	if (!flow_tell_dropped(symbolizer->flow, binary->path, listener, error))
		return false;
	if (binary->arch->has_veneers)
		veneers_bypass(symbolizer->flow, program->symbols);
	flow_limit_sum(symbolizer->flow,
		       weighed->addresses_only ? ESTIMATE_MAX_SAMPLES : ATTRIBUTE_MAX_SUM);
	survey(symbolizer);
	if (weighed->addresses_only) {
		symbolizer->samples = symbolizer->flow;
		symbolizer->flow = estimate_flow(program, symbolizer->samples);
	}
	*result = g_steal_pointer(&symbolizer);
	return true;
}

const struct program *symbolizer_program(const struct symbolizer *symbolizer)
{
	return &symbolizer->program;
}

double symbolizer_share_without_split_units(const struct symbolizer *symbolizer)
{
	if (!symbolizer->all ||
	    !dwarf_index_findings(symbolizer->program.index)->missing_split_units)
		return 0;
	return 1 - (double)symbolizer->described / (double)symbolizer->all;
}

const struct flow *symbolizer_flow(const struct symbolizer *symbolizer)
{
	return symbolizer->flow;
}

struct compiler symbolizer_compiler(const struct symbolizer *symbolizer)
{
	return symbolizer->main_compiler;
}

static bool explain_emptiness(const struct symbolizer *symbolizer, GError **error)
{
	const struct dwarf_findings *findings = dwarf_index_findings(symbolizer->program.index);
	const char *path = symbolizer->binary->path;

	if (!symbolizer->all)
		return fail_with(error,
				 "the profile of %s would be empty: no samples fall in its code. "
				 "Record for longer, while it is busy.",
				 path);
	if (findings->missing_split_units) {
		g_autofree char *remedy = debug_info_split_remedy(symbolizer->binary);

		return fail_with(error,
				 "the profile of %s would be empty: its .dwo files are missing. %s",
				 path, remedy);
	}
	return fail_with(error,
			 "the profile of %s would be empty: the debug info of the code that ran is "
			 "%s. Build all of it " DEBUG_INFO_REMEDY,
			 path, findings->damaged_units ? "damaged" : "missing");
}

static void warn_of_missing_debug_info(const struct symbolizer *symbolizer)
{
	const struct dwarf_findings *findings = dwarf_index_findings(symbolizer->program.index);
	const char *path = symbolizer->binary->path;
	g_autofree char *split_remedy = debug_info_split_remedy(symbolizer->binary);

	if (findings->missing_split_units)
		tell_warning(symbolizer->listener,
			     "the profile lacks part of %s, because %u of its .dwo files cannot be "
			     "found. %s",
			     path, findings->missing_split_units, split_remedy);
	else if (findings->damaged_units)
		tell_warning(symbolizer->listener,
			     "the profile may lack part of %s, whose debug info is damaged or too "
			     "deeply nested. Build it again.",
			     path);
	else if (symbolizer->described < symbolizer->all / 2)
		tell_warning(symbolizer->listener,
			     "most counts of %s are in code without debug info, which the profile "
			     "lacks. Build all of it " DEBUG_INFO_REMEDY,
			     path);
}

static void warn_of_poor_debug_info(const struct symbolizer *symbolizer)
{
	const struct dwarf_findings *findings = dwarf_index_findings(symbolizer->program.index);
	const char *path = symbolizer->binary->path;
	bool lacks_discriminators = !findings->has_llvm_discriminators &&
				    findings->llvm_line_rows >= MIN_ROWS_TO_EXPECT_DISCRIMINATORS;

	warn_of_missing_debug_info(symbolizer);
	if (compiler_is_llvm(symbolizer->main_compiler) &&
	    (lacks_discriminators ||
	     symbolizer->without_declaration_lines > symbolizer->described / 2))
		tell_warning(symbolizer->listener,
			     "%s seems to be built without %s, so the compiler will misplace or "
			     "ignore counts. Add that and record again.",
			     path,
			     symbolizer->main_compiler.kind == COMPILER_RUSTC
				     ? "-Cdebuginfo=1 -Zdebug-info-for-profiling"
				     : "-fdebug-info-for-profiling");
}

bool symbolizer_check(const struct symbolizer *symbolizer, GError **error)
{
	if (!symbolizer->described)
		return explain_emptiness(symbolizer, error);
	/* rustc's probes rule out discriminators. */
	if (symbolizer->main_compiler.kind == COMPILER_RUSTC && symbolizer_has_probes(symbolizer))
		warn_of_missing_debug_info(symbolizer);
	else
		warn_of_poor_debug_info(symbolizer);
	return true;
}

/* What ran was entered, even if no sample saw it. GCC 12 zeroes a function whose head is 0. */
static void give_every_function_a_head(struct profile *profile)
{
	tree_for_each(struct instance, function, profile->functions) {
		if (function->total && !function->head)
			function->head = 1;
	}
}

static bool explain_exhaustion(const struct symbolizer *symbolizer, GError **error)
{
	return fail_with(error,
			 "the debug info of %s lists over %d address ranges for the code that ran, "
			 "so it must be damaged. Build it again.",
			 symbolizer->binary->path, MAX_DWARF_RANGES);
}

const struct roster *symbolizer_roster(const struct symbolizer *symbolizer)
{
	return symbolizer->roster;
}

/* The caller frees it. */
static char *describe_namesakes(const struct symbolizer *symbolizer)
{
	const struct roster *roster = symbolizer->roster;
	g_autofree char *example = demangle(roster->heaviest_left_out);

	return g_strdup_printf("functions with %s of the counts of %s are left out, such as %s, "
			       "because the compiler knows others by the same name. %s.",
			       words_for_share(roster->share_left_out).text,
			       symbolizer->binary->path, example, roster_remedy(roster));
}

static void warn_of_missing_probes(const struct symbolizer *symbolizer)
{
	double share = (double)symbolizer->without_probes / (double)symbolizer->all;

	/* Without debug info, there are no blocks to share instruction pointers among. */
	if (symbolizer->samples)
		warn_of_missing_debug_info(symbolizer);
	/* Rust's standard library has none, and is not rebuilt. */
	if (share >= NOTABLE_SHARE && symbolizer->main_compiler.kind != COMPILER_RUSTC)
		tell_warning(
			symbolizer->listener,
			"%s of the counts of %s are left out, because they are in code without "
			"pseudo-probes. Build all of it with " PROBE_FLAG
			", or export with --no-probes.",
			words_for_share(share).text, symbolizer->binary->path);
}

/* Takes `roster`. */
static bool make_profile(struct symbolizer *symbolizer, struct roster *roster,
			 struct profile **result, GError **error)
{
	struct compiler reader = roster->reader;

	roster_destroy(symbolizer->roster);
	symbolizer->roster = roster;

	auto_ptr(profile) profile = attribute_flow(symbolizer->roster, symbolizer->flow);
	g_autofree char *namesakes = symbolizer->roster->share_left_out >= NOTABLE_SHARE
					     ? describe_namesakes(symbolizer)
					     : NULL;

	if (dwarf_index_is_exhausted(symbolizer->program.index))
		return explain_exhaustion(symbolizer, error);
	if (!profile_has_counts(profile))
		return namesakes ? fail_with(error, "the profile would be empty: %s", namesakes)
				 : explain_emptiness(symbolizer, error);
	if (profile->has_probes)
		warn_of_missing_probes(symbolizer);
	else
		warn_of_poor_debug_info(symbolizer);
	if (namesakes)
		tell_warning(symbolizer->listener, "%s", namesakes);
	folding_share_counts(profile, symbolizer->roster);
	if (reader.kind == COMPILER_GCC && reader.major < FIRST_GCC_WITH_WHOLE_NAMES)
		gcc_outline_inlined_calls(profile, symbolizer->roster);
	if (symbolizer->samples || reader.kind == COMPILER_GCC)
		give_every_function_a_head(profile);
	*result = g_steal_pointer(&profile);
	return true;
}

bool symbolizer_profile(struct symbolizer *symbolizer, struct compiler reader,
			struct profile **result, GError **error)
{
	return make_profile(symbolizer,
			    roster_create(&symbolizer->program, symbolizer->flow, reader), result,
			    error);
}

bool symbolizer_has_probes(const struct symbolizer *symbolizer)
{
	return symbolizer->probe_damage || symbolizer->with_probes > symbolizer->without_probes;
}

bool symbolizer_probe_profile(struct symbolizer *symbolizer, struct compiler reader,
			      struct profile **result, GError **error)
{
	if (symbolizer->probe_damage)
		return fail_as(error, FAILURE_DAMAGED, "%s", symbolizer->probe_damage->message);
	if (!symbolizer->with_probes)
		return fail_as(
			error, FAILURE_NO_PROBES,
			"one profile cannot count both pseudo-probes and lines, and the code "
			"that ran in %s has no probes. Build it with clang's " PROBE_FLAG
			", or export with --no-probes.",
			symbolizer->binary->path);
	return make_profile(
		symbolizer,
		roster_create_for_probes(&symbolizer->program, symbolizer->flow, reader), result,
		error);
}

bool symbolizer_stacks(const struct symbolizer *symbolizer, struct stacks **result, GError **error)
{
	auto_ptr(stacks) stacks = stacks_create(symbolizer->binary, &symbolizer->program,
						symbolizer->flow, symbolizer->samples);

	if (dwarf_index_is_exhausted(symbolizer->program.index))
		return explain_exhaustion(symbolizer, error);
	if (!symbolizer->described)
		return explain_emptiness(symbolizer, error);
	warn_of_missing_debug_info(symbolizer);
	*result = g_steal_pointer(&stacks);
	return true;
}

void symbolizer_list_symbols(struct symbolizer *symbolizer, struct profile *profile)
{
	if (symbolizer->roster->is_for_probes) {
		array_for_each(const struct probed_body, body, symbolizer->program.probes->bodies) {
			if (body->is_own)
				profile_list_symbol(profile, body->function->name);
		}
		return;
	}

	g_autoptr(GList) names =
		dwarf_index_all_names(symbolizer->program.index, symbolizer->threads);

	for (const GList *name = names; name; name = name->next) {
		/* A listed function without counts is taken for cold. */
		if (!g_hash_table_contains(symbolizer->roster->names_left_out, name->data))
			profile_list_symbol(profile, name->data);
	}
}
