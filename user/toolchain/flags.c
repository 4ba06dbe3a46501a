#include "toolchain/flags.h"

#include <string.h>

#include "export/recipe.h"

#define FIRST_GCC_WITH_DANGLING_WARNINGS 12
#define FIRST_GCC_WITH_SOUND_CXX_LTO 13

/* A profile changes what is inlined and unrolled, and so what these warnings get to see. */
#define GCC_OPTIMIZER_WARNINGS                                                                \
	"aggressive-loop-optimizations alloc-size-larger-than= array-bounds "                 \
	"disabled-optimization "                                                              \
	"format-overflow format-truncation frame-larger-than= free-nonheap-object inline "    \
	"maybe-uninitialized missing-profile nonnull null-dereference restrict stack-usage= " \
	"strict-overflow stringop-overflow stringop-overread stringop-truncation uninitialized"
#define GCC_DANGLING_WARNINGS "dangling-pointer use-after-free"
#define CLANG_OPTIMIZER_WARNINGS "backend-plugin frame-larger-than pass-failed"

static void add_words(GPtrArray *flags, const char *prefix, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 0);

	for (char **word = words; *word; word++)
		g_ptr_array_add(flags, g_strconcat(prefix, *word, NULL));
}

/* The first word of a recipe's `debug` sets the level, and would lower that of clang or rustc. */
static void add_debug_flags(GPtrArray *flags, const struct invocation *invocation)
{
	const struct recipe *recipe = recipe_for(invocation->compiler);
	bool keeps_level = invocation->has_debug_info && compiler_is_llvm(invocation->compiler);

	add_words(flags, "", keeps_level ? strchr(recipe->debug, ' ') + 1 : recipe->debug);
}

/*
 * Unique names, which come with probes, break code that names a static function's symbol, and lose
 * its counts when the tree moves. rustc's probes take the place of its own passes.
 */
static void add_probe_flags(GPtrArray *flags, const struct invocation *invocation)
{
	if (invocation->compiler.kind == COMPILER_CLANG && !invocation->sets_probes &&
	    !invocation->bars_probes)
		add_words(flags, "",
			  recipe_probe_flags(
				  recipe_for(invocation->compiler),
				  (struct profile_kind){ .has_probes = true,
							 .has_unique_names =
								 invocation->has_unique_names }));
}

static void add_use_flags(GPtrArray *flags, const struct invocation *invocation,
			  const struct served_profile *profile)
{
	const struct recipe *recipe = recipe_for(invocation->compiler);
	struct profile_kind kind = profile_kind_of(profile->file ? profile->file->profile : NULL);

	kind.has_probes &= !invocation->sets_probes;

	g_autofree char *tuning =
		g_strjoin(" ", recipe_tuning(recipe, kind), recipe->salvage, NULL);
	g_auto(GStrv) words = g_strsplit(tuning, " ", 0);

	/* Otherwise toolchain/synthesis.h gives them to the units that need them. */
	for (char **word = words; *word && invocation->compiles && !profile->gcda; word++)
		g_ptr_array_add(flags, g_strdup(*word));
	/* With LTO, the linker runs LLVM's optimizer, and clang does not pass these on to it. */
	for (char **word = words; *word && invocation->links && invocation->has_lto; word++) {
		if (!strcmp(*word, "-mllvm"))
			g_ptr_array_add(flags, g_strconcat("-Wl,-plugin-opt=", *++word, NULL));
	}
	/* GCC's driver would pass it on to the link, which has the counts already. */
	if (!(profile->gcda && invocation->links && invocation->has_lto))
		g_ptr_array_add(flags, g_strconcat(recipe->use, profile->path, NULL));
}

static void spare_optimizer_warnings(GPtrArray *flags, struct compiler compiler)
{
	if (compiler.kind == COMPILER_CLANG)
		add_words(flags, "-Wno-error=", CLANG_OPTIMIZER_WARNINGS);
	if (compiler.kind == COMPILER_GCC)
		add_words(flags, "-Wno-error=", GCC_OPTIMIZER_WARNINGS);
	if (compiler_gcc_version(compiler) >= FIRST_GCC_WITH_DANGLING_WARNINGS)
		add_words(flags, "-Wno-error=", GCC_DANGLING_WARNINGS);
}

void flags_add(GPtrArray *flags, const struct invocation *invocation,
	       const struct served_profile *profile)
{
	enum compiler_kind kind = invocation->compiler.kind;
	/* GCC has read the profile before it writes an object for LTO, but clang reads it again. */
	bool optimizes = invocation->compiles || (invocation->has_lto && kind == COMPILER_CLANG);

	/* GCC's link makes the debug info of the code that LTO generates. */
	if (invocation->compiles || (invocation->has_lto && kind == COMPILER_GCC))
		add_debug_flags(flags, invocation);
	/* Cargo strips debug info by default. */
	if (kind == COMPILER_RUSTC && invocation->links && !(profile && invocation->strips_symbols))
		g_ptr_array_add(flags, g_strdup("-Cstrip=none"));
	if (!profile && invocation->compiles)
		add_probe_flags(flags, invocation);
	if (profile && optimizes)
		add_use_flags(flags, invocation, profile);
	if (profile && invocation->makes_errors && (invocation->compiles || invocation->has_lto))
		spare_optimizer_warnings(flags, invocation->compiler);
}

const char *flags_build_id(const struct invocation *invocation)
{
	if (!invocation->links || invocation->has_own_layout ||
	    invocation->compiler.kind == COMPILER_GO)
		return NULL;
	return recipe_for(invocation->compiler)->build_id;
}

const char *flags_lto(const struct invocation *invocation)
{
	if (invocation->writes_assembly || !(invocation->links || invocation->is_optimized))
		return NULL;
	return recipe_for(invocation->compiler)->lto;
}

const char *flags_objection(const struct invocation *invocation,
			    const struct served_profile *profile)
{
	if (invocation->bars_probes && invocation->compiles && profile->file &&
	    profile->file->profile->has_probes)
		return "the profile counts pseudo-probes, which some units rule out by their "
		       "flags, so those do without it. For a profile of lines, record a build in "
		       "which all units have -fno-pseudo-probe-for-profiling.";
	if (invocation->has_own_pgo)
		return "a compile that asks for instrumented PGO or for coverage cannot take the "
		       "profile too. Take those flags out.";
	if (invocation->compiler.kind == COMPILER_GCC && invocation->is_cxx && !profile->gcda &&
	    invocation->has_lto && invocation->compiler.major < FIRST_GCC_WITH_SOUND_CXX_LTO)
		return "this GCC can crash on C++ when it has both -flto and an AutoFDO profile, "
		       "so such units do without. Leave out -flto, or use a later GCC.";
	return NULL;
}
