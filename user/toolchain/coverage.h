/* How much of a profile is for the code that a build compiled with it. */
#pragma once

#include "toolchain/ledger.h"

/* Shares are of the profile's counts, from 0 to 1, and NAN if they cannot be known. */
struct coverage {
	double functions;  /* in functions of the units that got the profile */
	double lines;	   /* on lines that are still in place, in the binaries that it describes */
	bool is_only_main; /* no other function with counts is covered */
	bool has_namesake; /* the build linked a binary of a name that was recorded */
	bool has_probes;   /* `lines` is then in functions whose checksum is the same */
	double renamed;	   /* in static functions whose unique names those binaries lack */
};

struct coverage coverage_measure(const struct ledger *ledger, const struct served_profile *profile);

/* Go's profile has no counts by function. This is the share of its own packages' functions. */
double coverage_of_go(const struct ledger *ledger);
