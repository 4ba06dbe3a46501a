/*
 * The few kernel types that the programs read. CO-RE fixes the offsets at load time, so nothing
 * here depends on the kernel that builds it.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define CO_RE __attribute__((preserve_access_index))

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

struct address_space {
	struct {
		int counter;
	} i_mmap_writable;
} CO_RE;

struct file {
	struct address_space *f_mapping;
} CO_RE;

struct vm_area_struct {
	struct file *vm_file;
	unsigned long vm_start;
	unsigned long vm_end;
	unsigned long vm_flags;
	struct mm_struct *vm_mm;
} CO_RE;

struct maple_tree {
	void *ma_root;
} CO_RE;

typedef struct {
	int counter;
} CO_RE atomic_t;

struct mm_struct {
	struct maple_tree mm_mt;
	atomic_t mm_users;
} CO_RE;

struct thread_struct {
	unsigned long fsbase;
} CO_RE;

#define PF_VCPU 0x1

struct task_struct {
	unsigned int flags;
	struct mm_struct *mm;
	struct thread_struct thread;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_time;
	__u64 self_exec_id;
} CO_RE;

#define MAX_PID_NAMESPACE_LEVEL 32

/* The kernel offers the helpers that read branch records and tasks only to GPL programs. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
