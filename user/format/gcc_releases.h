/* Which release of GCC reads which version of its file. Releases go by their major version. */
#pragma once

#include "base/option.h"

/* Those that are known to apply our files. */
#define OLDEST_TESTED_GCC 11
#define NEWEST_TESTED_GCC 16

#define NEWEST_GCOV_VERSION 3

/* From 1 up to that. */
unsigned int gcc_file_version(unsigned int gcc_version);

/* Of the tested releases that read this version of the file, the one nearest to `gcc_version`. */
unsigned int gcc_nearest_reader(unsigned int file_version, unsigned int gcc_version);

/* Sets an unsigned int. Takes "12", and also "12.2.0" as gcc -dumpfullversion prints it. */
option_setter parse_gcc_version;
