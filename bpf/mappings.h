/*
 * Finding the mapping at an address of the interrupted process.
 *
 * bpf_find_vma() works only once per interrupt, and only while the mmap lock is free, so this reads
 * the process's maple tree itself. Every read is one that cannot fault.
 */
#pragma once

#include "kernel.h"
#include "targets.h"

/* From include/linux/maple_tree.h: a node is aligned to its size, and its pointer holds its type.
 */
#define MAPLE_NODE_BYTES 256
#define MAPLE_TYPE_SHIFT 3
#define MAPLE_TYPE_MASK 15
#define MAPLE_LEAF_64 1
#define MAPLE_ARANGE_64 3
#define MAPLE_LEAF_SLOTS 16
#define MAPLE_ARANGE_SLOTS 10
/* Enough for two million mappings; any beyond reach count as unmapped. */
#define MAPLE_MAX_HEIGHT 8

#define VMA_MAX_BYTES 256
#define MAPPING_READINGS 4

/* From kernel/locking/rwsem.c. */
#define RWSEM_WRITER_LOCKED 1

struct mapping {
	__u64 start;
	__u64 end;
	__u64 file_offset;
	__u64 flags;
	__u64 file;	  /* the address of a struct file, or 0 */
	__u64 operations; /* 0 for anonymous memory */
};

struct node_copy {
	__u64 pointer;
	__u64 words[MAPLE_NODE_BYTES / 8];
};

/* Pointers are kept as numbers, which the verifier lets a global function have. */
struct mappings {
	__u64 mm;
	__u64 hold_still; /* nothing can change them before this interrupt ends */
	/* The last node of each level. While they hold still, the next lookup may share it. */
	struct node_copy nodes[MAPLE_MAX_HEIGHT];
	__u64 vma[VMA_MAX_BYTES / 8];
	struct mapping found;
	struct mapping found_before;
};

PRIVATE_ARRAY(mapping_readers, BPF_MAP_TYPE_PERCPU_ARRAY, struct mappings);

INLINE void mappings_forget_nodes(struct mappings *mappings)
{
	for (int level = 0; level < MAPLE_MAX_HEIGHT; level++)
		mappings->nodes[level].pointer = 0;
}

/* In the kernel, the interrupted thread may itself be halfway through a change. */
INLINE void mappings_begin(struct mappings *mappings, bool in_user_mode)
{
	struct task_struct *task = bpf_get_current_task_btf();

	mappings->mm = (__u64)task->mm;
	mappings->hold_still = in_user_mode && task->mm->mm_users.counter == 1;
	mappings_forget_nodes(mappings);
}

INLINE __u64 maple_type(__u64 pointer)
{
	return pointer >> MAPLE_TYPE_SHIFT & MAPLE_TYPE_MASK;
}

/*
 * The slot of a node that covers `address`, or 0. After the parent's pointer, a node has the last
 * address of every slot but the final one, and then the slots.
 */
GLOBAL __u64 maple_descend(struct node_copy *node, __u64 pointer, __u64 address)
{
	__u64 slots =
		maple_type(pointer) == MAPLE_ARANGE_64 ? MAPLE_ARANGE_SLOTS : MAPLE_LEAF_SLOTS;
	__u64 slot = 0;

	if (!node)
		return 0;
	/* A read that fails leaves zeros, which lead nowhere. */
	if (node->pointer != pointer)
		bpf_probe_read_kernel(node->words, 2 * slots * 8,
				      (void *)(pointer & -MAPLE_NODE_BYTES));
	node->pointer = pointer;
	/* A node that has been replaced is its own parent, until RCU frees it. */
	if ((node->words[0] ^ pointer) < MAPLE_NODE_BYTES)
		return 0;

	/* In a node that is not full, the last slot in use may have 0 for its last address. */
	while (slot < slots - 1 && node->words[1 + slot] && node->words[1 + slot] < address)
		slot++;
	return node->words[slots + slot];
}

/* The address of a struct vm_area_struct, or 0. */
INLINE __u64 maple_find(struct mappings *mappings, __u64 address)
{
	const struct mm_struct *mm = (void *)mappings->mm;
	__u64 pointer = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);

	for (int level = 0; level < MAPLE_MAX_HEIGHT && pointer; level++) {
		bool is_leaf = maple_type(pointer) == MAPLE_LEAF_64;

		pointer = maple_descend(&mappings->nodes[level], pointer, address);
		if (is_leaf)
			return pointer;
	}
	return 0;
}

