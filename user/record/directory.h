/* Creating a directory for another user, with no more privilege than it takes. */
#pragma once

#include "broker/privilege.h"

/*
 * Creates what is missing of `path`, for `owner`. If that fails, or the owner could not use the
 * result, nothing is left behind. Logs why it fails.
 */
int directory_create(const char *path, const struct user *owner);
