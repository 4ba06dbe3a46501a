/* Executable segments: the bridge between file offsets and ELF virtual addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

struct segment {
	uint64_t file_offset;
	uint64_t elf_vaddr;
	uint64_t size;
};

/* False if no segment in `segments`, a GArray of struct segment, holds the offset. */
static inline bool segments_find_vaddr(const GArray *segments, uint64_t file_offset,
				       uint64_t *elf_vaddr)
{
	array_for_each(const struct segment, segment, segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*elf_vaddr = segment->elf_vaddr + (file_offset - segment->file_offset);
			return true;
		}
	}
	return false;
}

static inline bool segments_find_offset(const GArray *segments, uint64_t elf_vaddr,
					uint64_t *file_offset)
{
	array_for_each(const struct segment, segment, segments) {
		if (elf_vaddr - segment->elf_vaddr < segment->size) {
			*file_offset = segment->file_offset + (elf_vaddr - segment->elf_vaddr);
			return true;
		}
	}
	return false;
}
