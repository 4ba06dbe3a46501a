/* A file's path in the form in which BPF reads it from the kernel's directory entries. */
#pragma once

#include <linux/types.h>

#define KERNEL_PATH_BYTES 4096
#define KERNEL_NAME_BYTES 256

/* The names from the file's own up to the root, each ended by a 0: "ls\0bin\0usr\0". */
struct kernel_path {
	__u64 size; /* below KERNEL_PATH_BYTES. A longer path lacks its first directories. */
	char names[KERNEL_PATH_BYTES + KERNEL_NAME_BYTES];
};
