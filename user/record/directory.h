/* Entering an output directory for another user, with no more privilege than it takes. */
#pragma once

#include "record/broker/privilege.h"

/*
 * Creates what is missing of `path`, for `owner`. If the owner could not use the result, nothing is
 * left behind. The path may be closed to us later, so the directory becomes the current one. If
 * `owner` is root but the directory is not root's, `owner` becomes whose it is.
 */
bool directory_enter(const char *path, struct user *owner, bool owner_was_named, GError **error);
