/* The files that a recording maps. Which builds they are is known only at its end. */
#pragma once

#include "counts/counts.h"
#include "perfdata/events.h"

/* What a mapping record says about its file. Zero or NULL stands for what it does not say. */
struct file_identity {
	const char *path;
	const char *build_id;
	uint64_t inode;
	uint64_t inode_generation;
};

/* Whether a stack's first two entries can be trusted depends on the processor: see errata.h. */
enum stack_position {
	POSITION_NEWEST,
	POSITION_SECOND,
	POSITION_OLDER,
	POSITIONS,
};

/* The counts of one band of an event in a file. */
struct file_share {
	const struct event *event;
	unsigned int band;
	uint64_t samples[HALVES];
	uint64_t entries; /* that lead into the file */
	struct edge_table *edges[POSITIONS];
};

struct recorded_file {
	char *path;
	char *build_id; /* from its mapping records, or NULL */
	uint64_t inode;
	uint64_t inode_generation;
	uint64_t last_mapped_ns;
	struct segment mapped; /* spans all its mappings; the address is the file offset */
	GArray *shares;	       /* struct file_share */
};

struct recorded_files {
	GPtrArray *all;	       /* struct recorded_file, in order of appearance */
	GHashTable *by_key;    /* path, inode and build id */
	GHashTable *by_path;   /* a GPtrArray of those that came without a build id */
	GHashTable *build_ids; /* by path, from the other ones; "" where a path has several */
};

void recorded_files_init(struct recorded_files *files);
void recorded_files_deinit(struct recorded_files *files);

/* Finds or adds the file. NULL past MAX_FILES. */
struct recorded_file *recorded_files_get(struct recorded_files *files,
					 const struct file_identity *identity);

/* The sum of the two must not exceed INT64_MAX. */
void recorded_file_note_mapping(struct recorded_file *file, uint64_t file_offset, uint64_t size);

/* Finds or adds the share, which is valid until the next call for this file. */
struct file_share *recorded_file_share(struct recorded_file *file, const struct event *event,
				       unsigned int band);
