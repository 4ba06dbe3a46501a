#include "base/demangle.h"
#include "base/json.h"
#include "binary/debug_info.h"
#include "doctor/steps.h"
#include "format/gcc_releases.h"

#define ADD_FLAGS "Build it again with"

static void check_build_id(struct diagnosis *diagnosis, const struct subject *subject)
{
	const struct binary *binary = subject->binary;

	if (!binary->build_id_is_hash) {
		diagnosis_add(diagnosis, "build-id", FINDING_OK, "%s has build id %s.",
			      binary->path, binary->build_id);
		return;
	}
	finding_fix_by_flags(diagnosis_add(diagnosis, "build-id", FINDING_WARNING,
					   "%s has no build id. A hash of its code stands in, by "
					   "which neither perf nor a debug server knows it.",
					   binary->path),
			     "Link it with", recipe_for(subject->traits->compiler)->build_id);
}

static void check_compiler(struct diagnosis *diagnosis, const struct subject *subject)
{
	struct compiler compiler = subject->traits->compiler;
	const struct recipe *recipe = recipe_for(compiler);
	g_autofree char *name = compiler_describe(compiler);
	g_autofree char *oldest =
		compiler_describe((struct compiler){ recipe->kind, recipe->major, recipe->minor });
	struct finding *finding;

	if (!compiler.kind) {
		finding = diagnosis_add(diagnosis, "compiler", FINDING_WARNING,
					"It names no compiler that takes sample profiles, so the "
					"flags here are clang's.");
		finding->remedy = g_strdup("Build it with clang, GCC, rustc or Go, and debug info");
	} else if (recipe_is_for_later_release(recipe, compiler)) {
		bool is_go = compiler.kind == COMPILER_GO;

		finding = diagnosis_add(diagnosis, "compiler",
					is_go ? FINDING_ERROR : FINDING_WARNING,
					"%s built it, and %s.", name,
					is_go ? "is too old to optimize by a profile"
					      : "is not known to apply our profiles");
		finding->remedy = g_strdup_printf("Build it with %s or later", oldest);
	} else if (compiler.kind == COMPILER_GCC && compiler.major > NEWEST_TESTED_GCC) {
		finding = diagnosis_add(diagnosis, "compiler", FINDING_WARNING,
					"%s built it, and may want a newer file than GCC %d's.",
					name, NEWEST_TESTED_GCC);
		finding->remedy = g_strdup("If it rejects the profile, update spgo-bpf");
	} else if (recipe->caveat) {
		diagnosis_add(diagnosis, "compiler", FINDING_OK, "%s built it. %s.", name,
			      recipe->caveat);
	} else {
		diagnosis_add(diagnosis, "compiler", FINDING_OK, "%s built it.", name);
	}
}

static void check_second_compiler(struct diagnosis *diagnosis, const struct subject *subject)
{
	struct compiler other = subject->traits->other;
	g_autofree char *name = compiler_describe(other);
	g_autofree char *binary = steps_path(subject->binary->path);
	g_autofree char *format =
		other.kind == COMPILER_GCC
			? g_strdup_printf("--gcc-version %u -o other.afdo", other.major)
			: g_strdup(other.kind == COMPILER_GO ? "--format pprof -o default.pgo"
							     : "--format llvm -o other.prof");

	if (other.kind)
		finding_fix_by_command(diagnosis_add(diagnosis, "second-compiler", FINDING_WARNING,
						     "%s built much of it too.", name),
				       "If you rebuild that part, give it a profile of its own",
				       "spgo-bpf export spgo-out --binary %s %s", binary, format);
}

static void explain_stripped(struct diagnosis *diagnosis, const struct subject *subject)
{
	const struct binary *binary = subject->binary;
	g_autofree char *word = steps_path(binary->path);
	struct finding *finding =
		diagnosis_add(diagnosis, "debug-file", FINDING_ERROR,
			      "It is stripped, and no debug file for it was found%s%s.",
			      binary->debug.rejected ? ": " : "", binary->debug.rejected ?: "");

	finding_fix_by_command(finding,
			       "Install its debug package or set DEBUGINFOD_URLS, or else name its "
			       "debug file or the unstripped build",
			       "spgo-bpf doctor %s --debug-file FILE", word);
}

