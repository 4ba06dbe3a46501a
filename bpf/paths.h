/* Reading a file's path. No lock is held, so a rename can tear it: it is only ever a hint. */
#pragma once

#include "bpf/kernel_path.h"
#include "kernel.h"

#define PATH_STEPS 96 /* directories and mounts */

/* From fs/mount.h and include/linux/mount.h. */
#define MNT_NS_INTERNAL (-22ULL)
#define MNT_INTERNAL 0x4000

/* As numbers, which the verifier lets a global function have. */
struct path_cursor {
	__u64 mount;
	__u64 dentry;
};

/* The recorder's root directory. Paths are read up to it, as /proc would show them to the recorder.
 */
PRIVATE_ARRAY(recorder_root, BPF_MAP_TYPE_ARRAY, struct path_cursor);

INLINE struct path_cursor cursor_at(const struct path *path)
{
	return (struct path_cursor){
		(__u64)BPF_CORE_READ(path, mnt) - bpf_core_field_offset(struct mount, mnt),
		(__u64)BPF_CORE_READ(path, dentry),
	};
}

/* Adds a name, or leaves a mount. Returns whether there is more to read. */
GLOBAL int path_step(struct kernel_path *path, struct path_cursor *cursor)
{
	const struct path_cursor *root = only_entry(&recorder_root);

	if (!path || !cursor || !root ||
	    (cursor->mount == root->mount && cursor->dentry == root->dentry))
		return false;

	const struct mount *mount = (void *)cursor->mount;
	const struct dentry *dentry = (void *)cursor->dentry;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		cursor->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		cursor->mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
		return cursor->mount != (__u64)mount;
	}

	long size =
		bpf_probe_read_kernel_str(&path->names[MASKED(path->size, KERNEL_PATH_BYTES - 1)],
					  KERNEL_NAME_BYTES, BPF_CORE_READ(dentry, d_name.name));

	if (size <= 0 || path->size + size >= KERNEL_PATH_BYTES)
		return false;
	path->size += size;
	cursor->dentry = (__u64)BPF_CORE_READ(dentry, d_parent);
	/* A memory file is its own parent. */
	return cursor->dentry != (__u64)dentry;
}

/*
 * An overlay maps the file of its layer. Since Linux 6.7 that has the layer's path, on a private
 * mount, and the path that the process used follows it in a struct backing_file. The flag that says
 * so has changed its value, and to name a type that 6.1 lacks would take CAP_SYS_ADMIN there.
 */
INLINE struct path_cursor cursor_of_file(const struct file *file)
{
	struct path_cursor cursor = cursor_at(&file->f_path);
	const struct mount *mount = (void *)cursor.mount;

	if ((__u64)BPF_CORE_READ(mount, mnt_ns) == MNT_NS_INTERNAL &&
	    !(BPF_CORE_READ(mount, mnt.mnt_flags) & MNT_INTERNAL))
		return cursor_at((void *)file + bpf_core_type_size(struct file));
	return cursor;
}

GLOBAL int path_read(struct kernel_path *path, __u64 file)
{
	struct path_cursor cursor = cursor_of_file((void *)file);

	if (!path)
		return 0;
	path->size = 0;
#pragma nounroll
	for (int step = 0; step < PATH_STEPS; step++) {
		if (!path_step(path, &cursor))
			break;
	}
	return 0;
}

/* The recorder runs this once, before any path is read. It is never attached. */
SEC("raw_tp")
int note_root(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct fs_struct *fs = BPF_CORE_READ(task, fs);
	struct path_cursor *root = only_entry(&recorder_root);

	if (root)
		*root = cursor_at(&fs->root);
	return 0;
}
