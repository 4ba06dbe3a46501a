/*
 * Writing and tidying in directories that other processes use too. A writer holds the directory
 * while its temporary exists. The kernel lets go for one that is killed.
 */
#pragma once

#include <stdbool.h>

/* Every unfinished file or link has such a name, which no user gives to a file of their own. */
#define TEMPORARY_PREFIX ".spgo-unfinished-"
#define TEMPORARY_TEMPLATE TEMPORARY_PREFIX "XXXXXX"

/* Creates the directory if need be, and holds it until the result is closed. Or -errno. */
int temporary_hold_directory(const char *directory);

/* Removes the temporaries in the directory. False if a writer is in the way. */
bool temporary_remove_stale(const char *directory);

/* Removes the directory, if it is empty and no writer is about to use it. */
void temporary_remove_directory(const char *directory);

/* Removes a directory that is ours alone, with all that is in it. */
void temporary_remove_tree(const char *directory);

/*
 * Creates and holds a directory that is this user's alone, in a place such as /tmp. Gives -EPERM if
 * another user has taken the name. The last of its holders to release it removes it.
 */
int temporary_hold_private(const char *directory);
void temporary_release_private(const char *directory, int *hold);
