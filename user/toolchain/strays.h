/* Objects that a build linked without compiling them under our eyes. */
#pragma once

#include "toolchain/ledger.h"

struct strays {
	unsigned int stale;	/* left from an earlier build */
	GPtrArray *stale_files; /* the objects and archives that hold those, in order */
	char *escaped;		/* one that was compiled during this build, or NULL */
};

void strays_find(const struct ledger *ledger, struct strays *strays);
void strays_deinit(struct strays *strays);
