/* Giving files their ids, and asking the recorder to open them. include/bpf/file_table.h has the
 * layout. */
#pragma once

#include "bpf/file_table.h"
#include "bpf/table.h"
#include "mappings.h"
#include "targets.h"

#define FILE_PROBES 16
/* Unless the recorder has answered by then. */
#define ASK_AGAIN_NS 1000000000ULL
/* From Linux 6.13, stat() sets this bit of the nanoseconds. */
#define I_CTIME_QUERIED (1U << 31)

/* An array that BPF hashes into by itself, since a hash map takes locks, and this runs in NMIs. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, FILE_CAPACITY);
	__type(key, __u32);
	__type(value, struct file_entry);
} file_entries SEC(".maps");

/* A request that finds no room is made again by the file's next sample. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, FILE_REQUEST_RING_BYTES);
} file_requests SEC(".maps");

/* A sample's meeting with a file. The caller of file_place() fills in the first three. */
struct sighting {
	__u64 now_ns;
	__u64 file; /* the address of a struct file */
	struct file_user user;
	struct file_key key;
	struct file_request request;
};

INLINE void inode_key_read(struct inode_key *key, const struct inode *inode)
{
	const struct inode___6_11 *split = (void *)inode;
	const struct inode___6_6 *renamed = (void *)inode;
	const struct inode___6_1 *plain = (void *)inode;

	key->device = BPF_CORE_READ(inode, i_sb, s_dev);
	key->number = BPF_CORE_READ(inode, i_ino);
	key->generation = BPF_CORE_READ(inode, i_generation);
	key->size = BPF_CORE_READ(inode, i_size);
	if (bpf_core_field_exists(split->i_ctime_sec)) {
		key->change_seconds = BPF_CORE_READ(split, i_ctime_sec);
		key->change_nanoseconds = BPF_CORE_READ(split, i_ctime_nsec) & ~I_CTIME_QUERIED;
	} else if (bpf_core_field_exists(renamed->__i_ctime)) {
		key->change_seconds = BPF_CORE_READ(renamed, __i_ctime.tv_sec);
		key->change_nanoseconds = BPF_CORE_READ(renamed, __i_ctime.tv_nsec);
	} else {
		key->change_seconds = BPF_CORE_READ(plain, i_ctime.tv_sec);
		key->change_nanoseconds = BPF_CORE_READ(plain, i_ctime.tv_nsec);
	}
}

/* `size` is a constant, and a multiple of 8. */
INLINE bool words_are_equal(const void *a, const void *b, int size)
{
	__u64 difference = 0;

#pragma unroll
	for (int i = 0; i < size / 8; i++) {
		difference |= ((const unaligned_u64 *)a)[i] ^ ((const unaligned_u64 *)b)[i];
		OPAQUE(difference);
	}
	return !difference;
}

INLINE __u64 file_tag(const struct file_key *key)
{
	__u64 hash = 0;

#pragma unroll
	for (__u64 i = 0; i < sizeof(*key) / 8; i++)
		hash = (hash ^ hash >> 32 ^ ((const unaligned_u64 *)key)[i]) * 0x9e3779b97f4a7c15;
	return hash | (FILE_TAG_RESERVED + 1);
}

INLINE struct file_entry *file_entry_of(__u32 id)
{
	__u32 index = id - 1;

	return bpf_map_lookup_elem(&file_entries, &index);
}

INLINE __u32 probed_id(__u64 tag, __u32 probe)
{
	return ((tag >> 32) + probe) % FILE_CAPACITY + 1;
}

/* Freed entries leave gaps, so only the last probe shows that a key has no id. */
GLOBAL __u32 file_find_id(const struct file_key *key, __u64 tag)
{
#pragma nounroll
	for (__u32 probe = 0; key && probe < FILE_PROBES; probe++) {
		const struct file_entry *entry = file_entry_of(probed_id(tag, probe));

		if (entry && entry->tag == tag && words_are_equal(&entry->key, key, sizeof(*key)))
			return probed_id(tag, probe);
	}
	return 0;
}

