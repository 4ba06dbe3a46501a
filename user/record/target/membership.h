/* Telling BPF who is a target. include/bpf/target.h has what the two sides share. */
#pragma once

#include <bpf/libbpf.h>

#include "bpf/target.h"

#include "base/cleanup.h"
#include "base/error.h"

struct membership;

/* For an opened object, before it is loaded. */
int membership_prepare(struct bpf_object *object, volatile struct target_config *config,
		       enum target_kind kind);

/* For a loaded one. Takes privilege. `command` may be 0. */
bool membership_create(struct bpf_object *object, pid_t command, struct membership **membership,
		       GError **error);
void membership_destroy(struct membership *membership);
DEFINE_AUTO_PTR(membership)

/* Names the process of the command's next run, which is not sampled before its exec. */
void membership_set_command(struct membership *membership, pid_t command);

/* Makes a process a member, with all that it starts from now on. Returns whether it is new. */
bool membership_add(struct membership *membership, pid_t pid);

/* The same for `pids`, a GArray of pid_t, and for the descendants that they already have. */
void membership_add_families(struct membership *membership, const GArray *pids);

/* The members that still run, as a GArray of pid_t. */
GArray *membership_list(const struct membership *membership);

/*
 * Whether BPF has missed a fork or an exec since the last call. Newer kernels may preempt a program
 * on a tracepoint, and then skip it for every other task on that CPU until it goes on.
 */
bool membership_may_have_missed(struct membership *membership);

/* A process that executes a file with that absolute path becomes a member. */
void membership_set_program(struct membership *membership, size_t index, const char *path);

/* `fd` is that of a cgroup's directory, or -1 while there is none. */
int membership_set_cgroup(struct membership *membership, int fd);

/* A GArray of struct target_tally, by CPU. */
GArray *membership_tallies(const struct membership *membership);
