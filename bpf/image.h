/* Process images: a small id for each (process, exec), which is all that a table key holds of it.
 */
#pragma once

#include "kernel.h"
#include "table.h"

const volatile struct table_config config;

/* Preallocated, as allocation fails in an NMI. The recorder deletes images that have ended. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, IMAGE_CAPACITY);
	__type(key, struct image_key);
	__type(value, struct image);
} images SEC(".maps");

__u32 last_image_id;

/* bpf_get_ns_current_pid_tgid() would fail for a task in a namespace nested in the recorder's. */
static __always_inline __u32 pid_for_recorder(struct task_struct *leader)
{
	if (!config.pid_namespace)
		return leader->tgid;

	struct pid *pid = leader->thread_pid;
	unsigned int deepest = pid->level;

	for (unsigned int level = 0; level <= MAX_PID_NAMESPACE_LEVEL; level++) {
		/* Or the compiler folds the two bounds into one that Linux 6.1 cannot see. */
		barrier_var(deepest);
		if (level > deepest)
			break;

		struct upid *number = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
				      (__u64)level * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(number, ns, ns.inum) == config.pid_namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* NULL if the map is full. */
static __always_inline struct image *image_of_current_task(__u64 now_ns)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_struct *leader = task->group_leader;
	struct image_key key = {
		.start_time_ns = leader->start_time,
		.exec_generation = task->self_exec_id,
		.tgid = task->tgid,
	};
	struct image *image = bpf_map_lookup_elem(&images, &key);

	if (image)
		return image;

	struct image first = {
		.id = __sync_fetch_and_add(&last_image_id, 1) + 1,
		.pid = pid_for_recorder(leader),
		.first_sample_ns = now_ns,
	};

	/* Another CPU may win the race; then its id stands. */
	bpf_map_update_elem(&images, &key, &first, BPF_NOEXIST);
	return bpf_map_lookup_elem(&images, &key);
}

/* The key for a tick in the kernel. One in a guest is taken just after the exit that it forced. */
static __always_inline __u64 image_kernel_place(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return TABLE_ADDRESS_KERNEL +
	       (task->flags & PF_VCPU) * (TABLE_ADDRESS_GUEST - TABLE_ADDRESS_KERNEL);
}

/* The address as a table key: generated code is all one place, or it would flood the table. */
static __always_inline __u64 image_classify(const struct image *image, __u64 address)
{
	if (address - TABLE_USER_START >= TABLE_USER_LIMIT - TABLE_USER_START)
		return TABLE_ADDRESS_KERNEL;
	if (!image->generated[0].size)
		return address;

	/* Without branches, which would multiply the paths that the verifier follows. */
	__u64 inside = 0;

#pragma unroll
	for (int i = 0; i < IMAGE_GENERATED_RANGES; i++) {
		__u64 distance = address - image->generated[i].start;

		inside |= ~distance & (distance - image->generated[i].size);
	}
	return inside >> 63 ? TABLE_ADDRESS_GENERATED : address;
}
