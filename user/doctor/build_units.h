/* The part of build_examine() that reads DWARF. */
#pragma once

#include "binary/symbols.h"
#include "doctor/build.h"

/* Logs why it fails. */
int build_examine_units(struct build *build, const struct binary *binary,
			const struct symbols *symbols, unsigned int threads);
