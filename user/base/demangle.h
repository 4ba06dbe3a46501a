/* Names of functions as their source spells them. */
#pragma once

/*
 * A C++ or Rust name demangled, with its parameters, and cut short with "..." if it is huge; any
 * other name as it is. The result can hold any bytes: see text_printable(). The caller frees it.
 */
char *demangle(const char *name);
