/* Where and when a recording was made, and the build ids that perf found there. */
#pragma once

#include "arch/cpu.h"
#include "perfdata/layout.h"

struct origin {
	char *hostname; /* these three are NULL if they were not recorded */
	char *machine;	/* as uname -m */
	char *cpu_model;
	struct cpu cpu; /* without its name; zero unless it is x86 */
	GHashTable *event_names;
	GHashTable *build_ids; /* by path, in hex; "" where a path has several */
	bool has_clock;
	uint64_t clock_to_unix_ns;
};

void origin_init(struct origin *origin);
void origin_deinit(struct origin *origin);

bool origin_wants_feature(uint64_t feature);

bool origin_add_feature(struct origin *origin, uint64_t feature, struct reader contents,
			GError **error);
bool origin_add_build_id(struct origin *origin, struct record record, GError **error);

/* The event as the user spelled it, or "". */
const char *origin_event_name(const struct origin *origin, const struct perf_event_attr *attr);

/* Adds to a table like `build_ids`. */
void build_ids_add(GHashTable *by_path, const char *path, const char *build_id);

/* One of perf's build id fields in hex, without padding; NULL if it is empty. */
char *perf_build_id_text(const uint8_t bytes[PERF_BUILD_ID_BYTES], size_t size);
