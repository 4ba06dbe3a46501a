/* The recorder's side of the table of files, which include/bpf/file_table.h lays out. */
#pragma once

#include <bpf/libbpf.h>

#include "bpf/table.h"

#include "record/sample/mapped_file.h"
#include "record/sample/path_filter.h"

/* No more are open at once. Any other is opened again when its profile is due. */
#define MOST_OPEN_FILES 40

struct file_table;

/* What a place means. */
struct file_place {
	struct mapped_file *file; /* NULL unless it lies in a binary */
	uint64_t file_offset;
	enum stand_in stand_in; /* without a file; PLACE_NONE for one that we could not open */
	bool may_open_later;	/* so its counts are worth keeping until the next drain */
};

bool file_table_create(struct bpf_object *object, struct broker *broker, struct path_filter *filter,
		       struct file_table **table, GError **error);
void file_table_destroy(struct file_table *table);
DEFINE_AUTO_PTR(file_table)

/* Before that: frees the ids that a loaded object has given, which voids its requests. */
void file_table_clear(const struct bpf_object *object);

/* Becomes readable when BPF asks for a file. file_table_answer() then opens it. */
int file_table_fd(const struct file_table *table);
void file_table_answer(struct file_table *table);

/* Whether ids are going so fast that the drain, which frees them, should not wait. */
bool file_table_wants_drain(const struct file_table *table);

/*
 * A drain goes: mark, flip, answer, locate each slot's places, sweep. The mark takes idle ids out
 * of use, so only the buffer that the flip closes can still hold them, and the sweep frees them.
 */
void file_table_mark(struct file_table *table);
struct file_place file_table_locate(const struct file_table *table, uint64_t place);
void file_table_sweep(struct file_table *table);
