/*
 * The source files that the header of a line program lists. libdw drops their sums, and gives none
 * at all if a discriminator has over 24 bits, as flow-sensitive ones can.
 */
#pragma once

#include <libelf.h>

#include "base/cleanup.h"
#include "base/reader.h"

#define MD5_BYTES 16

struct line_sections {
	struct reader programs;
	struct reader line_strings;
	struct reader strings;
};

/* A directory or a file. It points into the sections. */
struct listed_file {
	const char *path; /* NULL for the first of each, before DWARF 5 */
	uint64_t directory;
	const uint8_t *md5; /* or NULL */
};

/* Both hold struct listed_file, by number. They end where the header is damaged. */
struct file_list {
	GArray *directories;
	GArray *files;
};

/* libdw has opened `elf`, and so has expanded them. */
struct line_sections line_sections_of(Elf *elf);

/* That of the next of `sections->programs`, which it steps over. */
struct file_list *file_list_read(struct line_sections *sections);
void file_list_destroy(struct file_list *list);
DEFINE_AUTO_PTR(file_list)
