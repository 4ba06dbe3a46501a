/* Reading a file whose path comes from a binary or a copied directory, and so may name anything. */
#pragma once

#include <glib.h>

/* NULL, with errno, if it cannot be read, is no regular file (EINVAL) or is too large (EFBIG). */
GString *untrusted_file_read(const char *path, size_t max_bytes);
