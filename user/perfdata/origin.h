/* Where and when a recording was made, and the build ids that perf found there. */
#pragma once

#include "perfdata/layout.h"

struct origin {
	char *hostname; /* these two are NULL if they were not recorded */
	char *cpu_model;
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

/* One of perf's build id fields in hex, without padding; NULL if it is empty. */
char *perf_build_id_text(const uint8_t bytes[PERF_BUILD_ID_BYTES], size_t size);
