/* The compilers that take our profiles, and the flags that we recommend for each. */
#pragma once

#include "dwarf/compiler.h"

#define FLOW_SENSITIVE_FLAGS "-mllvm -enable-fs-discriminator"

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
	const char *extension; /* of the profile */
	const char *caveat;    /* a sentence without its full stop, if the gain is small; or NULL */
};

/* The nearest one, if the release is too old. An unknown compiler gets clang's. */
const struct recipe *recipe_for(struct compiler compiler);

/* What the optimized build gets beside the profile. The result is never freed. */
const char *recipe_tuning(const struct recipe *recipe, bool is_flow_sensitive);

/* The flags that apply a profile, whose path follows them. The result is never freed. */
const char *recipe_use_flags(const struct recipe *recipe, bool is_flow_sensitive);

bool recipe_is_for_later_release(const struct recipe *recipe, struct compiler compiler);
