/* What this run has counted: for each binary, its open part and what became of its profile. */
#pragma once

#include "counts/counts.h"
#include "record/sample/mapped_file.h"
#include "store/store.h"

/* Beyond this many builds, the longest quiet are retired. */
#define BUILD_TABLE_MOST_BUILDS 512
/* Beyond this many they go even if their counts cannot be saved. */
#define BUILD_TABLE_MOST_UNSAVED_BUILDS 2048

/* How much has been counted lately: the weight of a count halves every hour. */
struct heat {
	double earlier;
	uint64_t entries; /* how many of the owner's that stands for */
};

/* The outcome of a binary's latest refresh. */
struct profile_state {
	char *file;	/* below the output directory; NULL until a refresh succeeds */
	char *link;	/* the name in the output directory that leads to it, or NULL */
	char *compiler; /* these two are NULL if no compiler reads the format */
	char *use_flag;
	bool is_for_tool; /* such as BOLT, which rewrites the program */
	char *caveat;	  /* if that compiler gains little; or NULL */
	char *problem;	  /* what the latest refresh had to say, or NULL */

	unsigned int namesake; /* these two are of struct link_choice */
	bool is_thin;
	bool has_libraries;
	bool lacks_debug_info;
	bool is_of_packaged_library; /* one whose debug info is in a separate file */
	bool io_failed;
	uint64_t entries; /* the build's, when that refresh began */
};

struct recorded_build {
	char *build_id;
	char *path;
	bool is_program;
	uint64_t samples; /* these two over the whole run */
	uint64_t entries; /* branches, or addresses, with an end in this binary */
	uint64_t saved_samples;
	uint64_t saved_entries;
	struct heat heat;
	uint64_t last_round; /* the table's, when it was last counted */
	bool is_refreshing;
	GArray *segments;
	bool warned_of_clash;
	/* Which of two builds was sampled last: by drain, and within one by the newest file. */
	uint64_t last_drain;
	uint64_t newest_file_ns;
	struct profile_state profile;

	/* NULL between the sealing of a part and the next count. */
	struct counts *part;
	struct mapped_file *file; /* until the sealed part has been refreshed; may be closed */
	uint64_t seal_ns;	  /* CLOCK_BOOTTIME */
	uint64_t opened_ns;	  /* likewise */
	uint32_t next_sequence;
};

struct build_table {
	const struct store *store;
	uint8_t run_id[RUN_ID_BYTES];
	char *run_name; /* run_id in hex */
	GPtrArray *all; /* in order of their first count */
	GHashTable *by_build_id;
	uint64_t entries; /* of all builds */
	const char *cpu_model;
	GTree *labels;
	struct heat heat;
	uint64_t cooled_ns;
	uint64_t round;		  /* the number of saves so far */
	uint32_t first_sequence;  /* above all that retired builds have used */
	uint64_t longest_part_ns; /* 0 leaves parts open until the end of the hour */
	int locks;
	bool run_is_noted;

	bool save_is_failing;

	uint64_t save_failures;
	int64_t saved_unix_ns;	  /* when all counts were last on disk */
	uint64_t unsaved_entries; /* dropped with their builds */
};

/* Its arguments must outlive it. */
struct build_table *build_table_create(const struct store *store, const char *cpu_model,
				       GTree *labels);
void build_table_destroy(struct build_table *builds);
DEFINE_AUTO_PTR(build_table)

/* Tells other recorders in the store, from now on, what this one is using. */
void build_table_join_directory(struct build_table *builds);

/* The file's build, with a part open that covers the time from `since_unix_ns` until now. */
struct recorded_build *build_table_open(struct build_table *builds, struct mapped_file *file,
					int64_t since_unix_ns);

/* Whether another file had this build id, with its code laid out differently. Warns once. */
bool build_table_clashes(struct build_table *builds, const struct binary *binary);

/* Whether a part has reached the end of its hour, so that a save should not wait. */
bool build_table_seal_is_due(const struct build_table *builds);

/*
 * Writes what has changed to the store . Seals parts whose hour is over,
 * or all if `last`. What cannot be written is kept for the next call.
 * Frees the builds that it retires.
 */
bool build_table_save(struct build_table *builds, bool last, GError **error);

/* The builds with the largest share first, in an array that the caller frees. */
GPtrArray *build_table_by_heat(const struct build_table *builds);

/* The build's part of the recent counts, from 0 to 1. */
double build_table_share(const struct build_table *builds, const struct recorded_build *build);

/* Whether it is a packaged library that the targets only call into, with under half the counts. */
bool build_table_is_incidental(const struct build_table *builds,
			       const struct recorded_build *build);
