/* Who may use a file, by its mode, its owners and its access control list. */
#pragma once

#include <stdbool.h>

/*
 * Whether every user who can enter the directory `start` can also reach the file and read it. Both
 * paths are absolute and free of links. In doubt they cannot.
 */
bool permissions_let_all_read(const char *path, const char *start);

/*
 * Gives the file `fd`, which is ours, the permissions and owners of `model`. Where we may not give
 * it that group, it gets only what both that group and everyone else had. Returns 0 or -errno.
 */
int permissions_copy(const char *model, int fd);

/* Whether `path` is `directory` or lies below it. Both are absolute and free of links. */
bool path_is_within(const char *path, const char *directory);
