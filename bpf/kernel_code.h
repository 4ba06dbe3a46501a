/*
 * From an address of the kernel's to its place: the image or a module, and an offset in its code.
 * The addresses stay in a map that user space cannot read.
 */
#pragma once

#include "places.h"

/* The image and the modules. The code of any further one passes for generated code. */
#define REGION_CAPACITY 2048
#define REGION_NAME_BYTES 64

struct module {
	char name[REGION_NAME_BYTES];
} CO_RE;

struct module___6_1 {
	struct {
		void *base;
		unsigned int text_size;
	} CO_RE core_layout;
} CO_RE;

struct module___6_4 {
	struct {
		void *base;
		unsigned int size;
	} CO_RE mem[1]; /* the first is the code that lasts */
} CO_RE;

/* The way from a directory in /sys/module to its module. */
struct inode___sysfs {
	void *i_private;
} CO_RE;

struct kernfs_node {
	void *priv;
} CO_RE;

struct module_kobject {
	struct module *mod; /* NULL for one that is built in */
} CO_RE;

struct region {
	__u64 owner; /* its struct module; 0 while the entry is free */
	__u64 start;
	__u64 size;   /* 0 until the rest is filled in */
	__u64 offset; /* of `start`, as it is counted */
	__u64 serial; /* tells this loading of a module from any other */
	char name[REGION_NAME_BYTES];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_WRONLY);
	__uint(max_entries, REGION_CAPACITY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct region));
} regions SEC(".maps");

/* Entries are taken lowest first, so none beyond this many has ever been. */
__u32 regions_used;

INLINE struct region *region_at(__u32 index)
{
	return bpf_map_lookup_elem(&regions, &index);
}

struct region_search {
	__u64 address;
	/* The region that holds it, or else the gap between regions. */
	__u64 start;
	__u64 end;
	__u32 index;
};

static long narrow_search(__u64 index, struct region_search *search)
{
	const volatile struct region *region = region_at(index);
	__u64 size = region ? region->size : 0;

	if (!size)
		return false;

	__u64 start = region->start, end = start + size;

	if (search->address - start < size) {
		*search = (struct region_search){ search->address, start, end, index };
		return true;
	}
	if (end <= search->address && end > search->start)
		search->start = end;
	if (start > search->address && start < search->end)
		search->end = start;
	return false;
}

/* The place of the region's start. */
GLOBAL __u64 region_place(struct sighting *sighting, __u32 index)
{
	const struct region *region = region_at(index);

	if (!sighting || !region)
		return PLACE_GENERATED;

	struct kernel_path *path = &sighting->request.path;

	sighting->key = (struct file_key){
		{ .number = region->serial, .size = region->offset + region->size },
		ORIGIN_KERNEL_CODE,
	};
	__builtin_memcpy(path->names, region->name, REGION_NAME_BYTES);
	path->size = REGION_NAME_BYTES;

	__u64 place = key_place(sighting);

	return place < PLACE_STAND_INS ? place : place + region->offset;
}

GLOBAL __u64 kernel_code_place_of(struct resolver *resolver, __u64 address)
{
	if (!resolver)
		return PLACE_UNKNOWN;
	if (address < USER_ADDRESS_LIMIT)
		return PLACE_EXCLUDED;
#pragma unroll
	for (int i = 0; i < PLACE_RANGES; i++) {
		if (address - resolver->ranges[i].start < resolver->ranges[i].size)
			return place_in(&resolver->ranges[i], address);
	}

	struct place_range *range =
		&resolver->ranges[MASKED(resolver->lookups++, PLACE_RANGES - 1)];
	struct region_search search = { address, USER_ADDRESS_LIMIT, ~0ULL, REGION_CAPACITY };

	bpf_loop(regions_used, narrow_search, &search, 0);
	range->start = search.start;
	range->size = search.end - search.start;
	range_point_at(range, region_place(&resolver->sighting, search.index), 0);
	return place_in(range, address);
}