/* Two CPUs may each give one file an id. The recorder finds the same binary under both. */
GLOBAL __u32 file_claim_id(const struct sighting *sighting, __u64 tag)
{
#pragma nounroll
	for (__u32 probe = 0; sighting && probe < FILE_PROBES; probe++) {
		struct file_entry *entry = file_entry_of(probed_id(tag, probe));

		if (!entry || entry->tag != FILE_TAG_FREE ||
		    __sync_val_compare_and_swap(&entry->tag, FILE_TAG_FREE, FILE_TAG_RESERVED))
			continue;
		entry->key = sighting->key;
		entry->stand_in = entry->ask_after_ns = 0;
		entry->first_sample_ns = entry->last_sample_ns = sighting->now_ns;
		__sync_lock_test_and_set(&entry->tag, tag);
		return probed_id(tag, probe);
	}
	return 0;
}

GLOBAL int file_ask(struct sighting *sighting, __u32 id)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct file_entry *entry = file_entry_of(id);

	if (!sighting || !entry)
		return 0;

	struct file_request *request = &sighting->request;

	request->first_sample_ns = entry->first_sample_ns;
	request->user = sighting->user;
	request->id = id;
	request->parent_pid = process_id(task->group_leader->real_parent);
	if (sighting->key.origin != ORIGIN_KERNEL_CODE)
		path_read(&request->path, sighting->file);

	__u64 size = __builtin_offsetof(struct file_request, path.names) +
		     MASKED(request->path.size, KERNEL_PATH_BYTES - 1);

	/* First, or it could undo the recorder's answer. */
	entry->ask_after_ns = sighting->now_ns + ASK_AGAIN_NS;
	if (bpf_ringbuf_output(&file_requests, request, size, 0))
		entry->ask_after_ns = 0;
	return 0;
}

/* The place of offset 0 under the sighting's key, or a stand-in for all of that file. */
INLINE __u64 key_place(struct sighting *sighting)
{
	const struct file_key *key = &sighting->key;
	__u64 tag = file_tag(key);
	__u32 id = file_find_id(key, tag) ?: file_claim_id(sighting, tag);
	struct file_entry *entry = file_entry_of(id);

	if (!entry)
		return PLACE_NO_ID;
	entry->last_sample_ns = sighting->now_ns;
	entry->user = sighting->user;
	if (sighting->now_ns >= entry->ask_after_ns)
		file_ask(sighting, id);
	return entry->stand_in ?: (__u64)id << PLACE_OFFSET_BITS;
}

/* The same for the sighting's file. */
GLOBAL __u64 file_place(struct sighting *sighting, __u32 origin)
{
	if (!sighting)
		return PLACE_UNKNOWN;

	const struct file *file = (void *)sighting->file;
	const struct inode *inode = BPF_CORE_READ(file, f_inode);
	struct file_key *key = &sighting->key;

	/* It has been closed since its mapping was read. */
	if (!inode)
		return PLACE_UNKNOWN;
	inode_key_read(&key->inode, inode);
	key->origin = origin;
	key->name_hash = BPF_CORE_READ(inode, i_nlink) > 1
				 ? BPF_CORE_READ(file, f_path.dentry, d_name.hash)
				 : 0;
	return key_place(sighting);
}

INLINE bool file_has_key(const struct file *file, const struct inode_key *wanted)
{
	struct inode_key key;

	inode_key_read(&key, BPF_CORE_READ(file, f_inode));
	return words_are_equal(&key, wanted, sizeof(key));
}

/* Of the calling process. */
INLINE const struct file *file_of_descriptor(__u64 fd)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct file *file = NULL;

	bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(task, files, fdt, fd) + fd);
	return file;
}

/*
 * Whether a file that the recorder has opened is the one with a key. stat() cannot tell, since some
 * file systems show it other numbers. The arguments are the descriptor, an address at which the
 * recorder has mapped it, and the key's words. This is never attached, and the recorder is never
 * sampled, so nothing else uses this CPU's reader meanwhile.
 */
SEC("raw_tp")
int check_file(const __u64 *arguments)
{
	struct mappings *mappings = only_entry(&mapping_readers);
	struct inode_key wanted;

#pragma unroll
	for (__u64 i = 0; i < sizeof(wanted) / 8; i++)
		((unaligned_u64 *)&wanted)[i] = ((const volatile __u64 *)arguments)[2 + i];
	if (file_has_key(file_of_descriptor(arguments[0]), &wanted))
		return true;
	if (!mappings)
		return false;
	/* On an overlay, a mapping has the layer's file instead. */
	mappings_begin(mappings, false);
	return mappings_find(mappings, arguments[1]) &&
	       file_has_key((void *)mappings->found.file, &wanted);
}
