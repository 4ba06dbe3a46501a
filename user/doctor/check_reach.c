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
	return strchr(name, '.') && !strstr(name, ".__uniq.");
}

static void find_cut_names(const struct profile *profile, struct loss *loss)
{
	g_autoptr(GHashTable) stems = string_set_create();

	tree_for_each(const struct instance, function, profile->functions) {
		if (is_cut_by_clang(function->name))
			g_hash_table_add(stems, naming_stem(function->name));
	}
	/* The function that has such a stem as its name can be skipped too. */
	tree_for_each(const struct instance, function, profile->functions) {
		if (is_cut_by_clang(function->name) || g_hash_table_contains(stems, function->name))
			add_loss(loss, function);
	}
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

void check_reach(struct diagnosis *diagnosis, const struct subject *subject,
		 const struct profile *profile)
{
	bool has_whole_names = compiler_gcc_version(subject->reader) >= FIRST_GCC_WITH_WHOLE_NAMES;
	struct loss loss = { 0 };
	double all = 0;

	tree_for_each(const struct instance, function, profile->functions) {
		all += (double)function->total;
		if (subject->reader.kind == COMPILER_GCC)
			find_inlined(function, has_whole_names ? is_structor : naming_is_gcc_lambda,
				     &loss);
	}
	if (subject->reader.kind == COMPILER_CLANG)
		find_cut_names(profile, &loss);
	if (!loss.total)
		return;
	if (subject->reader.kind == COMPILER_CLANG)
		tell_loss(diagnosis, loss.total / all,
			  "functions with OpenMP regions or versions for several targets, for "
			  "which clang loses them",
			  loss.largest->name,
			  "Move their hot code into ordinary functions that are not inlined");
	else if (has_whole_names)
		tell_loss(diagnosis, loss.total / all,
			  "inlined constructors and destructors. GCC loses those of the ones that "
			  "are tiny or always_inline",
			  loss.largest->name,
			  "If such a one has a branch that matters, move it into a function that "
			  "is not inlined");
	else
		tell_loss(diagnosis, loss.total / all,
			  "inlined lambdas. GCC loses those of all but the tiny ones", NULL,
			  "Use GCC 16, which finds them");
}

void check_reach_of_counts(struct diagnosis *diagnosis, const struct subject *subject,
			   const struct counts *counts)
{
	if (subject->reader.kind != COMPILER_GCC && !compiler_is_llvm(subject->reader))
		return;

	auto_ptr(weighted_edges) edges = counts_weigh(counts, WEIGH_BOTH_HALVES, NULL);
	auto_ptr(symbolizer) symbolizer = NULL;
	auto_ptr(profile) profile = NULL;

	/* The checks of the binary have told why there is no profile. */
	if (!symbolizer_create(subject->binary, edges, subject->threads, NULL, &symbolizer, NULL))
		return;

	bool has_profile = symbolizer_profile(symbolizer, subject->reader, &profile, NULL);
	const struct roster *roster = symbolizer_roster(symbolizer);

	tell_loss(diagnosis, roster->share_left_out,
		  "functions that are left out, because the compiler knows others by the same name",
		  roster->heaviest_left_out, roster_remedy(subject->reader));
	if (!has_profile)
		return;
	if (gcc_needs_fitting(subject->reader))
		tell_loss(diagnosis, gcc_remove_blurred_functions(profile),
			  "functions that are left out, because GCC would misread their branches",
			  NULL, "Use GCC 16, which tells the branches within a line apart");
	check_reach(diagnosis, subject, profile);
}