/* Must come before a sample's first kernel_code_place_of(). */
INLINE void kernel_code_begin(__u64 now_ns)
{
	struct resolver *resolver = only_entry(&resolvers);

	if (!resolver)
		return;
	for (int i = 0; i < PLACE_RANGES; i++)
		resolver->ranges[i].size = 0;
	resolver->sighting.now_ns = now_ns;
}

static long claim_region(__u64 index, const struct region *added)
{
	struct region *region = region_at(index);

	if (!region || __sync_val_compare_and_swap(&region->owner, 0, added->owner))
		return false;
	region->start = added->start;
	region->offset = added->offset;
	region->serial = added->serial;
	__builtin_memcpy(region->name, added->name, REGION_NAME_BYTES);
	__sync_lock_test_and_set(&region->size, added->size);

	/* Two that race may raise it too far, which only makes searches longer. */
	__u32 used = regions_used;

	if (index >= used)
		__sync_fetch_and_add(&regions_used, index + 1 - used);
	return true;
}

static long free_if_overlapping(__u64 index, const struct region *gone)
{
	struct region *region = region_at(index);

	if (region && region->size && region->start < gone->start + gone->size &&
	    gone->start < region->start + region->size &&
	    __sync_lock_test_and_set(&region->size, 0))
		__sync_lock_test_and_set(&region->owner, 0);
	return false;
}

/* Whatever lay there has gone, even if the kernel skipped our program at the time. */
INLINE void region_add(struct region *added)
{
	bpf_loop(regions_used, free_if_overlapping, added, 0);
	if (added->size)
		bpf_loop(REGION_CAPACITY, claim_region, added, 0);
}

INLINE void region_read(struct region *region, const struct module *module)
{
	const struct module___6_4 *split = (void *)module;
	const struct module___6_1 *whole = (void *)module;

	*region = (struct region){ (__u64)module, .serial = bpf_ktime_get_ns() };
	bpf_core_read_str(region->name, sizeof(region->name), &module->name);
	if (bpf_core_field_exists(split->mem)) {
		region->start = (__u64)BPF_CORE_READ(split, mem[0].base);
		region->size = BPF_CORE_READ(split, mem[0].size);
	} else {
		region->start = (__u64)BPF_CORE_READ(whole, core_layout.base);
		region->size = BPF_CORE_READ(whole, core_layout.text_size);
	}
}

/* This comes before any of the module's code runs. */
SEC("tp_btf/module_load")
int on_module_load(const __u64 *arguments)
{
	struct region region;

	region_read(&region, (void *)arguments[0]);
	region_add(&region);
	return 0;
}

SEC("tp_btf/module_free")
int on_module_free(const __u64 *arguments)
{
	struct region region;

	region_read(&region, (void *)arguments[0]);
	bpf_loop(regions_used, free_if_overlapping, &region, 0);
	return 0;
}

/* The recorder runs the programs below itself. They are never attached. */

/* The arguments are the start, the size and the offset of the image's code. */
SEC("raw_tp")
int note_image(const __u64 *arguments)
{
	struct region region = { ~0ULL, arguments[0], arguments[1], arguments[2],
				 KERNEL_IMAGE_SERIAL };

	region_add(&region);
	return 0;
}

/* The argument is a descriptor of its directory in /sys/module. */
SEC("raw_tp")
int note_module(const __u64 *arguments)
{
	const struct inode___sysfs *inode =
		(void *)BPF_CORE_READ(file_of_descriptor(arguments[0]), f_inode);
	const struct kernfs_node *node = BPF_CORE_READ(inode, i_private);
	const struct module_kobject *object = BPF_CORE_READ(node, priv);
	const struct module *module = BPF_CORE_READ(object, mod);
	struct region region;

	if (module) {
		region_read(&region, module);
		region_add(&region);
	}
	return 0;
}

static long match_serial(__u64 index, __u64 *wanted)
{
	const struct region *region = region_at(index);

	if (!region || !region->size || region->serial != *wanted)
		return false;
	*wanted = 0;
	return true;
}

/* Whether the region whose serial is the argument is still loaded. */
SEC("raw_tp")
int check_region(const __u64 *arguments)
{
	__u64 wanted = arguments[0];

	bpf_loop(regions_used, match_serial, &wanted, 0);
	return !wanted;
}
