/* What this run has counted: for each binary, its open part and what became of its profile. */
#pragma once

#include "counts/counts.h"
#include "record/sample/mapped_file.h"

/* Beyond this many accounts, the longest quiet are retired. */
#define LEDGER_MOST_ACCOUNTS 512
/* Beyond this many they go even if their counts cannot be saved. */
#define LEDGER_MOST_UNSAVED_ACCOUNTS 2048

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
	char *caveat;  /* if that compiler gains little; or NULL */
	char *problem; /* what the latest refresh had to say, or NULL */
	bool problem_shown;
	bool lacks_debug_info;
	bool is_of_packaged_library; /* one whose debug info is in a separate file */
	bool io_failed;
	uint64_t entries; /* the account's, when that refresh began */
};

struct account {
	char *build_id;
	char *path;
	bool is_program;
	uint64_t samples; /* these two over the whole run */
	uint64_t entries; /* branches, or addresses, with an end in this binary */
	uint64_t saved_samples;
	uint64_t saved_entries;
	struct heat heat;
	uint64_t last_round; /* the ledger's, when it was last counted */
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

struct ledger {
	uint8_t run_id[RUN_ID_BYTES];
	char *run_name;	     /* run_id in hex */
	GPtrArray *accounts; /* in order of their first count */
	GHashTable *by_build_id;
	uint64_t entries; /* of all accounts */
	const char *cpu_model;
	GTree *labels;
	struct heat heat;
	uint64_t cooled_ns;
	uint64_t round;		  /* the number of saves so far */
	uint32_t first_sequence;  /* above all that retired accounts have used */
	uint64_t longest_part_ns; /* 0 leaves parts open until the end of the hour */
	int presence_fd;
	bool run_is_noted;

	bool save_is_failing;
	bool failure_is_known; /* another file's has been reported, so a save's need not be */
	uint64_t save_failures;
	int64_t saved_unix_ns;	  /* when all counts were last on disk */
	uint64_t unsaved_entries; /* dropped with their accounts */
};

/* `cpu_model` and `labels` must outlive it. */
struct ledger *ledger_create(const char *cpu_model, GTree *labels);
void ledger_destroy(struct ledger *ledger);
DEFINE_AUTO_DESTROY(ledger)

/* Tells other recorders in the current directory, from now on, what this one is using. */
void ledger_join_directory(struct ledger *ledger);

/* The file's account, with a part open that covers the time from `since_unix_ns` until now. */
struct account *ledger_open(struct ledger *ledger, struct mapped_file *file, int64_t since_unix_ns);

/* Whether another file had this build id, with its code laid out differently. Warns once. */
bool ledger_clashes(struct ledger *ledger, const struct binary *binary);

/* Whether a part has reached the end of its hour, so that a save should not wait. */
bool ledger_seal_is_due(const struct ledger *ledger);

/*
 * Writes what has changed to the store in the current directory. Seals parts whose hour is over,
 * or all if `last`. What cannot be written is kept for the next call; only a first failure logs.
 * Frees the accounts that it retires.
 */
int ledger_save(struct ledger *ledger, bool last);

/* The accounts with the largest share first, in an array that the caller frees. */
GPtrArray *ledger_by_heat(const struct ledger *ledger);

/* The account's part of the recent counts, from 0 to 1. */
double ledger_share(const struct ledger *ledger, const struct account *account);

/* Whether it is a packaged library that the targets only call into, with under half the counts. */
bool ledger_is_incidental(const struct ledger *ledger, const struct account *account);
