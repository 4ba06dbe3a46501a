/* The files behind executable mappings, opened once and shared among processes. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "binary/binary.h"

/* An executable mapping as the kernel reports it, in a side-band record or in /proc/PID/maps. */
struct mapping_report {
	pid_t pid;
	pid_t tid;
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint32_t device_major;
	uint32_t device_minor;
	uint64_t inode;
	uint64_t inode_generation;
	const char *path;
	uint64_t mapped_ns; /* CLOCK_MONOTONIC; 0 if unknown */
};

/* Ways into another process, which take privilege. Each returns a descriptor or -errno. */
struct process_access {
	int (*open_maps)(void *context, pid_t tid);
	int (*open_mapped_file)(void *context, const struct mapping_report *report);
	void *context;
	int (*open_debug_file)(void *context, pid_t tid, const char *path); /* may be NULL */
};

/* Counts references. While one exists the inode is pinned, so its number cannot be reused. */
struct mapped_file {
	struct binary *binary;
	struct stat status; /* when it was opened */
	unsigned int references;
	bool used_since_sweep;
};

struct mapped_file *mapped_file_ref(struct mapped_file *file);
void mapped_file_unref(struct mapped_file *file);

struct mapped_files *mapped_files_create(const struct process_access *access);
void mapped_files_destroy(struct mapped_files *files);

/*
 * `files` keeps the result at least until the next sweep. Fails with -ENOEXEC if the file is not
 * ELF, and otherwise with the reason that it could not be opened.
 */
int mapped_files_open(struct mapped_files *files, const struct mapping_report *report,
		      struct mapped_file **file);

/* Closes what nobody refers to or has asked for lately, so a deleted file's space is freed. */
void mapped_files_sweep(struct mapped_files *files);

/* The length of a reported path, without the " (deleted)" that the kernel may have added. */
size_t mapped_path_length(const char *path);

/* Shared and huge anonymous memory has an inode and a path, but is no file. */
bool mapped_path_is_anonymous(const char *path);
