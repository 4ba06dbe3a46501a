/* The constants of LLVM's binary sample profiles, from llvm/ProfileData/SampleProf.h. */
#pragma once

#include <stdint.h>

/* "SPROF42", and a last byte that tells the layouts apart. */
#define LLVM_MAGIC(layout) (UINT64_C(0x5350524f46343200) | (layout))
#define LLVM_VERSION 103

/* In the text format, this gives the checksum of a function that has pseudo-probes. */
#define CHECKSUM_KEY "!CFGChecksum:"

enum llvm_layout {
	LAYOUT_COMPACT = 2,
	LAYOUT_EXTENSIBLE = 4,
	LAYOUT_PLAIN = 0xff,
};

enum section_type {
	SECTION_SUMMARY = 1,
	SECTION_NAMES = 2,
	SECTION_SYMBOL_LIST = 3,
	SECTION_FUNCTION_OFFSETS = 4,
	SECTION_FUNCTION_METADATA = 5,
	SECTION_FUNCTIONS = 32,
};

/* The upper half of a section's flags depends on its type. */
#define SECTION_IS_COMPRESSED UINT64_C(1)
#define SUMMARY_HAS_CONTEXTS (UINT64_C(1) << 33)
#define SUMMARY_IS_FLOW_SENSITIVE (UINT64_C(1) << 34)
#define NAMES_ARE_HASHED (UINT64_C(1) << 32)
#define NAMES_HAVE_FIXED_LENGTH (UINT64_C(1) << 33)
#define NAMES_HAVE_UNIQUE_SUFFIXES (UINT64_C(1) << 34)
#define METADATA_HAS_PROBES (UINT64_C(1) << 32)
#define METADATA_HAS_ATTRIBUTES (UINT64_C(1) << 33)
