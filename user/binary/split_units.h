/*
 * Where libdw finds split DWARF. It goes by the real name of the file behind its descriptor:
 * NAME.dwp is the package of all units, and single .dwo files may lie in the same directory.
 */
#pragma once

#include "binary/binary.h"

#define PACKAGE_SUFFIX ".dwp"

/*
 * The descriptor that libdw should go by. It is that of the file with the DWARF, unless only the
 * stripped binary has a package beside it.
 */
int split_units_anchor(const struct binary *binary);

/* Where libdw will look for the package, or NULL if nowhere. The caller frees it. */
char *split_units_package(const struct binary *binary);

/* A descriptor for the package, if there is one beside the binary's very file. Otherwise -1. */
int split_units_open_package(const struct binary *binary);