#define VMA_FIELD(mappings, field)                                                      \
	(mappings)->vma[MASKED(bpf_core_field_offset(struct vm_area_struct, field) / 8, \
			       VMA_MAX_BYTES / 8 - 1)]

/* Fills `found` by one reading, which is to be trusted only while the mappings hold still. */
GLOBAL int mappings_read(struct mappings *mappings, __u64 address)
{
	__u64 vma = mappings ? maple_find(mappings, address) : 0;
	__u64 size = bpf_core_type_size(struct vm_area_struct);

	if (!vma || bpf_probe_read_kernel(mappings->vma,
					  size < VMA_MAX_BYTES ? size : VMA_MAX_BYTES, (void *)vma))
		return false;

	struct mapping *found = &mappings->found;

	found->start = VMA_FIELD(mappings, vm_start);
	found->end = VMA_FIELD(mappings, vm_end);
	found->file_offset = VMA_FIELD(mappings, vm_pgoff) << target_config.page_shift;
	found->flags = VMA_FIELD(mappings, vm_flags);
	found->file = VMA_FIELD(mappings, vm_file);
	found->operations = VMA_FIELD(mappings, vm_ops);
	/* Only a mapping that vouches for itself counts, so a misread tree fails closed. */
	return VMA_FIELD(mappings, vm_mm) == mappings->mm && address >= found->start &&
	       address < found->end;
}

INLINE bool is_write_locked(const struct rw_semaphore *lock)
{
	/* A writer takes the sign bit away: see kernel/locking/rwbase_rt.c. */
	if (bpf_core_field_exists(lock->rwbase))
		return BPF_CORE_READ(lock, rwbase.readers.counter) >= 0;
	return BPF_CORE_READ(lock, count.counter) & RWSEM_WRITER_LOCKED;
}

/*
 * A split changes a mapping's start and then its offset, so a writer that stalls between the two
 * would show the same wrong offset to any number of readings. It holds both of these locks.
 */
INLINE bool may_be_half_written(const struct mappings *mappings)
{
	const struct mm_struct *mm = (void *)mappings->mm;
	const struct file *file = (void *)mappings->found.file;

	if (!file || !is_write_locked(&mm->mmap_lock))
		return false;

	const struct address_space *pages = BPF_CORE_READ(file, f_mapping);

	return is_write_locked(&pages->i_mmap_rwsem);
}

/* Since Linux 6.12, MAP_FIXED leaves the old mapping in the tree until the new one has its pages.
 */
INLINE bool is_being_replaced(const struct mappings *mappings)
{
	const __u8 *vma = (const __u8 *)mappings->vma;

	if (bpf_core_field_exists(struct vm_area_struct, vm_refcnt))
		return !*(const __u32 *)(vma +
					 bpf_core_field_offset(struct vm_area_struct, vm_refcnt));
	if (bpf_core_field_exists(struct vm_area_struct, detached))
		return vma[bpf_core_field_offset(struct vm_area_struct, detached)];
	return false;
}

INLINE bool mappings_agree(const struct mapping *a, const struct mapping *b)
{
	return !((a->start ^ b->start) | (a->end ^ b->end) | (a->file_offset ^ b->file_offset) |
		 (a->file ^ b->file) | (a->flags ^ b->flags));
}

/*
 * Fills `found`, without a lock. Where other threads may be changing the mappings, two readings
 * must agree, and no writer may have been at work on the mapping between them.
 */
INLINE bool mappings_find_here(struct mappings *mappings, __u64 address)
{
	if (mappings->hold_still)
		return mappings_read(mappings, address);

	mappings->found_before.end = 0;
#pragma nounroll
	for (int reading = 0; reading < MAPPING_READINGS; reading++) {
		mappings_forget_nodes(mappings);

		bool is_found = mappings_read(mappings, address);

		is_found = is_found && !is_being_replaced(mappings);
		if (is_found && mappings_agree(&mappings->found, &mappings->found_before))
			return true;
		mappings->found_before = mappings->found;
		if (!is_found || may_be_half_written(mappings))
			mappings->found_before.end = 0;
	}
	return false;
}

/* The same in a frame of its own, for callers that have a level of calls to spare. */
GLOBAL int mappings_find(struct mappings *mappings, __u64 address)
{
	return mappings && mappings_find_here(mappings, address);
}
