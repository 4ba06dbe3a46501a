/* The MD5 sums that DWARF 5 gives of source files. clang writes them, and GCC does not. */
#pragma once

#include "binary/binary.h"

/*
 * From a path, spelled as in struct frame_files, to a GPtrArray of its sums in hex. It has several
 * if the file changed between the compilations of two units. Only files whose base names are in the
 * set `wanted` are listed. The caller frees the table.
 */
GHashTable *dwarf_checksums_read(const struct binary *binary, GHashTable *wanted);
