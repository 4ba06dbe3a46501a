#include "export/recipe.h"

#include "base/shell.h"
#include "binary/probes.h"

#define LINK_WITH_BUILD_ID "-Wl,--build-id"

/* LLVM takes lines without samples for cold, so it would shrink them and inline less there. */
#define SPARE_COLD_CODE(llvm) " " llvm "-pgso=false " llvm "-inline-cold-callsite-threshold=225"

/* clang orders the probes of functions that share a section by chance, anew in each run. */
#define CLANG_PROBES PROBE_FLAG " -ffunction-sections"

#define CLANG                                                                                     \
	.driver = "clang", .cxx_driver = "clang++", .optimize = "-O2",                            \
	.debug = "-gline-tables-only -fdebug-info-for-profiling", .build_id = LINK_WITH_BUILD_ID, \
	.use = "-fprofile-sample-use=", .extension = "prof", .probes = CLANG_PROBES,              \
	.lto = "-flto=thin"
#define GCC                                                                            \
	.driver = "gcc", .cxx_driver = "g++", .optimize = "-O2", .debug = "-g",        \
	.build_id = LINK_WITH_BUILD_ID, .use = "-fauto-profile=", .extension = "afdo", \
	.lto = "-flto=auto"

/*
 * rustc has no option for probes, and would run an added pass last. So this replaces its pipeline,
 * which also rules out ThinLTO among units. Inlining before LLVM and discriminators spoil probes.
 */
#define RUSTC_PROBES                                                 \
	"-Ccodegen-units=1 -Zinline-mir=no -Cno-prepopulate-passes " \
	"-Cpasses=pseudo-probe,default<O3>,pseudo-probe-update -Cllvm-args=-no-discriminators"

#define GAINS_LITTLE                                                                              \
	"GCC before 16 gains little from this file, and nothing on some programs. It gains much " \
	"more if `spgo-bpf build --profile` is given the counts"

/*
 * In rising order of release within each compiler. A row holds until the next. docs/results.md has
 * the measurements behind `tuning` and `caveat`.
 */
static const struct recipe recipes[] = {
	{ COMPILER_CLANG, 14, 0, CLANG,
	  .tuning = "-mllvm -sample-profile-use-profi" SPARE_COLD_CODE("-mllvm ") },
	{ COMPILER_CLANG, 16, 0, CLANG,
	  .tuning = "-fsample-profile-use-profi" SPARE_COLD_CODE("-mllvm ") },
	{ COMPILER_CLANG, 17, 0, CLANG,
	  .tuning = "-fsample-profile-use-profi" SPARE_COLD_CODE("-mllvm "),
	  .salvage = "-mllvm -salvage-stale-profile" },
	/* With a profile of older source, their vectorizer can divide by a count of 0. */
	{ COMPILER_GCC, 11, 0, GCC, .tuning = "-fno-tree-loop-if-convert", .caveat = GAINS_LITTLE },
	{ COMPILER_GCC, 13, 0, GCC, .tuning = "", .caveat = GAINS_LITTLE },
	{ COMPILER_GCC, 16, 0, GCC, .tuning = "-fprofile-partial-training" },
	{ COMPILER_RUSTC, 1, 60, .driver = "rustc", .environment = "RUSTC_BOOTSTRAP=1",
	  .optimize = "-Copt-level=3", .debug = "-Cdebuginfo=1 -Zdebug-info-for-profiling",
	  .build_id = "-Clink-arg=" LINK_WITH_BUILD_ID, .use = "-Zprofile-sample-use=",
	  .tuning = "-Cllvm-args=-sample-profile-use-profi" SPARE_COLD_CODE("-Cllvm-args="),
	  .use_needs_debug = true, .probes = RUSTC_PROBES, .extension = "prof" },
	{ COMPILER_GO, 1, 21, .driver = "go build", .optimize = "", .debug = "",
	  .build_id = "-ldflags=-B=gobuildid", .use = "-pgo=", .tuning = "", .extension = "pgo" },
};

bool recipe_is_for_later_release(const struct recipe *recipe, struct compiler compiler)
{
	if (compiler.major != recipe->major)
		return compiler.major && compiler.major < recipe->major;
	return compiler.minor < recipe->minor;
}

struct profile_kind profile_kind_of(const struct profile *profile)
{
	if (!profile)
		return (struct profile_kind){ 0 };
	return (struct profile_kind){ profile->flow_sensitive, profile->has_probes,
				      profile->has_unique_names };
}

/* Either may be empty. */
static const char *join(const char *first, const char *second)
{
	g_autofree char *flags = g_strjoin(" ", first, second, NULL);

	return g_intern_string(g_strstrip(flags));
}

static const char *quote(const char *flags)
{
	g_auto(GStrv) words = g_strsplit(flags, " ", 0);
	const char *quoted = "";

	for (char **word = words; *word; word++) {
		g_autofree char *next = shell_word(*word);

		quoted = join(quoted, next);
	}
	return quoted;
}

static const char *probe_words(const struct recipe *recipe, struct profile_kind kind)
{
	bool keeps_names = recipe->kind == COMPILER_CLANG && !kind.has_unique_names;

	if (!kind.has_probes || !recipe->probes)
		return "";
	return join(recipe->probes, keeps_names ? "-fno-unique-internal-linkage-names" : "");
}

const char *recipe_probe_flags(const struct recipe *recipe, struct profile_kind kind)
{
	return quote(probe_words(recipe, kind));
}

const char *recipe_tuning(const struct recipe *recipe, struct profile_kind kind)
{
	bool is_flow_sensitive = kind.is_flow_sensitive && recipe->kind == COMPILER_CLANG;

	return join(probe_words(recipe, kind),
		    join(is_flow_sensitive ? FLOW_SENSITIVE_FLAGS : "", recipe->tuning));
}

const char *recipe_use_flags(const struct recipe *recipe, struct profile_kind kind)
{
	return join(recipe->use_needs_debug ? recipe->debug : "",
		    join(quote(recipe_tuning(recipe, kind)), recipe->use));
}

const struct recipe *recipe_for(struct compiler compiler)
{
	const struct recipe *best = NULL;

	for (const struct recipe *recipe = recipes; recipe < recipes + G_N_ELEMENTS(recipes);
	     recipe++) {
		if (recipe->kind == compiler.kind &&
		    (!best || !recipe_is_for_later_release(recipe, compiler)))
			best = recipe;
	}
	return best ?: recipes;
}
