/* The compilers that take our profiles, and the flags that we recommend for each. */
#pragma once

#include "dwarf/compiler.h"
#include "profile/profile.h"

#define FLOW_SENSITIVE_FLAGS "-mllvm -enable-fs-discriminator"

/* The kernel's build adds the compiler's flags by itself. A profile's absolute path follows. */
#define KBUILD_COMMAND "make LLVM=1"
#define KBUILD_USE "CLANG_AUTOFDO_PROFILE="
#define KBUILD_OPTION "CONFIG_AUTOFDO_CLANG=y"

struct recipe {
	enum compiler_kind kind;
	unsigned int major, minor; /* the first release that it is for */
	bool use_needs_debug;	   /* without `debug`, it ignores the profile and says nothing */
	const char *driver;
	const char *cxx_driver;
	const char *environment; /* that the driver needs; or NULL */
	const char *optimize;
	const char *debug;     /* for both builds; the first word sets the level */
	const char *build_id;  /* for the link */
	const char *use;       /* the profile's path follows */
	const char *tuning;    /* more for the optimized build */
	const char *lto;       /* or NULL */
	const char *extension; /* of the profile */
	const char *caveat;    /* a sentence without its full stop, if the gain is small; or NULL */
	const char *probes;    /* for both builds, if pseudo-probes are to be counted; or NULL */
	const char
		*salvage; /* matches changed functions with their counts, by their calls; or NULL */
};

/* What the optimized build must have in common with the recorded one. */
struct profile_kind {
	bool is_flow_sensitive;
	bool has_probes;
	bool has_unique_names; /* only matters with probes, which give such names by default */
};

/* `profile` may be NULL. */
struct profile_kind profile_kind_of(const struct profile *profile);

/* The nearest one, if the release is too old. An unknown compiler gets clang's. */
const struct recipe *recipe_for(struct compiler compiler);

/* What the optimized build gets beside the profile, unquoted. None of these results is freed. */
const char *recipe_tuning(const struct recipe *recipe, struct profile_kind kind);

/* For a shell: the part of that which gives a build its pseudo-probes; or "". */
const char *recipe_probe_flags(const struct recipe *recipe, struct profile_kind kind);

/* For a shell: the flags that apply a profile, whose path follows them. */
const char *recipe_use_flags(const struct recipe *recipe, struct profile_kind kind);

bool recipe_is_for_later_release(const struct recipe *recipe, struct compiler compiler);
