/*
 * The kernel and its modules as binaries. They are counted on machines that lack their files, so
 * their "file offsets" count from where their code starts in memory, and they go by made-up paths.
 */
#pragma once

#include <libelf.h>

#include "binary/binary.h"

#define KERNEL_DIRECTORY "[kernel]/"
#define KERNEL_IMAGE_NAME "vmlinux"
#define KERNEL_IMAGE_PATH KERNEL_DIRECTORY KERNEL_IMAGE_NAME

/*
 * The image's offsets count from _text. Some kernels show only the address of _stext, and just
 * their file knows how far apart the two are. Offsets from _stext therefore start here.
 */
#define KERNEL_STEXT_OFFSET (UINT64_C(1) << 32)

/* x86-64 and AArch64 keep all of the kernel's code above this address. */
#define KERNEL_FIRST_ADDRESS (UINT64_C(0xffff) << 48)

static inline bool kernel_has_address(uint64_t address)
{
	return address >= KERNEL_FIRST_ADDRESS;
}

static inline bool kernel_owns_path(const char *path)
{
	return g_str_has_prefix(path, KERNEL_DIRECTORY);
}

/* From a module's name, or any path of its file, even a compressed one. The caller frees it. */
char *kernel_module_path(const char *name_or_file);

/* If the segments of `binary` are a kernel's, puts them in the terms above. 0 or -ENOEXEC. */
int kernel_image_adopt(struct binary *binary, Elf *elf);
