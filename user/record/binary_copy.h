/* Copies of hot binaries in the output directory, which outlive upgrades and containers. */
#pragma once

#include "binary/binary.h"

/* In the output directory. It also serves as a directory to search for debug files. */
#define BINARY_COPIES "binaries"

/* The copy's path below the output directory. The caller frees it. */
char *binary_copy_path(const char *build_id, const char *binary_path);

/* Whether only the cap on all copies keeps this one from being made. */
bool binary_copy_exceeds_cap(const struct binary *binary);

/*
 * Copies the binary and its debug files, but none whose copy exists, would pass the cap, or would
 * show our user a file that is closed to them. Warns if it fails.
 */
void binary_copy_keep(const struct binary *binary);
