/* The paths of source files, by the numbers that a unit gives them. */
#pragma once

#include <elfutils/libdw.h>

struct dwarf_paths *dwarf_paths_create(void);
void dwarf_paths_destroy(struct dwarf_paths *paths);

/*
 * Both give NULL if there is no such file, and else one pointer for each path, which lives as long
 * as `paths`. A relative path starts at the directory in which `unit` was compiled.
 */
const char *dwarf_paths_of_row(struct dwarf_paths *paths, Dwarf_Die *unit, Dwarf_Word number);
const char *dwarf_paths_of_attribute(struct dwarf_paths *paths, Dwarf_Die *unit,
				     Dwarf_Attribute *attribute);

/* The file's MD5 sum, or NULL. */
const uint8_t *dwarf_paths_sum_of_row(struct dwarf_paths *paths, Dwarf_Die *unit,
				      Dwarf_Word number);