/* Returns whether there is debug info to judge the flags by. */
static bool check_debug_info(struct diagnosis *diagnosis, const struct subject *subject)
{
	const struct traits *traits = subject->traits;
	const struct binary *binary = subject->binary;
	const char *flags = recipe_for(traits->compiler)->debug;

	if (!traits->has_dwarf && traits->compiler.kind == COMPILER_GO) {
		finding_fix_by_flags(
			diagnosis_add(diagnosis, "debug-info", FINDING_ERROR,
				      "It has no debug info, as after -ldflags=-w or -s."),
			"Build it again without those, and with", "-ldflags=-w=false");
	} else if (!traits->has_dwarf && traits->is_stripped) {
		explain_stripped(diagnosis, subject);
	} else if (traits->has_dwarf && traits->obstacle) {
		diagnosis_add(diagnosis, "debug-info", FINDING_ERROR, "%s", traits->obstacle);
	} else if (traits->missing_split_units) {
		g_autofree char *remedy = debug_info_split_remedy(binary);

		finding_fix_by_flags(diagnosis_add(diagnosis, "debug-info", FINDING_ERROR,
						   "%u of its .dwo files cannot be found. %s",
						   traits->missing_split_units, remedy),
				     "Or build it again with", "-gno-split-dwarf");
	} else if (!traits->has_own_units) {
		finding_fix_by_flags(
			diagnosis_add(
				diagnosis, "debug-info", FINDING_ERROR,
				"Its code has no debug info, so counts cannot be tied to lines."),
			ADD_FLAGS, flags);
	} else {
		diagnosis_add(diagnosis, "debug-info", FINDING_OK, "Its debug info is in %s.",
			      binary->debug.path ?: "the file itself");
		return true;
	}
	return false;
}

static void check_coverage(struct diagnosis *diagnosis, const struct traits *traits)
{
	const char *flags = recipe_for(traits->compiler)->debug;

	/* Parts of Rust's standard library have none, and outnumber a small program's functions. */
	if (traits->undescribed_functions > traits->functions / 2 && *flags &&
	    traits->compiler.kind != COMPILER_RUSTC) {
		g_autofree char *example = demangle(traits->undescribed_example);

		finding_fix_by_flags(
			diagnosis_add(diagnosis, "coverage", FINDING_WARNING,
				      "%u of its %u functions, such as %s, have no debug info, and "
				      "will get no counts.",
				      traits->undescribed_functions, traits->functions, example),
			"Unless they are from libraries that you do not rebuild, compile them with",
			flags);
	}
	if (traits->damaged_units)
		diagnosis_add(diagnosis, "coverage", FINDING_WARNING,
			      "The debug info of %u of its compilation units is damaged.",
			      traits->damaged_units)
			->remedy = g_strdup("Build it again");
}

static void check_flags(struct diagnosis *diagnosis, const struct traits *traits)
{
	const struct recipe *recipe = recipe_for(traits->compiler);
	bool is_go = traits->compiler.kind == COMPILER_GO;

	if (traits->unit_without_profiling_info && traits->has_probes &&
	    recipe->kind == COMPILER_CLANG)
		finding_fix_by_flags(
			diagnosis_add(diagnosis, "profiling-info", FINDING_WARNING,
				      "Most of it, such as %s, lacks debug info for profiling. Its "
				      "probes need none, but the report and ip samples do, and "
				      "llvm-profgen would drop its static functions.",
				      traits->unit_without_profiling_info),
			ADD_FLAGS, "-fdebug-info-for-profiling");
	else if (traits->unit_without_profiling_info)
		finding_fix_by_flags(
			diagnosis_add(diagnosis, "profiling-info", FINDING_ERROR,
				      "Most of it, such as %s, lacks debug info for profiling, so "
				      "the compiler would misplace or ignore counts.",
				      traits->unit_without_profiling_info),
			ADD_FLAGS,
			recipe->kind == COMPILER_CLANG ? "-fdebug-info-for-profiling"
						       : recipe->debug);
	else if (recipe->kind == COMPILER_CLANG || recipe->kind == COMPILER_RUSTC)
		diagnosis_add(diagnosis, "profiling-info", FINDING_OK,
			      "It has debug info for profiling.");

	if (traits->is_unoptimized)
		finding_fix_by_flags(
			diagnosis_add(diagnosis, "optimization", FINDING_WARNING,
				      "Most of it is not optimized, so its profile would not show "
				      "what an optimized build inlines."),
			is_go ? "Build it again without -gcflags=-N, or with" : ADD_FLAGS,
			is_go ? "-gcflags=all=" : recipe->optimize);
	else
		diagnosis_add(diagnosis, "optimization", FINDING_OK,
			      "Nothing suggests that it is unoptimized.");
}

