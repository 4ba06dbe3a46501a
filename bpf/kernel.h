/*
 * The few kernel types that the programs read. CO-RE fixes the offsets at load time, so nothing
 * here depends on the kernel that builds it. A name with ___ is another release's form of a type.
 * Each name costs the start a search of the kernel's types, so forms share one where they can.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "verifier.h"

#if __clang_major__ < 15
#error "The verifier of Linux 6.1 refuses what this clang makes. Install clang-19, or set BPF_CLANG."
#endif

#define CO_RE __attribute__((preserve_access_index))

typedef struct {
	int counter;
} CO_RE atomic_t;

typedef struct {
	long long counter;
} CO_RE atomic64_t;

struct rwbase_rt {
	atomic_t readers;
} CO_RE;

struct rw_semaphore {
	atomic64_t count;
	struct rwbase_rt rwbase; /* in its place, on a real-time kernel */
} CO_RE;

/* Processes */

struct ns_common {
	unsigned int inum;
} CO_RE;

struct pid_namespace {
	struct ns_common ns;
} CO_RE;

struct upid {
	int nr;
	struct pid_namespace *ns;
} CO_RE;

struct pid {
	unsigned int level;
	struct upid numbers[];
} CO_RE;

#define MAX_PID_NAMESPACE_LEVEL 32

struct thread_struct {
	unsigned long fsbase; /* on x86-64 */
	struct {
		unsigned long tp_value;
	} CO_RE uw; /* on AArch64 */
} CO_RE;

struct signal_struct {
	atomic_t live;
} CO_RE;

#define PF_VCPU 0x1
#define PF_FORKNOEXEC 0x40

struct task_struct {
	unsigned int flags;
	struct mm_struct *mm;
	struct thread_struct thread;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct task_struct *real_parent;
	struct pid *thread_pid;
	struct signal_struct *signal;
	struct fs_struct *fs;
	struct files_struct *files;
} CO_RE;

/* Files */

struct super_block {
	__u32 s_dev;
} CO_RE;

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
	unsigned int i_nlink;
	long long i_size;
	__u32 i_generation;
} CO_RE;

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
} CO_RE;

struct inode___6_1 {
	struct timespec64 i_ctime;
} CO_RE;

struct inode___6_6 {
	struct timespec64 __i_ctime; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
} CO_RE;

struct inode___6_11 {
	long long i_ctime_sec;
	__u32 i_ctime_nsec;
} CO_RE;

struct qstr {
	__u32 hash;
	__u32 len;
	const char *name;
} CO_RE;

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
} CO_RE;

struct vfsmount {
	struct dentry *mnt_root;
	int mnt_flags;
} CO_RE;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
} CO_RE;

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} CO_RE;

struct address_space {
	atomic_t i_mmap_writable;
	struct rw_semaphore i_mmap_rwsem;
} CO_RE;

struct file {
	struct inode *f_inode;
	struct address_space *f_mapping;
	struct path f_path;
} CO_RE;

struct fs_struct {
	struct path root;
} CO_RE;

struct fdtable {
	struct file **fd;
} CO_RE;

struct files_struct {
	struct fdtable *fdt;
} CO_RE;

/* Memory */

/* From include/linux/mm.h. */
#define VM_EXEC 0x4
#define VM_ACCESS 0x7 /* read, write and execute */
#define VM_MAYSHARE 0x80
#define VM_GROWSDOWN 0x100
#define VM_PFNMAP 0x400
#define VM_IO 0x4000
#define VM_MIXEDMAP 0x10000000

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	struct mm_struct *vm_mm;
	struct file *vm_file;
	const struct vm_operations_struct *vm_ops;
	void *vm_private_data;
	bool detached; /* from Linux 6.4, until the next field replaced it in 6.15 */
	struct {
		atomic_t refs;
	} CO_RE vm_refcnt;
} CO_RE;

struct vm_special_mapping {
	const char *name;
} CO_RE;

struct maple_tree {
	void *ma_root;
} CO_RE;

struct mm_struct {
	struct maple_tree mm_mt;
	atomic_t mm_users;
	struct rw_semaphore mmap_lock;
	unsigned long start_code;
	unsigned long end_code;
	struct file *exe_file;
} CO_RE;

/* The kernel offers the helpers that read branch records and tasks only to GPL programs. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* The value of an array with one entry. The verifier cannot know that it is never NULL. */
INLINE void *only_entry(void *map)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(map, &zero);
}

/* Room to work in. It holds the kernel's addresses or a target's data, so user space cannot read
 * it. */
#define PRIVATE_ARRAY(name, map_type, value_type)       \
	struct {                                        \
		__uint(type, map_type);                 \
		__uint(map_flags, BPF_F_WRONLY);        \
		__uint(max_entries, 1);                 \
		__uint(key_size, sizeof(__u32));        \
		__uint(value_size, sizeof(value_type)); \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */
