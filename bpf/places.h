/*
 * From an address of the interrupted process to its place: a file and an offset. This happens at
 * the time of the sample, so nothing needs to be known of how the process's mappings came to be.
 */
#pragma once

#include "files.h"

/* The most that any kernel gives a process: x86-64's with five-level paging. AArch64's give 52. */
#define USER_ADDRESS_LIMIT (1ULL << 56)

#define PLACE_RANGES 8
#define LOOKUPS_PER_SAMPLE 32
/* Moved text may lie in several mappings. */
#define MOVED_TEXT_PIECES 4

/* A mapping that this sample has met. */
struct place_range {
	__u64 start;
	__u64 size;
	__u64 first_place;
	__u64 offset_mask; /* 0 if one stand-in serves for all of it */
};

struct resolver {
	struct place_range ranges[PLACE_RANGES];
	__u64 lookups;
	struct sighting sighting;
};

PRIVATE_ARRAY(resolvers, BPF_MAP_TYPE_PERCPU_ARRAY, struct resolver);

/* Must come before a sample's first place_of(). */
GLOBAL int places_begin(__u32 pid, __u64 now_ns, int in_user_mode)
{
	struct resolver *resolver = only_entry(&resolvers);
	struct mappings *mappings = only_entry(&mapping_readers);

	if (!resolver || !mappings)
		return 0;
	mappings_begin(mappings, in_user_mode);
	for (int i = 0; i < PLACE_RANGES; i++)
		resolver->ranges[i].size = 0;
	resolver->lookups = 0;
	resolver->sighting.now_ns = now_ns;
	resolver->sighting.user.pid = pid;
	resolver->sighting.user.tid = thread_id(bpf_get_current_task_btf());
	return 0;
}

/* The place for a tick in the kernel. One in a guest is taken just after the exit that it forced.
 */
INLINE __u64 kernel_place(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return PLACE_KERNEL + (task->flags & PF_VCPU) * (PLACE_GUEST - PLACE_KERNEL);
}

INLINE void sight_mapping(struct sighting *sighting, const struct mapping *mapping)
{
	sighting->file = mapping->file;
	sighting->user.start = mapping->start;
	sighting->user.end = mapping->end;
}

INLINE void range_point_at(struct place_range *range, __u64 file_place, __u64 offset)
{
	if (file_place >= PLACE_STAND_INS && (offset | (offset + range->size)) > PLACE_OFFSET_MASK)
		file_place = PLACE_UNKNOWN;
	range->offset_mask = file_place >= PLACE_STAND_INS ? ~0ULL : 0;
	range->first_place = file_place + (offset & range->offset_mask);
}

/* Leaves in `found` the first mapping beyond `address`, up or down, that is no anonymous code. */
GLOBAL int find_past_moved_text(struct mappings *mappings, __u64 address, int upwards)
{
#pragma nounroll
	for (int piece = 0; mappings && piece < MOVED_TEXT_PIECES; piece++) {
		const struct mapping *found = &mappings->found;

		if (!mappings_find(mappings, address))
			return false;
		if (found->file || !(found->flags & VM_EXEC))
			return found->file != 0;
		address = upwards ? found->end : found->start - 1;
	}
	return false;
}

/*
 * Servers copy their text to huge pages, and put those in its place. The program's own is known by
 * the addresses that the kernel noted at the exec. The recorder drops what is in no code segment.
 */
GLOBAL int claim_moved_program(struct place_range *range, struct sighting *sighting, __u64 address)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 start = task->mm->start_code, end = task->mm->end_code;

	if (!range || !sighting || address < start || address >= end)
		return false;

	__u64 range_end = range->start + range->size;

	range->start = range->start > start ? range->start : start;
	range->size = (range_end < end ? range_end : end) - range->start;
	sighting->file = (__u64)BPF_CORE_READ(task, mm, exe_file);
	sighting->user.start = sighting->user.end = 0;
	range_point_at(range, file_place(sighting, ORIGIN_CODE_START), range->start - start);
	return true;
}

/* A library's lies between two mappings of one file: its header or other text, and its data. */
GLOBAL int claim_moved_library(struct place_range *range, struct sighting *sighting)
{
	struct mappings *mappings = only_entry(&mapping_readers);

	if (!range || !sighting || !mappings ||
	    !find_past_moved_text(mappings, range->start + range->size, true))
		return false;

	const struct mapping *found = &mappings->found;
	__u64 file_above = found->file;

	if (!find_past_moved_text(mappings, range->start - 1, false) || found->file != file_above)
		return false;
	/* The loader maps a gap between segments without access, counting from the base. */
	if (found->file_offset && found->flags & VM_ACCESS && !(found->flags & VM_EXEC))
		return false;

	__u64 offset = found->file_offset + (range->start - found->start);
	__u32 origin = found->flags & VM_EXEC ? ORIGIN_FILE_START : ORIGIN_LOAD_BASE;

	sight_mapping(sighting, found);
	range_point_at(range, file_place(sighting, origin), offset);
	return true;
}

/*
 * Fills in the range around an address. False if no code is mapped there. It is inlined because
 * calls may nest only 8 deep.
 */
INLINE bool range_resolve(struct place_range *range, struct sighting *sighting, __u64 address)
{
	struct mappings *mappings = only_entry(&mapping_readers);

	if (!mappings || !mappings_find(mappings, address))
		return false;

	const struct mapping *found = &mappings->found;
	__u64 place = found->operations ? PLACE_VDSO : PLACE_GENERATED;

	/* A JIT may have made its code writable again since it ran. */
	if (found->file && !(found->flags & VM_EXEC))
		return false;
	range->start = found->start;
	range->size = found->end - found->start;
	if (found->file) {
		sight_mapping(sighting, found);
		place = file_place(sighting, ORIGIN_FILE_START);
	}
	range_point_at(range, place, found->file_offset);
	if (place == PLACE_GENERATED && found->flags & VM_EXEC &&
	    !claim_moved_program(range, sighting, address))
		claim_moved_library(range, sighting);
	return true;
}

INLINE __u64 place_in(const struct place_range *range, __u64 address)
{
	return range->first_place + ((address - range->start) & range->offset_mask);
}

GLOBAL __u64 place_of(struct resolver *resolver, __u64 address)
{
	if (!resolver)
		return PLACE_UNKNOWN;
#pragma unroll
	for (int i = 0; i < PLACE_RANGES; i++) {
		if (address - resolver->ranges[i].start < resolver->ranges[i].size)
			return place_in(&resolver->ranges[i], address);
	}
	if (address - PLACE_STAND_INS >= USER_ADDRESS_LIMIT - PLACE_STAND_INS)
		return PLACE_KERNEL;
	if (resolver->lookups >= LOOKUPS_PER_SAMPLE)
		return PLACE_UNKNOWN;

	struct place_range *range =
		&resolver->ranges[MASKED(resolver->lookups++, PLACE_RANGES - 1)];

	return range_resolve(range, &resolver->sighting, address) ? place_in(range, address)
								  : PLACE_UNKNOWN;
}
