/* The functions of the C and C++ libraries that do not return once for each call. */
#pragma once

#include "binary/binary.h"

enum returning {
	RETURNS_ONCE,
	RETURNS_NEVER, /* such as exit(), longjmp() and __cxa_throw() */
	RETURNS_AGAIN, /* setjmp() */
};

/*
 * To enum returning, from ELF virtual addresses: those of such functions in the binary, and those
 * of the slots through which it reaches them in others. A damaged file gives fewer.
 */
GHashTable *runtime_find_functions(const struct binary *binary);
