/* The part of traits_examine() that reads DWARF. */
#pragma once

#include "base/error.h"
#include "binary/symbols.h"
#include "doctor/traits.h"

bool traits_examine_units(struct traits *traits, const struct binary *binary,
			  const struct symbols *symbols, unsigned int threads, GError **error);
