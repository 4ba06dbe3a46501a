#include "toolchain/outcome.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/wording.h"
#include "binary/debug_link.h"
#include "diff/match.h"
#include "toolchain/coverage.h"
#include "toolchain/strays.h"

/* With less of the counts, names have matched by chance. */
#define LEAST_OF_SAME_PROGRAM 0.05

#define CLEAN_REMEDY "Clean it first, as with `make clean` or `cargo clean`."
#define ESCAPE_REMEDY                                                                             \
	"Run spgo-bpf inside any container and as the compiler's user, call the compiler by its " \
	"usual name, or put the flags of `spgo-bpf flags` into the build's files."

struct judge {
	const struct ledger *ledger;
	const struct supply *supply;
	const struct listener *listener;
	struct outcome *outcome;
	struct strays strays;
};

char *outcome_describe_failure(const struct ledger *ledger)
{
	int status = ledger->wait_status;

	if (WIFSIGNALED(status))
		return g_strdup_printf("was ended by SIG%s",
				       sigabbrev_np(WTERMSIG(status)) ?: "RT");
	if (ledger->ran_compiler)
		return g_strdup_printf("failed with exit status %d%s", WEXITSTATUS(status),
				       ledger->added_lto
					       ? ". With --lto, its linker and ar must be able to "
						 "read this compiler's objects, so name them as in "
						 "AR=llvm-ar-19, or clean and try without"
					       : "");
	return g_strdup_printf("failed with exit status %d before any compiler ran. If its "
			       "messages say that the compiler was not found, install that%s",
			       WEXITSTATUS(status),
			       g_getenv("SUDO_UID") ? ", or keep your PATH with sudo PATH=\"$PATH\""
						    : "");
}

bool outcome_check_optimized(const struct ledger *ledger, GError **error)
{
	array_for_each(const struct compiled_unit, unit, ledger->units) {
		if (unit->is_optimized)
			return true;
	}
	return ledger->ran_go ||
	       fail_with(
		       error,
		       "nothing was compiled with optimization, and a profile has no effect "
		       "without it. Give the compiler -O2, CMake -DCMAKE_BUILD_TYPE=Release, Meson "
		       "--buildtype=release, or Cargo --release.");
}

static bool check_escapes(const struct judge *judge, GError **error)
{
	if (judge->ledger->escape)
		return fail_with(
			error, "a compiler escaped, and did not get our flags: %s. " ESCAPE_REMEDY,
			judge->ledger->escape);
	return !judge->strays.escaped || fail_with(error,
						   "a compiler escaped, and did not get our flags: "
						   "no compiler that we met made "
						   "%s, which is new. " ESCAPE_REMEDY,
						   judge->strays.escaped);
}

static bool explain_nothing(const struct ledger *ledger, GError **error)
{
	if (ledger->is_one_compile || ledger->only_configures)
		return true;
	if (ledger->skipped_debug_build)
		return outcome_check_optimized(ledger, error);
	fail_with(error,
		  "the build compiled nothing, so it was probably up to date. " CLEAN_REMEDY);
	error_add_line(error, "If it did compile, its compiler escaped. " ESCAPE_REMEDY);
	return false;
}

static void warn_of_stripped(const struct judge *judge)
{
	ptr_array_for_each(const char, path, judge->ledger->linked) {
		auto_ptr(binary) binary = binary_open_quietly(path);
		auto_ptr(debug_links) links = binary ? debug_links_read(binary->fd) : NULL;

		if (links && !links->has_dwarf && !links->debug_name) {
			tell_warning(judge->listener,
				     "%s has no debug info, so a recording of it gives no profile. "
				     "Keep the build from stripping it.",
				     path);
			return;
		}
	}
}

static bool judge_plain_build(const struct judge *judge, const char *compiled)
{
	g_autoptr(GError) unoptimized = NULL;

	tell_info(judge->listener, "%s for recording.", compiled);
	if (!outcome_check_optimized(judge->ledger, &unoptimized))
		tell_warning(judge->listener, "%s", unoptimized->message);
	warn_of_stripped(judge);
	return true;
}

static bool refuse_other_program(const struct judge *judge, GError **error)
{
	return fail_with(error,
			 "%s is the profile of another program, so this build has gained nothing. "
			 "Record this program. If both were recorded there, choose with --program.",
			 supply_name(judge->supply));
}

static bool judge_go_build(const struct judge *judge, const char *compiled, GError **error)
{
	double share = judge->outcome->coverage = coverage_of_go(judge->ledger);

	if (isnan(share))
		tell_info(judge->listener,
			  "%s with the profile. How much of it they cover is unknown, since no "
			  "program with debug info was found.",
			  compiled);
	else
		tell_info(judge->listener,
			  "%s with the profile. The program has %s of its functions.", compiled,
			  words_for_share(share).text);
	return !(share < FUNCTIONS_OF_SAME_PROGRAM) || refuse_other_program(judge, error);
}

