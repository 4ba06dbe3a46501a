/*
 * Writing and tidying in directories that other processes use too. A writer holds the directory
 * while its temporary exists. The kernel lets go for one that is killed. Nothing here logs.
 */
#pragma once

#include <stdbool.h>

/* Matches what g_file_set_contents() appends to the name of its temporary. */
#define TEMPORARY_SUFFIX "\\.[0-9A-Z]{6}"

/* Creates the directory if need be, and holds it until the result is closed. Or -errno. */
int temporary_hold_directory(const char *directory);

/* Removes the files whose names match the regular expression. False if a writer is in the way. */
bool temporary_remove_stale(const char *directory, const char *pattern);

/* Removes the directory, if it is empty and no writer is about to use it. */
void temporary_remove_directory(const char *directory);
