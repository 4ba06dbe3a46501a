/* Copies of hot binaries in the output directory, which outlive upgrades and containers. */
#pragma once

#include "binary/binary.h"

/* In the output directory. It also serves as a directory to search for debug files. */
#define BINARY_COPIES "binaries"

/* The copy's path below the output directory. The caller frees it. */
char *binary_copy_path(const char *build_id, const char *binary_path);

/*
 * Copies the binary and its debug files, except one that has a copy or would pass the cap on all of
 * them. Warns if it fails.
 */
void binary_copy_keep(const struct binary *binary);
