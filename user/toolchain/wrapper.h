/* Runs a build so that each compile and link in it gets its flags. */
#pragma once

#include "base/option.h"
#include "toolchain/ledger.h"

struct wrapping {
	char *const *command;
	struct supply *supply; /* NULL to build for recording */
	bool output_to_stderr;
	const struct listener *listener;
	bool adds_lto; /* to the commands of GCC and clang */
};

/* For a bool. */
extern const struct option_row lto_option[];

/* Fills in `ledger`, also if it fails. A build that fails by itself shows only in the ledger. */
bool wrapper_run(const struct wrapping *wrapping, struct ledger *ledger, GError **error);
