/* The recorder's side of bpf/kernel_code.h: which code the running kernel has, and where. */
#pragma once

#include <bpf/libbpf.h>

#include "binary/binary.h"
#include "bpf/file_table.h"

/* Fails with FAILURE_DENIED unless we may see where the kernel's code lies. */
bool kernel_code_check_visible(GError **error);

/* Before the object is loaded. */
void kernel_code_prepare(struct bpf_object *object);

/*
 * Once it is loaded, and its programs that follow modules are attached: tells BPF of the image and
 * of the modules so far. No address is kept. Returns 0 or -errno.
 */
int kernel_code_announce(struct bpf_object *object);

/* The path, as in binary/kernel.h, of what BPF asks about. The caller frees it. */
char *kernel_code_path(const struct inode_key *key, const struct kernel_path *name);

/*
 * A binary that has only the build id of the loaded code, since counting takes no more. `check_fd`
 * is the BPF program check_region. Gives -ESTALE for a module that has been unloaded.
 */
int kernel_code_identify(int check_fd, const struct inode_key *key, const char *path,
			 struct binary **binary);
