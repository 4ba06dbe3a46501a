/*
 * The files whose code has been sampled, as both BPF and the recorder see them.
 *
 * BPF gives a file an id the first time that it meets it, and asks the recorder to open it. All
 * processes that map the file share that id. It is the number of an entry in an array that the
 * recorder maps, counting from 1.
 */
#pragma once

#include <linux/types.h>

#include "kernel_path.h"

#define FILE_CAPACITY 8192
#define FILE_REQUEST_RING_BYTES (256 << 10)

/* A file with certain contents. Only the change time reveals an overwriting of the same size. */
struct inode_key {
	__u64 number;
	__u64 size;
	__u64 change_seconds;
	__u32 change_nanoseconds;
	__u32 generation;
	__u64 device; /* in the kernel's own encoding */
};
_Static_assert(sizeof(struct inode_key) == 40, "no implicit padding");

/* What the offsets of an id count from. The middle two are for text moved to huge pages. */
enum file_origin {
	ORIGIN_FILE_START,
	ORIGIN_CODE_START, /* the address of the first executable segment */
	ORIGIN_LOAD_BASE,  /* the address at which a library was loaded */
	/*
	 * The kernel's image or a module. Its key has the size of its code, and a serial number for
	 * that of an inode. Its path is the module's name.
	 */
	ORIGIN_KERNEL_CODE,
};

#define KERNEL_IMAGE_SERIAL 1

struct file_key {
	struct inode_key inode;
	__u32 origin;
	__u32 name_hash; /* tells hard links apart, since users choose binaries by name; else 0 */
};
_Static_assert(sizeof(struct file_key) == 48, "no implicit padding");

/* A thread that has the file mapped. Its ids are those of the recorder's PID namespace. */
struct file_user {
	__u64 start;
	__u64 end;
	__u32 pid;
	__u32 tid;
};
_Static_assert(sizeof(struct file_user) == 24, "no implicit padding");

/* An entry's `tag`. Any other value is a hash of its key, and means that the id is in use. */
#define FILE_TAG_FREE 0
#define FILE_TAG_RESERVED 1 /* BPF is filling it in, or the recorder is about to free it */

#define FILE_NEVER_ASK (~0ULL)

struct file_entry {
	__u64 tag;
	struct file_key key;
	__u64 stand_in;	    /* from the recorder: the place for all of the file, or 0 */
	__u64 ask_after_ns; /* when a sample may next send a request; CLOCK_MONOTONIC */
	__u64 first_sample_ns;
	__u64 last_sample_ns;
	struct file_user user; /* at the last sample. Only a hint, since CPUs race to write it. */
	__u64 padding[2];
};
_Static_assert(sizeof(struct file_entry) == 128, "an entry fills two cache lines");

/* It is sent only as far as its path's names go. */
struct file_request {
	__u64 first_sample_ns; /* the entry's, as the id may have been reused since */
	struct file_user user;
	__u32 id;
	__u32 parent_pid;
	struct kernel_path path;
};
