/* An ELF executable, shared library or kernel module: its identity and where its code lies. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/segment.h"

#define BUILD_ID_MAX_BYTES 64

/* A file that holds debug info for a binary. */
struct debug_file {
	int fd; /* -1 if there is none */
	char *path;
	char *rejected; /* the first other file that was tried, and why it is not the one */
};

struct binary {
	int fd;
	char *path;
	/* Lower-case hex. A file without one gets the first 160 bits of the SHA-256 of its code. */
	char *build_id;
	bool build_id_is_hash;
	const struct arch *arch; /* NULL if we cannot read its code */
	char *machine;		 /* for messages, such as "32-bit ARM" */
	bool is_program;	 /* as opposed to a shared library */
	GArray *segments;	 /* struct segment: the executable ones */

	/* See binary/kernel.h. */
	char *kernel_path;    /* by which it is counted; NULL unless it is a kernel or a module */
	uint64_t offset_bias; /* from the offsets of the first segment to those in the file */
	GBytes *linked_code;  /* of a module, which is read in place of the file */

	/* See binary/debug_search.h. */
	struct debug_file debug;      /* the DWARF and symbols that were stripped off */
	struct debug_file supplement; /* what dwz moved out of the DWARF, to share it */

	char *released_as; /* what its files were when they were closed; see binary/loan.h */
};

/* One that has no file yet, and of which nothing else is known. */
struct binary *binary_create(const char *path);

bool binary_open(const char *path, struct binary **binary, GError **error);

/* Keeps a duplicate of `fd`; `path` only names it. Gives -ENOEXEC unless it is such a binary. */
int binary_open_fd(int fd, const char *path, struct binary **binary);

/* Refuses a file of mere debug info. */
bool binary_check_code(const struct binary *binary, GError **error);

/* Refuses a binary whose code we cannot read. */
bool binary_check_arch(const struct binary *binary, GError **error);

/* NULL for all but a binary. A recorded path could name a device by now. */
struct binary *binary_open_quietly(const char *path);

void binary_destroy(struct binary *binary);
DEFINE_AUTO_PTR(binary)

/*
 * Reads exactly `size` bytes. Files are read rather than mapped, because a target's file can be
 * truncated at any moment.
 */
int binary_read(const struct binary *binary, uint64_t file_offset, void *bytes, size_t size);

/* Takes `fd`, which may be -1, in place of the file that was there. */
void debug_file_set(struct debug_file *file, int fd, const char *path);

/* The path after which its copy and its profile are named. */
static inline const char *binary_counted_path(const struct binary *binary)
{
	return binary->kernel_path ?: binary->path;
}

/* The file in which to look for the binary's DWARF. */
static inline int binary_dwarf_fd(const struct binary *binary)
{
	return binary->debug.fd >= 0 ? binary->debug.fd : binary->fd;
}
