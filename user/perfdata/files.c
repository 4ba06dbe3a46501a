#include "perfdata/files.h"

#include <inttypes.h>

#include "counts/edge_table.h"
#include "perfdata/origin.h"

static void share_clear(void *share)
{
	for (size_t i = 0; i < POSITIONS; i++)
		edge_table_destroy(((struct file_share *)share)->edges[i]);
}

/* The address spaces are gone by now, so nothing else refers to it. */
static void file_destroy(void *pointer)
{
	struct recorded_file *file = pointer;

	g_free(file->path);
	g_free(file->build_id);
	g_array_unref(file->shares);
	g_free(file);
}

void recorded_files_init(struct recorded_files *files)
{
	files->all = g_ptr_array_new_with_free_func(file_destroy);
	files->by_key = string_set_create();
	files->build_ids = string_map_create(g_free);
	files->by_path = string_map_create((GDestroyNotify)g_ptr_array_unref);
}

void recorded_files_deinit(struct recorded_files *files)
{
	g_hash_table_unref(files->by_path);
	g_hash_table_unref(files->by_key);
	g_hash_table_unref(files->build_ids);
	g_ptr_array_unref(files->all);
}

static struct recorded_file *add_file(struct recorded_files *files,
				      const struct file_identity *identity)
{
	struct recorded_file *file = g_new(struct recorded_file, 1);

	*file = (struct recorded_file){
		.path = g_strdup(identity->path),
		.build_id = g_strdup(identity->build_id),
		.inode = identity->inode,
		.shares = array_create(struct file_share),
	};
	g_array_set_clear_func(file->shares, share_clear);
	g_ptr_array_add(files->all, file);
	if (file->build_id)
		build_ids_add(files->build_ids, file->path, file->build_id);
	else
		string_map_append(files->by_path, file->path, file);
	return file;
}

static char *key_of(const struct file_identity *identity, uint64_t generation)
{
	/* Not the device: each container gives the same file of an image another one. */
	return g_strdup_printf("%" PRIx64 ".%" PRIx64 " %s %s", identity->inode, generation,
			       identity->build_id ?: "", identity->path);
}

struct recorded_file *recorded_files_get(struct recorded_files *files,
					 const struct file_identity *identity)
{
	uint64_t generation = identity->inode_generation;
	g_autofree char *key = key_of(identity, generation);
	struct recorded_file *file = g_hash_table_lookup(files->by_key, key);

	if (file)
		return file;

	/* What perf read from /proc has no generation, and is the same file as the kernel's. */
	g_autofree char *any_generation = key_of(identity, 0);

	file = g_hash_table_lookup(files->by_key, any_generation);
	if (!file || file->inode_generation) {
		if (files->all->len == MAX_FILES)
			return NULL;
		file = add_file(files, identity);
	}
	file->inode_generation = generation;
	g_hash_table_insert(files->by_key, g_steal_pointer(&key), file);
	g_hash_table_insert(files->by_key, g_steal_pointer(&any_generation), file);
	return file;
}

void recorded_file_note_mapping(struct recorded_file *file, uint64_t file_offset, uint64_t size)
{
	const struct segment *known = &file->mapped;
	uint64_t start = known->size ? MIN(known->file_offset, file_offset) : file_offset;
	uint64_t end = MAX(known->file_offset + known->size, file_offset + size);

	file->mapped = (struct segment){ start, start, end - start };
}

struct file_share *recorded_file_share(struct recorded_file *file, const struct event *event,
				       unsigned int band)
{
	array_for_each(struct file_share, share, file->shares) {
		if (share->event == event && share->band == band)
			return share;
	}

	struct file_share added = { event, band };

	for (size_t i = 0; i < POSITIONS; i++)
		added.edges[i] = edge_table_create();

	g_array_append_val(file->shares, added);
	return &g_array_index(file->shares, struct file_share, file->shares->len - 1);
}
