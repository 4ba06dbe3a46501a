/* The constants of GCC's AutoFDO file, from gcc/auto-profile.cc and gcc/gcov-io.h. */
#pragma once

#define GCC_MAGIC 0x67636461
#define TAG_SUMMARY 0xa8000000
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
#define HISTOGRAM_INDIRECT_CALL 7
#define UNKNOWN_FILE 0xffffffff
/* Before release 16, GCC has this in front of a name that an asm label gave. */
#define LABEL_MARK "*"

enum file_version {
	VERSION_PADDED_STRINGS = 1, /* up to GCC 11 */
	VERSION_PLAIN_STRINGS = 2,  /* GCC 12 to 15 */
	VERSION_WITH_SUMMARY = 3,   /* from GCC 16 */
	/* "407*", which create_gcov writes unless told otherwise. It is laid out as version 1. */
	VERSION_GOOGLE = 0x3430372a,
};
