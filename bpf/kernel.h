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

struct task_struct {
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_time;
	__u64 self_exec_id;
} CO_RE;

#define MAX_PID_NAMESPACE_LEVEL 32

/* The kernel offers the helpers that read branch records and tasks only to GPL programs. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
