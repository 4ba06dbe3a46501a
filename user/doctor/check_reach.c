/* Counts that are right, but that the compiler cannot give to their functions. */
#include <string.h>

#include "base/wording.h"
#include "doctor/checks.h"
#include "profile/gcc_fit.h"
#include "profile/naming.h"
#include "profile/roster.h"
#include "profile/symbolize.h"
#include "report/names.h"

/* Of the counts. A smaller loss is told, but is no warning. */
#define NOTABLE_SHARE 0.05

#define REMEDY_MOVE "Move the branches that matter into ordinary functions"

struct loss {
	double total;
	const struct instance *largest;
};

/* `cause` completes "... are in". `example` is a symbol, or NULL. */
static void tell_loss(struct diagnosis *diagnosis, double share, const char *cause,
		      const char *example, const char *remedy)
{
	if (!share)
		return;

	g_autofree char *in_full = name_for_people(example ?: "");
	g_autofree char *name = name_shortened(in_full);
	g_autofree char *instance = example ? g_strdup_printf(" One is %s.", name) : g_strdup("");
	struct finding *finding = diagnosis_add(
		diagnosis, "profile-reach", share < NOTABLE_SHARE ? FINDING_OK : FINDING_WARNING,
		"%s of the counts are in %s.%s", words_for_share(share).text, cause, instance);

	if (finding->status != FINDING_OK)
		finding->remedy = g_strdup(remedy);
}

static void add_loss(struct loss *loss, const struct instance *instance)
{
	loss->total += (double)instance->total;
	if (!loss->largest || instance->total > loss->largest->total)
		loss->largest = instance;
}

/* clang cuts any other name at its first dot, and then finds no profile or another function's. */
static bool is_cut_by_clang(const char *name)
{
	return strchr(name, '.') && !strstr(name, UNIQUE_SUFFIX);
}

static struct loss find_cut_names(const struct profile *profile)
{
	g_autoptr(GHashTable) stems = string_set_create();
	struct loss loss = { 0 };

	tree_for_each(const struct instance, function, profile->functions) {
		if (is_cut_by_clang(function->name))
			g_hash_table_add(stems, naming_stem(function->name));
	}
	/* The function that has such a stem as its name can be skipped too. */
	tree_for_each(const struct instance, function, profile->functions) {
		if (is_cut_by_clang(function->name) || g_hash_table_contains(stems, function->name))
			add_loss(&loss, function);
	}
	return loss;
}

static bool is_structor(const char *symbol)
{
	if (!strstr(symbol, "C4") && !strstr(symbol, "D4"))
		return false;

	g_autofree char *in_full = name_for_people(symbol);
	g_autofree char *name = name_shortened(in_full);
	g_auto(GStrv) parts = g_strsplit(name, "::", -1);
	unsigned int count = g_strv_length(parts);

	return count > 1 &&
	       (*parts[count - 1] == '~' || !strcmp(parts[count - 1], parts[count - 2]));
}

static void find_inlined(const struct instance *caller, bool (*is_lost)(const char *name),
			 struct loss *loss)
{
	tree_for_each(const struct instance, callee, caller->callees) {
		if (callee->total && is_lost(callee->name))
			add_loss(loss, callee);
		else
			find_inlined(callee, is_lost, loss);
	}
}

static double sum_of_totals(const struct profile *profile)
{
	double sum = 0;

	tree_for_each(const struct instance, function, profile->functions)
		sum += (double)function->total;
	return sum;
}

static struct loss find_all_inlined(const struct profile *profile,
				    bool (*is_lost)(const char *name))
{
	struct loss loss = { 0 };

	tree_for_each(const struct instance, function, profile->functions)
		find_inlined(function, is_lost, &loss);
	return loss;
}

/* GCC 16 drops the profiles of unknown names before it makes these clones. */
static struct loss find_target_clones(const struct profile *profile, const struct binary *binary)
{
	auto_ptr(symbols) symbols = symbols_read(binary);
	g_autoptr(GHashTable) stems = string_set_create();
	struct loss loss = { 0 };

