/* Holding thousands of binaries without their descriptors, and opening each while it is needed. */
#pragma once

#include "binary/binary.h"

/* Closes the binary and its debug files, which must have been opened by their paths. May be NULL.
 */
void binary_release_files(struct binary *binary);

/* Ending it releases the files again. */
struct loan;
void loan_destroy(struct loan *loan);
DEFINE_AUTO_PTR(loan)

/*
 * Opens the released files for the life of `*loan`, and fails unless they are the very same. Leaves
 * `*loan` NULL if `binary` is NULL, or its files are open anyway.
 */
bool binary_borrow_files(struct binary *binary, struct loan **loan, GError **error);