static void check_probes(struct diagnosis *diagnosis, const struct traits *traits)
{
	if (traits->probe_damage)
		diagnosis_add(diagnosis, "probes", FINDING_ERROR, "%s", traits->probe_damage);
	else if (traits->unit_without_probes)
		finding_fix_by_flags(
			diagnosis_add(diagnosis, "probes", FINDING_WARNING,
				      "Part of it has pseudo-probes, but not all: %s has none. One "
				      "profile cannot count both probes and lines.",
				      traits->unit_without_probes),
			"Build all of it with", PROBE_FLAG);
	else if (traits->has_probes)
		diagnosis_add(diagnosis, "probes", FINDING_OK, "It has pseudo-probes.%s",
			      traits->has_unique_names
				      ? " The names of its static functions depend on how the path "
					"of each source file is spelled, so keep that the same."
				      : "");
}

/* One option gives a kernel all the flags that a program is checked for. */
static void check_kernel_option(struct diagnosis *diagnosis, const struct traits *traits)
{
	if (traits->is_flow_sensitive)
		diagnosis_add(diagnosis, "kernel-option", FINDING_OK,
			      "It was built with " KBUILD_OPTION ".");
	else
		finding_fix_by_command(
			diagnosis_add(diagnosis, "kernel-option", FINDING_WARNING,
				      "It was built without " KBUILD_OPTION
				      ", so its profile would fit a rebuild only roughly."),
			"Build Linux 6.13 or later with that option",
			"scripts/config -e AUTOFDO_CLANG && " KBUILD_COMMAND);
}

void check_binary(struct diagnosis *diagnosis, const struct subject *subject)
{
	const struct traits *traits = subject->traits;
	const struct binary *binary = subject->binary;
	g_autofree char *version =
		g_strdup_printf("%u.%u", traits->compiler.major, traits->compiler.minor);

	json_object_set_new(diagnosis->facts, "binary",
			    json_pack("{s:o, s:s, s:o, s:s, s:s?}", "path", json_text(binary->path),
				      "build_id", binary->build_id, "debug_file",
				      json_text(binary->debug.path), "compiler",
				      compiler_name(traits->compiler.kind), "compiler_version",
				      traits->compiler.major ? version : NULL));
	if (!binary->arch)
		diagnosis_add(diagnosis, "architecture", FINDING_ERROR,
			      "%s is for %s, whose code is not symbolized.", binary->path,
			      binary->machine)
			->remedy =
			g_strdup("Record a 64-bit build of the same source for x86-64 or AArch64");
	check_build_id(diagnosis, subject);
	if (binary->kernel_path) {
		check_debug_info(diagnosis, subject);
		check_kernel_option(diagnosis, traits);
		return;
	}
	check_compiler(diagnosis, subject);
	check_second_compiler(diagnosis, subject);
	if (check_debug_info(diagnosis, subject)) {
		check_coverage(diagnosis, traits);
		if (traits->compiler.kind)
			check_flags(diagnosis, traits);
	}
	check_probes(diagnosis, traits);
	if (traits->instrumentation)
		diagnosis_add(
			diagnosis, "instrumentation", FINDING_WARNING,
			"It is instrumented, which adds branches that the optimized build lacks.")
			->remedy = g_strdup_printf("Build it without %s", traits->instrumentation);
}