static bool is_of_other_program(struct coverage coverage)
{
	if (coverage.functions < LEAST_OF_SAME_PROGRAM)
		return true;
	if (coverage.is_only_main)
		return fmin(coverage.functions, coverage.lines) < FUNCTIONS_OF_SAME_PROGRAM;
	/* A build may make just one of the recorded binaries. */
	return coverage.functions < FUNCTIONS_OF_SAME_PROGRAM &&
	       (!coverage.has_namesake || coverage.lines < FUNCTIONS_OF_SAME_PROGRAM);
}

/* A build that links nothing, or keeps old objects, may rightly cover little. */
static bool judge_coverage(const struct judge *judge, struct coverage coverage, GError **error)
{
	bool is_whole = judge->ledger->linked->len && !judge->strays.stale;

	if (is_whole && is_of_other_program(coverage))
		return refuse_other_program(judge, error);
	if (is_whole && coverage.functions < MATCH_OF_FRESH_PROFILE)
		tell_warning(
			judge->listener,
			"the rest of the counts are for functions that were removed, that another "
			"build makes, or that were compiled without the profile.");
	if (coverage.renamed > 1 - MATCH_OF_FRESH_PROFILE)
		tell_warning(judge->listener,
			     "%s of the counts are for static functions that this build lacks or "
			     "names differently. Their names depend on the path of each source "
			     "file, so spell it as the recorded build did.",
			     words_for_share(coverage.renamed).text);
	else if (coverage.lines < MATCH_OF_USEFUL_PROFILE * coverage.functions)
		tell_warning(
			judge->listener,
			"the profile is stale: only %s of its counts are %s. Record this build%s.",
			words_for_share(coverage.lines).text,
			coverage.has_probes ? MATCHED_PROBES : "on lines that are still in place",
			coverage.has_probes ? ""
					    : ", or build again with the counts as --profile and "
					      "this program as --for");
	return true;
}

/* All are made of the same counts, so the one that most units got stands for them. */
static const struct served_profile *find_main_profile(const struct ledger *ledger,
						      unsigned int *served)
{
	g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
	const struct served_profile *best = NULL;
	unsigned int most = 0;

	array_for_each(const struct compiled_unit, unit, ledger->units) {
		unsigned int count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, unit->profile)) + 1;

		if (!unit->profile)
			continue;
		++*served;
		g_hash_table_insert(uses, (void *)unit->profile, GUINT_TO_POINTER(count));
		best = count > most ? unit->profile : best;
		most = MAX(most, count);
	}
	return best;
}

static bool judge_optimized_build(const struct judge *judge, const char *compiled, GError **error)
{
	const struct ledger *ledger = judge->ledger;
	unsigned int served = 0;
	const struct served_profile *profile = find_main_profile(ledger, &served);

	if (ledger->go_profile)
		return judge_go_build(judge, compiled, error);
	if (!profile)
		return outcome_check_optimized(ledger, error) &&
		       fail_with(error, "no unit got the profile: %s", ledger->refusal);

	struct coverage coverage = coverage_measure(ledger, profile);
	g_autofree char *which = served == ledger->units->len
					 ? g_strdup("")
					 : g_strdup_printf(", %u of them", served);

	judge->outcome->coverage = coverage.functions;
	if (isnan(coverage.functions))
		tell_info(judge->listener,
			  "%s%s with the profile. How much of it they cover is unknown, since the "
			  "build left no debug info.",
			  compiled, which);
	else
		tell_info(judge->listener, "%s%s with the profile, covering %s of its counts.",
			  compiled, which, words_for_share(coverage.functions).text);
	if (ledger->gcda_units)
		tell_info(judge->listener,
			  "%u unit%s with samples got a .gcda file, which holds %s of %s counts.",
			  ledger->gcda_units, plural(ledger->gcda_units),
			  words_for_share(ledger->gcda_aligned / ledger->gcda_counts).text,
			  ledger->gcda_units == 1 ? "its" : "their");
	return judge_coverage(judge, coverage, error);
}

static bool judge_build(const struct judge *judge, GError **error)
{
	const struct ledger *ledger = judge->ledger;
	unsigned int units = judge->outcome->units;
	g_autofree char *compiled =
		g_strdup_printf("compiled %u unit%s%s", units, plural(units),
				ledger->ran_go ? ", and took the rest from Go's cache," : "");

	if (!check_escapes(judge, error))
		return false;
	if (!units && !ledger->ran_go)
		return explain_nothing(ledger, error);

	bool ok = judge->supply ? judge_optimized_build(judge, compiled, error)
				: judge_plain_build(judge, compiled);

	if (judge->strays.stale)
		tell_warning(judge->listener,
			     "the build also linked %u object%s from an earlier build, as in %s. "
			     "Unless that build had the same flags, clean first.",
			     judge->strays.stale, plural(judge->strays.stale),
			     (char *)judge->strays.stale_files->pdata[0]);
	return ok;
}

bool outcome_judge(const struct ledger *ledger, const struct supply *supply,
		   const struct listener *listener, struct outcome *outcome, GError **error)
{
	struct judge judge = { ledger, supply, listener, outcome };

	*outcome = (struct outcome){ ledger->units->len + ledger->go_packages, NAN };
	strays_find(ledger, &judge.strays);

	bool ok = judge_build(&judge, error);

	strays_deinit(&judge.strays);
	return ok;
}
