/*
 * A file whose code a target has run. What it is stays known while its descriptors come and go,
 * since an open file keeps its file system busy.
 */
#pragma once

#include "bpf/file_table.h"

#include "binary/binary.h"
#include "record/broker/broker.h"

struct file_access {
	struct broker *broker;
	int check_fd;	     /* the BPF program check_file */
	int region_check_fd; /* check_region, if the kernel is recorded */
};

struct mapped_file {
	struct binary *binary; /* NULL until it has been opened once */
	const struct file_access *access;
	struct inode_key key;
	char *path;	       /* as its process sees it */
	struct file_user user; /* through whom to reach it */
	pid_t parent_pid;      /* a user's, whose root directory may outlast that user */
	uint64_t first_sample_ns;
	bool is_on_our_mount; /* which we keep busy anyway */
	bool is_abandoned;    /* no target seems to run it any more, and it should be closed */
	bool has_build;	      /* the build of its binary holds it */
	bool is_wanted;	      /* that build would like it open again */
	unsigned int references;
};

struct mapped_file *mapped_file_create(const struct file_access *access,
				       const struct inode_key *key, const char *path);
struct mapped_file *mapped_file_ref(struct mapped_file *file);
void mapped_file_unref(struct mapped_file *file);

static inline bool mapped_file_is_open(const struct mapped_file *file)
{
	return file->binary && file->binary->fd >= 0;
}

/*
 * Opens the very file that has the key, with its debug files. Fails with -ENOEXEC if that is not
 * ELF, and otherwise with the reason that it is out of reach. The kernel and its modules are only
 * identified, and never open: the refresh looks for their files.
 */
int mapped_file_open(struct mapped_file *file);

/* The same, by way of a file that is open and may have the same inode. */
int mapped_file_open_through(struct mapped_file *file, const struct mapped_file *other);

void mapped_file_close(struct mapped_file *file);