	array_for_each(const struct symbol, symbol, symbols->defined) {
		if (g_str_has_suffix(symbol->name, ".default"))
			g_hash_table_add(stems, naming_stem(symbol->name));
	}
	tree_for_each(const struct instance, function, profile->functions) {
		g_autofree char *stem = naming_stem(function->name);

		if (g_hash_table_contains(stems, stem))
			add_loss(&loss, function);
	}
	return loss;
}

static void tell_part(struct diagnosis *diagnosis, const struct profile *profile, struct loss loss,
		      const char *cause, const char *remedy)
{
	if (loss.largest && loss.total)
		tell_loss(diagnosis, loss.total / sum_of_totals(profile), cause, loss.largest->name,
			  remedy);
}

void check_reach(struct diagnosis *diagnosis, const struct subject *subject,
		 const struct profile *profile)
{
	if (subject->reader.kind == COMPILER_CLANG) {
		tell_part(diagnosis, profile, find_cut_names(profile),
			  "functions with OpenMP regions or versions for several targets, whose "
			  "counts clang loses",
			  REMEDY_MOVE);
	} else if (compiler_gcc_version(subject->reader) >= FIRST_GCC_WITH_WHOLE_NAMES) {
		tell_part(diagnosis, profile, find_target_clones(profile, subject->binary),
			  "functions with target_clones, whose counts GCC loses",
			  "Keep -fprofile-partial-training, or GCC takes them for code that never "
			  "runs");
		tell_part(diagnosis, profile, find_all_inlined(profile, is_structor),
			  "inlined constructors and destructors, whose counts GCC loses if they "
			  "are small or always_inline",
			  REMEDY_MOVE);
	} else if (subject->reader.kind == COMPILER_GCC) {
		tell_part(diagnosis, profile, find_all_inlined(profile, naming_is_gcc_lambda),
			  "inlined lambdas, whose counts GCC loses unless they are small",
			  "Use GCC 16, which finds them");
	}
}

void check_reach_of_counts(struct diagnosis *diagnosis, const struct subject *subject,
			   const struct counts *counts)
{
	if (subject->reader.kind != COMPILER_GCC && !compiler_is_llvm(subject->reader))
		return;

	auto_ptr(weighted_edges) edges = counts_weigh(counts, WEIGH_BOTH_HALVES, NULL);
	auto_ptr(symbolizer) symbolizer = NULL;
	auto_ptr(profile) profile = NULL;
	g_autoptr(GError) error = NULL;

	if (!symbolizer_create(subject->binary, edges, subject->threads, NULL, &symbolizer,
			       &error)) {
		/* The checks of the binary have told any other cause. */
		if (error_is(error, FAILURE_IMPOSSIBLE_RUNS))
			finding_fix_by_recording(diagnosis_add(diagnosis, "wrong-binary",
							       FINDING_ERROR, "%s", error->message),
						 subject);
		return;
	}

	bool has_profile =
		compiler_is_llvm(subject->reader) && symbolizer_has_probes(symbolizer)
			? symbolizer_probe_profile(symbolizer, subject->reader, &profile, NULL)
			: symbolizer_profile(symbolizer, subject->reader, &profile, NULL);
	const struct roster *roster = symbolizer_roster(symbolizer);

	if (!roster)
		return;
	tell_loss(diagnosis, roster->share_left_out,
		  "functions that are left out, because the compiler knows others by the same name",
		  roster->heaviest_left_out, roster_remedy(roster));
	if (!has_profile)
		return;
	if (gcc_needs_fitting(subject->reader))
		tell_loss(diagnosis, gcc_remove_blurred_functions(profile),
			  "functions that are left out, because GCC would misread their branches",
			  NULL, "Use GCC 16, which tells the branches within a line apart");
	check_reach(diagnosis, subject, profile);
}
