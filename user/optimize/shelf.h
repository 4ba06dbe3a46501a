/* Copies of the plain build's programs and libraries, to time them and to fall back on. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

enum which_build {
	BUILD_PLAIN,
	BUILD_OPTIMIZED,
};

/* The copies lie in this output directory, until the shelf is destroyed. */
struct shelf *shelf_create(const char *directory);
void shelf_destroy(struct shelf *shelf);
DEFINE_AUTO_PTR(shelf)

/* With the links to it that lie beside it, and the hard links in the directory above, as Cargo has.
 */
bool shelf_add(struct shelf *shelf, const char *path, GError **error);

/*
 * After the rebuild, puts that build's files in the places of all that it has replaced. That takes
 * only a few renames, so one command line can run either build in turns.
 */
bool shelf_show(struct shelf *shelf, enum which_build build, GError **error);

/* Fails unless some process has opened a plain file since the first was shown. */
bool shelf_check_used(struct shelf *shelf, GError **error);

/* Puts the plain files back for good. */
bool shelf_restore(struct shelf *shelf, GError **error);
